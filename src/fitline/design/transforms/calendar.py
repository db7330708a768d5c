"""`year`, `quarter`, `month`, `weekday` and `hour` of a date."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fitline.design import dates
from fitline.design.transforms.base import Constants, Function, Grouping, Step


class Year(Function):
    takes_date = True
    drops_units = True

    def apply(self, values: Any, constants: Constants) -> Any:
        return dates.year(values)


class Season(Grouping):
    """A date's place in a cycle."""

    takes_date = True

    def __init__(self, place: Step, names: Sequence[str], first: int = 1) -> None:
        self._place, self._names, self.first = place, tuple(names), first

    def apply(self, values: Any, constants: Constants) -> Any:
        return self._place(values)

    def levels(self, constants: Constants) -> tuple[str, ...]:
        return self._names


CALENDAR = {
    "year": Year(),
    "quarter": Season(dates.quarter, ["Q1", "Q2", "Q3", "Q4"]),
    "month": Season(dates.month, [name[:3] for name in dates.MONTHS]),
    "weekday": Season(dates.weekday, [name[:3] for name in dates.WEEKDAYS]),
    "hour": Season(dates.hour, [str(hour) for hour in range(24)], first=0),
}
