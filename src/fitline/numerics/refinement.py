"""The residuals of a trial solution, summed up in extended precision."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fitline.blocks import Floats, Integers
from fitline.numerics.extended import Double, SlicedMatrix, two_sum
from fitline.numerics.rows import Origin, Rows


@dataclass(frozen=True)
class Residuals:
    """For residuals r of each response: `A'Wr` and `r'Wr`."""

    gradient: Double
    squares: Floats

    def __add__(self, other: Residuals) -> Residuals:
        return Residuals(self.gradient + other.gradient, self.squares + other.squares)


def residuals_of(rows: Rows, kept: Integers, targets: Integers, coef: Double) -> Residuals:
    """Sum up `r = A[:, targets] - A[:, kept] @ coef`, with the shift taken off exactly."""
    combination = Double(*np.zeros((2, rows.width, len(targets))))
    combination.high[kept], combination.low[kept] = -coef.high, -coef.low
    combination.high[targets, np.arange(len(targets))] = 1
    shift, scale = (np.append(0.0, rows.origin.shift), np.append(1.0, rows.origin.scales()))
    split = len(shift)
    total = Residuals(Double(np.zeros_like(combination.high)), np.zeros(len(targets)))
    unshifted = Rows(rows.columns, Origin(np.zeros(split - 1)), rows.matrix)
    for tile in unshifted.tiles(8 * (split + len(targets))):
        high, low = two_sum(tile.head if rows.is_sparse else tile.dense(), -shift[:, None])
        for index, values in rows.low_columns.items():
            low[1 + index] += values[tile.span]
        if rows.origin.scale is not None:
            high, low = high * scale[:, None], low * scale[:, None]
        parts = [SlicedMatrix(high.T, low.T)]
        residual = parts[0].times(combination[:split])
        if rows.is_sparse and rows.width > split:
            entries = slice(*rows.matrix.indptr[[tile.span.start, tile.span.stop]])
            low_entries = None if rows.low_entries is None else rows.low_entries[entries]
            parts.append(SlicedMatrix(tile.tail, low_entries))
            residual = residual + parts[1].times(combination[split:])
        weighted = residual if rows.weights is None else residual * rows.weights[tile.span, None]
        pieces = [part.transposed_times(weighted) for part in parts]
        gradient = Double(
            np.concatenate([piece.high for piece in pieces]),
            np.concatenate([piece.low for piece in pieces]),
        )
        total += Residuals(gradient, np.einsum("ij,ij->j", residual.high, weighted.high))
    return total
