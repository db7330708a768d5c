"""A block of rows of a design matrix, worked on in cache-sized tiles and never copied whole."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fitline.numerics.extended import power_of_two_above
from fitline.numerics.types import Floats, Integers

_TILE_CELLS = 3 * 2**17
_TRANSPOSED_CELLS = 2**16
_MOST_TILE_ROWS = 2**17
_FEWEST_TILE_ROWS = 2048
# Below this width, transposing a row-major matrix costs less than BLAS loses on short rows.
_ROW_MAJOR_WIDTH = 8
# Squares, and the squares of their rounding errors, stay in float64's range inside these.
_SAFE_MAGNITUDES = (2.0**-200, 2.0**200)


class Origin(NamedTuple):
    """The dense columns enter as `(values - shift) * scale`; no scale means ones."""

    shift: Floats
    scale: Floats | None = None

    @classmethod
    def of_sample(cls, sample: Floats, *, shifted: bool) -> Origin:
        """Choose an origin among a few rows, and exact scales if any magnitude is extreme.

        The median is within one deviation of the mean, and makes a constant column exactly zero.
        """
        ordered = np.sort(sample, axis=0)
        shift = ordered[len(ordered) // 2].copy() if shifted else np.zeros(sample.shape[1])
        size = np.maximum(ordered[-1], -ordered[0])
        extreme = (size > _SAFE_MAGNITUDES[1]) | ((size < _SAFE_MAGNITUDES[0]) & (size > 0))
        if not extreme.any():
            return cls(shift)
        return cls(shift, np.where(extreme, 1 / power_of_two_above(size.clip(1e-300, 1e300)), 1.0))

    def scales(self) -> Floats:
        return np.ones(len(self.shift)) if self.scale is None else self.scale


class Tile(NamedTuple):
    """Rows `span` of `[head.T, tail]`, in buffers that the next tile overwrites.

    The ones in the head's first row are written only once, so whoever changes them must set
    them on every tile.
    """

    span: slice
    head: Floats
    tail: Any

    def dense(self) -> Floats:
        """The tile with one matrix column in each of its rows."""
        if self.tail is None:
            return self.head
        tail = self.tail if isinstance(self.tail, np.ndarray) else self.tail.toarray()
        return np.concatenate([self.head, tail.T])

    def times(self, right: Floats) -> Floats:
        split = len(self.head)
        product = self.head.T @ right[:split]
        if self.tail is not None:
            product += self.tail @ right[split:]
        return product


@dataclass(frozen=True)
class Rows:
    """The matrix `[1, columns, matrix]`. Responses are columns like any other.

    Attributes
    ----------
    columns : sequence of 1-D arrays
        At least one, of any real type.
    origin : Origin
        For `columns` and then a dense `matrix`. A sparse one is left as it is.
    matrix : 2-D array, CSR array or None
    weights : 1-D array or None
    low_columns, low_entries
        What rounding took from computed `columns` (by index) and from a sparse matrix's entries.
    absorbed_leverage : 1-D array or None
        What effects that were subtracted from the columns add to each row's leverage.
    """

    columns: Sequence[Any]
    origin: Origin
    matrix: Any = None
    weights: Floats | None = None
    low_columns: Mapping[int, Floats] = field(default_factory=dict)
    low_entries: Floats | None = None
    absorbed_leverage: Floats | None = None

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def width(self) -> int:
        return 1 + len(self.columns) + (0 if self.matrix is None else self.matrix.shape[1])

    @property
    def is_sparse(self) -> bool:
        return self.matrix is not None and not isinstance(self.matrix, np.ndarray)

    def __getitem__(self, rows: slice | Integers) -> Rows:
        if self.is_sparse and isinstance(rows, slice):
            matrix = sparse_rows(self.matrix, slice(*rows.indices(len(self))[:2]))
        else:
            matrix = None if self.matrix is None else self.matrix[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Rows([column[rows] for column in self.columns], self.origin, matrix, weights)

    def weighted(self, weights: Floats | None) -> Rows:
        return replace(self, weights=weights)

    def tiles(self, width: int | None = None, *, by_columns: bool = False) -> Iterator[Tile]:
        """Yield the shifted, unweighted rows; `width` is how many cells a row's work takes.

        With `by_columns`, a dense matrix always goes into the head.
        """
        shift, scale = self.origin
        total, matrix, listed = len(self), self.matrix, len(self.columns)
        size = _TILE_CELLS // (width or 1 + len(shift))
        size = max(1, min(total, max(_FEWEST_TILE_ROWS, min(size, _MOST_TILE_ROWS))))
        # Tiles of equal size, so that the last is not a few rows at the full price.
        size = -(-total // -(-total // size)) if total > size else size
        dense = isinstance(matrix, np.ndarray)
        by_rows = (
            dense
            and scale is None
            and not by_columns
            and total > _FEWEST_TILE_ROWS
            and matrix.shape[1] >= _ROW_MAJOR_WIDTH
            and abs(matrix.strides[1]) <= abs(matrix.strides[0])
        )
        height = 1 + (listed if by_rows else len(shift))
        head_buffer = np.empty(height * size)
        head_buffer[:size] = 1
        if by_rows:
            tail_buffer = np.empty((size, matrix.shape[1]))
            # A broadcast over short rows is slow, so the shift is repeated to make long ones.
            repeats = max(1, 1024 // matrix.shape[1])
            long_shift = np.tile(shift[listed:], repeats)
        for start in range(0, total, size):
            span = slice(start, min(start + size, total))
            count = span.stop - start
            head, tail = head_buffer[: height * count].reshape(height, count), None
            for index, column in enumerate(self.columns):
                np.subtract(column[span], shift[index], out=head[1 + index], dtype=np.float64)
            if by_rows:
                tail = tail_buffer[:count]
                _subtract_rows(matrix[span], long_shift, tail)
            elif dense:
                _subtract_transposed(matrix[span], shift[listed:], head[1 + listed :])
            elif matrix is not None:
                tail = matrix if count == total else sparse_rows(matrix, span)
            if scale is not None:
                head[1:] *= scale[:, None]
            yield Tile(span, head, tail)

    def times(self, right: Floats) -> Floats:
        """The product with a vector or a thin matrix."""
        product = np.empty((len(self), *right.shape[1:]))
        for tile in self.tiles():
            product[tile.span] = tile.times(right)
        return product


def _subtract_transposed(values: Any, shift: Floats, out: Floats) -> None:
    """Row-major values are read once for each column, so they go in runs that stay in the cache."""
    step = max(len(values), 1)
    if abs(values.strides[1]) < abs(values.strides[0]):
        step = max(_TRANSPOSED_CELLS // values.shape[1], _FEWEST_TILE_ROWS)
    for start in range(0, len(values), step):
        run = slice(start, start + step)
        np.subtract(values[run].T, shift[:, None], out=out[:, run])


def _subtract_rows(values: Any, long_shift: Floats, out: Floats) -> None:
    width = values.shape[1]
    whole = len(values) - len(values) % (len(long_shift) // width)
    if not values.flags.c_contiguous:
        whole = 0
    shape = (-1, len(long_shift))
    np.subtract(values[:whole].reshape(shape), long_shift, out=out[:whole].reshape(shape))
    np.subtract(values[whole:], long_shift[:width], out=out[whole:])


def sparse_rows(matrix: Any, span: slice) -> Any:
    """Rows of a CSR array; SciPy's own slicing would scan every entry."""
    pointers = matrix.indptr[span.start : span.stop + 1]
    entries = slice(pointers[0], pointers[-1])
    parts = (matrix.data[entries], matrix.indices[entries], pointers - pointers[0])
    return type(matrix)(parts, shape=(span.stop - span.start, matrix.shape[1]))
