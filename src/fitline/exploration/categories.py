"""The target at each level of each category, in one pass."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.data.sources import Source
from fitline.design.encoder import codes_among
from fitline.exploration.columns import ColumnSummary, TargetByLevel
from fitline.exploration.measuring import Ruler
from fitline.exploration.survey import Surveyed, numbers_of
from fitline.numerics.merging import by_key
from fitline.numerics.types import Floats


def target_by_category(
    source: Source,
    surveyed: Surveyed,
    summaries: Mapping[str, ColumnSummary],
    target: str,
    ruler: Ruler,
) -> dict[str, TargetByLevel]:
    """The categories whose levels differ most come first."""
    levels = {name: tuple(own.levels) for name, own in summaries.items() if own.type == "category"}
    if not levels:
        return {}
    wanted = {name: surveyed.wanted[name] for name in (target, *levels)}
    sums = source.reduce(
        wanted, partial(_sums, levels, target, surveyed.kinds[target], ruler), by_key()
    )
    found = {
        name: _by_level(levels[name], own, ruler)
        for name, own in sums.items()
        if np.count_nonzero(own[0]) > 1
    }
    return dict(sorted(found.items(), key=lambda item: -round(item[1].eta, 9)))


def _sums(
    levels: Mapping[str, tuple[str, ...]], target: str, kind: Kind, ruler: Ruler, block: Block
) -> dict[str, Floats]:
    """For each level, the sums of the target's powers from 0 to 2, on the ruler's scale."""
    values = (numbers_of(block.columns[target], kind) - ruler.quartiles[1]) / ruler.reach
    sums = {}
    for name, own in levels.items():
        codes = codes_among(block.labels(name), own)
        known = (codes >= 0) & np.isfinite(values)
        codes, y = codes[known], values[known]
        sums[name] = np.array([np.bincount(codes, p, len(own)) for p in (None, y, y * y)], float)
    return sums


def _by_level(levels: tuple[str, ...], sums: Floats, ruler: Ruler) -> TargetByLevel:
    order = np.flatnonzero(sums[0])
    order = order[np.argsort(-(sums[1, order] / sums[0, order]).round(12), kind="stable")]
    counts, totals, squares = sums[:, order]
    means = totals / counts
    within = np.maximum(squares - totals * means, 0)
    between = counts @ (means - totals.sum() / counts.sum()) ** 2
    return TargetByLevel(
        levels=[levels[at] for at in order],
        counts=counts.astype(np.int64),
        means=ruler.quartiles[1] + ruler.reach * means,
        stds=ruler.reach * np.sqrt(within / np.where(counts > 1, counts - 1, np.nan)),
        eta=float(np.sqrt(between / (between + within.sum() or 1))),
    )
