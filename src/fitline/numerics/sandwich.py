"""The middle of a sandwich covariance, summed block by block.

Scores are taken in coordinates where the weighted columns are orthonormal, so that no accuracy is
lost to ill-conditioning. Only with many levels are they left as they are, which keeps them sparse.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.numerics.moments import moments_of
from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats, Integers, Mask
from fitline.numerics.variance import QuadraticForm, has_many_cells, row_norms

# Closer to 1 than this, a leverage is 1 and its row's residual is only rounding.
LEVERAGE_SLACK = 1e-9


@dataclass(frozen=True)
class Scorer:
    """`basis` maps the layout to orthonormal coordinates; `residual` maps it to residuals."""

    basis: QuadraticForm
    residual: Floats

    def tiles(self, rows: Rows) -> Iterator[tuple[slice, Floats, Floats]]:
        """Yield each tile's orthonormal columns (one per row) and its residuals, both weighted."""
        both = np.column_stack([self.basis.root, self.residual])
        for tile in rows.tiles(2 * rows.width):
            split = len(tile.head)
            image = both[:split].T @ tile.head
            if tile.tail is not None:
                image += (tile.tail @ both[split:]).T
            if rows.weights is not None:
                image *= np.sqrt(rows.weights[tile.span])
            yield tile.span, image[:-1], image[-1]

    def residuals_and_leverages(self, rows: Rows) -> tuple[Floats, Floats]:
        """The residuals are weighted: each is multiplied by the root of its weight."""
        if has_many_cells(rows):
            weights = 1.0 if rows.weights is None else rows.weights
            return rows.times(self.residual) * np.sqrt(weights), self.basis.of_rows(rows) * weights
        residuals, leverages = np.empty((2, len(rows)))
        for span, columns, residual in self.tiles(rows):
            residuals[span] = residual
            np.einsum("ij,ij->j", columns, columns, out=leverages[span])
        if rows.absorbed_leverage is not None:
            leverages += rows.absorbed_leverage
        return residuals, leverages


@dataclass(frozen=True)
class Meat:
    """`total` is in orthonormal coordinates if an array, else `Moments` in the layout."""

    total: Any
    isolated: Integers
    isolated_rows: Floats

    def __add__(self, later: Meat) -> Meat:
        return Meat(
            self.total + later.total,
            np.concatenate([self.isolated, later.isolated]),
            np.concatenate([self.isolated_rows, later.isolated_rows]),
        )

    def matrix(self, scorer: Scorer) -> Floats:
        if isinstance(self.total, np.ndarray):
            return self.total
        return scorer.basis.root.T @ self.total.matrix() @ scorer.basis.root


def row_meat(scorer: Scorer, rows: Rows, positions: Any, power: int) -> Meat:
    """Sum the squared scores, each divided by `(1 - leverage) ** power`.

    Rows with leverage 1 add nothing, and come back by position and in orthonormal coordinates.
    """
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    total: Any = np.zeros((scorer.basis.root.shape[1],) * 2)
    if has_many_cells(rows):
        residuals, leverages = scorer.residuals_and_leverages(rows)
        total = moments_of(rows.weighted(weights * _inflated(residuals, leverages, power) ** 2))
    else:
        leverages = np.empty(len(rows))
        for span, columns, residuals in scorer.tiles(rows):
            np.einsum("ij,ij->j", columns, columns, out=leverages[span])
            if rows.absorbed_leverage is not None:
                leverages[span] += rows.absorbed_leverage[span]
            columns *= _inflated(residuals, leverages[span], power)
            total += np.dot(columns, columns.T)
    alone = np.flatnonzero(leverages > 1 - LEVERAGE_SLACK)
    found = rows[alone].times(scorer.basis.root) * np.sqrt(weights[alone, None])
    moves, found = unit_directions(found)
    return Meat(total, np.array([positions[at] for at in alone[moves]], dtype=np.int64), found)


def unit_directions(rows: Floats) -> tuple[Mask, Floats]:
    """Which rows are more than rounding, and those at length one.

    A direction that decides only absorbed effects has no part in the coefficients' coordinates.
    """
    norms = row_norms(rows)
    real = norms > 1e-7
    return real, rows[real] / norms[real, None]


def depends_on(combinations: Floats, directions: Floats) -> Mask:
    """Whether each row has a part along any of some unit directions, beyond rounding."""
    return row_norms(combinations @ directions.T) > 1e-7 * row_norms(combinations)


def _inflated(residuals: Floats, leverages: Floats, power: int) -> Floats:
    room = 1 - leverages
    room[room < LEVERAGE_SLACK] = np.inf
    return residuals / room ** (power / 2) if power else residuals


@dataclass(frozen=True)
class LaggedScores:
    """Newey and West's weighted sum of lagged score products, with the scores at both ends."""

    lags: int
    total: Floats
    first: Floats
    last: Floats

    @classmethod
    def of(cls, scorer: Scorer, rows: Rows, lags: int) -> LaggedScores:
        size = scorer.basis.root.shape[1]
        found = cls(lags, np.zeros((size, size)), np.empty((0, size)), np.empty((0, size)))
        for _, columns, residuals in scorer.tiles(rows):
            scores = (columns * residuals).T
            ends = scores[:lags].copy(), scores[max(0, len(scores) - lags) :].copy()
            found += cls(lags, bartlett_sum(scores, lags), *ends)
        return found

    def __add__(self, later: LaggedScores) -> LaggedScores:
        lags = self.lags
        # The pairs that straddle the join are those of the joined ends, less each end's own.
        across = bartlett_sum(np.concatenate([self.last, later.first]), lags)
        across -= bartlett_sum(self.last, lags) + bartlett_sum(later.first, lags)
        first = np.concatenate([self.first, later.first])[:lags]
        last = np.concatenate([self.last, later.last])
        total = self.total + later.total + across
        return LaggedScores(lags, total, first, last[max(0, len(last) - lags) :])


def bartlett_sum(scores: Floats, lags: int) -> Floats:
    """Bartlett's weights are the overlaps of moving sums, so the cost does not grow with lags."""
    padded = np.zeros((scores.shape[1], len(scores) + 2 * lags + 1))
    padded[:, lags + 1 : lags + 1 + len(scores)] = scores.T
    np.cumsum(padded, axis=1, out=padded)
    moving = padded[:, lags + 1 :] - padded[:, : -lags - 1]
    return np.dot(moving, moving.T) / (lags + 1)
