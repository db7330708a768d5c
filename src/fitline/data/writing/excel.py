"""What a workbook can hold, and the safe use of XlsxWriter: for tables and reports alike."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fitline.data.output import PathLike, atomic_path, copy_into, scratch_folder
from fitline.text.errors import FitlineError

EXCEL_ROWS, EXCEL_COLUMNS = 1_048_576, 16_384
LONGEST_TEXT = 32_767
"""In UTF-16 units, of which an emoji takes two."""
EPOCH = 25_569
"""Excel's number for 1970-01-01."""
FIRST_DAY = 61 - EPOCH
"""Since 1970: Excel has no dates before 1900, and miscounts those before March of that year."""
DATE_FORMAT, MOMENT_FORMAT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"


class Exact(float):
    """XlsxWriter would keep 16 digits, and a float needs 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).upper().removesuffix(".0")


@contextmanager
def new_workbook(path: PathLike) -> Iterator[Any]:
    """Yield a workbook to fill from the top down. It reaches `path` only if all goes well."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # The sheets wait in temporary files, which hold the user's rows and must not outlive a failure.
    with scratch_folder() as folder:
        settings = {"constant_memory": True, "use_zip64": True, "nan_inf_to_errors": True}
        book = Workbook(folder / "book.xlsx", {**settings, "tmpdir": folder})
        yield book
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        # Zipped straight onto a full disk, it would fail again, aloud, when it is collected.
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            copy_into(folder / "book.xlsx", file)


def write_text(sheet: Any, row: int, column: int, text: str, look: Any = None) -> bool:
    """Write text that is never a formula or markup. Returns whether it had to be cut short."""
    too_long = len(text) > LONGEST_TEXT // 2 and len(_units(text)) > 2 * LONGEST_TEXT
    if too_long:
        mark = f"… [cut short: {len(text):,} characters in all]"
        text = _units(text)[: 2 * (LONGEST_TEXT - len(mark))].decode("utf-16-le", "ignore") + mark
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup, but it escapes it in pieces.
        sheet.write_rich_string(row, column, "<", "r", text[2:], *filter(None, [look]))
    else:
        sheet.write_string(row, column, text, look)
    return too_long


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "replace")


def check_sheet_size(rows: int, columns: int, remedy: str) -> None:
    """`rows` is the number below the header."""
    if columns > EXCEL_COLUMNS:
        most = f"{EXCEL_COLUMNS:,} columns"
    elif rows >= EXCEL_ROWS:
        most = f"{EXCEL_ROWS - 1:,} rows"
    else:
        return
    raise FitlineError(f"The table is larger than an Excel sheet, which holds {most}. {remedy}")
