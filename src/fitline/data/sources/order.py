"""Checking that a query gives its rows in the same order on each pass."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from fitline.data.blocks import Block, Kind, Labels
from fitline.data.sources.base import Result, Wanted
from fitline.numerics.merging import by_key, by_place
from fitline.text.errors import FitlineError

Sums: TypeAlias = Counter[tuple[str, Kind]]
_WITNESSES = 3


class RowOrder:
    """Compares passes once `matters` is set: only then are rows picked by their position.

    `witnesses` are a few columns that each such pass reads, so that any two can be compared.
    """

    def __init__(self, remedy: str) -> None:
        self.matters = False
        self.witnesses: Wanted = {}
        self._remedy = remedy
        self._seen: dict[tuple[str, Kind], int] = {}

    def _widened(self, wanted: Wanted) -> Wanted:
        self.witnesses = self.witnesses or dict(islice(wanted.items(), _WITNESSES))
        return {**self.witnesses, **wanted}

    def map(
        self, run: Callable[..., Iterator[Any]], wanted: Wanted, work: Callable[[Block], Result]
    ) -> Iterator[Result]:
        read, total = self._widened(wanted), Sums()
        if not self.matters:
            yield from run(wanted, work)
            return
        for result, sums in run(read, partial(_with_sums, read, wanted, work)):
            total.update(sums)
            yield result
        self.check(total)

    def reduce(
        self,
        run: Callable[..., Any],
        wanted: Wanted,
        summarize: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        read = self._widened(wanted)
        if not self.matters:
            return run(wanted, summarize, merge)
        result, sums = run(
            read, partial(_with_sums, read, wanted, summarize), by_place(merge, by_key())
        )
        self.check(sums)
        return result

    def check(self, sums: Sums) -> None:
        for column, total in sums.items():
            if self._seen.setdefault(column, total % 2**64) != total % 2**64:
                raise FitlineError(
                    "The frame gives other rows, or another order, each time it is computed, as "
                    f"joins and groupings may. Sort it by a unique key, or {self._remedy} first."
                )


def checksums(block: Block, wanted: Wanted) -> Sums:
    """Sums that depend on each value's position, but not on where the blocks are cut."""
    weights, sums = (2 * block.position_array() + 1).astype(np.uint64), Sums()
    for name, kind in wanted.items():
        column = block.columns[name]
        if isinstance(column, Labels):
            hashes = [zlib.crc32(level.encode()) for level in column.levels]
            bits = np.array([*hashes, 0], np.uint64)[column.codes]
        else:
            # Rounded, since a parallel sum in the query may differ in its last digits.
            bits = (column.view(np.uint64) + np.uint64(1 << 31)) >> np.uint64(32)
        sums[name, kind] = int(bits @ weights)
    return sums


def _with_sums(
    read: Wanted, wanted: Wanted, work: Callable[[Block], Result], block: Block
) -> tuple[Result, Sums]:
    asked = Block({name: block.columns[name] for name in wanted}, block.positions)
    return work(asked), checksums(block, read)
