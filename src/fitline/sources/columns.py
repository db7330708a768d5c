"""Reading a stored column as the kind that is asked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from fitline.blocks import Block, Column, Floats, Integers, Kind
from fitline.errors import UnusableRows
from fitline.reading.cells import Style
from fitline.reading.spelling import Spelling
from fitline.sources.arrays import Array, floats_of, labels_of
from fitline.sources.objects import Stored
from fitline.wording import MOST_LISTED, quoted

SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 30_000
_KINDS = {Style.DATE: Kind.DATE, Style.TEXT: Kind.LABEL}


class Kinds(Mapping[str, Kind]):
    """Works out a column's kind when it is first asked for, since most never are."""

    def __init__(self, names: Sequence[str], find: Callable[[str], Kind]) -> None:
        self._kinds: dict[str, Kind | None] = dict.fromkeys(names)
        self._find = find

    def __getitem__(self, name: str) -> Kind:
        kind = self._kinds[name] = self._kinds[name] or self._find(name)
        return kind

    def __contains__(self, name: object) -> bool:
        return name in self._kinds

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def __repr__(self) -> str:
        return repr(dict(self))


def glance_size(width: int) -> int:
    """How many cells of each column decide its kind."""
    return min(max(_SAMPLE_CELLS // max(width, 1), 30), 300)


def is_text(column: Stored) -> bool:
    if isinstance(column, np.ndarray):
        return False
    from fitline.sources.series import holds_text

    return holds_text(column)


def kind_of(name: str, column: Stored, spelling: Spelling) -> Kind:
    if isinstance(column, np.ndarray):
        return Kind.DATE if column.dtype.kind == "M" else Kind.NUMBER
    if is_text(column):
        return _KINDS.get(spelling.profile(name).style, Kind.NUMBER)
    from fitline.sources.series import typed_kind

    return typed_kind(column)


def read_block(
    columns: Mapping[str, Stored], wanted: Mapping[str, Kind], positions: range, spelling: Spelling
) -> Block:
    read = {
        name: _read(name, columns[name], kind, positions, spelling) for name, kind in wanted.items()
    }
    for name, column in read.items() if positions.start == 0 else ():
        if wanted[name] is Kind.NUMBER and isinstance(column, np.ndarray) and _spell_dates(column):
            how = "as plain numbers; if 20200115 is a date, write it as 2020-01-15"
            spelling.note(name, how, changes_fit=True)
    return Block(read, positions)


def _spell_dates(numbers: Floats) -> bool:
    if len(numbers) < 5 or not 19e6 < numbers[0] < 21e6:
        return False
    first = numbers[:SAMPLE_ROWS]
    compact = "(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])[.]0|nan"
    return all(re.fullmatch(compact, str(number)) for number in first.tolist())


def numbers_in(name: str, column: Stored, spelling: Spelling) -> Floats:
    """Whatever numbers a column has, with NaN for the rest."""
    if kind_of(name, column, spelling) is not Kind.NUMBER:
        return np.full(len(column), np.nan)
    if isinstance(column, np.ndarray):
        return floats_of(column)
    from fitline.sources.series import array_of
    from fitline.sources.text import values_of

    column = column.alias("")
    if is_text(column):
        return values_of(name, column, Kind.NUMBER, spelling).numbers
    return floats_of(array_of(column))


def _read(name: str, column: Stored, kind: Kind, positions: range, spelling: Spelling) -> Column:
    as_labels = kind in (Kind.LABEL, Kind.CODE)
    if isinstance(column, np.ndarray):
        return labels_of(column) if as_labels else _measured(name, column, kind, positions)
    from fitline.sources import series, text

    # Polars would take a name such as "*" or "^x$" for a pattern.
    column = column.alias("")
    if series.typed_kind(column) is Kind.LABEL:
        return text.read_text(name, column, kind, positions, spelling)
    if as_labels:
        return series.typed_labels(column)
    return _measured(name, series.array_of(column), kind, positions)


def _measured(name: str, array: Array, kind: Kind, positions: range) -> Floats:
    floats = floats_of(array)
    if (array.dtype.kind == "M") != (kind is Kind.DATE):
        rows: Integers = np.flatnonzero(~np.isnan(floats))
        if len(rows):
            found, needed = ("numbers", "dates") if kind is Kind.DATE else ("dates", "numbers")
            raise UnusableRows(
                f"Column {quoted(name)} must hold {needed}, but has {found}",
                [positions[row] for row in rows],
                [quoted(value) for value in array[rows[:MOST_LISTED]]],
                f"Give it as {needed}.",
            )
    return floats
