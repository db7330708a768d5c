"""The passes that absorbing needs. What they keep follows the levels, and not the rows."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from fitline.data.blocks import Block
from fitline.data.groups import Groups
from fitline.design.absorbed import Crossing, FactorLevels
from fitline.numerics.merging import by_key, by_place
from fitline.numerics.types import Floats, Integers
from fitline.problem.dataset import Dataset


@dataclass(frozen=True)
class _LevelSums:
    """Runs of distinct levels with their sums, which are added up once they outgrow the total."""

    size: int
    runs: list[tuple[Integers | slice, Floats]]

    def __add__(self, later: _LevelSums) -> _LevelSums:
        both = _LevelSums(self.size, self.runs + later.runs)
        if sum(sums.shape[1] for _, sums in both.runs) <= 4 * self.size:
            return both
        return _LevelSums(self.size, [(slice(None), both.total())])

    def total(self) -> Floats:
        total = np.zeros((len(self.runs[0][1]), self.size))
        for levels, sums in self.runs:
            for row, own in zip(total, sums, strict=True):
                row[levels] += own
        return total


def find_levels(
    dataset: Dataset, crossings: Sequence[Crossing]
) -> tuple[list[FactorLevels], list[Floats]]:
    """Each factor's levels, and how many rows each level has."""

    def summarize(block: Block) -> list[tuple[Any, Floats]]:
        found = (_groups(block, crossing) for crossing in crossings)
        return [(groups.keys, groups.sums()) for groups in found]

    def merge(left: tuple[Any, Floats], right: tuple[Any, Floats]) -> tuple[Any, Floats]:
        groups = Groups.of_both(left[0], right[0])
        return groups.keys, groups.sums(np.concatenate([left[1], right[1]]))

    keys, counts = zip(*dataset.reduce(summarize, by_place(merge)), strict=True)
    return list(map(FactorLevels, crossings, keys)), list(counts)


def level_sums(
    dataset: Dataset,
    factors: Sequence[FactorLevels],
    columns_of: Callable[[Block], Sequence[Any]],
    *,
    weights: str | None = None,
    paired: bool = False,
) -> tuple[list[Floats], dict[tuple[int, int], Any]]:
    """For each factor, the weighted sums of ones and of some columns, of shape (columns, levels).

    If `paired`, each two factors get a sparse table of the weight that their levels share.
    """

    def summarize(block: Block) -> list[Any]:
        own = None if weights is None else block.numbers(weights)
        columns = [own, *(x if own is None else x * own for x in columns_of(block))]
        sums, codes = [], []
        for factor in factors:
            groups = _groups(block, factor.columns)
            levels = factor.index.find(groups.keys)  # type: ignore[arg-type]
            totals = np.array([groups.sums(column) for column in columns])
            sums.append(_LevelSums(len(factor), [(levels, totals)]))
            if paired:
                codes.append(levels.astype(np.int32).take(groups.of_row))
        return [sums, _shared_weights(factors, codes, own) if paired else {}]

    sums, pairs = dataset.reduce(summarize, by_place(by_place(operator.add), by_key()))
    return [own.total() for own in sums], pairs


def _shared_weights(
    factors: Sequence[FactorLevels], codes: Sequence[Integers], weights: Floats | None
) -> dict[tuple[int, int], Any]:
    from scipy.sparse import csr_array

    entries = np.ones(len(codes[0])) if weights is None else weights
    return {
        (f, g): csr_array((entries, (codes[f], codes[g])), (len(factors[f]), len(factors[g])))
        for f, g in combinations(range(len(factors)), 2)
    }


def is_nested(dataset: Dataset, factor: FactorLevels, column: str) -> bool:
    """Whether all the rows of each level have the same label in a column."""
    if column in factor.columns:
        return True

    def single_valued(groups: Groups) -> Any:
        return groups.keys if Groups.of(groups.keys[:-1]).size == groups.size else None

    def summarize(block: Block) -> Any:
        return single_valued(_groups(block, (*factor.columns, column)))

    def merge(left: Any, right: Any) -> Any:
        return left and right and single_valued(Groups.of_both(left, right))

    return bool(summarize(dataset.sample) and dataset.reduce(summarize, merge))


def _groups(block: Block, columns: Sequence[str]) -> Groups:
    return Groups.of([block.labels(name) for name in columns])
