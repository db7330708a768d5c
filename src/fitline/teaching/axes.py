"""The slopes and intercepts of a grid: those that the user wrote, or round ones near the answer."""

from __future__ import annotations

import math
import operator
from decimal import Decimal
from typing import Any

import numpy as np

from fitline.numerics.types import Floats
from fitline.teaching.inputs import Points
from fitline.text.arguments import refuse
from fitline.text.errors import FitlineError

_MOST_VALUES = 10_000
_STEPS_EACH_WAY = 20
GRID_OVERFLOW = "The errors on this grid overflow. Try smaller slopes and intercepts."


def read_axis(name: str, given: Any) -> Floats | None:
    if given is None:
        return None
    expected = f'1 to {_MOST_VALUES:,} numbers, as a list or as "first:last:step"'
    try:
        if isinstance(given, str) and ":" in given:
            parts = given.split(":")
            if len(parts) == 2:
                parts.append("1")
            first, last, step = map(Decimal, parts)
            size = min(math.floor((last - first) / step) + 1, _MOST_VALUES + 1)
            values = np.array([first + step * index for index in range(size)], dtype=float)
        else:
            listed = given.split(",") if isinstance(given, str) else given
            if operator.length_hint(listed) > _MOST_VALUES:
                raise OverflowError
            values = np.array(listed, dtype=float, ndmin=1)
    except (ArithmeticError, TypeError, ValueError):
        refuse(name, expected, given)
    if values.ndim > 1 or not 0 < len(values) <= _MOST_VALUES or not np.isfinite(values).all():
        refuse(name, expected, given)
    return np.unique(values)


def round_axis(centre: float, reach: float) -> Floats:
    """Multiples of 1, 2 or 5 times a power of ten that cover `centre` ± `reach`."""
    least = reach / _STEPS_EACH_WAY
    unit = Decimal(10) ** math.floor(math.log10(least))
    step = next(unit * multiple for multiple in (1, 2, 5, 10, 20) if unit * multiple >= least)
    middle = round(Decimal(centre) / step)
    places = range(middle - _STEPS_EACH_WAY, middle + _STEPS_EACH_WAY + 1)
    return np.unique([float(step * place) for place in places])


def intercepts_for(slopes: Floats, points: Points, rise: float) -> Floats:
    """Round values along the valley of good lines: intercept = mean(y) − slope × mean(x)."""
    x_mean, y_mean = map(float, points.means)
    with np.errstate(all="ignore"):
        valley = y_mean - slopes * x_mean
    if not np.isfinite(valley).all():
        raise FitlineError(GRID_OVERFLOW)
    if abs(x_mean) > 5 * points.spread(0) and np.ptp(valley) > 2 * rise:
        # The valley is so narrow that evenly spaced intercepts would step over it.
        places = -math.floor(math.log10(rise / _STEPS_EACH_WAY))
        return np.unique([round(value, places) for value in valley.tolist()])
    reach = min(np.ptp(valley) / 2, rise / points.spread(0) * abs(x_mean))
    nearest = np.abs(slopes - points.fit.state.coef[1]).argmin()
    return round_axis(valley[nearest], max(rise, reach))
