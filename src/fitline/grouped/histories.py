"""Each group's latest dates, from which its model learns the spacing that a forecast continues."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind, Labels
from fitline.design.spacing import spacing_of
from fitline.model.state import TimeAxis
from fitline.numerics.types import Floats, Integers, Mask

# A spacing is learned from the last 60 times, and its closures from the last ten weeks.
_MOST_TIMES, _DAYS_NEEDED = 128, 72


class Histories(NamedTuple):
    """Distinct times, sorted by group and then by time."""

    groups: Integers
    times: Floats

    @classmethod
    def of(
        cls, block: Block, time: str | None, responses: list[str], of_row: Integers
    ) -> Histories:
        """Of rows as they were read. One with no response is not yet history."""
        if time is None:
            return cls(np.arange(0), np.zeros(0))
        known = np.isfinite(block.numbers(time))
        for column in map(block.columns.__getitem__, responses):
            known &= column.codes >= 0 if isinstance(column, Labels) else ~np.isnan(column)
        return cls(of_row[known], block.numbers(time)[known]).latest()

    def renumbered(self, places: Integers) -> Histories:
        return Histories(places[self.groups], self.times)

    def joined(self, other: Histories) -> Histories:
        return Histories(np.append(self.groups, other.groups), np.append(self.times, other.times))

    def latest(self) -> Histories:
        order = np.lexsort([self.times, self.groups])
        groups, times = self.groups[order], self.times[order]
        is_new = np.ones(len(groups), dtype=bool)
        is_new[1:] = (groups[1:] != groups[:-1]) | (times[1:] != times[:-1])
        groups, times = groups[is_new], times[is_new]
        kept = np.ones(len(groups), dtype=bool)
        kept[:-_MOST_TIMES] = groups[:-_MOST_TIMES] != groups[_MOST_TIMES:]
        return Histories(groups[kept], times[kept])

    def suffice(self, size: int) -> Mask:
        """For each group, whether the times that were let go would add nothing."""
        ends = np.searchsorted(self.groups, np.arange(size + 1))
        enough = np.diff(ends) < _MOST_TIMES
        cut = np.flatnonzero(~enough)
        enough[cut] = self.times[ends[cut + 1] - 1] - self.times[ends[cut]] >= _DAYS_NEEDED
        return enough

    def axes(self, time: str, groups: Integers) -> dict[int, TimeAxis]:
        """Groups mostly have the same dates, whose spacing is then worked out once."""
        known: dict[bytes, TimeAxis] = {}
        axes = {}
        starts, stops = (np.searchsorted(self.groups, at).tolist() for at in (groups, groups + 1))
        for group, start, stop in zip(groups.tolist(), starts, stops, strict=True):
            times = self.times[start:stop]
            if (key := times.tobytes()) not in known:
                known[key] = TimeAxis(time, Kind.DATE, spacing_of(times, dates=True))
            axes[group] = known[key]
        return axes
