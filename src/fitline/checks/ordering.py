"""Telling rows in time order from rows that are merely sorted by some column."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind, Labels
from fitline.data.sources import Source

ENOUGH_CLUSTERS = 20
_TIME_WORD = re.compile(
    r"(?<![a-z])(t|time\w*|\w*stamp|date\w*|(year|yr|quarter|month|week|day|hour|minute|second|period)s?"
    r"|epoch|jahr|datum|zeit|année|fecha|año)(?![a-z])"
)


class Sorting(NamedTuple):
    """A column that the rows are sorted or grouped by; `groups` is 0 unless its values repeat."""

    column: str
    is_time: bool
    is_counter: bool
    groups: int


def sortings(source: Source, used: dict[str, Kind]) -> list[Sorting]:
    """Look at a sample of every column, since the cause may be one that the model leaves out."""
    sample, kinds = source.glimpse(used)
    found = (_sorting(sample, name, kinds[name]) for name in sample.columns)
    return [sorting for sorting in found if sorting is not None]


def _sorting(sample: Block, name: str, kind: Kind) -> Sorting | None:
    column, positions = sample.columns[name], sample.position_array()
    if isinstance(column, Labels):
        codes = column.codes[column.codes >= 0]
        runs = 1 + int(np.count_nonzero(np.diff(codes)))
        grouped = runs == len(np.unique(codes)) and 1 < runs <= len(codes) / 2
        return Sorting(name, False, False, runs) if grouped else None
    present = np.isfinite(column)
    steps = np.diff(column[present])
    if len(steps) < 4 or not steps.any() or not ((steps >= 0).all() or (steps <= 0).all()):
        return None
    rates = steps / np.diff(positions[present])
    counter = bool(np.ptp(rates) <= 1e-3 * np.abs(rates).max())
    runs = 1 + int(np.count_nonzero(steps))
    groups = runs if runs <= len(steps) / 2 else 0
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    timelike = kind == Kind.DATE or _TIME_WORD.search(words) is not None
    return Sorting(name, timelike, counter, groups)
