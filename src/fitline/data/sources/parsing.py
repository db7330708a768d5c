"""Reading a chunk's columns as the kinds that are asked for, and noting what does not fit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, Column, Kind, Labels
from fitline.data.reading.census import EXAMPLES, Census, census_of_numbers
from fitline.data.reading.hint import Hint
from fitline.data.reading.spelling import Spelling, needs_its_unit
from fitline.data.sources import faults
from fitline.data.sources.arrays import Array, floats_of, labels_of, merged
from fitline.data.sources.container import Chunk, ReadRequest
from fitline.data.sources.faults import Fault
from fitline.data.sources.objects import Stored
from fitline.numerics.types import Floats, Integers

_ANY_DATE = "2000-01-01"


class Reading(NamedTuple):
    """One column of one chunk. A faulty cell is missing in `column`.

    `census` comes with a column of categories, whose levels make it cheap.
    """

    column: Column
    faults: Sequence[Fault] = ()
    census: Census | None = None
    has_padded_codes: bool = False

    def part(self, rows: range) -> Reading:
        """Of a whole column with no faults. Its census goes with the first rows."""
        column = self.column[rows.start : rows.stop : rows.step]
        return self._replace(column=column, census=None if rows.start else self.census)


@dataclass(frozen=True)
class Parsed:
    """A chunk's columns as they were read. The block's positions are the container's rows."""

    block: Block
    readings: Mapping[str, Reading]
    done: float

    @classmethod
    def of(cls, chunk: Chunk, readings: Mapping[str, Reading]) -> Parsed:
        columns = {name: reading.column for name, reading in readings.items()}
        return cls(Block(columns, chunk.rows), readings, chunk.done)

    def only(self, names: Iterable[str]) -> Parsed:
        readings = {name: self.readings[name] for name in names}
        columns = {name: reading.column for name, reading in readings.items()}
        return Parsed(replace(self.block, columns=columns), readings, self.done)


@dataclass(frozen=True)
class Parser:
    """`uncounted` are the columns whose census is to be taken, where that is cheap.

    `whole` has the columns that have been read already, from end to end.
    """

    wanted: Mapping[str, Kind]
    spellings: Mapping[str, Spelling]
    hint: Hint
    uncounted: frozenset[str] = field(default=frozenset(), compare=False)
    whole: Mapping[str, Reading] = field(default_factory=dict, compare=False)

    def request(self) -> ReadRequest:
        """A typed parser is far faster than ours, but takes one decimal mark for all columns."""
        marks = {
            name: "" if spelling.decimal in spelling.doubtful_marks else spelling.decimal
            for name, spelling in self.spellings.items()
            if self.wanted[name] is Kind.NUMBER and spelling.plain_marker is not None
        }
        decimal = max(marks.values(), key=Counter(marks.values()).__getitem__, default="")
        numeric = {
            name: self.spellings[name].plain_marker or ""
            for name, mark in marks.items()
            if mark == decimal
        }
        return ReadRequest(list(self.wanted), numeric, decimal)

    def __call__(self, chunk: Chunk) -> Parsed:
        return Parsed.of(chunk, {name: self._reading(name, chunk) for name in self.wanted})

    def _reading(self, name: str, chunk: Chunk) -> Reading:
        if name in self.whole:
            return self.whole[name].part(chunk.rows)
        if name in chunk.labels and self.wanted[name] in (Kind.LABEL, Kind.CODE):
            return Reading(_without(self.spellings[name].markers, chunk.labels[name]))
        return self.read(name, chunk.columns[name])

    def read(self, name: str, cells: Stored) -> Reading:
        kind, spelling = self.wanted[name], self.spellings[name]
        is_category = kind in (Kind.LABEL, Kind.CODE)
        if is_text_or_categories(cells):
            from fitline.data.sources.text import read_text

            assert not isinstance(cells, np.ndarray)
            # Polars would take a name such as "*" or "^x$" for a pattern.
            reading = read_text(
                name, cells.alias(""), kind, spelling, self.hint, counting=name in self.uncounted
            )
        elif is_category:
            reading = Reading(_without(spelling.markers, _typed_labels(cells)))
        else:
            reading = _read_typed(name, _array(cells), kind, spelling)
        if is_category and reading.census is None and name in self.uncounted:
            return reading._replace(census=census_of_column(cells))
        return _without_codes(name, reading, spelling) if kind is Kind.NUMBER else reading


def is_text_or_categories(cells: Stored) -> bool:
    if isinstance(cells, np.ndarray):
        return False
    from fitline.data.sources.series import typed_kind

    return typed_kind(cells) is Kind.LABEL


def census_of_column(cells: Stored) -> Census:
    if is_text_or_categories(cells):
        from fitline.data.sources.series import census_of_series

        assert not isinstance(cells, np.ndarray)
        return census_of_series(cells)
    array = _array(cells)
    values = floats_of(array)
    values = values[~np.isnan(values)]
    if array.dtype.kind == "M":
        return +Census({_ANY_DATE: len(values)})
    return census_of_numbers(np.unique(values)[:EXAMPLES].tolist(), len(values))


def _array(cells: Stored) -> Array:
    if isinstance(cells, np.ndarray):
        return cells
    from fitline.data.sources.series import array_of

    return array_of(cells.alias(""))


def _typed_labels(cells: Stored) -> Labels:
    if isinstance(cells, np.ndarray):
        return labels_of(cells)
    from fitline.data.sources.series import typed_labels

    return typed_labels(cells.alias(""))


def _without(markers: frozenset[str], labels: Labels) -> Labels:
    if not any(marker in labels.levels for marker in markers):
        return labels
    return merged(labels.codes, [None if level in markers else level for level in labels.levels])


def _read_typed(name: str, array: Array, kind: Kind, spelling: Spelling) -> Reading:
    """Other parts of the column may be text, and so decide what these values can be."""
    numbers = floats_of(array)
    if (array.dtype.kind == "M") != (kind is Kind.DATE):
        rows = np.flatnonzero(~np.isnan(numbers))
        return _refusing(numbers, rows, faults.of_other_kind(name, kind, rows, array))
    if needs_its_unit(spelling.unit):
        rows = np.flatnonzero(np.abs(numbers) > 0)
        return _refusing(numbers, rows, faults.without_unit(name, spelling.unit, rows, numbers))
    return Reading(numbers)


def _refusing(numbers: Floats, rows: Integers, fault: Fault) -> Reading:
    if not len(rows):
        return Reading(numbers)
    numbers = numbers.copy()
    numbers[rows] = np.nan
    return Reading(numbers, [fault])


def _without_codes(name: str, reading: Reading, spelling: Spelling) -> Reading:
    numbers = reading.column
    assert not isinstance(numbers, Labels)
    if spelling.missing_codes:
        numbers = np.where(np.isin(numbers, list(spelling.missing_codes)), np.nan, numbers)
        reading = reading._replace(column=numbers)
    if spelling.refused_code is None:
        return reading
    rows = np.flatnonzero(numbers == spelling.refused_code)
    fault = faults.sentinel(name, spelling.refused_code, rows)
    return reading._replace(faults=[*reading.faults, fault]) if len(rows) else reading
