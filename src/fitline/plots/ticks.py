"""Round ticks whose labels are written out in full and never touch."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib.ticker import Formatter, Locator

from fitline.plots.lettering import SMALL, width

Scale: TypeAlias = Literal["number", "whole", "date", "log"]
Marks: TypeAlias = dict[float, str]

_SECONDS: dict[Any, float] = {"s": 1, "m": 60, "h": 3600, "D": 86_400, "M": 2.63e6, "Y": 3.156e7}
_CALENDAR = {
    "s": (1, 5, 15, 30),
    "m": (1, 2, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 4, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 500, 2000),
}
_MOST = 10


class Ticks(Locator):
    """Chosen afresh for the axis's limits and length, so that zooming and resizing work."""

    def __init__(self, scale: Scale) -> None:
        self.scale = scale

    def marks(self) -> Marks:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval().tolist())
        across, box = axis.axis_name == "x", axis.axes.bbox
        length = (box.width if across else box.height) * 72 / axis.axes.figure.dpi
        return marks_for(low, high, round(length), self.scale, across)

    def __call__(self) -> list[float]:
        return list(self.marks())


class TickLabels(Formatter):
    def __init__(self, ticks: Ticks) -> None:
        self._ticks = ticks

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:.10g}"

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        marks = self._ticks.marks()
        return [marks.get(value) or self(value) for value in values]


@lru_cache(maxsize=256)
def marks_for(low: float, high: float, length: int, scale: Scale, across: bool) -> Marks:
    """The finest round values between `low` and `high` whose labels fit in `length` points."""
    if not 0 < high - low < math.inf:
        return {low: f"{low:g}"}
    place: Any = np.log if scale == "log" else np.asarray
    finer: Marks = {}
    for marks in _candidates(low, high, scale):
        if len(marks) < 2 and finer:
            break
        if len(marks) >= 2:
            gap = np.diff(place(list(marks))).min() / (place(high) - place(low)) * length
            needed = max(width(text, SMALL) for text in marks.values()) + 16 if across else 24
            if gap >= needed and len(marks) <= _MOST:
                return marks
            finer = marks
    ends = list(finer.items())
    if ends and across and 2 * width(ends[-1][1], SMALL) > length:
        return dict([ends[len(ends) // 2]])
    return dict(ends[:1] + ends[-1:]) or {round(high): f"{round(high):,}"}


def _candidates(low: float, high: float, scale: Scale) -> Iterator[Marks]:
    """From fine to coarse."""
    if scale == "date" and high - low > 3 / 86_400 and max(-low, high) < 7e5:
        yield from _dates(low * 86_400, high * 86_400)
    elif scale == "log" and high > 8 * low:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for leads, stride in [((1, 2, 5), 1), *(((1,), n) for n in (1, 2, 3, 5, 10, 20, 50))]:
            values = (float(f"{lead}e{p}") for p in powers if p % stride == 0 for lead in leads)
            yield {value: _short(value) for value in values if low <= value <= high}
    else:
        first = math.floor(math.log10(max(high - low, 1e-14 * abs(high)) / _MOST))
        for power in count(max(first, 0) if scale == "whole" else first):
            for lead in (1, 2, 5):
                step = lead * 10.0**power
                values = (k * step for k in range(math.ceil(low / step), int(high // step) + 1))
                yield {v: _written(v, power, max(-low, high)) for v in values}
            if power > first + 2 and power >= 0:
                return


def _dates(low: float, high: float) -> Iterator[Marks]:
    ends = np.array([low, high]).astype("datetime64[s]")
    for unit, steps in _CALENDAR.items():
        first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64).tolist()
        for step in (n for n in steps if (high - low) / _SECONDS[unit] / n < 3 * _MOST):
            start = first - (first + 1970 * (unit == "Y")) % step
            moments = np.arange(start, last + 1, step).astype(f"datetime64[{unit}]")
            seconds = moments.astype("datetime64[s]").astype(np.int64).tolist()
            texts = [f"{moment}{':00' * (unit == 'h')}".replace("T", "\n") for moment in moments]
            yield {s / 86_400: t for s, t in zip(seconds, texts, strict=True) if low <= s <= high}


def _written(value: float, power: int, largest: float) -> str:
    """With the digits down to `10 ** power`."""
    if value == 0:
        return "0"
    if largest >= 1e13 or largest < 1e-4:
        digits = max(0, math.floor(math.log10(largest)) - power)
        text = f"{value:.{digits}e}".replace("e+", "e").replace("e0", "e").replace("e-0", "e-")
    elif power >= 5 and largest >= 1e6:
        unit, suffix = (9, "bn") if largest >= 1e9 and power >= 8 else (6, "M")
        text = f"{value / 10**unit:,.{max(0, unit - power)}f}{suffix}"
    else:
        text = f"{value:{',' * (largest >= 1e4)}.{max(0, -power)}f}"
    return text.replace("-", "−")


def _short(value: float) -> str:
    return _written(value, math.floor(math.log10(value) + 1e-9), value)
