"""Finding a text file's separator from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fitline.data.reading.cells import PADDING, Style, style_of
from fitline.data.reading.head import MOST_COLUMNS, Head, Row
from fitline.data.reading.options import ReadOptions
from fitline.data.reading.records import WHITESPACE, with_single_spaces, with_strict_quotes

RULE = re.compile(
    rb"^(?:(?=[-=_+|:,; \t]++\r?$).*?(?:[-=_]{3}|\|:?-|-\+).*|\([0-9]+ rows?(?: affected)?\)\r?$)",
    re.MULTILINE,
)
"""A line that only draws the table, as in Markdown, or the count that SQL shells put under it."""
# Rarer characters come first: commas also occur inside the fields of other dialects.
_SEPARATORS = ("\t", ";", "|", ",")
_ONE_COLUMN = "\x1f"


class _Merit(NamedTuple):
    """How well a separator explains the rows, the weightiest reason first."""

    splits: bool
    consistent: bool
    fits_top: bool
    value_share: float
    fitting_rows: int

    @property
    def is_sound(self) -> bool:
        return self.splits and self.consistent and self.fits_top


def split_head(text: bytes, options: ReadOptions) -> tuple[str, Head]:
    """Split the first lines into cells, by the separator that makes most sense of them."""
    separator = options.separator
    if declared := re.match(rb'"?sep=([\t -~])"?[,;\t]*\r?\n', text, re.IGNORECASE):
        separator = separator or declared[1].decode()
        text = b"\n" + text[declared.end() :]
    text = RULE.sub(b"", text)
    if separator:
        return separator, _head(text, separator, options)
    heads = {mark: _head(text, mark, options) for mark in _SEPARATORS if mark.encode() in text}
    merits = {mark: _merit(head) for mark, head in heads.items()}
    if not any(merit.is_sound and mark != "\t" for mark, merit in merits.items()):
        heads[WHITESPACE] = _head(text, WHITESPACE, options)
        if _spaces_separate(heads[WHITESPACE], merits.get("\t"), is_aligned=b"  " in text):
            merits.pop("\t", None)
            merits[WHITESPACE] = _merit(heads[WHITESPACE])
    best = max(merits, key=merits.__getitem__, default=None)
    if best is None or not merits[best].is_sound:
        single = _head(text, _ONE_COLUMN, options)
        if best is None or not merits[best].splits or (single.header and single.value_columns):
            return _ONE_COLUMN, single
    return best, heads[best]


def _merit(head: Head) -> _Merit:
    header = head.header
    rows = [row for row in head.below(header) if not row.is_comment] or head.rows
    width, fitting = Counter(len(row.cells) for row in rows).most_common(1)[0] if rows else (0, 0)
    # Rows may end with a separator that the header lacks.
    spare = not any(row.cells[-1] for row in rows if len(row.cells) == width)
    return _Merit(
        splits=width > 1,
        consistent=fitting >= 0.8 * len(rows) - 2,
        fits_top=len(header.cells) >= width - spare if header else fitting == len(rows),
        value_share=len(head.value_columns) / max(width, 1),
        fitting_rows=fitting,
    )


def _spaces_separate(head: Head, tabs: _Merit | None, is_aligned: bool) -> bool:
    """Spaces must earn their place, since labels and dates have them too."""
    spaces = _merit(head)
    is_named = head.header is not None and spaces.fits_top
    if not spaces.consistent or spaces.value_share <= (0 if is_named else 0.5):
        return False
    if tabs is None:
        return True
    finds_more = spaces.value_share > tabs.value_share and spaces.fitting_rows >= tabs.fitting_rows
    return (is_aligned and finds_more) or (not tabs.is_sound and spaces > tabs)


def _head(text: bytes, separator: str, options: ReadOptions) -> Head:
    strict = with_strict_quotes(re.sub(rb"\A(?:\s*+#.*)++", _paired, text), separator)[0]
    if separator == WHITESPACE:
        strict = with_single_spaces(strict)
    head = Head(_rows(strict.decode(errors="replace"), separator), options)
    header = head.header or next(iter(head.rows), None)
    if header is None or not _has_row_names(header, head.below(header), separator, strict):
        return head
    named = Row(["", *header.cells], header.line, header.last_line, lacks_first_name=True)
    return Head([named if row is header else row for row in head.rows], options)


def _paired(comments: re.Match[bytes]) -> bytes:
    """A lone quote in a comment opens nothing."""
    lines = comments[0].split(b"\n")
    return b"\n".join(line.replace(b'"', b"'") if line.count(b'"') % 2 else line for line in lines)


def _rows(text: str, separator: str) -> Iterator[Row]:
    mark = re.escape(separator)
    fields = re.finditer(rf'(?:"((?:[^"]++|"")*+)"\r?|([^{mark}\n]*+))({mark}|\n)', text)
    line = 1
    while True:
        cells, first_line = [], line
        for found in islice(fields, MOST_COLUMNS + 1):
            cells.append((found[2] or (found[1] or "").replace('""', '"')).strip(PADDING))
            line += found[0].count("\n")
            if found[3] == "\n":
                break
        if not cells:
            return
        # As NumPy and gnuplot mark a header.
        is_marked = separator == WHITESPACE and cells[0] == "#"
        yield Row(cells[1:] if is_marked else cells, first_line, line - 1, is_marked)


def _has_row_names(header: Row, body: list[Row], separator: str, text: bytes) -> bool:
    """Whether this is R's `write.table`, and not rows with a separator inside a value."""
    width = len(header.cells)
    if len(body) < 2 or any(len(row.cells) != width + 1 for row in body):
        return False
    if body[0].line > header.last_line + 1:
        return False  # A title stands apart.
    names = [row.cells[0] for row in body]
    if len(set(names)) < len(names) or not any(row.cells[-1] for row in body):
        return False
    is_quoted = text.count(b'\n"') >= len(body)
    are_numbers = all(map(str.isdigit, names))
    if is_quoted and (are_numbers or separator != ","):
        return True
    if width < 2 or not (are_numbers or any(row.styles[0] is Style.TEXT for row in body)):
        return False
    # Two columns that make one number in every row were cut at a decimal comma.
    return separator != "," or not any(
        all(style_of(",".join(row.cells[i : i + 2])) is Style.NUMBER for row in body)
        for i in range(width)
    )
