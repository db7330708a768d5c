"""What a pass learns, beside its own work, of whether the table is being read rightly."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind, Labels
from fitline.data.reading.cells import PADDING
from fitline.data.reading.census import Census, merge_censuses
from fitline.data.reading.lookout import Lookout
from fitline.data.reading.sentinels import Extremes
from fitline.data.sources.faults import Fault
from fitline.data.sources.parsing import Parsed, Reading
from fitline.numerics.merging import by_key
from fitline.numerics.types import Mask


class Questions(NamedTuple):
    """What to find out. `bounds` has the columns to watch for totals, and how large is usual."""

    wanted: Mapping[str, Kind]
    extremes: Sequence[str]
    bounds: Mapping[str, float]
    seeks_header: bool


class Evidence(NamedTuple):
    """It can be merged from blocks of any size.

    `faulty` has the columns with cells that could not be read, and `doubtful` those in which some
    could be read in two ways. `has_header` says that a row may repeat the columns' names.
    """

    faulty: frozenset[str] = frozenset()
    doubtful: frozenset[str] = frozenset()
    padded: frozenset[str] = frozenset()
    censuses: Mapping[str, Census] = {}
    extremes: Mapping[str, Extremes] = {}
    has_header: bool = False
    lookout: Lookout | None = None

    @classmethod
    def of(
        cls, questions: Questions, parsed: Parsed, block: Block, faults: Sequence[Fault]
    ) -> Evidence:
        """`block` and `faults` are those of `parsed` without the rows that are left out."""
        readings = parsed.readings
        evidence = cls(
            faulty=frozenset(fault.column for fault in faults),
            doubtful=frozenset(fault.column for fault in faults if not fault.is_stray),
            padded=frozenset(name for name, read in readings.items() if read.has_padded_codes),
            censuses={n: read.census for n, read in readings.items() if read.census is not None},
            has_header=questions.seeks_header and _repeats_names(readings),
        )
        if not len(block):
            return evidence
        extremes = {
            name: Extremes.of(block.numbers(name), *block.range_of(name))
            for name in questions.extremes
        }
        return evidence._replace(extremes=extremes, lookout=_lookout(block, questions.bounds))

    def merged(self, later: Evidence) -> Evidence:
        lookout = self.lookout or later.lookout
        if self.lookout and later.lookout:
            lookout = self.lookout.merged(later.lookout)
        return Evidence(
            self.faulty | later.faulty,
            self.doubtful | later.doubtful,
            self.padded | later.padded,
            by_key(merge_censuses)(self.censuses, later.censuses),
            by_key(Extremes.merged)(self.extremes, later.extremes),
            self.has_header or later.has_header,
            lookout,
        )


def _lookout(block: Block, bounds: Mapping[str, float]) -> Lookout | None:
    if not bounds:
        return None
    columns, peaks = [block.numbers(name) for name in bounds], []
    for name, column in zip(bounds, columns, strict=True):
        low, high = block.range_of(name)
        if math.isnan(low):
            low, high = np.fmin.reduce(column), np.fmax.reduce(column)
        peaks.append(max(-low, high))
    return Lookout.over(columns, peaks, list(bounds.values()))


def _repeats_names(readings: Mapping[str, Reading]) -> bool:
    rows = None
    for name, reading in readings.items():
        own = _rows_with_name(name, reading)
        if own is None:
            return False
        rows = own if rows is None else rows & own
    return rows is not None and bool(rows.any())


def _rows_with_name(name: str, reading: Reading) -> Mask | None:
    column, folded = reading.column, name.casefold()
    if isinstance(column, Labels):
        levels = [
            column.levels.index(n) for n in {name, folded, name.upper()} if n in column.levels
        ]
        return np.isin(column.codes, levels) if levels else None
    for fault in reading.faults:
        if fault.is_stray and not isinstance(fault.cells, np.ndarray):
            cells = fault.cells.cast(str).str.strip_chars(PADDING).str.to_lowercase()
            rows = np.zeros(len(column), bool)
            rows[fault.rows] = (cells == name.lower()).to_numpy()
            if rows.any():
                return rows
    # A name such as 2010 passes for a value.
    with suppress(ValueError):
        return column == float(name)
    return None
