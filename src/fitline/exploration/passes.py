"""The numeric columns, held in memory if they fit and otherwise read anew for each pass."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.data.sources import Source
from fitline.exploration.survey import Surveyed, numbers_of
from fitline.numerics.parallel import map_in_order, merge_pairwise
from fitline.numerics.types import Floats, Integers

Total = TypeVar("Total")
HELD_CELLS = 25_000_000


class NumericColumns:
    """Blocks of the columns in `names`, with NaN for whatever is missing or unusable."""

    def __init__(self, source: Source, surveyed: Surveyed, rows: int) -> None:
        surveys, kinds, wanted, _ = surveyed
        self.names = [n for n in wanted if kinds[n] != Kind.LABEL and surveys[n].count]
        self._source, self._wanted = source, {name: wanted[name] for name in self.names}
        self._faulty = {
            n: kinds[n] for n in self.names if wanted[n] is Kind.CODE or surveys[n].unusable.total
        }
        self.held: list[Block] | None = None
        if source.in_memory or rows * len(self.names) <= HELD_CELLS:
            self.held = list(source.map(self._wanted, partial(_repaired, self._faulty)))

    def reduce(
        self, summarize: Callable[[Block], Total], merge: Callable[[Total, Total], Total]
    ) -> Total:
        if self.held is not None:
            return merge_pairwise(map_in_order(summarize, self.held), merge)
        # What goes to a worker must not hold `self`, and with it the source.
        faulty = self._faulty
        return self._source.reduce(
            self._wanted, lambda block: summarize(_repaired(faulty, block)), merge
        )

    def column_pass(
        self, summarize: Callable[[list[Floats]], Total], merge: Callable[[Total, Total], Total]
    ) -> Total:
        names = self.names
        return self.reduce(lambda block: summarize([block.numbers(name) for name in names]), merge)


def rows_at(positions: Integers, block: Block) -> Block:
    """The block's rows that are among some sorted positions."""
    own = block.position_array()
    if not len(own):
        return block
    inside = positions[slice(*np.searchsorted(positions, [own[0], own[-1] + 1]))]
    return block.take(np.searchsorted(own, inside))


def _repaired(faulty: Mapping[str, Kind], block: Block) -> Block:
    columns = dict(block.columns)
    for name, kind in faulty.items():
        values = numbers_of(columns[name], kind)
        columns[name] = np.where(np.isinf(values), np.nan, values)
    return Block(columns, block.positions)
