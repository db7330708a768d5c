"""What is done to each block of a panel: small enough to send to a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from fitline.data.blocks import Block
from fitline.design.absorbed import FactorLevels
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats, Integers


@dataclass(frozen=True)
class Within:
    """Encodes a block, and takes each row's effects off every column but the ones.

    `effects` has an array of shape (columns, levels) for each factor, or is empty. The columns
    that are `determined` by the effects come out as zeros.
    """

    encode: Callable[[Block], Rows]
    factors: Sequence[FactorLevels]
    effects: Sequence[Floats] = ()
    determined: Sequence[int] = ()

    def less(self, effects: Sequence[Floats]) -> Within:
        """With further effects, of shape (levels, columns), taken off too."""
        added = [np.array(new.T, order="C") for new in effects]
        for total, old in zip(added, self.effects, strict=False):
            total += old
        return replace(self, effects=added)

    def __call__(self, block: Block) -> Rows:
        rows = self.encode(block)
        columns, listed = self._subtracted(block, rows), len(rows.columns)
        cells = columns[listed:].T if rows.is_sparse else None
        return Rows(list(columns[:listed]), Origin(np.zeros(len(columns))), cells, rows.weights)

    def columns(self, block: Block) -> Sequence[Floats]:
        return list(self._subtracted(block, self.encode(block)))

    def _subtracted(self, block: Block, rows: Rows) -> Floats:
        columns, listed = np.empty((rows.width - 1, len(rows))), len(rows.columns)
        if rows.is_sparse:
            rows.matrix.T.toarray(out=columns[listed:])
        codes = [factor.codes(block) for factor in self.factors] if self.effects else []
        shift, scale = rows.origin
        taken = np.empty(len(rows))
        for index, column in enumerate(columns):
            if index < listed:
                np.subtract(rows.columns[index], shift[index], out=column)
                if scale is not None:
                    column *= scale[index]
            for effects, own in zip(self.effects, codes, strict=True):
                column -= effects[index].take(own, out=taken, mode="clip")
        columns[list(self.determined)] = 0
        return columns


@dataclass(frozen=True)
class Indicators:
    """The span of the factors' indicators, in columns that are orthonormal under the weights.

    Those of the first factor are its indicators over the roots of `level_weights`. The others are
    sums over `tables`, which are laid out as `Within.effects`.
    """

    factors: Sequence[FactorLevels]
    tables: Sequence[Floats]
    level_weights: Floats

    def width(self, *, with_first: bool) -> int:
        return len(self.tables[0]) + with_first * len(self.level_weights)

    def matrix(self, block: Block, *, with_first: bool) -> Floats:
        codes = [factor.codes(block) for factor in self.factors]
        matrix = np.zeros((len(block), self.width(with_first=with_first)))
        for index, column in enumerate(self._others(codes)):
            matrix[:, index] = column
        if with_first:
            places = len(self.tables[0]) + codes[0]
            matrix[np.arange(len(block)), places] = self.level_weights[codes[0]] ** -0.5
        return matrix

    def with_leverage(self, within: Within, block: Block) -> Rows:
        rows, codes = within(block), [factor.codes(block) for factor in self.factors]
        leverage = 1 / self.level_weights[codes[0]]
        for column in self._others(codes):
            leverage += column * column
        if rows.weights is not None:
            leverage *= rows.weights
        return replace(rows, absorbed_leverage=leverage)

    def _others(self, codes: Sequence[Integers]) -> Iterator[Floats]:
        for rows in zip(*self.tables, strict=True):
            yield reduce(np.add, map(np.take, rows, codes))
