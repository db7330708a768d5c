"""Where a table starts in its first rows of cells: titles, the header and a row of units."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fitline.errors import FitlineError, Note
from fitline.reading.cells import UNIT, Style, style_of, tidied
from fitline.reading.options import option
from fitline.wording import count, quoted

HEAD_ROWS = 100
"""The header is looked for in this many rows."""
MOST_COLUMNS = 50_000
_CELLS_STUDIED = 5_000
_UNIT_WORDS = (
    "units?|count|number|no\\.|n|#|percent|pct|ratio|index|score|points|date|text|dollars|euros?"
    "|pounds|inch(?:es)?|feet|(?:kilo|centi|milli)?(?:met(?:er|re)s?|grams?)|degrees|deg ?[CF]"
)


@dataclass
class Row:
    """Trimmed cells, and the first and last line that they take up."""

    cells: list[str]
    line: int
    last_line: int

    @cached_property
    def styles(self) -> list[Style]:
        return [style_of(cell) for cell in self.cells]

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def at(self, columns: Sequence[int]) -> list[Style]:
        return [self.styles[i] for i in columns if i < len(self.cells) and self.cells[i]]


@dataclass
class Layout:
    """`names` maps each column's place to its name as written; empty columns have no entry."""

    names: dict[int, str]
    width: int
    lines_above: int
    notes: list[Note] = field(default_factory=list)


class Head:
    """The first rows of a file or sheet."""

    def __init__(self, rows: Sequence[Row], notes: Sequence[Note] = ()) -> None:
        self._notes = notes
        self.rows = [row for row in rows if row.filled]
        width = max((len(row.cells) for row in self.rows), default=0)
        if width > MOST_COLUMNS:
            raise FitlineError(f"The table has more than {MOST_COLUMNS:,} columns, the limit.")
        # Titles come first, so the later rows show best what the data look like.
        studied = max(_CELLS_STUDIED // max(width, 1), 4)
        self._body = self.rows[min(len(self.rows) // 3, 20) or 1 :][-studied:] or self.rows
        self.value_columns = [i for i in range(width) if self._holds_values(i)]

    def _holds_values(self, column: int) -> bool:
        styles = [style for row in self._body for style in row.at([column])]
        values = sum(style.is_value for style in styles)
        return values > 0 and values >= styles.count(Style.TEXT)

    def _is_data(self, row: Row) -> bool:
        styles = row.at(self.value_columns)
        return Style.TEXT not in styles and any(style.is_value for style in styles)

    def _is_words(self, row: Row) -> bool:
        styles = row.at(self.value_columns)
        return Style.TEXT in styles and not any(style.is_value for style in styles)

    def _is_units(self, row: Row) -> bool:
        if not self._is_words(row):
            return False
        words = [row.cells[i] for i in self.value_columns if row.at([i]) == [Style.TEXT]]
        pattern = rf"(?:in )?(?:{UNIT}|(?i:{_UNIT_WORDS}))|[(\[].*[)\]]"
        known = sum(bool(re.fullmatch(pattern, word)) for word in words)
        # A label beside a single word, such as "Bonn, m", is a row of data with a bad cell.
        others = [i for i in range(len(row.cells)) if i not in self.value_columns]
        labels = [row.cells[i] for i in others if row.at([i]) == [Style.TEXT]]
        labelled = not all(re.fullmatch(pattern, label) for label in labels)
        return 2 * known >= len(words) and (known > 1 or not labelled)

    @cached_property
    def header(self) -> Row | None:
        """The row of names, or None if the table starts with data."""
        sizes = sorted(len(row.filled) for row in self._body)
        usual = sizes[len(sizes) // 2] if sizes else 0
        best: Row | None = None
        for above, row in zip([None, *self.rows], self.rows, strict=False):
            if self._is_data(row) and len(row.at(self.value_columns)) == len(self.value_columns):
                if best is not None or len(row.filled) >= usual:
                    break
            elif best is None:
                # A frame's index is written without a name.
                if 2 * (len(row.filled) + (not row.cells[0])) > usual and not self._is_data(row):
                    best = row
                    if not self.value_columns:
                        break
            elif above is not None and self._outranks(row, best, row.line > above.last_line + 1):
                best = row
        return best

    def _outranks(self, row: Row, best: Row, after_gap: bool) -> bool:
        """Whether `best` was only a title, a comment or a row of group names above `row`."""
        if not self._is_words(row) or len(row.at(self.value_columns)) < len(self.value_columns):
            return False
        if self._is_units(row):
            # Short names such as "t" and "m" look like units, but a title is not their header.
            return len(best.at(self.value_columns)) < len(self.value_columns)
        unnamed_index = not best.cells[0] and bool(row.cells[0]) and all(best.cells[1:])
        more_names = len(set(row.filled)) > len(set(best.filled)) + unnamed_index
        return more_names or after_gap or best.cells[0].startswith("#")

    def layout(self, header_line: int | None, noun: str) -> Layout:
        if not self.rows:
            raise FitlineError("The table is empty: it has no header and no rows.")
        if header_line == 0:
            return self._layout([], self.rows, 0)
        header = self.header if header_line is None else self._row_at(header_line, noun)
        if header is None:
            raise self._no_header(noun)
        above = [row for row in self.rows if row.line < header.line]
        below = self.rows[len(above) + 1 :]
        units = below.pop(0) if below and self._is_units(below[0]) else None
        layout = self._layout(header.cells, below, (units or header).last_line)
        layout.notes += self._notes
        if above and header_line is None:
            text = (
                f"Left out {count(len(above), noun)} above the header in {noun} {header.line}, "
                f"starting with {quoted(above[0].filled[0])}."
            )
            layout.notes.append(Note(text, changes_fit=any(map(self._is_data, above))))
        if units:
            shown = quoted(", ".join(units.filled))
            layout.notes.append(Note(f"Left out {noun} {units.line}, which holds units ({shown})."))
        return layout

    def _no_header(self, noun: str) -> FitlineError:
        first, top = next(filter(self._is_data, self.rows), self.rows[0]), self.rows[0]
        too_few = (
            f", and {noun} {top.line} has only {count(len(top.filled), 'name')} for its "
            f"{count(len(first.filled), 'field')}"
        )
        return FitlineError(
            f"The table seems to have no header: {noun} {first.line} "
            f"({quoted(', '.join(first.filled))}) looks like data"
            f"{'' if top is first else too_few}. Give {option('header', 0)} to name the columns "
            f"x1, x2..., or {option('header', top.line)} if {noun} {top.line} holds the names."
        )

    def _row_at(self, line: int, noun: str) -> Row:
        for row in self.rows:
            if row.line == line:
                return row
        raise FitlineError(f"{option('header', line)} names a {noun} that is empty or not there.")

    def _layout(self, header: list[str], data: list[Row], lines_above: int) -> Layout:
        used = {i for row in data for i, cell in enumerate(row.cells) if cell}
        if not header:
            sizes = [len(row.cells) for row in data]
            width = max(sizes, key=sizes.count)
            places = range(min(used), min(max(used) + 1, width)) or range(width)
            return Layout({i: f"x{n}" for n, i in enumerate(places, 1)}, width, lines_above)
        names = {
            i: " ".join(tidied(name).splitlines()) or f"unnamed_{i + 1}"
            for i, name in enumerate(header)
            if name or i in used
        }
        return Layout(names, len(header), lines_above)
