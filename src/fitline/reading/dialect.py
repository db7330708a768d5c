"""Finding a text file's separator from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from fitline.errors import Note
from fitline.reading.cells import PADDING, Style
from fitline.reading.layout import MOST_COLUMNS, Head, Row
from fitline.reading.records import WHITESPACE, with_single_spaces, with_strict_quotes

# Rarer characters come first: commas also occur inside the fields of other dialects.
_SEPARATORS = ("\t", ";", "|", ",")
_ONE_COLUMN = "\x1f"


def split_head(text: bytes, separator: str | None, rows: int) -> tuple[str, Head]:
    """Split the first `rows` rows into cells, by the separator that makes most sense of them."""
    if declared := re.match(rb'"?sep=([\t -~])"?[,;\t]*\r?\n', text, re.IGNORECASE):
        separator = separator or declared[1].decode()
        text = b"\n" + text[declared.end() :]
    if separator:
        return separator, _head(text, separator, rows)
    heads = {mark: _head(text, mark, rows) for mark in _SEPARATORS if mark.encode() in text}
    merits = {mark: _merit(head) for mark, head in heads.items()}
    if not any(merit.is_sound and mark != "\t" for mark, merit in merits.items()):
        heads[WHITESPACE] = _head(text, WHITESPACE, rows)
        merit = _merit(heads[WHITESPACE])
        # Spaces must earn their place, since labels and dates have them too.
        if merit.consistent and merit.value_share > (0 if merit.named else 0.5):
            merits[WHITESPACE] = merit
            tabbed = merits.get("\t")
            if tabbed and b"  " in text and merit.improves_on(tabbed):
                del merits["\t"]
            elif tabbed and tabbed.is_sound:
                del merits[WHITESPACE]
    best = max(merits, key=merits.__getitem__, default=None)
    if best is None or not merits[best].is_sound:
        single = _head(text, _ONE_COLUMN, rows)
        if best is None or not merits[best].splits or (single.header and single.value_columns):
            return _ONE_COLUMN, single
    return best, heads[best]


class _Merit(NamedTuple):
    """How well a separator explains the rows, the weightiest reason first."""

    splits: bool
    consistent: bool
    named: bool
    value_share: float
    fitting_rows: int

    @property
    def is_sound(self) -> bool:
        return self.splits and self.consistent and self.named

    def improves_on(self, other: _Merit) -> bool:
        return self.value_share > other.value_share and self.fitting_rows >= other.fitting_rows


def _merit(head: Head) -> _Merit:
    header = head.header
    rows = [row for row in head.rows if not header or row.line > header.line] or head.rows
    width, fitting = Counter(len(row.cells) for row in rows).most_common(1)[0] if rows else (0, 0)
    # Rows may end with a separator that the header lacks.
    spare = not any(row.cells[-1] for row in rows if len(row.cells) == width)
    return _Merit(
        splits=width > 1,
        consistent=fitting >= 0.8 * len(rows) - 2,
        named=header is not None and len(header.cells) >= width - spare,
        value_share=len(head.value_columns) / max(width, 1),
        fitting_rows=fitting,
    )


def _head(text: bytes, separator: str, most_rows: int) -> Head:
    strict = with_strict_quotes(text, separator)[0]
    if separator == WHITESPACE:
        strict = with_single_spaces(strict)
    mark = re.escape(separator)
    field = re.compile(rf'(?:"((?:[^"]++|"")*+)"\r?|([^{mark}\n]*+))({mark}|\n)')
    fields = field.finditer(strict.decode(errors="replace"))
    rows: list[Row] = []
    line = 1
    while len(rows) < most_rows:
        cells, first_line = [], line
        for found in islice(fields, MOST_COLUMNS + 1):
            cells.append((found[2] or (found[1] or "").replace('""', '"')).strip(PADDING))
            line += found[0].count("\n")
            if found[3] == "\n":
                break
        if not cells:
            break
        if separator == WHITESPACE and cells[0] == "#":
            cells.pop(0)  # As NumPy and gnuplot mark a header.
        if any(cells):
            rows.append(Row(cells, first_line, line - 1))
    is_quoted = strict.startswith(b'"') and strict.count(b'\n"') >= len(rows) - 1
    if not _has_row_names(rows, separator, is_quoted):
        return Head(rows)
    rows[0].cells.insert(0, "")
    return Head(
        rows, [Note("The header is one name short, so each row's first field is its name.")]
    )


def _has_row_names(rows: list[Row], separator: str, is_quoted: bool) -> bool:
    """Whether this is R's `write.table`, and not rows with a separator inside a value."""
    body = rows[1:]
    if len(body) < 2 or any(len(row.cells) != len(rows[0].cells) + 1 for row in body):
        return False
    names = [row.cells[0] for row in body]
    if len(set(names)) < len(names) or not any(row.cells[-1] for row in body):
        return False
    counted = any(names == [str(n + first) for n in range(len(body))] for first in (0, 1))
    words = all(row.styles[0] is Style.TEXT for row in body)
    if separator in ("\t", WHITESPACE):
        return is_quoted or (len(rows[0].cells) > 1 and (counted or (words and separator == "\t")))
    return is_quoted and counted
