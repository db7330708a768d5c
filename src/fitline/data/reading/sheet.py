"""The cells of one sheet, as its reader sees them."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from zipfile import ZipFile

import polars as pl
from python_calamine import CalamineWorkbook

from fitline.data.reading.cells import EXACT_IN_FLOAT, PADDING
from fitline.data.reading.head import Row
from fitline.data.reading.markup import Markup, Place, counts_from_1904, is_ods, markup_of
from fitline.data.reading.stored import column_of, dtype_for, written

_ISO_DURATION = re.compile(r"(-?)PT([0-9]{1,9})H([0-9]{1,2})M([0-9]{1,2}(?:\.[0-9]+)?)S")
# Excel's calendar of 1900 is wrong from its 60th day on.
_LONGEST_CLOCK = dt.timedelta(days=59)


class SheetCells:
    """`archive` is the workbook as a zip file, or None for .xls."""

    def __init__(self, book: CalamineWorkbook, name: str, archive: ZipFile | None) -> None:
        self.name = name
        self._is_ods = archive is not None and is_ods(archive)
        sheet = book.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
        self._rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, empty_as_none=True)
        self.height = len(self._rows)
        markup = Markup([], [], {})
        if archive:
            has_times = any(dt.time in set(map(type, row)) for row in self._rows)
            markup = markup_of(archive, name, has_times)
        self.hidden_rows = markup.hidden_rows
        if archive and markup.negatives:
            self._restore(markup.negatives, counts_from_1904(archive))
        self.merged_numbers: list[Place] = []
        """The cells that were given the number of a merged cell above them."""
        self._fill(markup.merged if self._is_ods else sheet.merged_cell_ranges)

    def _cell(self, row: int, column: int) -> Any:
        return (
            self._rows[row][column] if row < self.height and column < len(self._rows[0]) else None
        )

    def _restore(self, negatives: Mapping[Place, float], from_1904: bool) -> None:
        """Near zero it is a time with a minus sign, and else a date before the calendar starts."""
        zero = dt.datetime(1904, 1, 1) if from_1904 else dt.datetime(1899, 12, 30)
        for (row, column), days in negatives.items():
            if type(self._cell(row, column)) is dt.time:
                length = dt.timedelta(days=days)
                self._rows[row][column] = length if -length < _LONGEST_CLOCK else zero + length

    def _fill(self, merged: Sequence[tuple[Place, Place]]) -> None:
        """A merged cell counts in each of its rows, but makes no row out of an empty one."""
        for (top, left), (bottom, _) in merged:
            cell = self._cell(top, left)
            if cell is None:
                continue
            for at, row in enumerate(self._rows[top + 1 : bottom + 1], top + 1):
                if row[left] is None and row.count(None) < len(row):
                    row[left] = cell
                    if type(cell) in (int, float, dt.time, dt.timedelta):
                        self.merged_numbers.append((at, left))

    def text_rows(self, skip: Sequence[int]) -> Iterator[Row]:
        skipped = set(skip)
        for number, row in enumerate(self._rows, 1):
            if number not in skipped and row.count(None) < len(row):
                cells = (written(self._as_duration(cell)) or "" for cell in row)
                yield Row([cell.strip(PADDING) for cell in cells], number, number)

    def columns(self, rows: Sequence[int]) -> list[pl.Series]:
        """Every column of these rows, which are counted from 0."""
        chosen = [self._rows[row] for row in rows]
        return [self._column([row[i] for row in chosen]) for i in range(len(self._rows[0]))]

    def _column(self, cells: list[Any]) -> pl.Series:
        types = set(map(type, cells))
        if str in types:
            # Errors, such as #DIV/0!, come as empty text.
            cells = [None if cell == "" else cell for cell in cells]
        if dt.date in types or dt.datetime in types:
            cells = _with_long_times(cells, has_times=dt.time in types)
        if dt.time in types or (self._is_ods and str in types):
            cells = list(map(self._as_duration, cells))
        if not types <= {int, float, type(None)}:
            types = set(map(type, cells))
        column = column_of(cells, dtype_for(types - {type(None)}))
        if column.dtype != pl.Float64:
            return column
        is_whole = ((column == column.floor()) & (column.abs() < EXACT_IN_FLOAT)).all()
        return column.cast(pl.Int64) if is_whole else column

    def _as_duration(self, cell: Any) -> Any:
        if type(cell) is dt.time:
            return dt.datetime.combine(dt.date.min, cell) - dt.datetime.min
        # The times of .ods that do not fit in a day come as text.
        if self._is_ods and type(cell) is str and (found := _ISO_DURATION.fullmatch(cell)):
            hours, minutes, seconds = map(float, found.groups()[1:])
            length = dt.timedelta(hours=hours, minutes=minutes, seconds=seconds)
            return -length if found[1] else length
        return cell


def _with_long_times(cells: list[Any], has_times: bool) -> list[Any]:
    """Under a format such as h:mm, 25 hours come as a date at the start of the calendar."""
    first = next(cell for cell in cells if isinstance(cell, dt.date))
    if first.year != 1900 and not (first.year == 1904 and has_times):
        return cells
    zero = dt.datetime(1899, 12, 31) if first.year == 1900 else dt.datetime(1904, 1, 1)
    lengths = {
        cell: dt.datetime.fromisoformat(cell.isoformat()) - zero
        for cell in cells
        if isinstance(cell, dt.date)
    }
    if all(dt.timedelta(0) <= length < _LONGEST_CLOCK for length in lengths.values()):
        return [lengths.get(cell, cell) for cell in cells]
    return cells
