"""The shape of a curve, from its values alone: whether it is straight, and where it turns."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from fitline.model.state import Extent
from fitline.numerics.types import Floats

_POINTS_PER_QUARTER = 60
# Shares of a curve's whole rise and fall.
_STRAIGHT, _AS_HIGH, _WIGGLE = 1e-3, 2e-3, 0.05


def round_grid(extent: Extent) -> Floats:
    """Round values across a column's range, closest together where the rows are."""
    marks = np.unique([extent.low, *extent.typical, extent.high])
    whole = not (marks % 1).any() and extent.high - extent.low >= 4
    pieces = [np.array(extent.typical)]
    for start, stop in pairwise(marks.tolist()):
        points = np.linspace(start, stop, _POINTS_PER_QUARTER)
        places = -math.floor(math.log10((stop - start) / _POINTS_PER_QUARTER))
        pieces.append(points.round(min(places, 0 if whole else 300)))
    grid = np.unique(np.concatenate(pieces))
    return grid[(extent.low <= grid) & (grid <= extent.high)]


def is_straight(x: Floats, y: Floats) -> bool:
    known = ~np.isnan(y)
    x, y = x[known], y[known]
    if len(x) < 3:
        return True
    return bool(_off_chord(x, y).max() <= _STRAIGHT * np.ptp(y) + 1e-14 * np.abs(y).max())


def bend_of(x: Floats, y: Floats) -> int:
    """Where a curve is furthest from the line between its ends."""
    return int(_off_chord(x, y).argmax())


def _off_chord(x: Floats, y: Floats) -> Floats:
    return np.abs(y - y[0] - (y[-1] - y[0]) * ((x - x[0]) / (x[-1] - x[0])))


def turns_of(y: Floats, least: float = _WIGGLE) -> list[int]:
    """The peaks and troughs with more than a share `least` of the range on both sides."""
    heights, least = y.tolist(), least * float(np.ptp(y))
    turns, highest, lowest, direction = [], 0, 0, 0
    for at, height in enumerate(heights):
        if height > heights[highest]:
            highest = at
        if height < heights[lowest]:
            lowest = at
        if direction >= 0 and heights[highest] - height > least:
            turns.append(highest)
            direction, lowest = -1, at
        elif direction <= 0 and height - heights[lowest] > least:
            turns.append(lowest)
            direction, highest = 1, at
    # The first is only where the curve sets out from.
    return turns[1:]


def roundest_near(x: Floats, y: Floats, turn: int) -> float:
    """The place with the fewest digits at which the curve is as good as at its turn."""
    apart = np.flatnonzero(np.abs(y - y[turn]) > _AS_HIGH * np.ptp(y))
    start, stop = apart[apart < turn].max(initial=-1) + 1, apart[apart > turn].min(initial=len(x))
    return roundest(x[start:stop], float(x[turn]))


def roundest(values: Floats, near: float) -> float:
    """The value with the fewest digits, and of several the nearest."""

    def digits(value: float) -> int:
        return len(f"{abs(value):.11e}".partition("e")[0].rstrip("0")) if value else 0

    return min(values.tolist(), key=lambda value: (digits(value), abs(value - near)))
