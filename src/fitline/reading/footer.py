"""Rows under a table that are not data: totals, averages and footnotes."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from fitline.blocks import Floats
from fitline.errors import FitlineError, Note
from fitline.reading.cells import PADDING, Style, number_parts, style_of
from fitline.reading.options import option
from fitline.wording import quoted

ENDING_ROWS = 256
"""The last rows, with which a footer is compared before a pass is spent on it."""
FOOTER_ROWS = 12
_TOTAL = (
    r"(?:grand |sub-?)?totals?|totale?s|totale|totaal|sum|summe|somme|suma|gesamt\w*|insgesamt"
    "|razem|итого|всего|合计|合計|总计"
)
_MEAN = "average|avg|mean|mittelwert|durchschnitt|moyenne"
_LABEL = re.compile(
    rf"\W*(?:(?P<total>{_TOTAL})|(?P<mean>{_MEAN})|all|overall|median|min|max|count|n|sd|st\.? ?dev"
    r"|std|minimum|maximum)(?:\W*|(?P<more>\W.*))",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"```|# |\*|(?:source|note|quelle)s?:|\(\d+ rows?\b", re.IGNORECASE)
# Fewer values than this add up to the next one by chance too often, as 1, 2, 3, 6 do.
_CONVINCING_VALUES = 5
_TOWERS_BY = 1.25
_WITNESSES = 3


@dataclass
class Ending:
    """The end of a table, and the means to look at the rest of it."""

    cells: Mapping[str, Sequence[Any]]
    """Each column's last `ENDING_ROWS` cells, as Python objects."""
    numbers: Callable[[Sequence[str]], Iterator[Mapping[str, Floats]]]
    """A pass over whole columns, with NaN for whatever is not a number."""
    name_rows: Callable[[range], str]
    """Names rows that are counted back from the end, as in `range(-2, 0)`."""
    decimal: Callable[[], str]
    after_gap: Callable[[int], bool] | None = None
    """In a file, whether an empty line comes before a row."""
    index: Sequence[Any] = ()


@dataclass
class Footer:
    rows: int = 0
    notes: list[Note] = field(default_factory=list)


@dataclass
class _Summary:
    """A column's last values, and a summary of the values above them."""

    last: Floats = field(default_factory=lambda: np.empty(0))
    total: float = 0.0
    count: int = 0
    nonzero: int = 0
    low: float = math.inf
    high: float = -math.inf

    def holding(self, more: Floats, rows: int) -> _Summary:
        """Take in more values, and hold back the last `rows`."""
        values = np.concatenate([self.last, more])
        above = values[:-rows]
        above = above[np.isfinite(above)]
        with np.errstate(over="ignore", invalid="ignore"):
            total = self.total + float(above.sum())
        return _Summary(
            values[-rows:],
            total,
            self.count + len(above),
            self.nonzero + int(np.count_nonzero(above)),
            float(above.min(initial=self.low)),
            float(above.max(initial=self.high)),
        )

    def at(self, row: int, top: int) -> _Summary:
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
        return abs(self.value) > _TOWERS_BY * max(-self.low, self.high)


class _Row:
    """One of the last rows; `at` is -1 for the very last."""

    def __init__(self, ending: Ending, at: int) -> None:
        self.ending, self.at = ending, at
        self.label: re.Match[str] | None = None
        self.label_recurs = False
        self.words: list[str] = []
        for cells in (ending.index, *ending.cells.values()):
            if cells and isinstance(cells[at], str):
                text = cells[at].strip(PADDING)
                if style_of(text) is Style.TEXT and cells is not ending.index:
                    self.words.append(text)
                label = _LABEL.fullmatch(text[:100])
                if label and not (self.label and self.label.lastgroup in ("total", "mean")):
                    self.label = label
                    self.label_recurs = cells[at] in [c for c in cells[:at] if isinstance(c, str)]
        sizes = {name: self._size(cells[at]) for name, cells in ending.cells.items()}
        self.sizes = {name: size for name, size in sizes.items() if not math.isnan(size)}

    def _size(self, cell: Any) -> float:
        """Roughly how large a cell's number is; NaN if it has none."""
        if type(cell) is float:
            return abs(cell)
        if isinstance(cell, str):
            parts = number_parts(cell.strip(PADDING)) if len(cell) < 100 else None
            if parts is None:
                return math.nan
            mark = self.ending.decimal() or "."
            cell = re.sub(f"[^-+0-9eE{mark}]", "", parts[0]).replace(",", ".")
        elif isinstance(cell, bool) or not isinstance(cell, int | float | Decimal | np.number):
            return math.nan
        try:
            return abs(float(cell))
        except (TypeError, ValueError, OverflowError):
            return math.nan

    @cached_property
    def towering(self) -> list[str]:
        """The columns in which this row is larger than all the recent rows, as a sum would be."""

        def towers(size: float, above: Sequence[Any]) -> bool:
            return not any(_TOWERS_BY * self._size(cell) >= size for cell in reversed(above))

        cells = self.ending.cells
        return [name for name, size in self.sizes.items() if towers(size, cells[name][: self.at])]

    @cached_property
    def witnesses(self) -> Collection[str]:
        """The columns to add up. A few, cheap to parse, are enough to confirm a label."""
        cells = self.ending.cells
        if self.label and self.label.lastgroup == "total" and len(self.towering) > _WITNESSES:
            largest = sorted(self.towering, key=self.sizes.__getitem__, reverse=True)
            return sorted(largest, key=lambda name: not str(cells[name][self.at])[-1].isdigit())[
                :_WITNESSES
            ]
        return self.sizes.keys()

    @property
    def is_remark(self) -> bool:
        """Whether it holds one piece of text and nothing else."""
        if len(self.words) != 1 or self.sizes:
            return False
        cells = (cells[self.at] for cells in self.ending.cells.values())
        return sum(isinstance(cell, str) and bool(cell.strip(PADDING)) for cell in cells) == 1

    @property
    def is_footnote(self) -> bool:
        if self.ending.after_gap is None or not self.is_remark:
            return False
        if len(self.ending.cells) == 1:
            return self.words[0] == "```"
        return self.ending.after_gap(self.at) or bool(_FOOTNOTE.match(self.words[0]))

    @property
    def is_suspect(self) -> bool:
        named = self.label and not self.label_recurs and self.label.lastgroup in ("total", "mean")
        return bool(self.sizes and (named or self.towering))


def find_footer(ending: Ending, totals: str | None) -> Footer:
    """Decide how many of the last rows to leave out; `totals` is the user's say."""
    height = min(len(next(iter(ending.cells.values()), ())), FOOTER_ROWS + 1)
    rows: list[_Row] = []
    for at in range(-1, -height, -1):
        rows.insert(0, _Row(ending, at))
        if not (rows[0].label or rows[0].is_remark):
            break
    footer = Footer()
    suspects = [row for row in rows if totals != "keep" and row.is_suspect]
    summaries = _summarize(ending, suspects) if suspects else {}
    for row in suspects:
        # The sums may leave out rows such as "Max" and "Count" just above this one.
        above = takewhile(lambda r: r.label and not r.label_recurs, reversed(rows[: row.at]))
        verdicts = {
            top: _is_summary(row, [summaries[name].at(row.at, top.at) for name in row.witnesses])
            for top in [row, *above]
        }
        top = next((top for top, certain in verdicts.items() if certain), None)
        if top or (verdicts[row] is None and totals == "drop"):
            return _left_out(row, top or row)
        if verdicts[row] is None:
            footer.notes.append(_doubt(row))
    first = next((row for row in rows if row.is_footnote), None)
    if first and all(row.is_remark for row in rows[rows.index(first) :]):
        footer.rows = -first.at
        where = ending.name_rows(range(first.at, 0))
        footer.notes.append(Note(f"Left out {where} ({quoted(first.words[0])}) as a footnote."))
    return footer


def _left_out(row: _Row, top: _Row) -> Footer:
    label = f" ({quoted(row.label[0])})" if row.label else ""
    text = (
        f"Left out {row.ending.name_rows(range(top.at, 0))}{label} as a summary of the rows "
        f"above; {option('totals', 'keep')} keeps such rows."
    )
    return Footer(-top.at, [Note(text), *_subtotal_notes(top)])


def _summarize(ending: Ending, rows: list[_Row]) -> dict[str, _Summary]:
    names = [name for name in ending.cells if any(name in row.witnesses for row in rows)]
    summaries = {name: _Summary() for name in names}
    for columns in ending.numbers(names):
        summaries = {name: summaries[name].holding(columns[name], FOOTER_ROWS) for name in names}
    return summaries


def _is_summary(row: _Row, columns: list[_Summary]) -> bool | None:
    """None where the row looks like a summary but the numbers do not prove it."""
    columns = [column for column in columns if math.isfinite(column.value)]
    exact = [column for column in columns if column.is_exact_sum()]
    convincing = sum(c.towers() and c.nonzero >= _CONVINCING_VALUES for c in exact)
    if convincing > 1 or (convincing and len(exact) == len(columns) > 1):
        return True
    most_values = max((column.count for column in columns), default=0)
    label = row.label
    if label and not label["mean"]:
        # Totals are often summed before the rows are rounded.
        sums = [column for column in columns if column.is_sum(1e-3)]
        bare = label.lastgroup == "total" and not row.label_recurs
        if (bare and sums) or (label["total"] and any(column.towers() for column in sums)):
            return True
        if label["total"] and most_values > 1 and (bare or any(c.towers() for c in columns)):
            return None
    mean = label and label.lastgroup == "mean" and not row.label_recurs
    if mean and 2 * sum(column.is_mean() for column in columns) > len(columns):
        return True if len(columns) > 1 else None
    return None if convincing or (len(exact) == len(columns) > 1 and most_values > 3) else False


def _doubt(row: _Row) -> Note:
    """Refuse a row that calls itself a total; warn of one that merely adds up like one."""
    where = row.ending.name_rows(range(row.at, row.at + 1))
    remedy = f"Give {option('totals', 'drop')} to leave it out, or {option('totals', 'keep')}."
    if row.label and row.label["total"]:
        raise FitlineError(
            f"The row labelled {quoted(row.label[0])} ({where}) looks like totals, but its numbers "
            f"are not the sums of the rows above. {remedy}"
        )
    return Note(f"Kept {where}, though it may be a summary of the rows above. {remedy}")


def _subtotal_notes(row: _Row) -> list[Note]:
    subtotal = re.compile(rf"(?:.* )?(?:{_TOTAL})\W*", re.IGNORECASE)
    for cells in row.ending.cells.values():
        for cell in cells[: row.at]:
            if isinstance(cell, str) and subtotal.fullmatch(cell[:100]):
                return [
                    Note(
                        f"Kept the rows labelled {quoted(cell)}. Remove them if they are subtotals."
                    )
                ]
    return []
