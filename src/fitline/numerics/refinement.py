"""The residuals of a trial solution, summed up for refinement."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fitline.numerics.extended import Double, SlicedMatrix, subtract_exactly
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats, Integers


@dataclass(frozen=True)
class Residuals:
    """For residuals r of each response: `A'Wr` and `r'Wr`."""

    gradient: Double
    squares: Floats

    def __add__(self, other: Residuals) -> Residuals:
        return Residuals(self.gradient + other.gradient, self.squares + other.squares)


def residuals_of(rows: Rows, kept: Integers, targets: Integers, coef: Double) -> Residuals:
    """Sum up `r = A[:, targets] - A[:, kept] @ coef`, with the shift taken off exactly."""
    combination, total = _start(rows, kept, targets, coef)
    shift, scale = np.append(0.0, rows.origin.shift), np.append(1.0, rows.origin.scales())
    split, buffer = len(shift), np.empty(0)
    unshifted = Rows(rows.columns, Origin(np.zeros(split - 1)), rows.matrix)
    for tile in unshifted.tiles(split + len(targets), by_columns=True):
        low = tile.head
        buffer = buffer if len(buffer) else np.empty(3 * low.size)
        space = buffer[: 3 * low.size].reshape(3, *low.shape)
        low[0] = 1
        high = subtract_exactly(low, shift[:, None], space)
        for index, values in rows.low_columns.items():
            low[1 + index] += values[tile.span]
        if rows.origin.scale is not None:
            high *= scale[:, None]
            low *= scale[:, None]
        parts = [SlicedMatrix.of_dense(high, low, space[1:])]
        residual = parts[0].times(combination[:split])
        if rows.width > split:
            entries = slice(*rows.matrix.indptr[[tile.span.start, tile.span.stop]])
            low_entries = None if rows.low_entries is None else rows.low_entries[entries]
            parts.append(SlicedMatrix.of_sparse(tile.tail, low_entries))
            residual = residual + parts[1].times(combination[split:])
        weighted = residual if rows.weights is None else residual * rows.weights[tile.span, None]
        pieces = [part.transposed_times(weighted) for part in parts]
        gradient = Double(
            np.concatenate([piece.high for piece in pieces]),
            np.concatenate([piece.low for piece in pieces]),
        )
        total += Residuals(gradient, np.einsum("ij,ij->j", residual.high, weighted.high))
    return total


def plain_residuals_of(rows: Rows, kept: Integers, targets: Integers, coef: Double) -> Residuals:
    """The same in float64 and several times faster, for columns that are well conditioned."""
    combination, total = _start(rows, kept, targets, coef)
    for tile in rows.tiles(1 + len(rows.origin.shift) + len(targets)):
        residual = tile.times(combination.high)
        weighted = residual if rows.weights is None else residual * rows.weights[tile.span, None]
        pieces = [tile.head @ weighted, *([] if tile.tail is None else [tile.tail.T @ weighted])]
        total += Residuals(
            Double(np.concatenate(pieces)), np.einsum("ij,ij->j", residual, weighted)
        )
    return total


def _start(rows: Rows, kept: Integers, targets: Integers, coef: Double) -> tuple[Double, Residuals]:
    """The combination of all columns that gives the residuals, and their sums over no rows."""
    high, low, nothing = np.zeros((3, rows.width, len(targets)))
    high[kept], low[kept] = -coef.high, -coef.low
    high[targets, np.arange(len(targets))] = 1
    return Double(high, low), Residuals(Double(nothing), np.zeros(len(targets)))
