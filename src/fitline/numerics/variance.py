"""Quadratic forms of rows, for leverage and for the variance of a prediction."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from fitline.numerics.rows import Rows, Tile
from fitline.numerics.types import Floats

# Past this many sparse columns, gathering from the full matrix beats multiplying by its root.
MANY_CELLS = 64


class QuadraticForm:
    """`|row @ root|²` for each row. The root has one row per column of the layout."""

    def __init__(self, root: Floats) -> None:
        self.root, self._first_columns = root, np.empty((0, 0))

    @cached_property
    def _square(self) -> Floats:
        return self.root @ self.root.T

    @cached_property
    def _diagonal(self) -> Floats:
        return np.einsum("ij,ij->i", self.root, self.root)

    def _with_first(self, count: int) -> Floats:
        """The first columns of the square. With its diagonal, they are all that one slot needs."""
        if self._first_columns.shape[1] != count:
            self._first_columns = self.root @ self.root[:count].T
        return self._first_columns

    def of_rows(self, rows: Rows) -> Floats:
        values = np.empty(len(rows))
        gathering = has_many_cells(rows) and not np.diff(rows.matrix.indptr, 2).any()
        for tile in rows.tiles(None if gathering else 2 * rows.width):
            if gathering:
                values[tile.span] = self._gathered(tile)
            else:
                image = tile.times(self.root)
                values[tile.span] = np.einsum("ij,ij->i", image, image)
        return values

    def _gathered(self, tile: Tile) -> Floats:
        """The cost follows a row's few entries, however many levels there are."""
        head, split = tile.head, len(tile.head)
        across = self._with_first(split)
        image = head.T @ across[:split] + 2 * (tile.tail @ across[split:])
        values = np.einsum("ij,ji->i", image, head)
        # A design's rows all have one entry per sparse slot.
        places = tile.tail.indices.reshape(len(values), -1).T + split
        entries = tile.tail.data.reshape(len(values), -1).T
        for slot, (place, entry) in enumerate(zip(places, entries, strict=True)):
            values += entry**2 * self._diagonal[place]
            if slot:
                earlier = self._square[place, places[:slot]] * entries[:slot]
                values += 2 * entry * earlier.sum(axis=0)
        return np.maximum(values, 0)


def has_many_cells(rows: Rows) -> bool:
    return rows.is_sparse and rows.matrix.shape[1] > MANY_CELLS


def row_norms(matrix: Floats) -> Floats:
    """The length of each row, with no overflow or underflow on the way."""
    with np.errstate(all="ignore"):
        norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    if (extreme := (norms < 1e-140) | (norms > 1e140)).any():
        norms[extreme] = np.hypot.reduce(matrix[extreme], axis=1, initial=0)
    return norms
