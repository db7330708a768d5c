"""The options that settle what a table leaves ambiguous."""

from __future__ import annotations

import codecs
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NoReturn

from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

CHOICES = {
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy", "ymd"),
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
    date_order : {"dmy", "mdy", "ymd"}
        Whether 03/04/26 starts with the day, the month or the year.
    missing : number, str, or a list of them
        More codes and markers for a missing value. "none" says that there are no others, so that
        a code such as -999 is a true value.
    encoding : str
        Of a text file, by Python's name for it, such as "cp1251".
    skip : int or list of int
        Lines of a text file, or rows of a sheet, to leave out, counted from 1.
    header : int
        The line that holds the column names; 0 for none, which names them x1, x2...
    duplicates : {"rename"}
        Tell columns of one name apart as x, x_2, x_3...
    totals : {"keep", "drop"}
        Whether rows that look like totals or subtotals are data.
    scheduler : str
        The address of a Dask cluster whose workers read the table.
    """

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str | float] = ()
    encoding: str | None = None
    skip: Sequence[int] = ()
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
        if self.encoding is not None and not _is_text_encoding(self.encoding):
            self._refuse("encoding", 'the name of one, such as "cp1251", "gbk" or "utf-16-le"')
        missing, skip = _as_tuple(self.missing), _as_tuple(self.skip)
        if not all(isinstance(marker, str | Real) for marker in missing):
            self._refuse("missing", 'numbers or pieces of text, such as [-999, "***"]')
        if not all(isinstance(line, Integral) and int(line) > 0 for line in skip):
            self._refuse("skip", "line numbers counted from 1, such as [2, 3]")
        object.__setattr__(self, "missing", missing)
        object.__setattr__(self, "skip", tuple(sorted(set(map(int, skip)))))

    def _refuse(self, name: str, expected: str) -> NoReturn:
        raise FitlineError(f"{name} must be {expected}, not {quoted(getattr(self, name))}.")


def _as_tuple(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _is_text_encoding(name: object) -> bool:
    try:
        return isinstance(codecs.getincrementaldecoder(str(name))().decode(b""), str)
    except (LookupError, TypeError, ValueError):
        return False


def option(name: str, value: str | float) -> str:
    """Write an option for both kinds of user: `decimal="," (--decimal ,)`."""
    in_python = f'"{value}"' if isinstance(value, str) else value
    return f"{name}={in_python} (--{name.replace('_', '-')} {shlex.quote(str(value))})"
