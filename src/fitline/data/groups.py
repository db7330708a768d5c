"""Numbering the distinct values of some columns, and summing rows by them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block, Column, Labels, joined_labels
from fitline.data.numerals import ranked
from fitline.numerics.types import Floats, Integers


class Groups(NamedTuple):
    """`keys` holds each group's value in each column. Groups of numbers are in rising order."""

    keys: tuple[Column, ...]
    of_row: Integers
    size: int

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Groups:
        of_row, values = _ranks(columns[0])
        if len(columns) == 1:
            return cls((values,), of_row, _length(values))
        for column in columns[1:]:
            ranks, values = _ranks(column)
            of_row, pairs = ranked(of_row * _length(values) + ranks)
        member = np.empty(len(pairs), dtype=np.intp)
        member[of_row] = np.arange(len(of_row))
        return cls(tuple(column[member] for column in columns), of_row, len(pairs))

    @classmethod
    def of_both(cls, left: Sequence[Column], right: Sequence[Column]) -> Groups:
        """The groups of two runs of rows, put end to end."""
        return cls.of([_joined(*pair) for pair in zip(left, right, strict=True)])

    def sums(self, values: Floats | None = None) -> Floats:
        """Of one value for each row or, by default, of ones."""
        return np.bincount(self.of_row, values, self.size).astype(np.float64, copy=False)

    def summing(self, factors: Floats | None = None, span: slice = slice(None)) -> Any:
        """A sparse matrix that sums the rows in `span` by group, each times its factor."""
        from scipy.sparse import csc_array

        groups = self.of_row[span]
        entries = np.ones(len(groups)) if factors is None else factors
        return csc_array((entries, groups, np.arange(len(groups) + 1)), (self.size, len(groups)))


def compacted(labels: Labels) -> Labels:
    """Without the levels that no row has."""
    codes, used = ranked(np.append(-1, labels.codes))
    if len(used) > len(labels.levels):
        return labels
    levels = tuple(map(labels.levels.__getitem__, used[1:].tolist()))
    return Labels(codes[1:] - 1, levels, labels.declared)


def compacted_block(block: Block) -> Block:
    """So that a few rows do not pay for all the table's levels. A declared order stays whole."""
    columns = {
        name: compacted(column) if isinstance(column, Labels) and not column.declared else column
        for name, column in block.columns.items()
    }
    return Block(columns, block.positions)


def _ranks(column: Column) -> tuple[Integers, Column]:
    """Each row's rank, and the distinct values."""
    if not isinstance(column, Labels):
        return ranked(column)
    ranks, used = ranked(column.codes)
    return ranks, Labels(used, column.levels, column.declared)


def _length(column: Column) -> int:
    return len(column.codes if isinstance(column, Labels) else column)


def _joined(left: Any, right: Any) -> Column:
    if isinstance(left, Labels):
        return joined_labels([left, right])
    return np.concatenate([left, right])
