"""The first rows of a text file or a sheet, and which of them is the header."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from fitline.data.reading.cells import UNIT, Style, style_of
from fitline.data.reading.options import ReadOptions

HEAD_ROWS = 100
"""The header is looked for in this many rows, not counting comments at the top."""
MOST_COLUMNS = 50_000
_CELLS_STUDIED = 5_000
_UNIT_WORDS = (
    "units?|count|number|no\\.|n|#|percent|pct|ratio|index|score|points|date|text|dollars|euros?"
    "|pounds|inch(?:es)?|feet|(?:kilo|centi|milli)?(?:met(?:er|re)s?|grams?)|degrees|deg ?[CF]"
)
_UNIT = rf"(?:in )?(?:{UNIT}|(?i:{_UNIT_WORDS}))|[(\[].*[)\]]"
_YEAR = "(?:1[789]|2[01])[0-9]{2}"
_PHRASE = r"\S\s\S|\S{16}|\w=\w"


@dataclass
class Row:
    """Trimmed cells, and the first and last line that they take up."""

    cells: list[str]
    line: int
    last_line: int
    is_marked: bool = False
    """Whether a # stood before the cells."""
    lacks_first_name: bool = False
    """Whether the first cell was added, to stand above the rows' names."""

    @cached_property
    def styles(self) -> list[Style]:
        return [style_of(cell) for cell in self.cells]

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_comment(self) -> bool:
        # "#" alone is a name, and "#12" or "#FF0000" a label.
        return self.is_marked or bool(re.match(r"#\W", self.cells[0]))

    def is_period(self, column: int) -> bool:
        if column >= len(self.cells):
            return False
        return self.styles[column] is Style.DATE or bool(re.fullmatch(_YEAR, self.cells[column]))


class Head:
    """Rows are judged by what they have in the columns that hold values further down."""

    def __init__(self, rows: Iterable[Row], options: ReadOptions) -> None:
        self._options = options
        self.rows: list[Row] = []
        comments = 0
        for row in rows:
            if not row.filled:
                continue
            if row.is_comment and comments == len(self.rows):
                comments += 1
            self.rows.append(row)
            if len(self.rows) - comments >= HEAD_ROWS + (options.header or 0):
                break
        self.width = max((len(row.cells) for row in self.rows), default=0)
        # Titles come first, so the later rows show best what the data look like.
        table = self.rows[comments:] or self.rows
        studied = max(_CELLS_STUDIED // max(self.width, 1), 4)
        self._body = table[min(len(table) // 3, 20) or 1 :][-studied:] or table
        self._body_width = max((len(row.cells) for row in self._body), default=0)
        sizes = sorted(len(row.filled) for row in self._body)
        self._usual_size = sizes[len(sizes) // 2] if sizes else 0
        self.value_columns = [i for i in range(self._body_width) if self._holds_values(i)]

    def _holds_values(self, column: int) -> bool:
        styles = [row.styles[column] for row in self._body if column < len(row.cells)]
        values = sum(style.is_value for style in styles)
        return values > 0 and values >= styles.count(Style.TEXT)

    def below(self, above: Row | None) -> list[Row]:
        return [row for row in self.rows if above is None or row.line > above.line]

    def _places(self, row: Row) -> list[int]:
        """The columns of values in which the row has anything."""
        return [i for i in self.value_columns if i < len(row.cells) and row.cells[i]]

    def _is_full(self, row: Row) -> bool:
        return len(self._places(row)) == len(self.value_columns)

    def _words(self, row: Row) -> list[str]:
        """The row's text in the columns of values, if it has no value there."""
        places = self._places(row)
        if any(row.styles[i].is_value for i in places):
            return []
        return [row.cells[i] for i in places if row.styles[i] is Style.TEXT]

    def is_data(self, row: Row) -> bool:
        styles = [row.styles[i] for i in self._places(row)]
        return Style.TEXT not in styles and any(style.is_value for style in styles)

    @cached_property
    def first_data(self) -> Row | None:
        rows = (row for row in self.rows if len(row.filled) >= self._usual_size)
        return next(filter(self.is_data, rows), None)

    def holds_units(self, row: Row) -> bool:
        return self._describes(row, set())

    def holds_labels(self, row: Row) -> bool:
        """Whether it has phrases that tell the columns apart, and are no markers for missing."""
        if not self._words(row):
            return False
        markers = {cell for other in self.below(row) for cell in other.filled}
        markers.update(map(str, self._options.missing))
        return self._describes(row, {c for c in row.filled if re.search(_PHRASE, c)} - markers)

    def _describes(self, row: Row, phrases: set[str]) -> bool:
        words = self._words(row)
        known = len(phrases.intersection(words))
        known += sum(bool(re.fullmatch(_UNIT, word)) for word in words if word not in phrases)
        if not known or 2 * known < len(words):
            return False
        return known > 1 or not self._has_label(row)

    def _has_label(self, row: Row) -> bool:
        """A label beside a single word, as in "Bonn, m", shows a row of data with a bad cell."""
        above = next((other.cells for other in reversed(self.rows) if other.line < row.line), [])
        others = set(range(len(row.cells))).difference(self.value_columns)
        # A name that is merged over two rows stands in both.
        labels = (i for i in others if row.cells[i] not in above[i : i + 1])
        return any(
            row.styles[i] is Style.TEXT and not re.fullmatch(_UNIT, row.cells[i]) for i in labels
        )

    def _names_periods(self, row: Row) -> bool:
        """Whether it has dates, or years in order, above columns that hold something else."""
        places = [i for i in self._places(row) if row.styles[i].is_value]
        if len(places) < 2 or not all(row.is_period(i) for i in places):
            return False
        steps = [b - a for a, b in pairwise(int(c) for c in row.cells if re.fullmatch(_YEAR, c))]
        if not (all(0 < step <= 25 for step in steps) or all(-25 <= step < 0 for step in steps)):
            return False
        below = self.below(row)[:4]
        periods = sum(other.is_period(i) for other in below for i in places)
        return 2 * periods < len(below) * len(places)

    @cached_property
    def header(self) -> Row | None:
        """The row of names, or None if the table starts with data."""
        best: Row | None = None
        for above, row in zip([None, *self.rows], self.rows, strict=False):
            if row.is_comment and len(row.filled) > self._body_width:
                continue
            if self._outranks(row, best, above) if best and above else self._may_head(row):
                best = row
            elif self._starts_data(row) and (best or len(row.filled) >= self._usual_size):
                break
        return best

    def _starts_data(self, row: Row) -> bool:
        return self.is_data(row) and self._is_full(row) and not row.is_comment

    def _may_head(self, row: Row) -> bool:
        # A frame's index is written without a name.
        is_wide = 2 * (len(row.filled) + (not row.cells[0])) > self._usual_size
        return is_wide and (not self.is_data(row) or self._names_periods(row))

    def _outranks(self, row: Row, best: Row, above: Row) -> bool:
        """Whether `best` was only a title, a comment or a row of group names above `row`."""
        if not self._is_full(row) or not (self._words(row) or self._names_periods(row)):
            return False
        if len(best.filled) > self._body_width == len(row.filled):
            return True  # A sentence has more words than a table of spaces has columns.
        if self.holds_units(row) or not self._words(row):
            # Names such as "m" or "2019" pass for units or data, but a title is not their header.
            return not self._is_full(best)
        unnamed_index = not best.cells[0] and bool(row.cells[0]) and all(best.cells[1:])
        more_names = len(set(row.filled)) > len(set(best.filled)) + unnamed_index
        after_gap = bool(set(range(above.last_line + 1, row.line)).difference(self._options.skip))
        return more_names or after_gap or best.is_marked or best.cells[0].startswith("#")
