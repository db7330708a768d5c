"""Some of a table's rows, held in memory so that many trial fits cost one reading."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from operator import add
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Kind, joined_blocks
from fitline.data.sources.base import Source, Wanted
from fitline.data.sources.held import OneBlock
from fitline.numerics.types import Integers


class Excerpt(OneBlock):
    """The rows of `whole` at `positions`, or all of them. Columns are read when first asked for.

    `known` holds some columns of those rows that need no reading.
    """

    def __init__(
        self,
        whole: Source,
        positions: Integers | None = None,
        known: tuple[Wanted, Block] | None = None,
    ) -> None:
        self.kinds, self._whole, self._positions = whole.kinds, whole, positions
        self._held = [] if known is None else [known]
        self._glimpse: tuple[Block, Mapping[str, Kind]] | None = None

    def block(self, wanted: Wanted) -> Block:
        block = next((b for read, b in self._held if wanted.items() <= read.items()), None)
        if block is None:
            # All in one pass, since a query may give its rows in another order each time.
            block = joined_blocks(self._whole.reduce(wanted, partial(_at, self._positions), add))
            self._held.append((dict(wanted), block))
        return Block({name: block.columns[name] for name in wanted}, range(len(block)))

    sample = block

    def glimpse(self, used: Wanted) -> tuple[Block, Mapping[str, Kind]]:
        self._glimpse = self._glimpse or self._whole.glimpse(used)
        return self._glimpse

    def row_count(self) -> int:
        return len(self._held[0][1]) if self._held else self._whole.row_count()

    def row_ids(self, positions: Integers | Sequence[int]) -> Sequence[Any]:
        return np.asarray(positions).tolist()


def _at(positions: Integers | None, block: Block) -> list[Block]:
    if positions is None:
        return [block]
    return [block.take(np.isin(block.position_array(), positions))]
