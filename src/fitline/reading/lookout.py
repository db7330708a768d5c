"""A watch for totals that costs a pass almost nothing: only rows that stand out are looked at."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitline.blocks import Floats, Integers
from fitline.reading.sums import find_totals

_EDGE_ROWS = 4096
_STANDS_OUT = 1.7
TOWERS_BY = 1.25


def bound_of(first_values: Floats) -> float:
    """The size that a value must pass to stand out; the very largest may be totals themselves."""
    sizes = np.sort(np.abs(first_values[np.isfinite(first_values)]))
    return _STANDS_OUT * float(sizes[-3:][0]) if len(sizes) else 0.0


class Lookout(NamedTuple):
    """Whether some rows seem to hold a total, and the rows at their two edges.

    A run may cross from one block into the next, so the edges are looked at again when they meet.
    """

    alarm: bool
    bounds: Sequence[float]
    first: Floats
    last: Floats

    @classmethod
    def over(
        cls, columns: Sequence[Floats], peaks: Sequence[float], bounds: Sequence[float]
    ) -> Lookout:
        """`peaks` is the size of each column's largest value."""
        first = np.array([column[:_EDGE_ROWS] for column in columns])
        last = np.array([column[-_EDGE_ROWS:] for column in columns])
        return cls(_seems_to_total(columns, peaks, bounds), bounds, first, last)

    def merged(self, later: Lookout) -> Lookout:
        seam = np.hstack([self.last, later.first])
        peaks = np.fmax.reduce(np.abs(seam), axis=1, initial=0)
        alarm = self.alarm or later.alarm or _seems_to_total(list(seam), peaks, self.bounds)
        first = self.first if self.first.shape[1] == _EDGE_ROWS else seam[:, :_EDGE_ROWS]
        last = later.last if later.last.shape[1] == _EDGE_ROWS else seam[:, -_EDGE_ROWS:]
        return Lookout(alarm, self.bounds, first, last)


def _seems_to_total(
    columns: Sequence[Floats], peaks: Sequence[float] | Floats, bounds: Sequence[float]
) -> bool:
    large = [at for at, bound in enumerate(bounds) if peaks[at] > bound]
    needed = min(2, len(columns))
    if len(large) < needed:
        return False
    votes = sum(_standing_out(columns[at], bounds[at]) for at in large)
    rows = np.flatnonzero(votes >= needed)
    if not len(rows):
        return False
    values = np.nan_to_num(np.array([columns[at] for at in large]), posinf=0, neginf=0)
    return _outruns_the_block(values, rows, needed) or bool(find_totals(values, {}, rows))


def _standing_out(column: Floats, bound: float) -> Integers:
    """A column with a trend passes any bound, but a total is larger than its neighbour too."""
    sizes = np.abs(column)
    rows = np.flatnonzero(sizes > bound)
    neighbours = np.fmin(sizes.take(rows - 1, mode="clip"), sizes.take(rows + 1, mode="clip"))
    marked = np.zeros(len(column), np.int8)
    marked[rows[~(sizes[rows] <= TOWERS_BY * neighbours)]] = 1
    return marked


def _outruns_the_block(values: Floats, rows: Integers, needed: int) -> bool:
    """Whether a row is larger than any run between it and an edge that is far away."""
    for row in rows[np.argsort(-np.abs(values[0, rows]))[:3]].tolist():
        for side in (values[:, :row][:, ::-1], values[:, row + 1 :]):
            if side.shape[1] >= _EDGE_ROWS // 2:
                reach = np.abs(np.cumsum(side, axis=1)).max(axis=1)
                if (np.abs(values[:, row]) > reach).sum() >= needed:
                    return True
    return False
