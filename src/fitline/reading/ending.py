"""One end of a table, and the sums with which its rows are compared."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from fitline.blocks import Floats
from fitline.reading.cells import PADDING, number_parts

Numbers = Callable[[Sequence[str]], Iterator[Mapping[str, Floats]]]
ENDING_ROWS = 256
"""The last rows, with which a footer is compared before a pass is spent on it."""
FOOTER_ROWS = 12
TOWERS_BY = 1.25
_FEW_ROWS = 5


@dataclass
class Ending:
    """The end of a table, and the means to look at the rest of it."""

    cells: Mapping[str, Sequence[Any]]
    """Each column's last `ENDING_ROWS` cells, as Python objects."""
    numbers: Numbers
    """A pass over whole columns, with NaN for whatever is not a number."""
    name_rows: Callable[[range], str]
    """Names rows that are counted back from the end, as in `range(-2, 0)`."""
    decimal: Callable[[], str]
    after_gap: Callable[[int], bool] | None = None
    """In a file, whether an empty line comes before a row."""
    index: Sequence[Any] = ()
    is_top: bool = False

    @property
    def rest(self) -> str:
        return "below" if self.is_top else "above"

    def upside_down(self) -> Ending:
        """Made of a table's first rows, this presents them as its last."""
        height = len(next(iter(self.cells.values())))
        return Ending(
            {name: cells[::-1] for name, cells in self.cells.items()},
            partial(_first_rows_last, self.numbers),
            lambda rows: self.name_rows(range(-rows.stop - height, -rows.start - height)),
            self.decimal,
            index=self.index[::-1],
            is_top=True,
        )

    def set_apart(self) -> int:
        """The first of a few last rows under an empty line, where no other line is; else 0."""
        height = len(next(iter(self.cells.values()), ()))
        gaps = list(filter(self.after_gap, range(1 - height, 0))) if self.after_gap else []
        return gaps[0] if len(gaps) == 1 and gaps[0] >= -_FEW_ROWS else 0

    def adds_up(self, parts: Sequence[Any], whole: Any) -> bool:
        sizes = [size for size in map(self.size, parts) if size > 0]
        return len(sizes) > 1 and math.isclose(sum(sizes), self.size(whole), rel_tol=1e-3)

    def size(self, cell: Any) -> float:
        """Roughly how large a cell's number is; NaN if it has none."""
        if type(cell) is float:
            return abs(cell)
        if isinstance(cell, str):
            parts = number_parts(cell.strip(PADDING)) if len(cell) < 100 else None
            if parts is None:
                return math.nan
            mark = self.decimal() or "."
            cell = re.sub(f"[^-+0-9eE{mark}]", "", parts[0]).replace(",", ".")
        elif isinstance(cell, bool) or not isinstance(cell, int | float | Decimal | np.number):
            return math.nan
        try:
            return abs(float(cell))
        except (TypeError, ValueError, OverflowError):
            return math.nan


def _first_rows_last(numbers: Numbers, names: Sequence[str]) -> Iterator[Mapping[str, Floats]]:
    runs = numbers(names)
    first: Mapping[str, Floats] = {name: np.empty(0) for name in names}
    for run in runs:
        first = {name: np.concatenate([first[name], run[name]]) for name in names}
        if len(first[names[0]]) >= FOOTER_ROWS:
            break
    return chain(runs, [{name: first[name][::-1] for name in names}])


@dataclass
class Summary:
    """A column's last values, and a summary of the values above them."""

    last: Floats = field(default_factory=lambda: np.empty(0))
    total: float = 0.0
    count: int = 0
    nonzero: int = 0
    low: float = math.inf
    high: float = -math.inf

    def holding(self, more: Floats, rows: int) -> Summary:
        """Take in more values, and hold back the last `rows`."""
        values = np.concatenate([self.last, more])
        above = values[:-rows]
        above = above[np.isfinite(above)]
        with np.errstate(over="ignore", invalid="ignore"):
            total = self.total + float(above.sum())
        return Summary(
            values[-rows:],
            total,
            self.count + len(above),
            self.nonzero + int(np.count_nonzero(above)),
            float(above.min(initial=self.low)),
            float(above.max(initial=self.high)),
        )

    def at(self, row: int, top: int) -> Summary:
        """The value in one of the last rows, against everything above `top`."""
        return replace(self.holding(np.empty(0), -top), last=self.last[row:])

    @property
    def value(self) -> float:
        return float(self.last[0])

    def is_sum(self, tolerance: float) -> bool:
        return self.nonzero > 1 and math.isclose(self.value, self.total, rel_tol=tolerance)

    def is_exact_sum(self) -> bool:
        whole = self.value.is_integer() and self.total.is_integer()
        return self.is_sum(0 if whole else 1e-6)

    def is_mean(self) -> bool:
        slack = (self.high - self.low) / 200
        return self.count > 2 and abs(self.value - self.total / self.count) < slack

    def towers(self) -> bool:
        return abs(self.value) > TOWERS_BY * max(-self.low, self.high)
