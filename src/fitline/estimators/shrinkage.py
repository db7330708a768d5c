"""What the penalised estimators share: arrays, and their folds, as a penalised problem."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import KFold, check_cv

from fitline.estimators.base import TrainingArrays
from fitline.estimators.validation import MOST_DENSIFIED_CELLS
from fitline.numerics.factors import merge_triangles, triangle_of
from fitline.numerics.moments import Moments, moments_of
from fitline.numerics.ridge import Squares, Tall, Wide
from fitline.numerics.rows import Origin
from fitline.numerics.scoring import all_but_each, squares_from_moments, squares_from_rows
from fitline.numerics.types import Floats
from fitline.problem.arrays import ArrayProblem
from fitline.text.errors import FitlineError


@dataclass(frozen=True)
class Sample:
    """Rows of training arrays. `layout` is `[1, Y, X]`, at an origin that all samples share."""

    data: TrainingArrays
    layout: ArrayProblem
    rows: Any = None
    known_moments: Moments | None = None

    @classmethod
    def of(cls, data: TrainingArrays, *, intercept: bool) -> Sample:
        if sparse.issparse(data.X) and math.prod(data.X.shape) <= MOST_DENSIFIED_CELLS:
            data = data._replace(X=data.X.toarray())
        arrays = ArrayProblem.of(*data[:3], intercept=intercept)
        # The penalty is on the columns' own scale, so they are shifted but not scaled.
        rows = replace(arrays.rows, origin=Origin(arrays.rows.origin.shift))
        return cls(data, replace(arrays, rows=rows))

    @cached_property
    def arrays(self) -> ArrayProblem:
        whole = self.layout
        return whole if self.rows is None else replace(whole, rows=whole.rows[self.rows])

    @cached_property
    def moments(self) -> Moments:
        moments = self.known_moments or self.arrays.reduce(moments_of, operator.add)
        if not moments.is_finite():
            self.data.refuse_non_finite()
        if not moments.dense[0, 0] > 0:
            raise FitlineError("Every row of a fold has weight zero. Use other folds.")
        return moments

    @property
    def is_wide(self) -> bool:
        return bool(self.data.X.shape[1] + 1 >= self.data.X.shape[0])

    @cached_property
    def problem(self) -> tuple[Squares, Floats]:
        """The centred problem in `[X, Y]`, and the means of those columns less their shifts."""
        size, centre = self.data.X.shape[1], self.layout.intercept
        if not self.is_wide:
            columns = np.append(0, self._columns)
            sums = self.moments.matrix()[np.ix_(columns, columns)]

            def triangle() -> Floats:
                return self.arrays.reduce(partial(triangle_of, columns=columns), merge_triangles)

            return Tall.of(sums, size, triangle, centre=centre), sums[0, 1:] / sums[0, 0] * centre
        data = self.data
        if self.rows is not None:
            weights = None if data.weights is None else data.weights[self.rows]
            data = TrainingArrays(data.X[self.rows], data.Y[self.rows], weights, data.flat)
        X, Y, x_means, y_means = data.centred(intercept=centre)
        roots = np.ones(len(X)) if data.weights is None else np.sqrt(data.weights)
        wide = Wide(np.hstack([X, Y]), size, float(roots @ roots), roots if centre else None)
        with np.errstate(all="ignore"):
            if not np.isfinite(wide.squares.sum()):
                data.refuse_non_finite()
        return wide, np.append(x_means, y_means) - self._shifts

    @property
    def squares(self) -> Squares:
        return self.problem[0]

    def intercepts(self, slopes: Floats) -> Floats:
        means = self.problem[1] + self._shifts
        return means[len(slopes) :] - means[: len(slopes)] @ slopes

    def residuals(self, slopes: Floats) -> Floats:
        """The residuals as combinations of `layout`, for slopes by column, response and fit."""
        responses, fits = slopes.shape[1:]
        own = np.vstack([-slopes.reshape(len(slopes), -1), np.eye(responses).repeat(fits, axis=1)])
        combinations = np.empty((1 + len(own), own.shape[1]))
        combinations[self._columns], combinations[0] = own, -self.problem[1] @ own
        return combinations

    def mean_squares(self, combinations: Floats) -> Floats:
        squares = None if self.is_wide else squares_from_moments(self.moments, combinations)
        if squares is None:
            squares = self.arrays.reduce(partial(squares_from_rows, combinations), operator.add)
        weights = self.arrays.rows.weights if self.is_wide else self.moments.dense[0, :1]
        return squares / (len(self.arrays.rows) if weights is None else weights.sum())

    def response_variances(self) -> Floats:
        rows = self.arrays.rows
        moved = [np.subtract(y, y[0], dtype=np.float64) for y in rows.columns]
        return np.array([np.cov(y, aweights=rows.weights, bias=True) for y in moved])

    def folds(
        self, cv: Any, metadata: dict[str, Any]
    ) -> tuple[Sample, Iterator[tuple[Sample, Sample]]]:
        """The whole, and each fold's training and test rows, from one pass where they partition.

        `metadata` goes to the splitter, such as the `groups` of a `GroupKFold`.
        """
        size, splitter = len(self.data.Y), check_cv(cv)
        if type(splitter) is KFold and not splitter.shuffle and splitter.n_splits <= size:
            parts = splitter.n_splits
            ends = np.cumsum(size // parts + (np.arange(parts) < size % parts)).tolist()
            tests: list[Any] = list(map(slice, [0, *ends], ends))
            trains: Any = (np.r_[: test.start, test.stop : size] for test in tests)
            partition = True
        else:
            splits = splitter.split(self.data.X, self.data.Y[:, 0], **metadata)
            trains, tests = zip(*splits, strict=True)  # type: ignore[assignment]
            trains, tests = ([np.arange(size)[rows] for rows in side] for side in (trains, tests))
            partition = _each_once(size, *tests) and all(
                map(partial(_each_once, size), trains, tests)
            )
        held = [replace(self, rows=test) for test in tests]
        if self.is_wide or not partition or len(held) < 2:
            return self, zip((replace(self, rows=train) for train in trains), held, strict=True)
        summaries = [sample.moments for sample in held]
        merged = zip(trains, all_but_each(summaries, operator.add), strict=True)
        samples = (replace(self, rows=train, known_moments=sums) for train, sums in merged)
        whole = replace(self, known_moments=sum(summaries[1:], summaries[0]))
        return whole, zip(samples, held, strict=True)

    @cached_property
    def _columns(self) -> Any:
        """Where `[X, Y]` are in the layout."""
        return np.roll(np.arange(1, self.layout.rows.width), -self.data.Y.shape[1])

    @cached_property
    def _shifts(self) -> Floats:
        shift = self.layout.rows.origin.shift
        return np.pad(shift, (1, self.layout.rows.width - 1 - len(shift)))[self._columns]


def _each_once(size: int, *parts: Any) -> bool:
    return bool((np.bincount(np.concatenate(parts), minlength=size) == 1).all())
