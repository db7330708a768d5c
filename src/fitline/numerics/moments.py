"""The fast summary of rows: their weighted cross-products."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.numerics.rows import Rows, Tile
from fitline.numerics.types import Floats, Integers

# Up to this many columns, a product per column beats BLAS's symmetric product.
_NARROW = 15


@dataclass(frozen=True)
class Moments:
    """`A'WA` for `A = [dense, sparse]`, in three parts so that many levels stay cheap.

    Attributes
    ----------
    count : int
        Rows summed.
    dense : array of shape (d, d)
    cross : array of shape (q, d), or None
    sparse : sparse array of shape (q, q), or None
    """

    count: int
    dense: Floats
    cross: Floats | None = None
    sparse: Any = None

    def __add__(self, other: Moments) -> Moments:
        with np.errstate(all="ignore"):
            count, dense = self.count + other.count, self.dense + other.dense
            if self.cross is None or other.cross is None:
                return Moments(count, dense)
            return Moments(count, dense, self.cross + other.cross, self.sparse + other.sparse)

    def spread_out(self, places: Integers, width: int) -> Moments:
        """Move the sparse columns to `places` among `width`, making room for new levels."""
        assert self.cross is not None
        cross = np.zeros((width, len(self.dense)))
        cross[places] = self.cross
        old = self.sparse.tocoo()
        moved = type(old)((old.data, (places[old.row], places[old.col])), shape=(width, width))
        return Moments(self.count, self.dense, cross, moved.tocsr())

    def is_finite(self) -> bool:
        """False if any value was NaN or infinite, or overflowed: no separate check is needed."""
        finite = bool(np.isfinite(self.dense).all())
        return finite and (self.cross is None or bool(np.isfinite(self.sparse.data).all()))

    def matrix(self) -> Floats:
        if self.cross is None:
            return self.dense
        split, entries = len(self.dense), self.sparse.tocoo()
        whole = np.zeros((split + len(self.cross),) * 2)
        whole[:split, :split], whole[split:, :split] = self.dense, self.cross
        whole[:split, split:] = self.cross.T
        whole[split + entries.row, split + entries.col] = entries.data
        return whole


def moments_of(rows: Rows) -> Moments:
    """Sum the cross-products of a block."""
    split = 1 + len(rows.origin.shift)
    dense = np.zeros((split, split))
    cross = np.zeros((rows.width - split, split)) if rows.is_sparse else None
    with np.errstate(all="ignore"):
        root = None if rows.weights is None else np.sqrt(rows.weights)
        if root is not None and rows.is_sparse:
            rows = Rows(rows.columns, rows.origin, _scale_sparse_rows(rows.matrix, root))
        for tile in rows.tiles():
            if root is not None:
                tile.head[0] = root[tile.span]
                tile.head[1:] *= tile.head[0]
                if isinstance(tile.tail, np.ndarray):
                    np.multiply(tile.tail, root[tile.span, None], out=tile.tail)
            _add_products(tile, dense, ones_first=root is None)
            if cross is not None:
                cross += _sparse_times_dense(tile.tail.T, tile.head)
        sparse = _sparse_products(rows.matrix) if rows.is_sparse else None
    return Moments(len(rows), dense, cross, sparse)


def _add_products(tile: Tile, total: Floats, *, ones_first: bool) -> None:
    head, tail, height = tile.head, tile.tail, len(tile.head)
    if height <= _NARROW and head.shape[1] > 1024:
        total[0, 0] += head.shape[1] if ones_first else np.dot(head[0], head[0])
        for last in range(1, height):
            products = np.dot(head[: last + 1], head[last])
            total[last, : last + 1] += products
            total[:last, last] += products[:last]
    else:
        total[:height, :height] += np.dot(head, head.T)
    if isinstance(tail, np.ndarray):
        across = np.dot(head, tail) if height > 3 else np.array([np.dot(h, tail) for h in head])
        total[:height, height:] += across
        total[height:, :height] += across.T
        total[height:, height:] += np.dot(tail.T, tail)


def _sparse_times_dense(transposed: Any, head: Floats) -> Floats:
    if transposed.nnz > 2 * head.shape[1]:
        return transposed @ head.T
    # With few entries in a row, transposing the head would cost more than the products.
    return np.array([transposed @ column for column in head]).T


def _sparse_products(matrix: Any) -> Any:
    size, width = matrix.shape
    if matrix.nnz != size or not (np.diff(matrix.indptr) == 1).all():
        return (matrix.T @ matrix).tocsr()
    # One entry in each row, as for a single category, makes the products diagonal.
    squares = np.bincount(matrix.indices, matrix.data**2, width).astype(np.float64)
    return type(matrix)((squares, np.arange(width), np.arange(width + 1)), shape=(width, width))


def _scale_sparse_rows(matrix: Any, factors: Floats) -> Any:
    entries = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return type(matrix)((entries, matrix.indices, matrix.indptr), shape=matrix.shape)
