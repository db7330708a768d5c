"""Which of matplotlib's locators an axis gets, and how its ticks are written."""

# matplotlib.dates has no annotations.
# mypy: allow-untyped-calls

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import UTC
from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib import dates, ticker

from fitline.plots.text import width

Scale: TypeAlias = Literal["number", "whole", "date", "log"]

_DAY = "%Y-%m-%d"
# For ticks that are years, months, days, hours, minutes and seconds apart.
_DATE_FORMATS = ["%Y", "%Y-%m", _DAY, f"{_DAY}\n%H:%M", f"{_DAY}\n%H:%M", f"{_DAY}\n%H:%M:%S"]
_MOST_INTERVALS = 9


def ticks_for(
    scale: Scale, low: float, high: float, length: float, *, horizontal: bool
) -> tuple[ticker.Locator, ticker.Formatter]:
    """As many ticks as have room for their labels on an axis `length` points long."""
    locator, formatter = _ticks(scale, low, high, min(int(length / 24), _MOST_INTERVALS))
    if not horizontal:
        return locator, formatter
    # matplotlib's own count allows for labels of about four digits.
    labels = formatter.format_ticks(list(locator.tick_values(low, high)))
    widest = max(map(width, labels), default=0)
    return _ticks(scale, low, high, min(int(length / (widest + 14)), _MOST_INTERVALS))


def _ticks(
    scale: Scale, low: float, high: float, intervals: int
) -> tuple[ticker.Locator, ticker.Formatter]:
    intervals = max(intervals, 1)
    # Instants less than seconds apart, or beyond the calendar, are shown as numbers of days.
    if scale == "date" and high - low > 3 / 86_400 and max(-low, high) < 7e5:
        return _DateLocator(intervals), _DateFormatter()
    if scale == "log" and high > 8 * low:
        if 3.4 * math.log10(high / low) <= intervals or high < 100 * low:
            return ticker.LogLocator(subs=(1, 2, 5), numticks=99), _NumberFormatter()
        return ticker.LogLocator(numticks=intervals + 1), _NumberFormatter()
    locator = ticker.MaxNLocator(intervals, steps=[1, 2, 5, 10], integer=scale == "whole")
    return locator, _NumberFormatter()


class _NumberFormatter(ticker.Formatter):
    """Each label stands alone, as 2M or 1,700,000,005: a factor in the corner is easily missed."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:.10g}"

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        steps = np.diff(values)
        if len(steps) and 0 < steps.max() < 2 * steps.min():
            return [_written(value, steps.mean(), np.abs(values).max()) for value in values]
        # On a log scale, each tick has its own number of digits.
        return [_written(value, abs(value), abs(value)) for value in values]


def _written(value: float, step: float, largest: float) -> str:
    """With the digits that tell ticks `step` apart."""
    if abs(value) <= step / 1000:
        return "0"
    power = math.floor(math.log10(step) + 0.05)
    if largest >= 1e13 or largest < 1e-4:
        digits = max(0, math.floor(math.log10(abs(value)) + 1e-9) - power)
        mantissa, exponent = f"{value:.{digits}e}".split("e")
        text = f"{mantissa}e{int(exponent)}"
    elif largest >= 1e9 and power >= 8:
        text = f"{value / 1e9:,.{max(0, 9 - power)}f}bn"
    elif largest >= 1e6 and power >= 5:
        text = f"{value / 1e6:,.{max(0, 6 - power)}f}M"
    else:
        comma = "," if largest >= 1e4 else ""  # Years have none.
        text = f"{value:{comma}.{max(0, -power)}f}"
    return text.replace("-", "−")


def _epoch() -> float:
    """Our dates count days from 1970. matplotlib's do too, unless the caller has changed that."""
    return float(dates.date2num(np.datetime64("1970-01-01")))


class _DateLocator(ticker.Locator):
    def __init__(self, intervals: int) -> None:
        self._most = intervals + 1

    def __call__(self) -> Any:
        assert self.axis is not None
        return self.tick_values(*sorted(self.axis.get_view_interval()))

    def tick_values(self, vmin: float, vmax: float) -> Any:
        # Counting days afresh in each month would put the 31st against the 1st.
        by_days = 2 <= vmax - vmin <= 62
        # With fewer than six ticks allowed, it may find no interval. They are thinned below.
        auto = dates.AutoDateLocator(UTC, 2, max(self._most, 6), interval_multiples=not by_days)
        days = auto.tick_values(*dates.num2date(np.add([vmin, vmax], _epoch()), UTC)) - _epoch()
        days = days[(vmin <= days) & (days <= vmax)]
        return days[:: math.ceil(len(days) / self._most) or 1]


class _DateFormatter(dates.ConciseDateFormatter):
    def __init__(self) -> None:
        formats = {"formats": _DATE_FORMATS, "zero_formats": _DATE_FORMATS}
        super().__init__(dates.AutoDateLocator(), UTC, show_offset=False, usetex=False, **formats)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        return super().format_ticks(np.add(values, _epoch())) if len(values) else []
