"""CSV and its relatives, handed to Polars a few megabytes at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from fitline.data.reading.cells import PADDING, style_of
from fitline.data.reading.dialect import RULE, split_head
from fitline.data.reading.files import File
from fitline.data.reading.head import HEAD_ROWS
from fitline.data.reading.layout import find_layout
from fitline.data.reading.options import ReadOptions, option
from fitline.data.reading.records import (
    WHITESPACE,
    Records,
    count_of,
    find_records,
    with_plain_line_ends,
    with_single_spaces,
    with_strict_quotes,
)
from fitline.data.reading.table import NO_NUMBERS, RawTable, RowRun
from fitline.data.reading.text import LONGEST_ROW, Text
from fitline.numerics.parallel import core_count, map_in_order
from fitline.numerics.types import Integers, Mask
from fitline.text.errors import FitlineError
from fitline.text.wording import count, quoted

SMALLEST_PIECE, LARGEST_PIECE = 1 << 20, 8 << 20
_ROWS_PER_PIECE = 80_000
_HEAD_BYTES = 1 << 18
# Polars spreads each piece over every core; a few pieces at once only fill the gaps.
_MOST_PARSERS = 4
_COMMENT_STARTS = list(b"#-=_+")


class _BadRow(Exception):
    """The line within its piece, and what is wrong with it."""


class DelimitedTable(RawTable):
    row_noun = "line"
    file: File

    def __init__(self, text: Text, options: ReadOptions) -> None:
        self._text, self.file, self._skip = text, text.file, options.skip
        start = text.start(2 * (HEAD_ROWS + (options.header or 0)))
        # Binary files have zero bytes from the start, and so has UTF-16 with no byte-order mark.
        if b"\0" in start.lstrip().partition(b"\n")[0]:
            raise text.undecodable()
        self.separator, head = split_head(start, options)
        if not head.rows and b'"' in start:
            raise self._unclosed_quote(start[: start.index(b'"')].count(b"\n") + 1)
        self._layout = find_layout(head, options.header, self.row_noun, self.file.name)
        if any("\0" in name for name in self._layout.names.values()):
            raise text.undecodable()
        super().__init__(list(self._layout.names.values()))
        text.notes += self._layout.notes
        self.notes = text.notes
        # Without a rule under the header, dashes further down are missing values.
        under_header = start.split(b"\n", self._layout.lines_above)[-1]
        self._is_ruled = bool(RULE.match(under_header.lstrip()))
        # Each piece gets a header of its own: Polars judges width and compression by the start.
        self._keys = [f"c{place}" for place in range(self._layout.width)]
        self._header = self.separator.join(self._keys).encode() + b"\n"
        size = len(start) // start.count(b"\n") * _ROWS_PER_PIECE
        self._piece_size = min(max(size, SMALLEST_PIECE), LARGEST_PIECE)

    @cached_property
    def _places(self) -> dict[str, int]:
        return dict(zip(self.names, self._layout.names, strict=True))

    def _unclosed_quote(self, line: int) -> FitlineError:
        return FitlineError(
            f"A quote opens in line {line} of {self.file.name} and never closes. Remove it."
        )

    def _pieces(self, size: int) -> Iterator[tuple[bytes, float]]:
        """Whole rows under the stand-in header."""
        to_skip, unfinished = self._layout.lines_above, b""
        for parts, done in self._text.pieces(size):
            if to_skip:
                *skipped, kept = with_plain_line_ends(b"".join(parts)).split(b"\n", to_skip)
                parts, to_skip = [kept], to_skip - len(skipped)
            piece = with_plain_line_ends(b"".join([self._header, unfinished, *parts]))
            if self._is_ruled:
                piece = RULE.sub(b"", piece)
            piece, unfinished = with_strict_quotes(piece, self.separator)
            yield piece, done
            if len(unfinished) > LONGEST_ROW:
                break
        if unfinished:
            yield self._header + unfinished, -1.0

    def runs(
        self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS, decimal: str = ""
    ) -> Iterator[RowRun]:
        parse = partial(self._parse, names, numeric, decimal)
        threads = min(core_count() + 1, _MOST_PARSERS)
        return self._numbered(map_in_order(parse, self._pieces(self._piece_size), threads))

    def head(self) -> RowRun:
        pieces = self._pieces(max(self._piece_size // 8, _HEAD_BYTES))
        runs = self._numbered(map(partial(self._parse, self.names, NO_NUMBERS, ""), pieces))
        empty = pl.DataFrame(schema=dict.fromkeys(self.names, pl.String))
        return next(filter(len, runs), RowRun(empty, range(0), 1.0, empty.tail))

    def _numbered(self, parsed: Iterator[tuple[RowRun, int]]) -> Iterator[RowRun]:
        """Count lines from the top of the file rather than of each piece."""
        line = self._layout.lines_above + 1
        try:
            for run, line_count in parsed:
                at = run.lines
                lines = range(line, line + len(at)) if isinstance(at, range) else at + line
                short, blank = [n + line for n in run.short_lines], np.add(run.blank_lines, line)
                # Rules and skipped lines were emptied, but are no rows to predict for.
                if self._is_ruled:
                    blank = blank[:0]
                elif self._skip:
                    blank = np.setdiff1d(blank, self._skip)
                comments = [n + line for n in run.comment_lines]
                yield replace(
                    run, lines=lines, short_lines=short, blank_lines=blank, comment_lines=comments
                )
                line += line_count
        except _BadRow as row:
            offset, problem = row.args
            if not problem:
                raise self._unclosed_quote(line) from None
            raise FitlineError(f"In {self.file.name}, line {line + offset} {problem}") from None

    def _parse(
        self,
        names: Sequence[str],
        numeric: Mapping[str, str],
        decimal: str,
        piece: tuple[bytes, float],
    ) -> tuple[RowRun, int]:
        text, done = piece
        if done < 0:
            raise _BadRow(0, "")
        if self.separator == WHITESPACE:
            text = with_single_spaces(text)
        # Polars overlooks surplus fields unless it reads every column.
        checked = len(names) == self._layout.width > 1
        frame = self._read(text, names, numeric, decimal, strict=True) if checked else None
        if (
            frame is not None
            and not frame[max(names, key=self._places.__getitem__)].has_nulls()
            and (b'"' not in text or self._are_plain_rows(text, frame))
        ):
            rows = range(len(frame))
            return RowRun(frame, rows, done, partial(self._tail, text, rows, len(rows))), len(rows)
        records = find_records(text, self.separator)
        comments = self._check_misfits(text, records)
        self._refuse_swallowed(text, records)
        if frame is None:
            frame = self._read(text, names or self.names[:1], numeric, decimal, strict=False)
        if frame is None and text.decode(errors="ignore").encode() != text:
            raise self._text.undecodable()
        if frame is None or len(frame) != len(records.lines):
            raise _BadRow(0, "or a later one has quotes that do not pair up. Check them.")
        filled = np.ones(len(frame), bool)
        filled[self._blank_rows(text, frame, records)] = False
        blank = records.lines[~filled]
        filled[comments] = False
        short = records.lines[filled & (records.fields <= max(self._places.values()))]
        frame, lines = (
            (frame, records.lines)
            if filled.all()
            else (frame.filter(filled), records.lines[filled])
        )
        tail = partial(self._tail, text, lines, records.line_count)
        run = RowRun(
            frame, lines, done, tail, short.tolist(), blank, records.lines[comments].tolist()
        )
        return run, records.line_count

    def _tail(
        self, text: bytes, lines: range | Integers, line_count: int, rows: int
    ) -> pl.DataFrame:
        """Parse only the lines of a piece from the first of its last rows on."""
        start = len(text) - 1
        for _ in range(line_count - lines[-rows]):
            start = text.rfind(b"\n", 0, start)
        run, _ = self._parse(self.names, NO_NUMBERS, "", (self._header + text[start + 1 :], 1))
        return run.frame

    def _are_plain_rows(self, text: bytes, frame: pl.DataFrame) -> bool:
        """Whether text with quotes has one row in each line, and none of just empty quotes."""
        last = frame[self.names[-1]]
        blank = last.dtype == pl.String and not last.str.len_bytes().min()
        return not blank and count_of(text, ord("\n")) == len(frame) + 1

    def _read(
        self,
        text: bytes,
        names: Sequence[str],
        numeric: Mapping[str, str],
        decimal: str,
        strict: bool,
    ) -> pl.DataFrame | None:
        """Parse with the typed parser if that works, or else as text."""
        keys = {self._keys[self._places[name]]: name for name in names}
        # The typed parser takes any point for a decimal point.
        typed = bool(numeric) and (decimal == "." or b"." not in text)
        attempts = [numeric, NO_NUMBERS] if typed else [NO_NUMBERS]
        for floats in attempts:
            markers = {key: floats[name] for key, name in keys.items() if floats.get(name)}
            schema = {
                key: pl.Float64 if keys.get(key) in floats else pl.String for key in self._keys
            }
            with suppress(pl.exceptions.PolarsError):
                scan = pl.scan_csv(
                    text,
                    separator=self.separator,
                    schema=schema,
                    decimal_comma=decimal == "," != self.separator,
                    null_values=markers or None,
                    truncate_ragged_lines=not strict,
                )
                frame = scan.select(list(keys)).collect()
                frame.columns = list(keys.values())
                return frame
        return None

    def _check_misfits(self, text: bytes, records: Records) -> Integers:
        """Look at the rows with more or fewer fields than the header; return the comments."""
        rows = np.flatnonzero(records.fields != self._layout.width)
        if not len(rows):
            return rows
        rows = rows[~self._ends_with_separators(text, records, rows)]
        comments = self._comments(text, records, rows)
        self._refuse_surplus(text, records, np.setdiff1d(rows, comments, assume_unique=True))
        return comments

    def _comments(self, text: bytes, records: Records, misfits: Integers) -> Integers:
        """A line with the header's number of fields is data, since a label may start with #."""
        codes, starts = np.frombuffer(text, np.uint8), records.starts[misfits]
        # A comment with a quote in it was put in quotes.
        starts = starts + (codes[starts] == ord('"'))
        may_be = np.isin(codes[starts], _COMMENT_STARTS)
        found = []
        for row, start in zip(misfits[may_be], starts[may_be], strict=True):
            line = text[start : records.ends[row]]
            if re.match(rb"#\W" if records.fields[row] > 1 else b"#", line) or RULE.match(line):
                found.append(row)
        return np.array(found, np.intp)

    def _refuse_surplus(self, text: bytes, records: Records, misfits: Integers) -> None:
        """Refuse a row with more fields than the header, unless the surplus is empty."""
        width = self._layout.width
        for row in misfits[records.fields[misfits] > width]:
            written = text[records.starts[row] : records.ends[row]].decode(errors="replace")
            surplus = written.rsplit(self.separator, records.fields[row] - width)[1:]
            if any(field.strip() not in ("", '""') for field in surplus):
                raise _BadRow(
                    records.lines[row],
                    f"has {count(records.fields[row], 'field')}, but the table has {width} "
                    f"({quoted(written.strip())}). Put quotes around values that hold "
                    f"the separator, or name the right separator or header, as in "
                    f"{option('separator', ';')} or {option('header', 2)}; or leave the line out "
                    "with skip.",
                )

    def _refuse_swallowed(self, text: bytes, records: Records) -> None:
        """Refuse a quoted cell whose lines are rows of the table: two stray quotes made it."""
        if records.line_count == len(records.lines):
            return
        mark, width = self.separator.encode(), self._layout.width
        spans = np.diff(records.lines, append=records.line_count)
        for row in np.flatnonzero(spans > 1).tolist():
            written = text[records.starts[row] : records.ends[row]]
            if written.count(mark) != spans[row] * (width - 1):
                continue
            rows = [
                line.decode(errors="replace").split(self.separator) for line in written.split(b"\n")
            ]
            if {len(cells) for cells in rows} == {width} and any(
                all(style_of(cell.strip(PADDING + '"')).is_value for cell in ends)
                for ends in zip(rows[0], rows[-1], strict=True)
            ):
                raise _BadRow(
                    records.lines[row],
                    f"opens a quote that takes the next {count(spans[row] - 1, 'row')} into one "
                    "cell. Remove the quote, or close it.",
                )

    def _ends_with_separators(self, text: bytes, records: Records, rows: Integers) -> Mask:
        """The rows whose one surplus field is plainly empty, as some programs write every row."""
        codes, last = np.frombuffer(text, np.uint8), records.ends[rows] - 1
        last -= codes[last] == ord("\r")
        return (records.fields[rows] == self._layout.width + 1) & (
            codes[last] == ord(self.separator)
        )

    def _blank_rows(self, text: bytes, frame: pl.DataFrame, records: Records) -> list[int]:
        """The rows that hold nothing in any column, wanted or not."""
        column = min(frame.get_columns(), key=lambda c: (c.dtype == pl.String, c.null_count()))
        column = column.alias("")
        empty = column.is_null()
        if column.dtype == pl.String:
            empty |= column.str.strip_chars(PADDING) == ""
        filler = b' \t\r"\0' + self.separator.encode()
        rows = empty.arg_true().to_numpy()
        spans = zip(rows, records.starts[rows].tolist(), records.ends[rows].tolist(), strict=True)
        return [row for row, start, end in spans if not text[start:end].strip(filler)]
