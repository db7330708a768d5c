"""Some rows of a table that has been read, held in memory as a table of their own."""

from __future__ import annotations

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


class HeldRows(Source):
    """`block` counts its positions from 0, and `ids` says what the user calls those rows."""

    in_memory = True

    def __init__(
        self, block: Block, ids: Callable[[Integers], Sequence[Any]], as_read: AsRead
    ) -> None:
        self._block, self._ids, self._as_read = block, ids, as_read
        self.kinds, self.row_noun = as_read.kinds, as_read.row_noun

    def map(self, wanted: Wanted, work: Callable[[Block], Result]) -> Iterator[Result]:
        with self.naming_rows():
            yield work(self._columns(wanted))

    def sample(self, wanted: Wanted) -> Block:
        block = self._columns(wanted)
        if len(block) <= _SAMPLE_ROWS:
            return block
        return block.take(np.arange(0, len(block), len(block) // _SAMPLE_ROWS | 1))

    def _columns(self, wanted: Wanted) -> Block:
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

    def originals(self) -> NoReturn:
        raise NotImplementedError

    def notes(self) -> list[Note]:
        return list(self._as_read.notes)

    def conventions(self) -> dict[str, str]:
        return dict(self._as_read.conventions)
