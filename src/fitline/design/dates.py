"""The calendar, in arithmetic on days since 1970-01-01 that the calculators can repeat."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# A time on the hour may be stored a rounding error before it. This is under a millisecond.
_SLACK_HOURS = 1e-7


def days_of(text: str) -> float | None:
    """A date written as 2020-03-01, perhaps with a time and a zone; None for any other text."""
    if not re.match(r"\d{4}-\d\d-\d\d", text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return (moment - datetime(1970, 1, 1, tzinfo=UTC)) / timedelta(days=1)


def calendar_order(levels: Sequence[str]) -> list[str] | None:
    """The levels by the calendar, if all name months or all name weekdays, in full or in short."""
    for names in (MONTHS, WEEKDAYS):
        places = {
            name[:length].lower(): place
            for place, name in enumerate(names)
            for length in range(3, len(name) + 1)
        }
        if all(level.lower().removesuffix(".") in places for level in levels):
            return sorted(levels, key=lambda level: places[level.lower().removesuffix(".")])
    return None


def hour(days: Any) -> Any:
    return _remainder(_whole_hours(days), 24)


def weekday(days: Any) -> Any:
    """From 1 for Monday. Day 0 was a Thursday."""
    return _remainder(_whole_days(days) + 3, 7) + 1


def month(days: Any) -> Any:
    return _remainder(_months_since_year_0(days), 12) + 1


def quarter(days: Any) -> Any:
    return np.floor((month(days) + 2) / 3)


def year(days: Any) -> Any:
    return np.floor(_months_since_year_0(days) / 12)


def _months_since_year_0(days: Any) -> Any:
    """Years are counted from March, so that a leap day comes last."""
    day = _whole_days(days) + 719_468
    centuries = np.floor((day + 0.75) / 36_524.25)
    # With the leap days that centuries skip put back, every fourth year has one.
    day = day + centuries - np.floor(centuries / 4)
    years = np.floor((day + 0.75) / 365.25)
    day_of_year = day - np.floor(years * 365.25)
    # From March on, every five months have 153 days.
    return years * 12 + np.floor((day_of_year * 5 + 2) / 153) + 2


def _whole_hours(days: Any) -> Any:
    return np.floor(days * 24 + _SLACK_HOURS)


def _whole_days(days: Any) -> Any:
    return np.floor(_whole_hours(days) / 24)


def _remainder(whole: Any, divisor: int) -> Any:
    return whole - np.floor(whole / divisor) * divisor
