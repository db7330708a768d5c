"""The latest distinct times of a table, as a summary of bounded size."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.numerics.types import Floats

# Two weeks of a stock exchange's minutes.
_MOST_TIMES = 4000


def latest_times(time: str, responses: Sequence[str], block: Block) -> Floats:
    """Of a block as it was read. A row with no response is not yet history."""
    column, times = block.columns[time], np.zeros(0)
    known = column.codes >= 0 if isinstance(column, Labels) else np.isfinite(column)
    for name in responses:
        known &= ~np.isnan(block.numbers(name))
    if known.any():
        times = block.times(time) if known.all() else block.times(time)[known]
    if len(times) > 4 * _MOST_TIMES:
        # Unless times repeat a lot, this saves sorting them all.
        top = np.unique(np.partition(times, -2 * _MOST_TIMES)[-2 * _MOST_TIMES :])
        if len(top) >= _MOST_TIMES:
            return top[-_MOST_TIMES:]
    return np.unique(times)[-_MOST_TIMES:]


def merge_latest(left: Floats | None, right: Floats | None) -> Floats | None:
    if left is None or right is None:
        return right if left is None else left
    return np.union1d(left, right)[-_MOST_TIMES:]
