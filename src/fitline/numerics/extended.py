"""Arithmetic with about twice float64's digits, from float64 operations alone.

`longdouble` is no help: it is plain double on Windows and on Apple silicon.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from fitline.numerics.types import Floats

_SPLITTER = 2.0**27 + 1


def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum and its exact error (Knuth)."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _halves(a: Any) -> tuple[Any, Any]:
    spread = _SPLITTER * a
    top = spread - (spread - a)
    return top, a - top


def two_product(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded product and its exact error (Dekker)."""
    product = a * b
    (a_top, a_rest), (b_top, b_rest) = _halves(a), _halves(b)
    return product, a_top * b_top - product + a_top * b_rest + a_rest * b_top + a_rest * b_rest


class Double:
    """An array held as the unevaluated sum `high + low`."""

    __slots__ = ("high", "low")
    __array_ufunc__ = None

    def __init__(self, high: Any, low: Any = 0.0) -> None:
        self.high, self.low = high, low

    def __add__(self, other: Any) -> Double:
        other = other if isinstance(other, Double) else Double(other)
        total, error = two_sum(self.high, other.high)
        return Double(*two_sum(total, error + (self.low + other.low)))

    def __sub__(self, other: Any) -> Double:
        return self + -other

    def __neg__(self) -> Double:
        return Double(-self.high, -self.low)

    def __mul__(self, other: Any) -> Double:
        other = other if isinstance(other, Double) else Double(other)
        product, error = two_product(self.high, other.high)
        return Double(*two_sum(product, error + (self.high * other.low + self.low * other.high)))

    def __getitem__(self, index: Any) -> Double:
        return Double(self.high[index], self.low[index])


def power_of_two_above(values: Any) -> Any:
    """The least power of two above each magnitude, and 1 for zero: scaling by it is exact."""
    return np.ldexp(1.0, np.frexp(values)[1])


def subtract_exactly(values: Floats, shift: Floats, space: Floats) -> Floats:
    """`two_sum(values, -shift)` in three scratch arrays. The error replaces `values`."""
    total, shift_part, values_part = space
    np.subtract(values, shift, out=total)
    np.subtract(values, total, out=shift_part)
    np.add(total, shift_part, out=values_part)
    values -= values_part
    shift_part -= shift
    values += shift_part
    return total


class SlicedMatrix:
    """A matrix whose products come out with about 90 correct bits, at the speed of BLAS.

    Both factors are cut into slices so short that the leading products and their sums are
    exact in float64 (Ozaki, Ogita, Oishi and Rump, 2012).
    """

    def __init__(self, slices: list[Any], scale: Floats, bits: int) -> None:
        self._slices, self._scale, self._bits = slices, scale, bits

    @classmethod
    def of_dense(cls, high: Floats, low: Floats, space: Floats) -> SlicedMatrix:
        """From the transposes of the two parts. It takes over `high` and two scratch arrays."""
        bits = _bits_for(high.shape)
        scale = power_of_two_above(np.maximum(high.max(axis=1), -high.min(axis=1)))
        slices = _cut(high, scale[:, None], bits, space)
        slices[2] += low
        return cls([piece.T for piece in slices], scale, bits)

    @classmethod
    def of_sparse(cls, high: Any, low_entries: Floats | None) -> SlicedMatrix:
        bits, largest = _bits_for(high.shape), np.zeros(high.shape[1])
        np.maximum.at(largest, high.indices, np.abs(high.data))
        scale = power_of_two_above(largest)
        entries = _cut(high.data.copy(), scale[high.indices], bits)
        if low_entries is not None:
            entries[2] += low_entries
        slices = [type(high)((piece, high.indices, high.indptr), high.shape) for piece in entries]
        return cls(slices, scale, bits)

    def times(self, right: Double) -> Double:
        # Every term of a sum must lie on one grid, whatever the scale of its column.
        largest = np.abs(right.high * self._scale[:, None]).max(axis=0)
        scale = power_of_two_above(largest) / self._scale[:, None]
        return self._product(self._slices, right, scale)

    def transposed_times(self, right: Double) -> Double:
        scale = power_of_two_above(np.abs(right.high).max(axis=0))
        return self._product([piece.T for piece in self._slices], right, scale)

    def _product(self, left: list[Any], right: Double, scale: Floats) -> Double:
        first, second, rest = _cut(right.high.copy(), scale, self._bits)
        rest += right.low
        total, error = two_sum(left[0] @ first, left[0] @ second + left[1] @ first)
        error += left[0] @ rest + left[1] @ (second + rest) + left[2] @ right.high
        return Double(*two_sum(total, error))


def _bits_for(shape: tuple[int, ...]) -> int:
    return (52 - max(shape).bit_length()) // 2


def _cut(values: Floats, scale: Floats, bits: int, space: Any = (None, None)) -> list[Any]:
    """Cut values below `scale`, in place, into two short slices and what is left."""
    slices = []
    for level, out in enumerate(space, start=1):
        rounder = 1.5 * 2.0 ** (52 - level * bits) * scale
        piece = np.add(values, rounder, out=out)
        piece -= rounder
        values -= piece
        slices.append(piece)
    return [*slices, values]
