"""Finding a text file's separator from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from itertools import islice

from fitline.reading.cells import PADDING, style_of
from fitline.reading.layout import MOST_COLUMNS, Head, Row
from fitline.reading.records import WHITESPACE, with_single_spaces, with_strict_quotes

# Rarer characters come first: commas and spaces also occur inside the fields of other dialects.
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)
_ONE_COLUMN = "\x1f"


def split_head(text: bytes, separator: str | None, rows: int) -> tuple[str, Head]:
    """Split the first `rows` rows into cells, by the separator that makes most sense of them."""
    if declared := re.match(rb'"?sep=([\t -~])"?[,;\t]*\r?\n', text, re.IGNORECASE):
        separator = separator or declared[1].decode()
        text = b"\n" + text[declared.end() :]
    if separator:
        return separator, _head(text, separator, rows)
    heads = {mark: _head(text, mark, rows) for mark in _SEPARATORS[:-1] if mark.encode() in text}
    merits = {mark: _merit(head) for mark, head in heads.items()}
    if not any(all(merit) and mark != "\t" for mark, merit in merits.items()):
        spaced = heads[WHITESPACE] = _head(text, WHITESPACE, rows)
        merit = _merit(spaced)
        # Spaces must earn their place: labels and dates have them too.
        if spaced.value_columns and (all(merit) or not any(m[0] for m in merits.values())):
            merits[WHITESPACE] = merit
        tabbed = heads.get("\t")
        if (
            tabbed
            and all(merit)
            and _names(spaced) > _names(tabbed) > len(tabbed.value_columns) == 0
        ):
            del merits["\t"]
    best = max(merits, key=merits.__getitem__, default=None)
    if best is not None and all(merits[best]):
        return best, heads[best]
    single = _head(text, _ONE_COLUMN, rows)
    whole_values = sum(style_of(row.cells[0]).is_value for row in single.rows)
    headed_values = single.header is not None and 2 * whole_values >= len(single.rows)
    if best is None or not merits[best][0] or headed_values:
        return _ONE_COLUMN, single
    return best, heads[best]


def _names(head: Head) -> int:
    return len(head.header.cells) if head.header else 0


def _merit(head: Head) -> tuple[bool, bool, bool]:
    """Whether most rows are split, a header spans them, and they agree on their width."""
    start = head.header.line if head.header else 0
    widths = Counter(len(row.cells) for row in head.rows if row.line > start)
    width, agreeing = (widths or Counter([_names(head)])).most_common(1)[0]
    named = head.header is not None and len(head.header.cells) >= width - _spare(head, width)
    return width > 1, named, agreeing >= 0.8 * widths.total() - 1


def _spare(head: Head, width: int) -> bool:
    """Whether rows end with a separator, which the header may lack."""
    return not any(row.cells[-1] for row in head.rows[1:] if len(row.cells) == width)


def _head(text: bytes, separator: str, most_rows: int) -> Head:
    strict = with_strict_quotes(text, separator)[0]
    if separator == WHITESPACE:
        strict = with_single_spaces(strict)
    mark = re.escape(separator)
    field = re.compile(rf'(?:"((?:[^"]++|"")*+)"\r?|([^{mark}\n]*+))({mark}|\n)')
    fields = field.finditer(strict.decode())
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
    return Head(rows)
