"""Telling a file's format by its first bytes, whatever its name says."""

from __future__ import annotations

from fitline.errors import FitlineError
from fitline.reading.files import File
from fitline.reading.options import ReadOptions
from fitline.reading.table import Table

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(file: File, options: ReadOptions) -> Table:
    if file.magic in _WORKBOOKS:
        from fitline.reading.workbook import SheetTable

        return SheetTable(file, options)
    if options.sheet is not None:
        raise FitlineError(f"A sheet was asked for, but {file.name} is not a workbook.")
    if file.magic == b"PAR1":
        from fitline.reading.lazy import LazyTable

        return LazyTable(file)
    from fitline.reading.delimited import DelimitedTable

    return DelimitedTable(file, options)
