"""Columns that are polynomials between knots: B-splines, and R's natural cubic splines."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from fitline.numerics.types import Floats


@dataclass(frozen=True)
class Piecewise:
    """On piece i, column j is the polynomial `table[i, j]` in `(x - starts[i]) / widths[i]`.

    That variable runs from 0 to 1, so nothing depends on the origin or the units of x. The pieces
    meet at `joins`, and the first and the last go on for ever.
    """

    joins: Floats
    starts: Floats
    widths: Floats
    table: Floats

    def columns(self, x: Any) -> list[Any]:
        return self._of_array(x) if isinstance(x, np.ndarray) else self._of_traced(x)

    def _of_array(self, x: Floats) -> list[Floats]:
        """Piece by piece, since only a few columns are not zero on each."""
        pieces = np.zeros(len(x), dtype=np.min_scalar_type(len(self.joins)))
        for join in self.joins:
            pieces += x >= join
        order = np.argsort(pieces, kind="stable")
        ends = np.cumsum(np.bincount(pieces, minlength=len(self.table)))
        columns = np.zeros((self.table.shape[1], len(x)))
        for piece, rows in enumerate(np.split(order, ends[:-1])):
            u = (x.take(rows) - self.starts[piece]) / self.widths[piece]
            for column in np.flatnonzero(self.table[piece].any(axis=1)):
                columns[column][rows] = _horner(self.table[piece, column], u)
        columns[:, ~np.isfinite(x)] = np.nan
        return list(columns)

    def _of_traced(self, x: Any) -> list[Any]:
        """A traced value cannot choose its piece, so every piece is multiplied by 1 or 0."""
        reached = [1, *(x >= join for join in self.joins), 0]
        last = len(self.table) - 1
        columns = [x * 0] * self.table.shape[1]
        for piece, polynomials in enumerate(self.table):
            u = (x - self.starts[piece]) / self.widths[piece]
            if 0 < piece < last:
                # Far outside its own piece, a polynomial must not overflow. A bound at the
                # piece's very end would be a kink, and halve the slope at a knot.
                u = np.minimum(np.maximum(u, -1), 2)
            inside = reached[piece] - reached[piece + 1]
            for column in np.flatnonzero(polynomials.any(axis=1)):
                polynomial = np.trim_zeros(polynomials[column], "b")
                columns[column] = columns[column] + inside * _horner(polynomial, u)
        return columns


@lru_cache(maxsize=256)
def b_splines(breaks: tuple[float, ...], degree: int, intercept: bool) -> Piecewise:
    """`breaks` are the knots in order, with a boundary knot at each end. They may be tied."""
    knots = np.pad(breaks, degree, mode="edge")
    spans = np.flatnonzero(np.diff(knots))
    table = np.zeros((len(spans), len(knots) - degree - 1, degree + 1))
    for piece, span in enumerate(spans.tolist()):
        table[piece, span - degree : span + 1] = _cox_de_boor(knots, span, degree)
    starts = knots[spans]
    return Piecewise(starts[1:], starts, knots[spans + 1] - starts, table[:, int(not intercept) :])


@lru_cache(maxsize=256)
def natural_splines(breaks: tuple[float, ...], intercept: bool) -> Piecewise:
    """The cubic splines that have no curvature at the boundary knots, and go on straight."""
    cubic = b_splines(breaks, 3, intercept)
    first, last = cubic.table[0], cubic.table[-1]
    # At the right end, the polynomials in u - 1.
    ending = last @ np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 2, 1, 0], [1, 3, 3, 1]])
    # The earliest of them has a triple root there. Rounding must not give it a sign.
    ending[np.flatnonzero(last.any(axis=1))[:-3]] = 0
    straight = np.array([1, 1, 0, 0])
    table = np.array([first * straight, *cubic.table, ending * straight])
    joins = np.append(cubic.starts, breaks[-1])
    return Piecewise(
        joins=joins,
        starts=np.append(breaks[0], joins),
        widths=np.pad(cubic.widths, 1, mode="edge"),
        table=_null_space(np.column_stack([first[:, 2], ending[:, 2]])) @ table,
    )


def _cox_de_boor(knots: Floats, span: int, degree: int) -> Floats:
    """The polynomials of the B-splines that are not zero between knots `span` and `span + 1`."""
    start, width = knots[span], knots[span + 1] - knots[span]
    splines = np.eye(1, degree + 1)
    for order in range(1, degree + 1):
        left = knots[span - order + 1 : span + 1, None]
        right = knots[span + 1 : span + order + 1, None]
        shares = splines / (right - left)
        times_u = np.roll(shares, 1, axis=1) * width
        splines = np.zeros((order + 1, degree + 1))
        splines[:-1] += shares * (right - start) - times_u
        splines[1:] += shares * (start - left) + times_u
    return splines


def _null_space(constraints: Floats) -> Floats:
    """Rows orthogonal to the columns given, by the very reflections of R's `qr`."""
    size, count = constraints.shape
    work = np.hstack([constraints, np.eye(size)])
    for step in range(count):
        normal = work[step:, step].copy()
        normal /= np.linalg.norm(normal) * (-1 if normal[0] < 0 else 1)
        normal[0] += 1
        work[step:] -= np.outer(normal, normal @ work[step:]) / normal[0]
    return work[count:, count:]


def _horner(coefficients: Floats, u: Any) -> Any:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = u * total + coefficient
    return total
