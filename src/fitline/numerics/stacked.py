"""Many small least-squares problems at once, each group's matrix stacked on the others'."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.numerics.types import Floats, Integers

_PANEL_CELLS = 2**17


def _sorting_order(of_row: Integers, size: int) -> Integers:
    """The rows group by group, each group's in their own order."""
    # NumPy sorts 16-bit integers by radix, ten times faster than wider ones.
    return np.argsort(of_row.astype(np.min_scalar_type(size), copy=False), kind="stable")


def rows_by_group(of_row: Integers) -> Iterator[tuple[int, Integers]]:
    """Each group that has rows, with those rows."""
    order = _sorting_order(of_row, int(of_row.max(initial=0)))
    groups, starts = np.unique(of_row[order], return_index=True)
    return zip(groups.tolist(), np.split(order, starts)[1:], strict=True)


@dataclass(frozen=True)
class Runs:
    """Rows arranged so that each group's are together.

    `places` says where each row goes, and is None if they are together already.
    """

    places: Integers | None
    groups: Integers
    starts: Integers
    lengths: Integers

    @classmethod
    def of(cls, of_row: Integers, size: int) -> Runs:
        changes = of_row[1:] != of_row[:-1]
        if len(of_row) and np.count_nonzero(changes) < size:
            starts = np.append(0, np.flatnonzero(changes) + 1)
            if np.bincount(of_row[starts]).max() == 1:
                return cls(None, of_row[starts], starts, np.diff(starts, append=len(of_row)))
        # Groups of equal length are put side by side, so that a panel is one stretch of memory.
        lengths = np.bincount(of_row, minlength=size)
        groups = np.argsort(lengths, kind="stable")
        ranks = np.argsort(groups).astype(np.min_scalar_type(size))
        places = np.empty(len(of_row), dtype=np.intp)
        places[_sorting_order(ranks.take(of_row), size)] = np.arange(len(of_row))
        groups = groups[lengths[groups] > 0]
        return cls(places, groups, np.cumsum(lengths[groups]) - lengths[groups], lengths[groups])

    def arranged(self, column: Any) -> Any:
        if self.places is None:
            return column
        # Scattering takes a third of the time of gathering: a write does not wait for the cache.
        arranged = np.empty(len(column), dtype=column.dtype)
        arranged[self.places] = column
        return arranged

    def panels(self, width: int) -> Iterator[tuple[Integers, Integers | slice, int]]:
        """Yield some groups of equal length, their rows as arranged, and that length.

        Equal lengths let one call of `matmul` serve them all. `width` columns fit the cache.
        """
        by_length = np.argsort(self.lengths, kind="stable")
        lengths, firsts = np.unique(self.lengths[by_length], return_index=True)
        for length, equal in zip(lengths.tolist(), np.split(by_length, firsts)[1:], strict=True):
            step = max(1, _PANEL_CELLS // (length * width))
            for first in range(0, len(equal), step):
                chosen = equal[first : first + step]
                groups, starts = self.groups[chosen], self.starts[chosen]
                if starts[-1] - starts[0] == length * (len(starts) - 1):
                    yield groups, slice(starts[0], starts[-1] + length), length
                else:
                    yield groups, (starts[:, None] + np.arange(length)).ravel(), length


def moved(grams: Floats, by: Floats) -> Floats:
    """Cross-products of columns that start with ones, after `by` is added to each column."""
    sums = grams[:, 0] + grams[:, :1, 0] * by / 2
    half = by[:, :, None] * sums[:, None, :]
    return grams + half + half.transpose(0, 2, 1)


def cholesky_upper(grams: Floats) -> Floats:
    """R for matrices that lie along the last axis. One that is singular gets NaN, alone."""
    upper = np.zeros(grams.shape)
    for row in range(len(grams)):
        rest = grams[row, row:] - np.einsum("ig,ijg->jg", upper[:row, row], upper[:row, row:])
        upper[row, row:] = rest / np.sqrt(rest[0])
    return upper


def inverse_upper(upper: Floats) -> Floats:
    """Invert triangular matrices that lie along the last axis."""
    inverse = np.zeros(upper.shape)
    for column in range(len(upper)):
        inverse[column, column] = 1 / upper[column, column]
        above = np.einsum("ijg,jg->ig", inverse[:column, :column], upper[:column, column])
        inverse[:column, column] = -above * inverse[column, column]
    return inverse
