"""Collecting the rows of chosen groups in one pass, by way of temporary files if they are many."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fitline.data.blocks import Block, Labels, joined_blocks
from fitline.data.groups import compacted_block
from fitline.data.output import scratch_folder
from fitline.data.sources.base import Source, Wanted
from fitline.data.spilling import spill, spilled
from fitline.grouped.keys import Keys
from fitline.numerics.stacked import rows_by_group
from fitline.numerics.types import Floats, Integers, Mask

HELD_CELLS = 2**23
# Each row's group travels with it, under a name that no table would use.
_GROUP = "\0group"
_GOLDEN = (5**0.5 - 1) / 2


def most_held_rows(wanted: Wanted) -> int:
    return HELD_CELLS // (len(wanted) + 2)


def gathered(
    source: Source, wanted: Wanted, keys: Keys, groups: Integers, sizes: Integers
) -> Iterator[tuple[int, Block]]:
    """Yield each of `groups`, which have `sizes` rows, with its rows."""
    if not len(groups):
        return
    turns = np.zeros(len(keys), dtype=np.intp)
    turns[groups] = np.cumsum(sizes) // most_held_rows(wanted)
    if not turns.any():
        yield from held_together(source, wanted, keys, groups, 1.0)
        return
    pick = _picker(wanted, keys, groups, 1.0)
    with scratch_folder() as folder:
        for (block,) in source.map({**wanted, **keys.cleaning.wanted}, pick):
            for turn, rows in rows_by_group(turns[_groups_of(block)]):
                spill(compacted_block(block.take(rows)), folder / str(turn))
        for turn in np.unique(turns[groups]).tolist():
            yield from _each_group(list(spilled(folder / str(turn))))


def held_together(
    source: Source, wanted: Wanted, keys: Keys, groups: Integers, shares: Floats | float
) -> Iterator[tuple[int, Block]]:
    """Yield groups with a share of their rows, which is evenly spread and the same each time."""
    pick = _picker(wanted, keys, groups, shares)
    return _each_group(source.reduce({**wanted, **keys.cleaning.wanted}, pick, operator.add))


def rows_of_group(source: Source, keys: Keys, group: int) -> Mask:
    """For each position, whether the row is the group's."""
    within = np.zeros(source.row_count(), dtype=bool)
    for (block,) in source.map(keys.cleaning.wanted, _picker({}, keys, np.array([group]), 1.0)):
        within[block.position_array()] = True
    return within


def _picker(
    wanted: Wanted, keys: Keys, groups: Integers, shares: Floats | float
) -> partial[list[Block]]:
    # The last place is for the rows of no group.
    kept = np.zeros(len(keys) + 1)
    kept[groups] = shares
    return partial(_picked, wanted, replace(keys, originals={}), kept)


def _picked(wanted: Wanted, keys: Keys, kept: Floats, block: Block) -> list[Block]:
    of_row = keys.of_rows(block)
    shares = kept[of_row]
    rows = np.flatnonzero(shares)
    if (shares[rows] < 1).any():
        # Multiples of the golden ratio spread evenly, whatever the stride of a group's rows.
        rows = rows[block.position_array()[rows] * _GOLDEN % 1 < shares[rows]]
    columns = {name: block.columns[name] for name in wanted}
    return [Block({**columns, _GROUP: of_row.astype(np.float64)}, block.positions).take(rows)]


def _groups_of(block: Block) -> Integers:
    return block.numbers(_GROUP).astype(np.intp)


def _each_group(blocks: list[Block]) -> Iterator[tuple[int, Block]]:
    whole = joined_blocks(blocks)
    columns = {name: column for name, column in whole.columns.items() if name != _GROUP}
    for name, column in columns.items():
        if isinstance(column, Labels):
            # A category keeps the order that it declares, and so its baseline.
            columns[name] = replace(column, declared=any(b.labels(name).declared for b in blocks))
    blocks.clear()
    for group, rows in rows_by_group(_groups_of(whole)):
        yield group, compacted_block(Block(columns, whole.positions).take(rows))
