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
class _Sketch:
    """Sorted values, each standing for `counts` rows; any rank is off by at most `error`."""

    values: Floats
    counts: Integers
    error: int = 0

    @classmethod
    def of(cls, values: Floats) -> _Sketch:
        return cls(*np.unique(values, return_counts=True))

    def __add__(self, other: _Sketch) -> _Sketch:
        values, places = np.unique(np.append(self.values, other.values), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, other.counts)).astype(np.int64)
        return _Sketch(values, counts, self.error + other.error)

    def thinned(self) -> _Sketch:
        if len(self.values) <= 2 * _SKETCH_POINTS:
            return self
        ranks = np.cumsum(self.counts)
        step = int(ranks[-1]) // _SKETCH_POINTS + 1
        kept = np.unique(
            np.searchsorted(ranks, np.append(np.arange(1, ranks[-1], step), ranks[-1]))
        )
        return _Sketch(self.values[kept], np.diff(ranks[kept], prepend=0), self.error + step)

    def at(self, ranks: Integers) -> Floats:
        """The values with these ranks, counted from 0."""
        places = np.searchsorted(np.cumsum(self.counts), ranks, side="right")
        return self.values[places.clip(0, len(self.values) - 1)]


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
    windows: list[list[_Sketch]] = [[] for _ in sketches]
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


def _sketches(columns: list[Floats]) -> list[_Sketch]:
    return [_Sketch.of(column[~np.isnan(column)]).thinned() for column in columns]


def _merge_sketches(left: list[_Sketch], right: list[_Sketch]) -> list[_Sketch]:
    return [(a + b).thinned() for a, b in zip(left, right, strict=True)]


def _windows(brackets: list[Floats], columns: list[Floats]) -> list[list[_Sketch]]:
    return [
        [_window(column, low, high) for low, high in bounds]
        for column, bounds in zip(columns, brackets, strict=True)
    ]


def _window(column: Floats, low: float, high: float) -> _Sketch:
    """The values in a bracket; all those below it count as one value of minus infinity."""
    below = column < low
    inside = _Sketch.of(column[(column <= high) & ~below])
    return _Sketch(np.append(-np.inf, inside.values), np.append(below.sum(), inside.counts))


def _merge_windows(left: list[list[_Sketch]], right: list[list[_Sketch]]) -> list[list[_Sketch]]:
    return [[a + b for a, b in zip(*pair, strict=True)] for pair in zip(left, right, strict=True)]
