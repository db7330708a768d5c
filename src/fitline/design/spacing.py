"""The spacing of a time column, learned from its latest values so that it can be continued."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitline.design.dates import weekday
from fitline.numerics.types import Floats, Integers, Mask

DAY = 86_400_000
"""In milliseconds, in which the steps of a clock are whole."""
_HOUR = DAY // 24
_FEWEST_TIMES = 3
# The step is that of the latest times or, if it changed among those, of the very latest.
_WINDOWS = (60, 12)
_ON_GRID = 0.9
_WEEKS_OF_OPENING = 10
_MOST_SLOTS = 200_000


@dataclass(frozen=True)
class NumberSteps:
    last: float
    step: float

    def after(self, count: int) -> Floats:
        times = self.last + self.step * np.arange(1, count + 1)
        # So that steps of 0.1 reach 0.3 itself.
        return times.round(14 - int(np.log10(np.abs(times).max() + self.step)))


@dataclass(frozen=True)
class MonthSteps:
    """Every `step` months on `day`, or on the last day of a month that is too short for it.

    `roll` says which way a date moves off a weekend, if it does.
    """

    last: float
    step: int
    day: int
    roll: str | None = None

    def after(self, count: int) -> Floats:
        months = _months(np.floor([self.last])) + self.step * np.arange(1, count + 1)
        return self.days_in(months) + self.last % 1

    def days_in(self, months: Integers) -> Floats:
        first, following = ((months + k).astype("M8[M]").astype("M8[D]") for k in (0, 1))
        days: Any = np.minimum(first + (self.day - 1), following - 1)
        if self.roll is not None:
            days = np.busday_offset(days, 0, roll="forward" if self.roll == "on" else "backward")
        return days.astype(np.float64)


@dataclass(frozen=True)
class ClockSteps:
    """Every `step` milliseconds, but for the weekdays and the times of day that are closed."""

    last: float
    step: int
    closed_days: tuple[int, ...] = ()
    closed_times: tuple[int, ...] = ()

    def after(self, count: int) -> Floats:
        slots = count
        while True:
            moments = round(self.last * DAY) + self.step * np.arange(1, slots + 1)
            moments = moments[self.is_open(moments)]
            if len(moments) >= count:
                return moments[:count] / DAY
            slots *= 2

    def is_open(self, moments: Integers) -> Mask:
        closed = np.isin(weekday(moments // DAY), self.closed_days)
        return ~(closed | np.isin(moments % DAY, self.closed_times))


Spacing = NumberSteps | MonthSteps | ClockSteps


def spacing_of(times: Floats, *, dates: bool) -> Spacing | None:
    """From distinct times in order; None if they keep to no regular spacing."""
    if len(times) < _FEWEST_TIMES:
        return None
    for window in _WINDOWS:
        spacing = _date_steps(times, window) if dates else _number_steps(times[-window:])
        if spacing is not None:
            return spacing
    return None


def _number_steps(times: Floats) -> NumberSteps | None:
    gaps = np.diff(times)
    if _are_calendar_codes(times) or not np.isfinite(gaps.sum()):
        return None
    usual = np.quantile(gaps, 0.5, method="lower")
    step = gaps[np.abs(gaps - usual) < usual / 2].mean()
    places = np.append(0, np.cumsum(np.round(gaps / step)))
    if not _are_mostly_adjacent(places):
        return None
    step, away = (times[-1] - times[0]) / places[-1], places - places[-1]
    if np.abs(times - times[-1] - step * away).max() < 1e-9 * step:
        return NumberSteps(float(times[-1]), float(f"{step:.12g}"))
    # A file rounds fractions such as twelfths of a year.
    fraction = 1 / max(round(1 / step), 1)
    for each in (fraction, step):
        lasts = times - each * away
        for last in (np.round(times[-1] / each) * each, lasts.mean()):
            if np.abs(lasts - last).max() < each / 12:
                return NumberSteps(float(last), float(each))
    return None


def _are_calendar_codes(times: Floats) -> bool:
    """Numbers such as 202612 and 20261231, which are not followed by the next number."""
    if (times % 1).any() or not (times[0] > 190_000 and times[-1] < 21_000_000):
        return False
    months = times // 100 if times[0] > 19_000_000 else times
    return bool(months[-1] < 210_000 and np.isin(months % 100, range(1, 13)).all())


def _date_steps(times: Floats, window: int) -> Spacing | None:
    moments = np.round(times * DAY).astype(np.int64)
    # Summer time moves a local midnight by an hour in UTC.
    by_days = moments[-1] + np.round((moments - moments[-1]) / DAY).astype(np.int64) * DAY
    if np.abs(by_days - moments)[-window:].max() <= _HOUR and np.diff(by_days[-window:]).all():
        moments = by_days
        if monthly := _month_steps(moments[-window:]):
            return monthly
    moments = np.unique(moments)
    gaps = np.diff(moments[-window:])
    if not len(gaps):
        return None
    for step in dict.fromkeys([_commonest(gaps), int(np.gcd.reduce(gaps))]):
        if spacing := _clock_steps(moments, step, window):
            return spacing
    return None


def _month_steps(moments: Integers) -> MonthSteps | None:
    days, last = moments // DAY, float(moments[-1] / DAY)
    months = _months(days)
    step = _commonest(np.diff(months))
    if not step:
        return None
    in_month = days - MonthSteps(last, step, day=1).days_in(months) + 1
    rules = [(31, None), (_commonest(in_month), None), (1, "on"), (31, "back")]
    best, most = None, 0
    for day, roll in rules:
        spacing = MonthSteps(last, step, day, roll)
        kept = (spacing.days_in(months) == days) & ((months - months[-1]) % step == 0)
        regular = kept[-1] and kept.mean() >= _ON_GRID and _are_mostly_adjacent(months[kept] / step)
        if regular and kept.sum() > most:
            best, most = spacing, kept.sum()
    return best


def _clock_steps(moments: Integers, step: int, window: int) -> ClockSteps | None:
    last = moments[-1]
    spacing = ClockSteps(float(last / DAY), step)
    on_grid = (last - moments) % step == 0
    if on_grid[-window:].mean() < _ON_GRID:
        return None
    recent = moments[-window:][on_grid[-window:]]
    places = (recent - last) // step
    if DAY % step == 0:
        slots = min(last - moments[0], _WEEKS_OF_OPENING * 7 * DAY, _MOST_SLOTS * step) // step
        grid = last - step * np.arange(slots, -1, -1)
        spacing = _with_closures(spacing, grid, np.isin(grid, moments))
        if spacing.closed_days or spacing.closed_times:
            grid = grid[spacing.is_open(grid)]
            places = np.flatnonzero(np.isin(grid, recent))
            if len(places) < min(len(recent), _WINDOWS[-1]) * _ON_GRID:
                return None
    return spacing if _are_mostly_adjacent(places) else None


def _with_closures(spacing: ClockSteps, grid: Integers, seen: Mask) -> ClockSteps:
    times = _closed(grid % DAY, grid // DAY, seen)
    rest = ~np.isin(grid % DAY, times)
    days, which = np.unique(grid[rest] // DAY, return_inverse=True)
    closed_days = _closed(weekday(days), days, np.bincount(which, seen[rest]) > 0)
    return replace(spacing, closed_days=closed_days, closed_times=times)


def _closed(slots: Any, days: Integers, seen: Mask) -> tuple[int, ...]:
    """The slots that are all but empty, on more days than chance gaps would explain."""
    names, which = np.unique(slots, return_inverse=True)
    shares = np.bincount(which, seen) / np.bincount(which)
    closed = shares < shares.max() / 8
    missed = len(np.unique(days[closed[which] & ~seen]))
    others = seen[~closed[which]]
    chance = (np.count_nonzero(~others) + 1) / (len(others) + 2)
    if missed < 2 or len(names) * chance**missed > 0.05:
        return ()
    return tuple(map(int, names[closed]))


def _are_mostly_adjacent(places: Any) -> bool:
    """Gaps are allowed, unless they recur so evenly that they are part of the spacing."""
    gaps = np.diff(places).round()
    skips = np.flatnonzero(gaps != 1)
    alike = len(skips) > 1 and np.ptp(gaps[skips]) == 0 and np.ptp(np.diff(skips)) == 0
    # Two single times that are missing are always alike.
    recur = alike and (len(skips) > 2 or gaps[skips[0]] > 2)
    adjacent = len(gaps) - len(skips)
    return bool(adjacent >= max(len(skips), _FEWEST_TIMES - 1) and not recur)


def _months(days: Any) -> Integers:
    return days.astype(np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)


def _commonest(values: Any) -> int:
    found, counts = np.unique(values, return_counts=True)
    return int(found[counts.argmax()])
