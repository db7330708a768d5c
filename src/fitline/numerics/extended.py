"""Arithmetic with about twice float64's digits, from float64 operations alone.

`longdouble` is no help: it is plain double on Windows and on Apple silicon.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from fitline.blocks import Floats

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

    def rescaled(self, power_of_two: Any) -> Double:
        return Double(self.high * power_of_two, self.low * power_of_two)


def power_of_two_above(values: Any) -> Any:
    """The least power of two above each magnitude, and 1 for zero: scaling by it is exact."""
    return np.ldexp(1.0, np.frexp(values)[1])


class SlicedMatrix:
    """A matrix whose products come out with about 90 correct bits, at the speed of BLAS.

    Both factors are cut into slices so short that the leading products and their sums are
    exact in float64 (Ozaki, Ogita, Oishi and Rump, 2012). Dense and CSR matrices both work.
    """

    def __init__(self, high: Any, low: Any = None) -> None:
        self._bits = (52 - max(high.shape).bit_length()) // 2
        if isinstance(high, np.ndarray):
            self._scale = power_of_two_above(np.maximum(high.max(axis=0), -high.min(axis=0)))
            self._slices = self._cut(high / self._scale)
            if low is not None:
                self._slices[2] += low / self._scale
            return
        largest = np.zeros(high.shape[1])
        np.maximum.at(largest, high.indices, np.abs(high.data))
        self._scale = power_of_two_above(largest)
        entry_scale = self._scale[high.indices]
        entries = self._cut(high.data / entry_scale)
        if low is not None:
            entries[2] += low / entry_scale
        self._slices = [type(high)((e, high.indices, high.indptr), high.shape) for e in entries]

    def times(self, right: Double) -> Double:
        return self._product(self._slices, right.rescaled(self._scale[:, None]))

    def transposed_times(self, right: Double) -> Double:
        return self._product([s.T for s in self._slices], right).rescaled(self._scale[:, None])

    def _cut(self, values: Floats) -> list[Any]:
        """Cut values below 1, in place, into two short slices and what is left."""
        slices = []
        for level in (1, 2):
            rounder = 1.5 * 2.0 ** (52 - level * self._bits)
            piece = values + rounder
            piece -= rounder
            values -= piece
            slices.append(piece)
        return [*slices, values]

    def _product(self, left: list[Any], right: Double) -> Double:
        scale = power_of_two_above(np.abs(right.high).max(axis=0))
        whole = right.high / scale
        first, second, rest = self._cut(whole.copy())
        rest += right.low / scale
        total, error = two_sum(left[0] @ first, left[0] @ second + left[1] @ first)
        error += left[0] @ rest + left[1] @ (second + rest) + left[2] @ whole
        return Double(*two_sum(total, error)).rescaled(scale)
