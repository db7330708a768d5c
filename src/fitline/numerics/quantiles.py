"""Exact quantiles of columns of any length, in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from fitline.numerics.merging import Merge, by_place
from fitline.numerics.types import Floats, Integers

Summary = TypeVar("Summary")
_SKETCH_POINTS, _WINDOW_POINTS = 2048, 1 << 17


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
        ordered = in_order(values)
        starts = run_starts(ordered)
        return cls(ordered[starts], np.diff(starts, append=len(ordered)))

    @classmethod
    def sketching(cls, values: Floats) -> Tallied:
        """Like `of` and then `thinned`, without counting what would be thinned away."""
        ordered = in_order(values)
        step = len(ordered) // _SKETCH_POINTS + 1
        if np.count_nonzero(ordered[1:] != ordered[:-1]) < 2 * _SKETCH_POINTS:
            return cls.of(ordered)
        places = np.append(np.arange(0, len(ordered) - 1, step), len(ordered) - 1)
        return cls(ordered[places], np.diff(places, prepend=-1), step)

    def __add__(self, other: Tallied) -> Tallied:
        values = np.append(self.values, other.values)
        # A stable sort merges two sorted runs in linear time.
        order = values.argsort(kind="stable")
        starts = run_starts(values[order])
        counts = np.add.reduceat(np.append(self.counts, other.counts)[order], starts)
        return Tallied(values[order[starts]], counts, self.error + other.error)

    def thinned(self, points: int) -> Tallied:
        """Keep about `points` values, the two at each end among them."""
        if len(self.values) <= 2 * points:
            return self
        ranks = np.cumsum(self.counts)
        # The ends of a bracket may stand for most rows; counting them would stop it narrowing.
        step = int(ranks[-2] - ranks[1]) // points + 1
        inner = np.searchsorted(ranks, np.arange(ranks[1], ranks[-2], step))
        places = np.concatenate([[0], inner, [len(ranks) - 2, len(ranks) - 1]])
        kept = places[run_starts(places)]
        return Tallied(self.values[kept], np.diff(ranks[kept], prepend=0), self.error + step)

    def at(self, ranks: Integers) -> Floats:
        """The values with these ranks, counted from 0."""
        places = np.searchsorted(np.cumsum(self.counts), ranks, side="right")
        return self.values[places.clip(0, len(self.values) - 1)]


def in_order(values: Floats) -> Floats:
    """Sorted, without NaN."""
    ordered = np.sort(values)
    return ordered[: ordered.searchsorted(np.nan)]


def run_starts(ordered: Floats | Integers) -> Integers:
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
    """Each column's quantiles, interpolated as in NumPy and R; NaN is ignored."""
    passes, answer = neighbour_passes(shares), None
    try:
        while True:
            answer = run(*passes.send(answer))
    except StopIteration as finished:
        return [low + (high - low) * (at % 1) for low, high, at in finished.value]


def neighbour_passes(
    shares: Sequence[float],
) -> Generator[
    tuple[Callable[[list[Floats]], Any], Merge], Any, list[tuple[Floats, Floats, Floats]]
]:
    """For each column, the values just below and above each quantile, and its fractional rank.

    Yields the `summarize` and `merge` of each pass that it needs, and is sent the result.
    The first pass brackets each quantile, and the second keeps only the values inside the
    brackets. Where even those are too many, past some ten million rows, they are bracketed again.
    """
    sketches = yield _sketches, _merging(_SKETCH_POINTS)
    places = [np.array(shares) * (int(sketch.counts.sum()) - 1) for sketch in sketches]
    ranks = [np.array([np.floor(at), np.ceil(at)], dtype=np.int64).T for at in places]
    windows = [[sketch] * len(shares) for sketch in sketches]
    brackets = np.full((len(sketches), len(shares), 2), [-np.inf, np.inf])
    while rough := [
        (column, share)
        for column, found in enumerate(windows)
        for share, window in enumerate(found)
        if window.error
    ]:
        for column, share in rough:
            window, bracket = windows[column][share], brackets[column, share]
            bracket[:] = window.at(ranks[column][share] + [-window.error, window.error]).clip(
                *bracket
            )
        asked = [(column, brackets[column, share]) for column, share in rough]
        narrowed = yield partial(_windows, asked), _merging(_WINDOW_POINTS)
        for (column, share), window in zip(rough, narrowed, strict=True):
            windows[column][share] = window
    found = []
    for at, pairs, exact in zip(places, ranks, windows, strict=True):
        if not len(exact[0].values):
            found.append((at * np.nan, at * np.nan, at))
            continue
        low, high = np.array([s.at(pair) for s, pair in zip(exact, pairs, strict=True)]).T
        found.append((low, high, at))
    return found


class Bracket(NamedTuple):
    """Where a median is expected, so that a pass with other work to do can find it."""

    low: float
    high: float

    def tally(self, values: Floats) -> Tallied:
        return _window(values, self.low, self.high).thinned(_SKETCH_POINTS)

    @staticmethod
    def merge(left: Tallied, right: Tallied) -> Tallied:
        return (left + right).thinned(_SKETCH_POINTS)

    @staticmethod
    def median(tally: Tallied, count: int) -> float | None:
        """None if it is not in the bracket. Exact unless that holds thousands of values."""
        middle = np.array([(count - 1) // 2, count // 2])
        inside = tally.counts[0] <= middle[0] and middle[1] < tally.counts.sum()
        return float(tally.at(middle).mean()) if inside else None


def _sketches(columns: list[Floats]) -> list[Tallied]:
    return [Tallied.sketching(column) for column in columns]


def _windows(asked: list[tuple[int, Floats]], columns: list[Floats]) -> list[Tallied]:
    return [_window(columns[column], *bracket) for column, bracket in asked]


def _window(column: Floats, low: float, high: float) -> Tallied:
    """The values in a bracket; all those below it count as one value of minus infinity."""
    below = column < low
    inside = Tallied.of(column[(column <= high) ^ below])
    return Tallied(
        np.append(-np.inf, inside.values), np.append(np.count_nonzero(below), inside.counts)
    )


def _merging(points: int) -> Merge:
    return by_place(lambda left, right: (left + right).thinned(points))
