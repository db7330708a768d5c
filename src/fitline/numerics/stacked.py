"""Many small least-squares problems at once, each group's matrix stacked on the others'."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from fitline.numerics.types import Floats, Integers

_PANEL_CELLS = 2**17


def sorting_order(of_row: Integers, size: int) -> Integers:
    """The rows group by group, each group's in their own order."""
    # NumPy sorts 16-bit integers by radix, ten times faster than wider ones.
    return np.argsort(of_row.astype(np.min_scalar_type(size)), kind="stable")


def panels(of_row: Integers, size: int, width: int) -> Iterator[tuple[Integers, Integers]]:
    """Yield some groups of equal length, and their rows as a matrix with a line for each.

    Equal lengths let one call of `matmul` serve them all. `width` such matrices fit the cache.
    """
    if not len(of_row):
        return
    order, runs = None, _runs(of_row, size)
    if runs is None:
        order, lengths = sorting_order(of_row, size), np.bincount(of_row, minlength=size)
        runs = np.arange(size), np.cumsum(lengths) - lengths, lengths
    groups, starts, lengths = runs
    by_length = np.argsort(lengths, kind="stable")
    for equal in np.split(by_length, np.flatnonzero(np.diff(lengths[by_length])) + 1):
        length = int(lengths[equal[0]])
        if not length:
            continue
        step = max(1, _PANEL_CELLS // (length * width))
        for first in range(0, len(equal), step):
            chosen = equal[first : first + step]
            rows = starts[chosen, None] + np.arange(length)
            yield groups[chosen], rows if order is None else order.take(rows)


def _runs(of_row: Integers, size: int) -> tuple[Integers, Integers, Integers] | None:
    """Each group with its start and length, if its rows are together and so need no sorting."""
    changes = of_row[1:] != of_row[:-1]
    if np.count_nonzero(changes) >= size:
        return None
    starts = np.append(0, np.flatnonzero(changes) + 1)
    if np.bincount(of_row[starts]).max() > 1:
        return None
    return of_row[starts], starts, np.diff(starts, append=len(of_row))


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
