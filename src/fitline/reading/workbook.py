"""A sheet of a workbook, read by fastexcel."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from fitline.errors import FitlineError, Note
from fitline.reading.cells import PADDING
from fitline.reading.files import File
from fitline.reading.layout import HEAD_ROWS, Head, Row
from fitline.reading.names import match_name
from fitline.reading.options import ReadOptions, option
from fitline.reading.table import NO_NUMBERS, Run, Table, mixed
from fitline.wording import listing, quoted

MOST_CELLS = 200_000_000
MOST_UNPACKED_BYTES = 2 << 30
_ROWS_PER_RUN = 1 << 16


class SheetTable(Table):
    file: File

    def __init__(self, file: File, options: ReadOptions) -> None:
        self.file = file
        try:
            _refuse_oversized(file)
            self.hides_percents = _has_percent_format(file)
            with file.open() as stream:
                self._book = fastexcel.read_excel(stream.read())
            self._read(options)
        except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError):
            raise FitlineError(
                f"{file.name} is not a workbook that can be read: it is damaged, has a password, "
                "or is another kind of archive."
            ) from None
        del self._book

    def _read(self, options: ReadOptions) -> None:
        sheet, text, head = self._choose_sheet(options)
        layout = head.layout(options.header, self.row_noun)
        super().__init__(list(layout.names.values()))
        self.notes = layout.notes
        if options.sheet is None and len(self._book.sheet_names) > 1:
            other = next(name for name in self._book.sheet_names if name != sheet)
            choice = f"Read the sheet {quoted(sheet)}; {option('sheet', other)} chooses another."
            self.notes = [Note(choice, changes_fit=False), *layout.notes]
        # As text, numbers lose digits; as floats, text is parsed with no regard for its spelling.
        # Only cells that are stored as numbers can be read as booleans.
        floats, stored = self._cells(sheet, "float"), self._cells(sheet, "boolean")
        filled = text.select(pl.any_horizontal(pl.all().str.strip_chars(PADDING) != "")).to_series()
        rows = filled.arg_true().to_numpy()
        rows = rows[rows >= layout.lines_above]
        self._lines = rows.astype(np.int64) + 1
        self._blank = np.setdiff1d(np.arange(layout.lines_above, len(text)), rows, True) + 1
        self._frame = pl.DataFrame(
            {
                name: _column(*(cells.to_series(place)[rows] for cells in (text, floats, stored)))
                for name, place in zip(self.names, layout.names, strict=True)
            }
        )

    def _cells(self, sheet: str, kind: Literal["string", "float", "boolean"]) -> pl.DataFrame:
        return self._book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()

    def _choose_sheet(self, options: ReadOptions) -> tuple[str, pl.DataFrame, Head]:
        """The sheet asked for, or else the first visible one that holds a table of values."""
        asked = options.sheet
        first = None
        for sheet in self._book.sheet_names if asked is None else [self._find_sheet(asked)]:
            cells = self._book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
            text = cells.to_polars()
            rows = enumerate(text.head(HEAD_ROWS + (options.header or 0)).iter_rows(), 1)
            head = Head([Row([(c or "").strip(PADDING) for c in row], n, n) for n, row in rows])
            first = first or (sheet, text, head)
            if cells.visible == "visible" and head.value_columns and len(head.rows) > 2:
                return sheet, text, head
            if head.rows and not first[2].rows:
                first = sheet, text, head
        if first is None:
            raise FitlineError(f"{self.file.name} has no sheets.")
        return first

    def _find_sheet(self, asked: str | int) -> str:
        names = self._book.sheet_names
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        by_name = match_name(asked, names) if isinstance(asked, str) else None
        if found := by_name or by_number.get(str(asked)) or match_name(str(asked), names):
            return found
        raise FitlineError(
            f"{self.file.name} has no sheet {quoted(asked)}. "
            f"Its sheets, counted from 1, are {listing([quoted(name) for name in names])}."
        )

    def head(self) -> Run:
        self._frame.columns = self.names
        return Run(self._frame, self._lines, 1.0, self._frame.clone)

    def runs(
        self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS, decimal: str = ""
    ) -> Iterator[Run]:
        for start in range(0, len(self._frame), _ROWS_PER_RUN):
            lines = self._lines[start : start + _ROWS_PER_RUN]
            rows = partial(self.head().frame.slice, start, _ROWS_PER_RUN)
            done = (start + len(lines)) / len(self._frame)
            yield Run(rows(), lines, done, rows, blank_lines=range(0) if start else self._blank)


def _column(text: pl.Series, floats: pl.Series, stored: pl.Series) -> pl.Series:
    """Numbers if every cell is one, else text with dates in ISO form, or a mixture."""
    numbers = floats.set(stored.is_null() | text.is_in(["true", "false"]).fill_null(False), None)
    # Times and durations are stored as dates in the first days of 1900.
    if (
        text.str.contains("^(?:1899-12-31|1900-0[12]-..) ..:").any()
        and not text.str.contains("^(?:19(?:00-0[3-9]|00-1|0[1-9]|[1-9])|2[0-9]{3}-)").any()
    ):
        times = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="ms", strict=False)
        since_zero = times.to_physical() - np.datetime64("1899-12-31", "ms").astype(int)
        if since_zero.count():
            shown = _clock(since_zero).fill_null(text).alias(text.name)
            # Among plain numbers, a time stays text and is refused.
            days = numbers if (numbers != 0).any() else numbers.fill_null(since_zero / 86_400_000)
            return mixed(shown, days)
    if numbers.null_count() == text.null_count() < len(text):
        whole = ((numbers == numbers.floor()) & (numbers.abs() < 2**53)).all()
        return numbers.cast(pl.Int64) if whole else numbers
    text = text.str.replace("^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$", "$1")
    if numbers.null_count() == len(numbers):
        return text
    return mixed(numbers.cast(pl.String).str.strip_suffix(".0").fill_null(text), numbers)


def _clock(milliseconds: pl.Series) -> pl.Series:
    """Write 10:00:00, with hours that go on past 24."""
    rest = milliseconds.cast(pl.Datetime("ms")).dt.to_string(":%M:%S%.f")
    return (milliseconds // 3_600_000).cast(pl.String).str.zfill(2) + rest


def _has_percent_format(file: File) -> bool:
    if not file.magic.startswith(b"PK"):
        return False
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    return bool(re.search(rb'numFmtId="(?:9|10)"|formatCode="[^"]*[0#] ?%', styles))


def _refuse_oversized(file: File) -> None:
    """A sheet is loaded whole, empty cells included, however small the file is."""
    if not file.magic.startswith(b"PK"):
        return
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        too_large = sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES
        for part in parts:
            if part.filename.startswith("xl/worksheets/"):
                with archive.open(part) as sheet:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d{1,9})"', sheet.read(4096))
                if corner:
                    width = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                    too_large |= width * int(corner[2]) > MOST_CELLS
    if too_large:
        raise FitlineError(
            f"{file.name} is past the limit of {MOST_CELLS:,} cells in a sheet or "
            f"{MOST_UNPACKED_BYTES >> 30} GB unpacked. Save the table as CSV."
        )
