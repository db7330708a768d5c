"""The first pass: each column's gaps, stray cells, range and levels."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, Column, Kind, Labels, number_label
from fitline.data.sources import Source
from fitline.data.sources.arrays import date_label, floats_of
from fitline.data.sources.base import RefusedRows
from fitline.design.cleaning import Marked, label_counts
from fitline.numerics.merging import by_key
from fitline.numerics.types import Floats
from fitline.text.wording import MOST_LISTED

MOST_LABELS, _MOST_CODES = 100_000, 20
_GLANCE = 200
_NO_ROWS = Marked(0, ())


@dataclass(frozen=True)
class Survey:
    """One column over some rows.

    `least` is the lowest value and `greatest` the negated highest, each with its first position.
    `levels` is None once there are more than `most_levels`.
    """

    count: int
    missing: Marked
    levels: Counter[str] | None
    most_levels: int
    unusable: Marked = _NO_ROWS
    cells: tuple[str, ...] = ()
    least: tuple[float, int] = (np.inf, 0)
    greatest: tuple[float, int] = (np.inf, 0)
    is_whole: bool = False

    @property
    def range(self) -> tuple[float, float]:
        return self.least[0], 0.0 - self.greatest[0]

    def __add__(self, later: Survey) -> Survey:
        levels = None
        if self.levels is not None and later.levels is not None:
            levels = self.levels + later.levels
        return Survey(
            self.count + later.count,
            self.missing.then(later.missing),
            None if levels is None or len(levels) > self.most_levels else levels,
            self.most_levels,
            self.unusable.then(later.unusable),
            (self.cells + later.cells)[:MOST_LISTED],
            min(self.least, later.least),
            min(self.greatest, later.greatest),
            self.is_whole and later.is_whole,
        )


class Surveyed(NamedTuple):
    """`wanted` says how each column could be read, and `objections` why some could not."""

    surveys: dict[str, Survey]
    kinds: dict[str, Kind]
    wanted: dict[str, Kind]
    objections: dict[str, str]


def survey(source: Source, kinds: Mapping[str, Kind]) -> Surveyed:
    """A column that a fit would refuse is read as codes, or else as labels, or else left out."""
    kinds, wanted, objections = dict(kinds), dict(kinds), dict[str, str]()
    while True:
        try:
            surveys = source.reduce(wanted, partial(_survey_block, kinds), by_key())
            return Surveyed(surveys, kinds, wanted, objections)
        except RefusedRows as refusal:
            if (name := refusal.column) is None:
                raise
            # Codes keep stray text, which is then reported with the rest of the column.
            if not refusal.is_stray:
                objections.setdefault(name, str(refusal))
            if wanted[name] in (Kind.NUMBER, Kind.DATE):
                wanted[name] = Kind.CODE
            elif wanted[name] is Kind.CODE:
                wanted[name] = kinds[name] = Kind.LABEL
            else:
                del wanted[name], kinds[name]


def numbers_of(column: Column, kind: Kind) -> Floats:
    """A numeric column's values, with infinity for stray text."""
    if not isinstance(column, Labels):
        return column
    return np.array([*(_value(level, kind) for level in column.levels), np.nan])[column.codes]


def _value(level: str, kind: Kind) -> float:
    """A level is a value only if it is spelled as the source spells values."""
    with contextlib.suppress(ValueError, OverflowError):
        if kind == Kind.DATE:
            days = float(floats_of(np.array([level[:23]], "M8[ms]"))[0])
            return days if date_label(days) == level else np.inf
        value = float({"True": "1", "False": "0"}.get(level, level))
        if number_label(value).strip("0") == level.strip("0") or level.lstrip("-").isalnum():
            return value
    return np.inf


def _survey_block(kinds: Mapping[str, Kind], block: Block) -> dict[str, Survey]:
    return {
        name: _of_labels(block, name) if kind == Kind.LABEL else _of_numbers(block, name, kind)
        for name, kind in kinds.items()
    }


def _of_labels(block: Block, name: str) -> Survey:
    labels = block.labels(name)
    missing, levels = Marked.of(block, labels.codes < 0), label_counts(labels)
    kept = Counter(levels) if len(levels) <= MOST_LABELS else None
    return Survey(len(block) - missing.total, missing, kept, MOST_LABELS)


def _of_numbers(block: Block, name: str, kind: Kind) -> Survey:
    column, positions = block.columns[name], block.positions
    values = numbers_of(column, kind)
    missing = unusable = _NO_ROWS
    cells: tuple[str, ...] = ()
    if not (usable := np.isfinite(values)).all():
        stray = np.isinf(values)
        missing, unusable = Marked.of(block, np.isnan(values)), Marked.of(block, stray)
        cells = tuple(
            column.levels[column.codes[row]] if isinstance(column, Labels) else str(values[row])
            for row in np.flatnonzero(stray)[:MOST_LISTED]
        )
        values, positions = values[usable], block.position_array()[usable]
    if not len(values):
        return Survey(0, missing, Counter(), _MOST_CODES, unusable, cells, is_whole=True)
    low, high = int(values.argmin()), int(values.argmax())
    whole = all((part == np.floor(part)).all() for part in (values[:_GLANCE], values))
    levels = None
    if whole and kind == Kind.NUMBER and len(np.unique(values[:_GLANCE])) <= _MOST_CODES:
        codes, rows = np.unique(values, return_counts=True)
        if len(codes) <= _MOST_CODES:
            levels = Counter(
                dict(zip(map(number_label, codes.tolist()), rows.tolist(), strict=True))
            )
    least = float(values[low]), int(positions[low])
    greatest = -float(values[high]), int(positions[high])
    return Survey(
        len(values), missing, levels, _MOST_CODES, unusable, cells, least, greatest, whole
    )
