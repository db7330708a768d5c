"""The groups and the times that every split of the rows respects, for testing and for folds."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Column, Kind, Labels, joined_labels
from fitline.data.sources import Source
from fitline.design.summary import numeric_order
from fitline.numerics.types import Integers, Mask
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted


def group_codes(source: Source, groups: str, usable: Mask) -> Integers:
    """Each usable row's group, numbered in sorted order as scikit-learn numbers them."""
    name = source.column(groups)
    is_text = source.kinds[name] == Kind.LABEL
    labels = _column(source, name, Kind.LABEL if is_text else Kind.CODE, usable)
    keys: list[Any] = list(labels.levels if is_text else map(numeric_order, labels.levels))
    used = sorted(np.flatnonzero(np.bincount(labels.codes)).tolist(), key=keys.__getitem__)
    ranks = np.zeros(len(keys), dtype=np.int32)
    ranks[used] = np.arange(len(used))
    return ranks[labels.codes]


def periods(source: Source, time: str | None, usable: Mask, starts: Integers) -> Integers:
    """Each usable row's period, where a new one begins after each of `starts` rows in time order.

    The rows of one moment stay together, in the later period, and the first period is never empty.
    With no `time` column, the rows are in order already.
    """
    if time is None:
        sizes = np.diff(np.r_[0, starts, np.count_nonzero(usable)])
        return np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)
    name = source.column(time)
    times = _column(source, name, source.kinds[name], usable)
    ordered = np.sort(times)
    if ordered[0] == ordered[-1]:
        raise FitlineError(f"Column {quoted(name)} is the same in every row, so it gives no order.")
    second = ordered[np.searchsorted(ordered, ordered[0], side="right")]
    return np.searchsorted(np.unique(ordered[starts].clip(second)), times, side="right")


def _column(source: Source, name: str, kind: Kind, usable: Mask) -> Any:
    """A column's values in the usable rows, none of which may be missing."""
    runs: list[Any] = list(source.map({name: kind}, partial(_usable_values, name, usable)))
    column = joined_labels(runs) if isinstance(runs[0], Labels) else np.concatenate(runs)
    missing = column.codes < 0 if isinstance(column, Labels) else np.isnan(column)
    if missing.any():
        rows = source.name_rows(np.flatnonzero(usable)[missing])
        raise FitlineError(
            f"Column {quoted(name)} splits the rows, but has no value in {rows}. Fill it in, or "
            "remove those rows."
        )
    return column


def _usable_values(name: str, usable: Mask, block: Block) -> Column:
    return block.columns[name][usable[block.position_array()]]
