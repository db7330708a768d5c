"""Arrays in memory as blocks of rows, for the estimators."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fitline.numerics.parallel import map_in_order, merge_pairwise
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.solver import Layout
from fitline.numerics.types import Floats
from fitline.problem.base import Problem

Summary = TypeVar("Summary")
_SAMPLE_ROWS = 15
_LEAST_BLOCK_CELLS = 2**18
_MOST_BLOCKS = 64


@dataclass(frozen=True)
class ArrayProblem(Problem):
    """`rows` is laid out as `[1, responses, X]`."""

    rows: Rows
    intercept: bool
    threads: int | None = None

    @classmethod
    def of(
        cls,
        matrix: Any,
        responses: Any,
        weights: Floats | None,
        *,
        intercept: bool,
        threads: int | None = None,
        origin: Origin | None = None,
    ) -> ArrayProblem:
        """Wrap a dense or CSR matrix and a 2-D array of responses, copying neither."""
        if origin is None:
            counted = responses.shape[0] if weights is None else np.flatnonzero(weights)
            if isinstance(counted, int):
                picked: Any = slice(None, None, max(1, counted // _SAMPLE_ROWS))
            else:
                picked = counted[:: max(1, len(counted) // _SAMPLE_ROWS)]
            parts = [responses, matrix] if isinstance(matrix, np.ndarray) else [responses]
            sample = np.concatenate([part[picked] for part in parts], axis=1, dtype=np.float64)
            origin = Origin.of_sample(sample, shifted=intercept)
        return cls(Rows(list(responses.T), origin, matrix, weights), intercept, threads)

    @cached_property
    def layout(self) -> Layout:
        first = 1 + len(self.rows.columns)
        predictors = np.arange(first - self.intercept, self.rows.width)
        if self.intercept:
            predictors[0] = 0
        return Layout(predictors, np.arange(1, first), self.rows.origin, inference=False)

    def spans(self) -> list[slice]:
        """Equal blocks, as many as the size warrants whatever the number of cores."""
        size, width = len(self.rows), self.rows.width
        # A sparse entry costs as much as several dense ones.
        cells = 4 * self.rows.matrix.nnz if self.rows.is_sparse else size * width
        # A block's summary has width² cells, which its rows must outweigh.
        worth = min(math.isqrt(cells // _LEAST_BLOCK_CELLS * 2), max(2, size // (16 * width)))
        worth = min(worth, _MOST_BLOCKS)
        step = -(-size // (1 << max(0, worth.bit_length() - 1)))
        return [slice(start, start + step) for start in range(0, size, step)]

    def reduce(
        self,
        summarize: Callable[[Rows], Summary],
        merge: Callable[[Summary, Summary], Summary] = operator.add,
        *,
        precise: bool = False,
    ) -> Summary:
        spans = self.spans()
        if len(spans) == 1:
            return summarize(self.rows)
        parts = map_in_order(lambda span: summarize(self.rows[span]), spans, self.threads)
        return merge_pairwise(parts, merge)


def in_own_units(layout: Layout, working: Floats) -> tuple[Floats, Floats]:
    """From coefficients on `layout.predictors` to slopes (columns × responses) and intercepts."""
    responses, intercept = len(layout.responses), layout.predictors[0] == 0
    slopes, origin = working[int(intercept) :], layout.origin
    offsets = working[0] if intercept else np.zeros(responses)
    if origin.scale is not None:
        slopes = slopes * (column_scales(layout)[:, None] / origin.scale[:responses])
        offsets = offsets / origin.scale[:responses]
    moved = origin.shift[responses:]
    return slopes, origin.shift[:responses] + offsets - moved @ slopes[: len(moved)]


def column_scales(layout: Layout) -> Floats:
    """What each column of X was multiplied by."""
    scales = layout.origin.scales()[len(layout.responses) :]
    return scales if len(scales) else np.ones(np.count_nonzero(layout.predictors))
