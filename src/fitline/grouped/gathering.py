"""Collecting the rows of chosen groups, as many groups in each pass as memory allows."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fitline.data.blocks import Block, Labels, joined_blocks
from fitline.data.sources.base import Source, Wanted
from fitline.grouped.keys import Keys, compacted
from fitline.numerics.stacked import sorting_order
from fitline.numerics.types import Floats, Integers, Mask

HELD_CELLS = 2**23
_GOLDEN = (5**0.5 - 1) / 2


def most_held_rows(wanted: Wanted) -> int:
    return HELD_CELLS // (len(wanted) + 2)


def gathered(
    source: Source, wanted: Wanted, keys: Keys, groups: Integers, sizes: Integers
) -> Iterator[tuple[int, Block]]:
    """Yield each of `groups`, which have `sizes` rows, with its rows."""
    passes = np.cumsum(sizes) // most_held_rows(wanted)
    for number in np.unique(passes):
        yield from held_together(source, wanted, keys, groups[passes == number])


def held_together(
    source: Source, wanted: Wanted, keys: Keys, groups: Integers, shares: Floats | None = None
) -> Iterator[tuple[int, Block]]:
    """One pass. `shares` thin each group's rows, at random but the same way each time."""
    # The last place is for the rows of no group.
    kept = np.zeros(len(keys) + 1)
    kept[groups] = 1 if shares is None else shares
    pick = partial(_picked, wanted, replace(keys, originals={}), kept)
    pieces = source.reduce({**wanted, **keys.cleaning.wanted}, pick, operator.add)
    of_row = np.concatenate([own for own, _ in pieces])
    block = _joined([rows for _, rows in pieces])
    del pieces
    order = sorting_order(of_row, len(keys))
    starts = np.searchsorted(of_row[order], np.arange(len(keys) + 1))
    for group in groups.tolist():
        rows = block.take(order[starts[group] : starts[group + 1]])
        columns = {n: compacted(c) if isinstance(c, Labels) else c for n, c in rows.columns.items()}
        yield group, Block(columns, rows.positions)


def rows_of_group(source: Source, keys: Keys, group: int) -> Mask:
    """For each position, whether the row is the group's."""
    within = np.zeros(source.row_count(), dtype=bool)
    find = partial(_positions, replace(keys, originals={}), group)
    for positions in source.map(keys.cleaning.wanted, find):
        within[positions] = True
    return within


def _positions(keys: Keys, group: int, block: Block) -> Integers:
    return block.position_array()[keys.of_rows(block) == group]


def _picked(wanted: Wanted, keys: Keys, kept: Floats, block: Block) -> list[tuple[Integers, Block]]:
    of_row = keys.of_rows(block)
    shares = kept[of_row]
    rows = np.flatnonzero(shares)
    if (shares[rows] < 1).any():
        # Multiples of the golden ratio spread evenly, whatever the stride of a group's rows.
        rows = rows[block.position_array()[rows] * _GOLDEN % 1 < shares[rows]]
    own = Block({name: block.columns[name] for name in wanted}, block.positions)
    return [(of_row[rows], own.take(rows))]


def _joined(blocks: list[Block]) -> Block:
    """A category keeps the order that it declares, and so its baseline."""
    whole = joined_blocks(blocks)
    columns = {
        name: replace(column, declared=any(block.labels(name).declared for block in blocks))
        if isinstance(column, Labels)
        else column
        for name, column in whole.columns.items()
    }
    return Block(columns, whole.positions)
