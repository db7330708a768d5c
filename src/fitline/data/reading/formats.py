"""Telling a file's format by its first bytes, whatever its name says."""

from __future__ import annotations

import re

from fitline.data.reading.files import File
from fitline.data.reading.options import ReadOptions
from fitline.data.reading.table import RawTable
from fitline.data.reading.text import Text
from fitline.text.errors import FitlineError

_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"PK\x05\x06")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Also under a comment or in an array, where it is refused as JSON rather than split at its commas.
_JSON = rb'(?:\s*+(?:#|//|```).*\n)*+\s*+(?:\[\s*)?\{\s*["}]'
_NOT_READ = {
    "a Stata file": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "an SPSS file": rb"\$FL[23]@\(#\)|.{40}ASCII SPSS PORT FILE",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
    "an R data file": rb"RD[ABX][23]\n[ABX]\n|X\n\0\0\0[\x02\x03]",
    "an Arrow or Feather file": rb"ARROW1\0\0",
    "an SQLite database": rb"SQLite format 3\0",
    "packed with bzip2, xz, Zstandard or 7-Zip": rb"BZh.1AY&SY|\xfd7zXZ|\(\xb5/\xfd|7z\xbc\xaf",
}


def open_table(file: File, options: ReadOptions) -> RawTable:
    if file.magic.startswith(_ARCHIVES):
        from fitline.data.reading.archives import unpacked

        file = unpacked(file)
    if file.magic.startswith(_WORKBOOKS):
        from fitline.data.reading.workbook import SheetTable

        return SheetTable(file, options)
    for kind, signature in _NOT_READ.items():
        if re.match(signature, file.magic, re.DOTALL):
            raise FitlineError(
                f"{file.name} is {kind}, which fitline does not read. Save the table as CSV or "
                "Parquet, or load it with pandas and pass the frame."
            )
    if options.sheet is not None:
        raise FitlineError(f"A sheet was asked for, but {file.name} is not a workbook.")
    if file.magic.startswith(b"PAR1"):
        if options.skip:
            raise FitlineError(
                f"skip leaves out lines of text or rows of a sheet, but {file.name} is a Parquet "
                "file. Filter its rows in a frame instead."
            )
        from fitline.data.reading.parquet import ParquetTable

        return ParquetTable(file)
    return _open_text(Text(file, options), options)


def _open_text(text: Text, options: ReadOptions) -> RawTable:
    if not options.separator and re.match(_JSON, text.start(3)):
        from fitline.data.reading.json_lines import JsonLinesTable

        return JsonLinesTable(text)
    from fitline.data.reading.delimited import DelimitedTable

    return DelimitedTable(text, options)
