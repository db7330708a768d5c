"""The table in a sheet of a workbook, read by calamine."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

import numpy as np
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fitline.data.reading.archives import ZIP_ERRORS
from fitline.data.reading.cells import PADDING
from fitline.data.reading.files import File
from fitline.data.reading.head import Head
from fitline.data.reading.layout import Placement, find_layout
from fitline.data.reading.markup import (
    MOST_CELLS,
    MOST_UNPACKED_BYTES,
    has_percent_format,
    is_oversized,
)
from fitline.data.reading.names import match_name
from fitline.data.reading.options import ReadOptions, option
from fitline.data.reading.sheet import SheetCells
from fitline.data.reading.skipping import refuse_skip_past_end, skip_notes
from fitline.data.reading.table import NO_NUMBERS, RawTable, RowRun, unmixed
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import listing, quoted

_ROWS_PER_RUN = 1 << 16
_DAMAGE = (CalamineError, ParseError, LookupError, OverflowError, *ZIP_ERRORS)


class SheetTable(RawTable):
    file: File

    def __init__(self, file: File, options: ReadOptions) -> None:
        self.file = file
        try:
            sheet, head, notes = self._open_sheet(options)
        except BaseException as error:
            # A panic in calamine has a class that cannot be imported.
            if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
                raise
            raise FitlineError(
                f"{file.name} is not a workbook that can be read: it is damaged, has a password, "
                "or is another kind of archive."
            ) from None
        refuse_skip_past_end(options.skip, self.row_noun, file.name, sheet.height)
        layout = find_layout(head, options.header, self.row_noun, file.name)
        super().__init__(list(layout.names.values()))
        lines = np.arange(layout.lines_above, sheet.height, dtype=np.int64) + 1
        lines = lines[~np.isin(lines, options.skip)]
        columns = sheet.columns((lines - 1).tolist())
        filled = np.logical_or.reduce([_is_filled(column).to_numpy() for column in columns])
        self._lines, self._blank = lines[filled], lines[~filled]
        named = zip(self.names, layout.names, strict=True)
        self._frame = pl.DataFrame({name: columns[place] for name, place in named}).filter(filled)
        self.notes = [
            *notes,
            *skip_notes(options.skip, self.row_noun),
            *layout.notes,
            *self._notes_on_rows(sheet, layout),
        ]

    def _open_sheet(self, options: ReadOptions) -> tuple[SheetCells, Head, list[Note]]:
        with self.file.open() as stream:
            content = io.BytesIO(stream.read())
        archive = ZipFile(content) if self.file.magic.startswith(b"PK") else None
        if archive and is_oversized(archive):
            raise FitlineError(
                f"{self.file.name} is past the limit of {MOST_CELLS:,} cells in a sheet or "
                f"{MOST_UNPACKED_BYTES >> 30} GB unpacked. Save the table as CSV."
            )
        self.hides_percents = archive is not None and has_percent_format(archive)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheet, head = self._choose_sheet(book, archive, options)
        others = [name for name in book.sheet_names if name != sheet.name]
        if options.sheet is not None or not others:
            return sheet, head, []
        text = f"Read the sheet {quoted(sheet.name)}; {option('sheet', others[0])} chooses another."
        return sheet, head, [Note(text, "remark")]

    def _choose_sheet(
        self, book: CalamineWorkbook, archive: ZipFile | None, options: ReadOptions
    ) -> tuple[SheetCells, Head]:
        """The sheet asked for, or else the first visible one that holds a table of values."""
        names = book.sheet_names
        if options.sheet is not None:
            names = [self._find_sheet(options.sheet, names)]
        visible = {s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
        first = None
        for name in names:
            sheet = SheetCells(book, name, archive)
            head = Head(sheet.text_rows(options.skip), options)
            if name in visible and head.value_columns and len(head.rows) > 2:
                return sheet, head
            if first is None or (head.rows and not first[1].rows):
                first = sheet, head
        if first is None:
            raise FitlineError(f"{self.file.name} has no sheets.")
        return first

    def _find_sheet(self, asked: str | int, names: list[str]) -> str:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        by_name = match_name(asked, names) if isinstance(asked, str) else None
        if found := by_name or by_number.get(str(asked)) or match_name(str(asked), names):
            return found
        raise FitlineError(
            f"{self.file.name} has no sheet {quoted(asked)}. "
            f"Its sheets, counted from 1, are {listing([quoted(name) for name in names])}."
        )

    def _notes_on_rows(self, sheet: SheetCells, layout: Placement) -> Iterator[Note]:
        """Where the data may not be what the sheet's author sees in it."""
        if not sheet.hidden_rows and not sheet.merged_numbers:
            return
        rows = set((self._lines - 1).tolist())
        if hidden := [row + 1 for span in sheet.hidden_rows for row in span if row in rows]:
            yield Note(
                f"Hidden rows are read like the others: {listing(hidden)}. To leave them out, "
                f"name them, as in {option('skip', hidden[0])}."
            )
        places = {column for row, column in sheet.merged_numbers if row in rows}
        if names := [quoted(name) for place, name in layout.names.items() if place in places]:
            yield Note(
                f"In {listing(names)}, a number in cells that are merged counts for each of their "
                "rows. If it is the rows' total, unmerge them."
            )

    def head(self) -> RowRun:
        self._frame.columns = self.names
        return RowRun(self._frame, self._lines, 1.0, self._frame.tail)

    def runs(
        self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS, decimal: str = ""
    ) -> Iterator[RowRun]:
        for start in range(0, len(self._frame), _ROWS_PER_RUN):
            lines = self._lines[start : start + _ROWS_PER_RUN]
            rows = self.head().frame.slice(start, _ROWS_PER_RUN)
            done = (start + len(lines)) / len(self._frame)
            yield RowRun(
                rows, lines, done, rows.tail, blank_lines=range(0) if start else self._blank
            )


def _is_filled(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric():
        return column.is_not_null()
    return (unmixed(column)[0].str.strip_chars(PADDING) != "").fill_null(False)
