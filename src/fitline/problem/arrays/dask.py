"""Dask arrays as the estimators' rows."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Number
from typing import Any, NoReturn, TypeVar

import numpy as np

from fitline.numerics.cluster import compute, is_dask, merged, tasks, without_rows
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.solver import Layout
from fitline.problem.arrays.memory import ArrayProblem
from fitline.problem.arrays.validation import check_finite, check_weights
from fitline.problem.base import Problem
from fitline.text.errors import OVERFLOW, FitlineError
from fitline.text.wording import quoted

Summary = TypeVar("Summary")
_SAMPLE_ROWS = 100


@dataclass(frozen=True)
class DaskProblem(Problem):
    """`chunks` holds those of X, of Y and of the weights."""

    chunks: tuple[list[Any], list[Any], list[Any]]
    first_layout: Layout
    flat: bool

    @classmethod
    def of(cls, X: Any, y: Any, weights: Any, *, intercept: bool) -> DaskProblem:
        X, y, weights = in_step(X, y, weights)
        if X.ndim != 2 or y is None:
            raise FitlineError("X must have two dimensions, and y must be given.")
        blank = [None] * X.numblocks[0]
        others = [v for v in (y, weights) if v is not None]
        listed = [list(array.to_delayed().ravel()) for array in aligned(X, others)]
        chunks = (listed[0], listed[1], blank if weights is None else listed[2])
        for heads in zip(*chunks, strict=True):
            ((matrix, responses, _),) = compute(tasks(_first_rows, *([head] for head in heads)))
            if len(matrix):
                shaped = responses.reshape(len(matrix), -1)
                layout = ArrayProblem.of(matrix, shaped, None, intercept=intercept).layout
                return cls(chunks, layout, responses.ndim == 1)
        raise FitlineError("X has no rows.")

    @property
    def layout(self) -> Layout:
        return self.first_layout

    def reduce(
        self,
        summarize: Callable[[Rows], Summary],
        merge: Callable[[Summary, Summary], Summary] = operator.add,
        *,
        precise: bool = False,
    ) -> Summary:
        work = partial(_summarize, summarize, self.layout.origin, len(self.layout.responses))
        return compute([merged(tasks(work, *self.chunks), merge)])[0]

    def refuse_non_finite(self) -> NoReturn:
        compute(tasks(_check_chunk, range(len(self.chunks[0])), *self.chunks[:2]))
        raise FitlineError(OVERFLOW)


def in_step(X: Any, y: Any, weights: Any) -> list[Any]:
    """X, y and the weights as arrays whose rows are sure to pair up.

    Parts of a frame are joined first: computed apart, a merge may order each one's rows anew.
    """
    if isinstance(weights, Number):
        weights = None
    if not hasattr(X, "columns"):
        return [by_rows(X), y, weights]
    given = [v for v in (y, weights) if v is not None]
    if any(hasattr(v, "index") and not callable(v.index) and not is_dask(v) for v in given):
        raise FitlineError("With a Dask X, give y and sample_weight as Dask series of its frame.")
    joined, spans = X, list[Any]()
    for values in (y, weights):
        if not hasattr(values, "to_dask_array"):
            spans.append(None)
            continue
        start, flat = len(joined.columns), values.ndim == 1
        columns = [values] if flat else [values[name] for name in values.columns]
        for column in columns:
            joined = joined.assign(**{f"\0{len(joined.columns)}": column})
        spans.append(start if flat else slice(start, len(joined.columns)))
    whole = by_rows(joined)
    parts = [v if at is None else whole[:, at] for v, at in zip((y, weights), spans, strict=True)]
    return [whole[:, : len(X.columns)], *parts]


def by_rows(values: Any) -> Any:
    """A Dask array, or a Dask frame as one, with whole rows in each chunk."""
    if hasattr(values, "to_dask_array"):
        dtypes = values.dtypes if values.ndim == 2 else {}
        for name, dtype in dtypes.items():
            if dtype.kind not in "fiub":
                raise FitlineError(
                    f"Column {quoted(name)} is not numeric. For text, use fitline.fit."
                )
        values = values.astype(np.float64).to_dask_array()
    if not isinstance(without_rows(values), np.ndarray):
        raise FitlineError("The chunks of a Dask array must be dense NumPy arrays.")
    return values.rechunk({1: -1}) if values.ndim == 2 and values.numblocks[1] > 1 else values


def aligned(X: Any, others: list[Any]) -> list[Any]:
    """Cut the others as X is cut. Chunks of unknown length are paired as they are."""
    import dask.array as da

    arrays = [X, *(by_rows(v) if is_dask(v) else da.from_array(np.asarray(v), -1) for v in others)]
    if any(np.isnan(array.shape[0]) for array in arrays):
        if all(array.numblocks[0] == X.numblocks[0] for array in arrays):
            return arrays
        arrays = [array.copy().compute_chunk_sizes() for array in arrays]
    for array in arrays:
        _check_lengths(arrays[0].shape[0], array.shape[0])
    return [array.rechunk({0: arrays[0].chunks[0]}) for array in arrays]


def _check_lengths(rows: int, others: int) -> None:
    if rows != others:
        raise FitlineError(
            f"X and y or sample_weight have different numbers of rows ({rows} and {others}), in "
            "all or in one chunk."
        )


def _first_rows(*chunks: Any) -> list[Any]:
    _check_lengths(len(chunks[0]), len(chunks[1]))
    return [None if c is None else np.array(c[:_SAMPLE_ROWS], dtype=np.float64) for c in chunks]


def _summarize(
    summarize: Callable[[Rows], Summary], origin: Origin, targets: int, X: Any, y: Any, weights: Any
) -> Summary:
    _check_lengths(len(X), len(y))
    if weights is not None and len(X):
        weights = check_weights(weights, len(X), may_be_zero=True)
    return summarize(Rows(list(y.reshape(len(X), targets).T), origin, X, weights))


def _check_chunk(index: int, X: Any, y: Any) -> None:
    if len(X):
        check_finite(X, f"X, in chunk {index},")
        check_finite(y.reshape(len(X), -1), f"y, in chunk {index},")
