"""The options that settle what a table leaves ambiguous."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from fitline.errors import FitlineError
from fitline.wording import quoted

CHOICES = {
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy"),
    "duplicates": ("rename",),
    "totals": ("keep", "drop"),
}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. Whatever is left as None is worked out from the table itself.

    Attributes
    ----------
    sheet : str or int
        The name of a workbook's sheet, or its number counted from 1.
    separator : str
        One character, "tab", or "space" for any run of spaces and tabs.
    decimal : {".", ","}
        The decimal mark; the other one then groups thousands.
    date_order : {"dmy", "mdy"}
        Whether 03/04/2026 starts with the day or the month.
    header : int
        The line that holds the column names; 0 for none, which names them x1, x2...
    duplicates : {"rename"}
        Tell columns of one name apart as x, x_2, x_3...
    totals : {"keep", "drop"}
        Whether a first or last row that looks like totals is data.
    scheduler : str
        The address of a Dask cluster whose workers read the table.
    """

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header: int | None = None
    duplicates: str | None = None
    totals: str | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                self._refuse(name, " or ".join(f'"{choice}"' for choice in choices))
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            self._refuse("header", "a line number counted from 1, or 0 for no header")
        if self.sheet is not None and type(self.sheet) not in (str, int):
            self._refuse("sheet", "a sheet's name, or its number counted from 1")
        if self.separator is not None:
            mark = _SEPARATOR_NAMES.get(str(self.separator), str(self.separator))
            if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n':
                self._refuse("separator", 'one punctuation character, "tab" or "space"')
            object.__setattr__(self, "separator", mark)

    def _refuse(self, name: str, expected: str) -> None:
        raise FitlineError(f"{name} must be {expected}, not {quoted(getattr(self, name))}.")


def option(name: str, value: str | int) -> str:
    """Write an option for both kinds of user: `decimal="," (--decimal ,)`."""
    in_python = f'"{value}"' if isinstance(value, str) else value
    return f"{name}={in_python} (--{name.replace('_', '-')} {shlex.quote(str(value))})"
