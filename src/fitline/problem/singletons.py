"""Rows that are alone in an absorbed level: they are fitted exactly, and tell nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitline.design.absorbed import Crossing, FactorLevels
from fitline.numerics.types import Mask
from fitline.problem.dataset import Dataset
from fitline.problem.level_passes import find_levels, level_sums
from fitline.text.errors import FitlineError
from fitline.text.wording import count, quoted


def without_singletons(
    dataset: Dataset, crossings: Sequence[Crossing]
) -> tuple[Dataset, list[FactorLevels]]:
    """The other rows, and their levels."""
    factors, counts = find_levels(dataset, crossings)
    if not any((own == 1).any() for own in counts):
        return dataset, factors
    gone = _singleton_levels(dataset, factors)
    if gone[0].all():
        lonely = factors[int(np.argmax([(own == 1).sum() for own in counts]))]
        raise FitlineError(
            f"No rows are left to fit: each has an effect to itself, since {quoted(lonely.name)} "
            f"has {count(len(lonely), 'level')} for {count(int(counts[0].sum()), 'row')}. Absorb "
            "fewer or coarser factors."
        )
    pairs = list(zip(factors, gone, strict=True))
    singletons = tuple(factor.take(own) for factor, own in pairs if own.any())
    cleaning = replace(dataset.cleaning, singletons=singletons)
    return replace(dataset, cleaning=cleaning), [factor.take(~own) for factor, own in pairs]


def _singleton_levels(dataset: Dataset, factors: Sequence[FactorLevels]) -> list[Mask]:
    """The levels that have no row left once every row that is alone in a level has gone.

    Taking one out may leave another alone. Each level keeps the sums of its rows' codes, which
    are the codes of its last row when it is down to one, so that one pass serves every round.
    """
    sums, _ = level_sums(dataset, factors, lambda block: [f.codes(block) for f in factors])
    suspects = [np.flatnonzero(own[0] == 1) for own in sums]
    while any(map(len, suspects)):
        for f, own in enumerate(sums):
            levels = np.unique(suspects[f])
            rows, suspects[f] = own[:, levels[own[0, levels] == 1]], levels[:0]
            for g, codes in enumerate(rows[1:].astype(np.intp)):
                np.subtract.at(sums[g].T, codes, rows.T)
                if g != f:
                    suspects[g] = np.append(suspects[g], codes)
    return [own[0] == 0 for own in sums]
