"""Exact quantiles of columns that may not fit in memory, in at most two passes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from fitline.blocks import Floats, Integers

Summary = TypeVar("Summary")
_SKETCH_POINTS = 4096


class ColumnPass(Protocol):
    """Runs a reducer over blocks, each given as its list of columns."""

    def __call__(
        self,
        summarize: Callable[[list[Floats]], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary: ...


@dataclass(frozen=True)
class Tallied:
    """Sorted values, each standing for `counts` rows; any rank is off by at most `error`."""

    values: Floats
    counts: Integers
    error: int = 0

    @classmethod
    def of(cls, values: Floats) -> Tallied:
        """NaN is ignored."""
        return cls(*np.unique(values[~np.isnan(values)], return_counts=True))

    def __add__(self, other: Tallied) -> Tallied:
        values = np.append(self.values, other.values)
        # A stable sort merges two sorted runs in linear time.
        order = values.argsort(kind="stable")
        starts = run_starts(values[order])
        counts = np.add.reduceat(np.append(self.counts, other.counts)[order], starts)
        return Tallied(values[order[starts]], counts, self.error + other.error)

    def thinned(self) -> Tallied:
        if len(self.values) <= 2 * _SKETCH_POINTS:
            return self
        ranks = np.cumsum(self.counts)
        step = int(ranks[-1]) // _SKETCH_POINTS + 1
        kept = np.unique(
            np.searchsorted(ranks, np.append(np.arange(1, ranks[-1], step), ranks[-1]))
        )
        return Tallied(self.values[kept], np.diff(ranks[kept], prepend=0), self.error + step)

    def at(self, ranks: Integers) -> Floats:
        """The values with these ranks, counted from 0."""
        places = np.searchsorted(np.cumsum(self.counts), ranks, side="right")
        return self.values[places.clip(0, len(self.values) - 1)]


def run_starts(ordered: Floats) -> Integers:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])


def sorted_quantiles(ordered: Floats, shares: Sequence[float] | Floats) -> Floats:
    """The quantiles of values that are already in order."""
    if not len(ordered):
        return np.full(len(shares), np.nan)
    at = np.asarray(shares) * (len(ordered) - 1)
    low, high = ordered[np.floor(at).astype(np.intp)], ordered[np.ceil(at).astype(np.intp)]
    return low + (high - low) * (at % 1)


def quantiles(run: ColumnPass, shares: Sequence[float]) -> list[Floats]:
    """Each column's quantiles, interpolated as in NumPy and R; NaN is ignored.

    The first pass brackets each quantile; the second keeps only the values inside the brackets.
    """
    sketches = run(_sketches, _merge_sketches)
    places = [np.array(shares) * (int(sketch.counts.sum()) - 1) for sketch in sketches]
    ranks = [np.array([np.floor(at), np.ceil(at)], dtype=np.int64).T for at in places]
    brackets = [
        sketch.at(pairs + np.array([-1, 1]) * sketch.error) if sketch.error else np.empty((0, 2))
        for sketch, pairs in zip(sketches, ranks, strict=True)
    ]
    windows: list[list[Tallied]] = [[] for _ in sketches]
    if any(sketch.error for sketch in sketches):
        windows = run(partial(_windows, brackets), _merge_windows)
    found = []
    for sketch, at, pairs, inside in zip(sketches, places, ranks, windows, strict=True):
        if not len(sketch.values):
            found.append(np.full(len(shares), np.nan))
            continue
        exact = inside or [sketch] * len(shares)
        low, high = np.array([s.at(pair) for s, pair in zip(exact, pairs, strict=True)]).T
        found.append(low + (high - low) * (at - pairs[:, 0]))
    return found


def _sketches(columns: list[Floats]) -> list[Tallied]:
    return [Tallied.of(column).thinned() for column in columns]


def _merge_sketches(left: list[Tallied], right: list[Tallied]) -> list[Tallied]:
    return [(a + b).thinned() for a, b in zip(left, right, strict=True)]


def _windows(brackets: list[Floats], columns: list[Floats]) -> list[list[Tallied]]:
    return [
        [_window(column, low, high) for low, high in bounds]
        for column, bounds in zip(columns, brackets, strict=True)
    ]


def _window(column: Floats, low: float, high: float) -> Tallied:
    """The values in a bracket; all those below it count as one value of minus infinity."""
    below = column < low
    inside = Tallied.of(column[(column <= high) & ~below])
    return Tallied(np.append(-np.inf, inside.values), np.append(below.sum(), inside.counts))


def _merge_windows(left: list[list[Tallied]], right: list[list[Tallied]]) -> list[list[Tallied]]:
    return [[a + b for a, b in zip(*pair, strict=True)] for pair in zip(left, right, strict=True)]
