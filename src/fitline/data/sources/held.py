"""Some rows of a table that has been read, held in memory as a table of their own."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.data.sources.base import Result, Source, Wanted
from fitline.numerics.types import Integers
from fitline.text.errors import Note

_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class AsRead:
    """What reading the whole table decided, which holds for any of its rows."""

    kinds: Mapping[str, Kind]
    row_noun: str
    conventions: Mapping[str, str]
    notes: Sequence[Note]


class OneBlock(Source):
    """Rows that are only ever fitted, and few enough to be one block. Positions count from 0."""

    in_memory = True

    @abstractmethod
    def block(self, wanted: Wanted) -> Block:
        """All the rows."""

    def map(self, wanted: Wanted, work: Callable[[Block], Result]) -> Iterator[Result]:
        with self.naming_rows():
            yield work(self.block(wanted))

    def originals(self) -> NoReturn:
        raise NotImplementedError


class HeldRows(OneBlock):
    """`ids` says what the user calls the rows of `block`."""

    def __init__(
        self, block: Block, ids: Callable[[Integers], Sequence[Any]], as_read: AsRead
    ) -> None:
        self._block, self._ids, self._as_read = block, ids, as_read
        self.kinds, self.row_noun = as_read.kinds, as_read.row_noun

    def sample(self, wanted: Wanted) -> Block:
        block = self.block(wanted)
        if len(block) <= _SAMPLE_ROWS:
            return block
        return block.take(np.arange(0, len(block), len(block) // _SAMPLE_ROWS | 1))

    def block(self, wanted: Wanted) -> Block:
        block = self._block
        columns = {
            name: block.labels(name) if kind in (Kind.LABEL, Kind.CODE) else block.times(name)
            for name, kind in wanted.items()
        }
        return Block(columns, block.positions, block.known_ranges)

    def row_count(self) -> int:
        return len(self._block)

    def row_ids(self, positions: Integers | Sequence[int]) -> Sequence[Any]:
        return self._ids(np.asarray(positions, dtype=np.intp))

    def notes(self) -> list[Note]:
        return list(self._as_read.notes)

    def conventions(self) -> dict[str, str]:
        return dict(self._as_read.conventions)
