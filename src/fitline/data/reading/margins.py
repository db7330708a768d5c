"""The rows at either end of a table that do not look like the others."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fitline.data.reading.cells import DIGITS, PADDING, Style, number_parts, style_of
from fitline.data.reading.lookout import TOWERS_BY

END_ROWS = 256
"""How many rows at each end are looked at, to tell what is usual there."""
MARGIN_ROWS = 12
_FEW_ROWS, _MANY_ROWS = 5, 10_000
_DWARFS_BY, _EARLIER_SUBTOTALS, _LARGEST_CELLS = 8, 3, 6
_TOTAL = (
    r"(?:grand |sub-?)?totals?|totale?s|totale|totaal|sum|summe|somme|suma|gesamt\w*|insgesamt"
    "|razem|итого|всего|合计|合計|总计"
)
TOTAL_WORD = rf"(?i)\b(?:{_TOTAL}|zwischensumme|ergebnis)\b"
_LABEL = re.compile(
    rf"(?P<group>.+ (?=total\W*$))?\W*(?:(?P<total>{_TOTAL})"
    r"|(?P<mean>average|avg|mean|mittelwert|durchschnitt|moyenne)"
    r"|(?P<statistic>median|(?:std?|standard)\.? ?dev(?:iation)?)|all|overall|min|max|count|n|sd"
    r"|std|minimum|maximum)(?:\W*|(?P<more>\W.*))",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"```|# |\*|(?:source|note|quelle)s?:|\(\d+ rows?\b", re.IGNORECASE)


class Role(Enum):
    """What a row says that it is."""

    TOTAL = auto()
    MEAN = auto()
    STATISTIC = auto()
    """A median or a standard deviation, which sums cannot check."""
    MAYBE_TOTAL = auto()
    """The word has others with it, as in "Total sales" and "Total Recall"."""
    COMPANION = auto()
    """Such as Max and Count, which are summaries only beside another."""
    FOOTNOTE = auto()
    MAYBE_FOOTNOTE = auto()
    """Set apart, but under other labels: it may be a row that lacks its numbers."""
    REMARK = auto()
    """One piece of text and nothing else."""
    EMPTY = auto()
    PLAIN = auto()


class Mark(NamedTuple):
    """One row of a margin.

    `towering` holds the columns in which it is larger than all the rows near it, as a sum would
    be, largest first. `is_giant` says that in some column it dwarfs nearly all of them, even if
    earlier subtotals keep it from towering. `is_apart` says that it follows the only empty line
    near it.
    """

    row: int
    role: Role
    text: str = ""
    numeric: Sequence[str] = ()
    towering: Sequence[str] = ()
    is_giant: bool = False
    is_apart: bool = False

    @property
    def is_suspect(self) -> bool:
        """Whether it is worth comparing with the sums of the table."""
        claims = self.role in (Role.TOTAL, Role.MEAN, Role.STATISTIC)
        return bool(self.numeric and (claims or self.is_apart or self.towering or self.is_giant))

    @property
    def may_be_subtotal(self) -> bool:
        """In a long table, one column of a row may well tower by chance."""
        towers = self.is_giant or len(self.towering) >= min(2, len(self.numeric))
        return towers or self.role is not Role.PLAIN


class Section(NamedTuple):
    """A file of a glob, or a whole table. Each margin is in order from the middle to the edge."""

    rows: range
    top: Sequence[Mark]
    bottom: Sequence[Mark]

    def moved(self, start: int) -> Section:
        top, bottom = (
            [mark._replace(row=mark.row + start) for mark in margin]
            for margin in (self.top, self.bottom)
        )
        return Section(range(start, start + len(self.rows)), top, bottom)


class End(NamedTuple):
    """Some rows of every column as Python objects, in the table's order.

    `labels` is a frame's index, and `gaps` are the places of the rows that follow an empty line.
    """

    cells: Mapping[str, Sequence[Any]]
    labels: Sequence[Any] = ()
    gaps: Collection[int] = ()

    @property
    def height(self) -> int:
        return len(next(iter(self.cells.values()), ()))


def section_of(first: End, last: End, size: int) -> Section:
    # The sum of many rows towers far higher than chance would lift a row.
    by = TOWERS_BY if size <= _MANY_ROWS else 3
    upside_down = End({n: cells[::-1] for n, cells in first.cells.items()}, first.labels[::-1])
    top = [mark._replace(row=first.height - 1 - mark.row) for mark in _margin(upside_down, by)]
    # Tables are often sorted with the largest first; a summary there has a label or a gap.
    if top and top[0].role is Role.PLAIN and len(top[0].numeric) == len(first.cells):
        top = top[1:]
    shift = size - last.height
    bottom = [mark._replace(row=mark.row + shift) for mark in _margin(last, by)]
    return Section(range(size), top, bottom)


def footnote_in(section: Section, predicting: bool) -> tuple[range, str]:
    """The last rows if they are only remarks, the first a footnote; and the text of that."""
    opens = {Role.FOOTNOTE} if predicting else {Role.FOOTNOTE, Role.MAYBE_FOOTNOTE}
    start, text = section.rows.stop, ""
    for mark in reversed(section.bottom):
        if mark.role in opens or (mark.role is Role.EMPTY and text and mark.row == start - 1):
            start, text = mark.row, mark.text or text
        elif mark.role not in (Role.MAYBE_FOOTNOTE, Role.REMARK, Role.EMPTY):
            break
    return range(start, section.rows.stop), text


def _margin(end: End, by: float) -> list[Mark]:
    """The last rows, up to and with the first that says nothing of itself."""
    rows = range(max(end.height - MARGIN_ROWS, 1), end.height)
    gaps = {*end.gaps, *(row for row in rows if _is_empty(end, row - 1) > _is_empty(end, row))}
    apart = min(gaps) if len(gaps) == 1 and min(gaps) >= end.height - _FEW_ROWS else end.height
    marks: list[Mark] = []
    for row in reversed(rows):
        marks.insert(0, _mark(end, row, row in gaps, by)._replace(is_apart=row == apart))
        if marks[0].role is Role.PLAIN and row <= apart:
            break
    return marks


def _is_empty(end: End, row: int) -> bool:
    return all(_is_blank(cells[row]) for cells in end.cells.values())


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip(PADDING)
    return cell is None or type(cell).__name__ == "NAType" or cell != cell


def _mark(end: End, row: int, after_gap: bool, by: float) -> Mark:
    if _is_empty(end, row):
        return Mark(row, Role.EMPTY)
    sizes = {
        name: _size(cells[row], _decimal_mark([cells[row]])) for name, cells in end.cells.items()
    }
    numeric = sorted((n for n in sizes if not math.isnan(sizes[n])), key=lambda n: -sizes[n])
    if not numeric and (remark := _remark(end, row, after_gap)):
        return remark
    towering = [name for name in numeric if _towers(end.cells[name], row, by)]
    is_giant = end.height == END_ROWS and any(
        _towers(end.cells[name], row, _DWARFS_BY, but=_EARLIER_SUBTOTALS)
        for name in numeric[:_LARGEST_CELLS]
    )
    role, text = Role.PLAIN, ""
    for cells in (end.labels, *end.cells.values()):
        if cells and isinstance(cells[row], str) and role not in (Role.TOTAL, Role.MEAN):
            label = _LABEL.fullmatch(cells[row].strip(PADDING)[:100])
            # A label that other rows have too, such as a brand, says nothing of this one.
            if label and cells[row] not in [c for c in cells[:row] if isinstance(c, str)]:
                role, text = _role(label), label[0]
    return Mark(row, role, text, numeric, towering, is_giant)


def _role(label: re.Match[str]) -> Role:
    is_bare = not (label["group"] or label["more"])
    if label["total"]:
        return Role.TOTAL if is_bare else Role.MAYBE_TOTAL
    if is_bare and (label["mean"] or label["statistic"]):
        return Role.MEAN if label["mean"] else Role.STATISTIC
    return Role.COMPANION


def _remark(end: End, row: int, after_gap: bool) -> Mark | None:
    column, *others = [cells for cells in end.cells.values() if not _is_blank(cells[row])]
    text = column[row].strip(PADDING) if isinstance(column[row], str) else ""
    if others or style_of(text) is not Style.TEXT:
        return None
    if len(end.cells) == 1:
        return Mark(row, Role.FOOTNOTE, text) if text == "```" else None
    is_under_labels = style_of(str(column[0]).strip(PADDING)) is Style.TEXT
    if _FOOTNOTE.match(text) or (after_gap and not is_under_labels):
        return Mark(row, Role.FOOTNOTE, text)
    return Mark(row, Role.MAYBE_FOOTNOTE if after_gap else Role.REMARK, text)


def _towers(cells: Sequence[Any], row: int, by: float, but: int = 0) -> bool:
    """Whether it is `by` times as large as all the cells above it, `but` so many."""
    mark = _decimal_mark(cells[-MARGIN_ROWS:]) if isinstance(cells[row], str) else "."
    size = _size(cells[row], mark)
    rivals = (cell for cell in reversed(cells[:row]) if by * _size(cell, mark) >= size)
    return next(islice(rivals, but, None), None) is None


def _decimal_mark(cells: Sequence[Any]) -> str:
    """The table's is not settled yet. If no cell here proves one, all marks group thousands."""
    for digits in map(_digits, cells):
        fitting = [mark for mark in ".," if DIGITS[mark].fullmatch(digits)]
        if len(fitting) == 1:
            return fitting[0]
    return ""


def _digits(cell: Any) -> str:
    parts = number_parts(cell.strip(PADDING)) if isinstance(cell, str) and len(cell) < 100 else None
    return parts[0] if parts else ""


def _size(cell: Any, mark: str) -> float:
    """Roughly how large a cell's number is; NaN if it has none."""
    if type(cell) is float:
        return abs(cell)
    if isinstance(cell, str):
        cell = re.sub(f"[^-+0-9eE{mark}]", "", _digits(cell)).replace(",", ".")
    elif isinstance(cell, bool) or not isinstance(cell, int | float | Decimal | np.number):
        return math.nan
    try:
        return abs(float(cell))
    except (TypeError, ValueError, OverflowError):
        return math.nan
