"""A watch for totals that costs a pass almost nothing: only rows that stand out are looked at."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitline.data.reading.sums import ROUNDING, candidate_runs, find_totals, without_gaps
from fitline.numerics.types import Floats, Integers

_EDGE_ROWS = 4096
_SAMPLED_ROWS, _FEWEST_ROWS = 256, 4
_STANDS_OUT = 1.7
TOWERS_BY = 1.25


def bound_of(first_values: Floats) -> float:
    """The size that a value must pass to stand out; the very largest may be totals themselves."""
    sizes = np.sort(np.abs(first_values[np.isfinite(first_values)]))
    if not len(sizes):
        return 0.0
    third, tenth = float(sizes[-3:][0]), float(sizes[-10:][0])
    # With a long tail, a later row may well be several times as large.
    tail = min(third / tenth, 2) ** 2 if tenth else 1
    return _STANDS_OUT * third * tail


class Edge(NamedTuple):
    """The first or last rows of a stretch, and the places of those that stand out."""

    columns: Sequence[Floats]
    large: Sequence[int]

    @property
    def size(self) -> int:
        return len(self.columns[0])

    def first(self) -> Edge:
        return Edge(
            [c[:_EDGE_ROWS] for c in self.columns], [r for r in self.large if r < _EDGE_ROWS]
        )

    def last(self) -> Edge:
        start = max(self.size - _EDGE_ROWS, 0)
        return Edge(
            [c[start:] for c in self.columns], [r - start for r in self.large if r >= start]
        )

    def then(self, later: Edge) -> Edge:
        columns = list(map(np.concatenate, zip(self.columns, later.columns, strict=True)))
        return Edge(columns, [*self.large, *(self.size + row for row in later.large)])


class Lookout(NamedTuple):
    """Whether some rows seem to hold a total, and the rows at their two edges.

    A run may cross from one block into the next, so the edges are looked at again when they meet.
    `worth` is how many ordinary rows it would take to make up the value that stands out most.
    """

    alarm: bool
    first: Edge
    last: Edge
    worth: float

    @classmethod
    def over(
        cls, columns: Sequence[Floats], peaks: Sequence[float], bounds: Sequence[float]
    ) -> Lookout:
        """`peaks` is the size of each column's largest value."""
        passing = [at for at, bound in enumerate(bounds) if peaks[at] > bound]
        large: list[int] = []
        if len(passing) >= _needed(columns):
            found = np.concatenate([_standing_out(columns[at], bounds[at]) for at in passing])
            rows, votes = np.unique(found, return_counts=True)
            large = rows[votes >= _needed(columns)].tolist()
        whole = Edge(columns, large)
        worth = max((_worth(peaks[at], columns[at]) for at in passing), default=0)
        return cls(_seems_to_total(whole), whole.first(), whole.last(), worth)

    def merged(self, later: Lookout) -> Lookout:
        alarm, first, last = self.alarm or later.alarm, self.first, later.last
        worth = max(self.worth, later.worth)
        is_quiet = alarm or not (self.last.large or later.first.large)
        if is_quiet and first.size == last.size == _EDGE_ROWS:
            return Lookout(alarm, first, last, worth)
        seam = self.last.then(later.first)
        return Lookout(
            alarm or _seems_to_total(seam),
            first if first.size == _EDGE_ROWS else seam.first(),
            last if last.size == _EDGE_ROWS else seam.last(),
            worth,
        )


def _needed(columns: Sequence[Floats]) -> int:
    return min(2, len(columns))


@np.errstate(all="ignore")
def _worth(peak: float, column: Floats) -> float:
    sizes = np.abs(column[:: len(column) // _SAMPLED_ROWS | 1])
    others = sizes[sizes < peak]
    return float(peak / others.mean()) if np.count_nonzero(others) >= _FEWEST_ROWS else 0


def _standing_out(column: Floats, bound: float) -> Integers:
    """A column with a trend passes any bound, but a total is larger than its neighbour too."""
    rows = np.flatnonzero((column > bound) | (column < -bound))
    above, below = (np.abs(column.take(rows + step, mode="clip")) for step in (-1, 1))
    return rows[~(np.abs(column[rows]) <= TOWERS_BY * np.fmin(above, below))]


@np.errstate(all="ignore")
def _seems_to_total(stretch: Edge) -> bool:
    """One column's running sums show where to look; a proof is tried only if a second agrees."""
    if not stretch.large:
        return False
    rows = np.array(stretch.large)
    # A year or a price is not added up, and does not stand out.
    heights = [np.abs(c[rows[0]]) / np.fmax.reduce(np.abs(c[:64])) for c in stretch.columns]
    lead, *others = (without_gaps(stretch.columns[at]) for at in np.argsort(np.negative(heights)))
    running = np.empty(len(lead) + 1)
    running[0] = 0
    np.cumsum(lead, out=running[1:])
    if _outruns_the_stretch(lead, running, rows):
        return True
    row, end = candidate_runs(lead, running, rows)
    runs = list(map(slice, np.minimum(end, row + 1), np.maximum(end, row)))
    misses = (np.array([other[run].sum() for run in runs]) / other[row] - 1 for other in others)
    if others and not any((np.abs(miss) <= ROUNDING).any() for miss in misses):
        return False
    return bool(runs and find_totals(without_gaps(np.array(stretch.columns)), {}, rows))


def _outruns_the_stretch(values: Floats, running: Floats, rows: Integers) -> bool:
    """Whether a row is larger than the sum of all between it and an edge that is far away."""
    sizes, far = np.abs(values[rows]), _EDGE_ROWS // 2
    upward = (sizes > np.abs(running[rows])) & (rows >= far)
    downward = (sizes > np.abs(running[-1] - running[rows + 1])) & (len(values) - rows > far)
    return bool((upward | downward).any())
