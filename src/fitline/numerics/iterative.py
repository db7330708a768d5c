"""Least squares on a sparse matrix that is too large to factor, by conjugate gradients (CGLS)."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fitline.numerics.factors import EPSILON
from fitline.numerics.parallel import map_in_order
from fitline.numerics.rows import sparse_rows
from fitline.numerics.types import Floats

_BLOCKS, _THREADED_ENTRIES = 4, 1_000_000
_UNSCALED_STEPS = 1000
# The residuals may keep this much of a cosine with the columns.
_TOLERANCE = 1e-12
_EVEN = 1e-7


def steps_worth_trying(matrix: Any) -> int:
    """How many steps take half as long as the cross-products and their factor would."""
    (size, width), entries = matrix.shape, matrix.nnz
    # Measured, in about a nanosecond each.
    direct, step = 5 * entries**2 / size + width**3 / 150, 1.6 * entries + 4 * size + 100_000
    return int(direct / step / 2)


class _Block:
    """Some rows, each times its `root`. A thread works on them while they are in its cache."""

    def __init__(self, matrix: Any, root: Floats | None) -> None:
        self.matrix, self._transposed, self._root = matrix, matrix.T, root
        self.residual = self._image = np.empty(0)

    def weighted(self, values: Floats) -> Floats:
        return values if self._root is None else values * self._root

    def sums(self) -> Floats:
        """The weighted sums of each column's values, and of their squares."""
        matrix, weights = self._transposed, self.weighted(self.weighted(np.ones(self.size)))
        with np.errstate(all="ignore"):
            squares = type(matrix)((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
        return np.array([matrix @ weights, squares @ weights])

    @property
    def size(self) -> int:
        return int(self.matrix.shape[0])

    def aim(self, direction: Floats, offset: float) -> Floats:
        """The squared length of what a step in this direction does to the fit."""
        image = self.matrix @ direction
        image -= offset
        self._image = self.weighted(image)
        return self._image @ self._image

    def advance(self, step: float) -> Floats:
        """The new residuals' products with the columns, with ones, and with themselves."""
        if step:
            self._image *= step
            self.residual -= self._image
        weighted = self.weighted(self.residual)
        own = [weighted.sum(), self.residual @ self.residual]
        return np.append(self._transposed @ weighted, own)


class SparseSystem:
    """With an `intercept`, the columns count as less their `means`, though they stay sparse."""

    def __init__(self, matrix: Any, weights: Floats | None, *, intercept: bool) -> None:
        size = matrix.shape[0]
        step = -(-size // (_BLOCKS if matrix.nnz > _THREADED_ENTRIES else 1))
        self._spans = [slice(at, min(at + step, size)) for at in range(0, size, step)]
        self._blocks = [
            _Block(sparse_rows(matrix, span), None if weights is None else np.sqrt(weights[span]))
            for span in self._spans
        ]
        self._totals, self._squares = self._total(_Block.sums)
        self.means = self._totals / (size if weights is None else weights.sum()) * intercept

    @property
    def is_even(self) -> bool:
        """Whether the columns are of like sizes, and none is far from zero."""
        spreads, used = self._squares - self.means * self._totals, self._totals != 0
        return bool((spreads[used | (self._squares > 0)] > _EVEN * self._squares.max()).all())

    def solve(self, response: Floats, most_steps: int) -> Floats | None:
        """None if it takes more steps.

        A first run on the columns as they are heads for the shortest solution. A second, on
        columns of equal length, makes sure that it fits whatever their units.
        """
        for block, span in zip(self._blocks, self._spans, strict=True):
            block.residual = block.weighted(response[span].copy())
        coef, sums = np.zeros(len(self.means)), self._advance(0.0)
        # Where the fit is exact, there is only rounding to chase.
        floor = 100 * EPSILON * math.sqrt(sums[1])
        squares = np.where(self._squares > 0, self._squares, self._squares.max() or 1)
        unscaled_steps = min(most_steps, _UNSCALED_STEPS)
        for divisors, steps in [(squares.max(), unscaled_steps), (squares, most_steps)]:
            direction, before = np.zeros(len(coef)), math.inf
            for _ in range(steps):
                gradient, rss = sums
                slope = float(gradient @ (gradient / divisors))
                if done := slope <= _TOLERANCE**2 * rss or rss <= floor**2:
                    break
                direction, before = gradient / divisors + slope / before * direction, slope
                step = slope / self._aim(direction)
                coef, sums = coef + step * direction, self._advance(step)
            if not done and steps == most_steps:
                return None
        return coef

    def _aim(self, direction: Floats) -> float:
        offset = float(self.means @ direction)
        return float(self._total(lambda block: block.aim(direction, offset)))

    def _advance(self, step: float) -> tuple[Floats, float]:
        sums = self._total(lambda block: block.advance(step))
        return sums[:-2] - sums[-2] * self.means, float(sums[-1])

    def _total(self, of_block: Callable[[_Block], Floats]) -> Floats:
        first, *rest = map_in_order(of_block, self._blocks)
        return sum(rest, first)
