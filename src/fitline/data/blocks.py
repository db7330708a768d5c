"""A run of rows, as every source hands it on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeAlias

import numpy as np

from fitline.data.numerals import Numerals, numbers_of, ranked
from fitline.numerics.types import Floats, Integers, Mask
from fitline.text.wording import quoted


class Kind(StrEnum):
    """What a column holds, or how it is asked to be read."""

    NUMBER = "number"
    """Float64 with NaN for missing; true and false are 1 and 0."""
    DATE = "date"
    """Float64 days since 1970-01-01 (UTC), with NaN for missing."""
    LABEL = "label"
    """`Labels` holding the text as written, trimmed and with accents composed."""
    CODE = "code"
    """Only ever asked for: numbers or dates as `Labels`, so that 1, 1.0 and 01 are all "1"."""

    def show(self, value: float | str) -> str:
        """Write one of a column's values for a message."""
        if isinstance(value, str):
            return quoted(value)
        if self != Kind.DATE or not abs(value) < 2.9e6:
            return f"{value:.12g}"
        moment = np.datetime64(round(value * 86_400), "s")
        return str(moment).replace("T", " ").removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Labels:
    """A column of categories: `levels[code]` for each row, with code -1 for missing.

    Levels are distinct. They may differ from block to block and include some that no row uses.
    `declared` says that their order is the column's own, as in a pandas Categorical.
    """

    codes: Integers
    levels: Sequence[str]
    declared: bool = False

    def __getitem__(self, rows: Mask | Integers | slice) -> Labels:
        return Labels(self.codes[rows], self.levels, self.declared)


Column: TypeAlias = Floats | Labels


@dataclass(frozen=True)
class Block:
    """Some rows of some columns. The arrays may be the caller's own: never write to them.

    `positions` count the table's data rows from 0; the source turns them into lines or labels.
    """

    columns: Mapping[str, Column]
    positions: range | Integers
    known_ranges: dict[str, tuple[float, float]] = field(default_factory=dict, compare=False)

    def __len__(self) -> int:
        return len(self.positions)

    def numbers(self, name: str) -> Floats:
        column = self.columns[name]
        assert not isinstance(column, Labels)
        return column

    def range_of(self, name: str) -> tuple[float, float]:
        """A column's least and greatest value, found once; NaN if a value is missing."""
        if name not in self.known_ranges:
            column = self.numbers(name)
            self.known_ranges[name] = float(column.min()), float(column.max())
        return self.known_ranges[name]

    def labels(self, name: str) -> Labels:
        """A column as categories, also where it was read as numbers for another use."""
        column = self.columns[name]
        if isinstance(column, Labels):
            return column
        codes, values = ranked(column)
        values = values[~np.isnan(values)]
        levels = (
            Numerals(values) if Numerals.fit(values) else tuple(map(number_label, values.tolist()))
        )
        return Labels(np.where(np.isnan(column), -1, codes), levels)

    def times(self, name: str) -> Floats:
        """A column of dates or numbers with no gaps, also where it was read as `Kind.CODE`."""
        column = self.columns[name]
        if not isinstance(column, Labels):
            return column
        return np.array([_labelled_time(level) for level in column.levels])[column.codes]

    def position_array(self) -> Integers:
        at = self.positions
        return np.arange(at.start, at.stop, at.step) if isinstance(at, range) else at

    def take(self, rows: Mask | Integers) -> Block:
        """Keep the chosen rows."""
        # One search of the mask, then a gather per column, is several times faster than masking.
        chosen: Any = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        columns = {name: column[chosen] for name, column in self.columns.items()}
        return Block(columns, self.position_array()[chosen])


def number_label(value: float) -> str:
    """The label of a number that is read as `Kind.CODE`."""
    return str(int(value)) if value.is_integer() and abs(value) < 2**63 else repr(value)


def _labelled_time(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        return float((np.datetime64(label) - np.datetime64(0, "D")) / np.timedelta64(1, "D"))


def joined_numbers(blocks: Sequence[Block], name: str) -> Floats:
    """A copy of one column of some blocks."""
    return np.concatenate([block.numbers(name) for block in blocks])


def joined_labels(runs: Sequence[Labels]) -> Labels:
    """Join runs of labels end to end."""
    if len(runs) == 1:
        return runs[0]
    if runs and all(run.levels is runs[0].levels or run.levels == runs[0].levels for run in runs):
        return Labels(np.concatenate([run.codes for run in runs]), runs[0].levels)
    if any(isinstance(run.levels, Numerals) for run in runs) and (joined := _joined_numerals(runs)):
        return joined
    places: dict[str, int] = {}
    codes = []
    for run in runs:
        lookup = [places.setdefault(level, len(places)) for level in run.levels]
        codes.append(np.array([*lookup, -1], dtype=np.int32)[run.codes])
    return Labels(np.concatenate(codes), tuple(places))


def _joined_numerals(runs: Sequence[Labels]) -> Labels | None:
    numbers: list[Any] = [numbers_of(run.levels) for run in runs]
    if any(own is None for own in numbers):
        return None
    ranks, values = ranked(np.concatenate(numbers))
    lookups = np.split(ranks, np.cumsum([len(own) for own in numbers[:-1]]))
    codes = [np.append(own, -1).take(run.codes) for own, run in zip(lookups, runs, strict=True)]
    return Labels(np.concatenate(codes), Numerals(values))


def joined_blocks(blocks: Sequence[Block]) -> Block:
    """Join blocks of the same columns end to end."""
    if len(blocks) == 1:
        return blocks[0]
    columns: dict[str, Column] = {
        name: joined_labels([block.labels(name) for block in blocks])
        if isinstance(first, Labels)
        else joined_numbers(blocks, name)
        for name, first in blocks[0].columns.items()
    }
    return Block(columns, np.concatenate([block.position_array() for block in blocks]))
