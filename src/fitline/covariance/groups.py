"""Numbering the distinct values of some columns, and summing rows by them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Column, Labels, joined_labels
from fitline.numerics.types import Floats, Integers


class Groups(NamedTuple):
    """`keys` holds each group's value in each column. Groups of numbers are in rising order."""

    keys: tuple[Column, ...]
    of_row: Integers
    size: int

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Groups:
        of_row, size = _ranks(columns[0])
        for column in columns[1:]:
            ranks, distinct = _ranks(column)
            pairs, of_row = np.unique(of_row * distinct + ranks, return_inverse=True)
            size = len(pairs)
        member = np.empty(size, dtype=np.intp)
        member[of_row] = np.arange(len(of_row))
        return cls(tuple(column[member] for column in columns), of_row, size)

    @classmethod
    def of_both(cls, left: Sequence[Column], right: Sequence[Column]) -> Groups:
        """The groups of two runs of rows, put end to end."""
        return cls.of([_joined(*pair) for pair in zip(left, right, strict=True)])

    def summing(self, factors: Floats | None = None, span: slice = slice(None)) -> Any:
        """A sparse matrix that sums the rows in `span` by group, each times its factor."""
        from scipy.sparse import csc_array

        groups = self.of_row[span]
        entries = np.ones(len(groups)) if factors is None else factors
        return csc_array((entries, groups, np.arange(len(groups) + 1)), (self.size, len(groups)))


def _ranks(column: Column) -> tuple[Integers, int]:
    if not isinstance(column, Labels):
        values, ranks = np.unique(column, return_inverse=True)
        return ranks, len(values)
    used = np.bincount(column.codes) > 0
    return (np.cumsum(used) - 1)[column.codes], int(used.sum())


def _joined(left: Any, right: Any) -> Column:
    if isinstance(left, Labels):
        return joined_labels([left, right])
    return np.concatenate([left, right])
