"""The groups and the times that every split of the rows respects, for testing and for folds."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Column, Kind, Labels, joined_labels
from fitline.data.sources import Source
from fitline.design.summary import numeric_order
from fitline.numerics.parallel import merge_pairwise
from fitline.numerics.quantiles import quantiles
from fitline.numerics.types import Integers, Mask
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted


def group_codes(source: Source, groups: str, usable: Mask) -> Integers:
    """Each usable row's group, numbered in sorted order as scikit-learn numbers them."""
    name = source.column(groups)
    is_text = source.kinds[name] == Kind.LABEL
    labels = joined_labels(_runs(source, name, Kind.LABEL if is_text else Kind.CODE, usable))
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
    # The times are never joined or sorted, which would take several copies of them.
    runs = _runs(source, name, source.kinds[name], usable)

    def first_from(moment: float) -> float:
        return min(run[run >= moment].min(initial=np.inf) for run in runs)

    second = first_from(np.nextafter(first_from(-np.inf), np.inf))
    if second == np.inf:
        raise FitlineError(f"Column {quoted(name)} is the same in every row, so it gives no order.")
    shares = (np.maximum(starts - 0.5, 0) / (np.count_nonzero(usable) - 1)).tolist()
    (between,) = quantiles(
        lambda summarize, merge: merge_pairwise((summarize([run]) for run in runs), merge), shares
    )
    firsts = np.unique([max(first_from(moment), second) for moment in between])
    kind = np.min_scalar_type(-len(starts) - 1)
    return np.concatenate([np.searchsorted(firsts, run, "right").astype(kind) for run in runs])


def _runs(source: Source, name: str, kind: Kind, usable: Mask) -> list[Any]:
    """A column's values in the usable rows, none of which may be missing."""
    runs = list(source.map({name: kind}, partial(_usable_values, name, usable)))
    missing = np.concatenate([r.codes < 0 if isinstance(r, Labels) else np.isnan(r) for r in runs])
    if missing.any():
        rows = source.name_rows(np.flatnonzero(usable)[missing])
        raise FitlineError(
            f"Column {quoted(name)} splits the rows, but has no value in {rows}. Fill it in, or "
            "remove those rows."
        )
    return runs


def _usable_values(name: str, usable: Mask, block: Block) -> Column:
    return block.columns[name][usable[block.position_array()]]
