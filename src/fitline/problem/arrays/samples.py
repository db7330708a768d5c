"""Arrays, and their folds, as the penalised estimators need them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from fitline.numerics.moments import Moments
from fitline.numerics.ridge import Squares, Wide
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.scoring import all_but_each, squares_from_rows
from fitline.numerics.solver import Layout
from fitline.numerics.types import Floats
from fitline.problem.arrays.given import TrainingArrays
from fitline.problem.arrays.memory import ArrayProblem
from fitline.problem.arrays.validation import MOST_DENSIFIED_CELLS
from fitline.problem.base import Problem, Summary
from fitline.text.errors import FitlineError


@dataclass(frozen=True)
class ArraySample(Problem):
    """Rows of training arrays. `whole` is `[1, Y, X]`, at an origin that all samples share."""

    data: TrainingArrays
    whole: ArrayProblem
    rows: Any = None
    known_moments: Moments | None = None

    @classmethod
    def of(cls, data: TrainingArrays, *, intercept: bool) -> ArraySample:
        if sparse.issparse(data.X) and math.prod(data.X.shape) <= MOST_DENSIFIED_CELLS:
            data = data._replace(X=data.X.toarray())
        arrays = ArrayProblem.of(*data[:3], intercept=intercept)
        # The penalty is on the columns' own scale, so they are shifted but not scaled.
        rows = replace(arrays.rows, origin=Origin(arrays.rows.origin.shift))
        return cls(data, replace(arrays, rows=rows))

    @cached_property
    def arrays(self) -> ArrayProblem:
        whole = self.whole
        return whole if self.rows is None else replace(whole, rows=whole.rows[self.rows])

    @property
    def layout(self) -> Layout:
        return self.whole.layout

    def reduce(
        self,
        summarize: Callable[[Rows], Summary],
        merge: Callable[[Summary, Summary], Summary] = operator.add,
        *,
        precise: bool = False,
    ) -> Summary:
        return self.arrays.reduce(summarize, merge)

    @cached_property
    def moments(self) -> Moments:
        moments = self.known_moments or self.arrays.moments
        if not moments.is_finite():
            self.data.refuse_non_finite()
        if not moments.dense[0, 0] > 0:
            raise FitlineError("Every row of a fold has weight zero. Use other folds.")
        return moments

    @property
    def is_wide(self) -> bool:
        return bool(self.data.X.shape[1] + 1 >= self.data.X.shape[0])

    @cached_property
    def centred(self) -> tuple[Squares, Floats]:
        """The centred problem in `[X, Y]`, and the means of those columns less their shifts."""
        size, centre = self.data.X.shape[1], self.whole.intercept
        if not self.is_wide:
            squares, means = self.squares_of(self._columns, size, centre=centre)
            return squares, means * centre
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
        return self.centred[0]

    def intercepts(self, slopes: Floats) -> Floats:
        means = self.centred[1] + self._shifts
        return means[len(slopes) :] - means[: len(slopes)] @ slopes

    def residuals(self, slopes: Floats) -> Floats:
        """The residuals as combinations of the columns, for slopes by column, response and fit."""
        responses, fits = slopes.shape[1:]
        own = np.vstack([-slopes.reshape(len(slopes), -1), np.eye(responses).repeat(fits, axis=1)])
        combinations = np.empty((1 + len(own), own.shape[1]))
        combinations[self._columns], combinations[0] = own, -self.centred[1] @ own
        return combinations

    def mean_squares(self, combinations: Floats) -> Floats:
        if not self.is_wide:
            return self.sums_of_squares(combinations) / self.total_weight
        rows = self.arrays.rows
        squares = self.reduce(partial(squares_from_rows, combinations))
        return squares / (len(rows) if rows.weights is None else rows.weights.sum())

    def response_variances(self) -> Floats:
        rows = self.arrays.rows
        moved = [np.subtract(y, y[0], dtype=np.float64) for y in rows.columns]
        return np.array([np.cov(y, aweights=rows.weights, bias=True) for y in moved])

    def split(
        self, trains: Iterable[Any], tests: Sequence[Any], *, partition: bool
    ) -> tuple[ArraySample, Iterator[tuple[ArraySample, ArraySample]]]:
        """The whole, and each fold's training and test rows.

        Where the tests `partition` the rows and each fold trains on the rest, one pass serves all.
        """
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
        return np.roll(np.arange(1, self.whole.rows.width), -self.data.Y.shape[1])

    @cached_property
    def _shifts(self) -> Floats:
        shift = self.whole.rows.origin.shift
        return np.pad(shift, (1, self.whole.rows.width - 1 - len(shift)))[self._columns]
