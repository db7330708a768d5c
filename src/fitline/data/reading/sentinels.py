"""Numbers such as -999 that stand for a missing value, told by how far they lie from the rest."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from fitline.numerics.types import Floats

_NINES = [10.0**digits - 1 for digits in range(2, 11)]
_WITH_DECIMALS = [round(n + part, 3) for n in _NINES[:4] for part in (0.9, 0.99, 0.999)]
_OF_EITHER_SIGN = [*_NINES, *_WITH_DECIMALS, 32767, 65535, 2147483647, 1e20, 1e30]
_OF_EITHER_SIGN += np.array([*_WITH_DECIMALS, 1e20, 1e30], np.float32).tolist()
_USUAL = [*_OF_EITHER_SIGN, *(-code for code in _OF_EITHER_SIGN)]
_USUAL += [-9, -9.9, -9.99, -200, -777, -888, -7777, -8888, -32768, -2147483648]
_USUAL += [-999.25, -6999]
# One of these is as likely a true outlier.
_IF_REPEATED = frozenset(
    [-100, -500, -900, -1000, -9000, -10000, 777, 888, 997, 998, 8888, 9998]
    + [-digit * ones for digit in range(1, 7) for ones in (111, 1111)]
    + [-digit * ones for digit in range(1, 9) for ones in (11111, 111111)]
    + [less - nines for less in (1, 2) for nines in _NINES[:4]]
)
_CODES = frozenset([*_USUAL, *_IF_REPEATED])
_FEWEST_OTHERS = 5
# Grids fill their gaps with a number near the largest in single precision, rounded in any way.
_FILLS_FROM, _FILLS_TO, _MOST_FILLS = 1e30, 3.5e38, 4


def _is_code(value: float, found: int = 0) -> bool:
    """A column with many different huge values, as of the masses of stars, has no fills."""
    return value in _CODES or (_FILLS_FROM < abs(value) < _FILLS_TO and found < _MOST_FILLS)


class Extremes(NamedTuple):
    """A column's range without the codes at its two ends, and how often each of those occurs."""

    low: float
    high: float
    others: int
    codes: Counter[float] | None = None

    @classmethod
    def of(cls, values: Floats, low: float, high: float) -> Extremes:
        """`low` and `high` are the least and greatest value, or NaN if some are missing."""
        if math.isfinite(high - low) and not _is_code(low) and not _is_code(high):
            return cls(low, high, len(values))
        values, codes = values[np.isfinite(values)], Counter[float]()
        while len(values):
            low, high = float(values.min()), float(values.max())
            code = next((end for end in (low, high) if _is_code(end, len(codes))), None)
            if code is None:
                return cls(low, high, len(values), codes)
            others = values[values != code]
            codes[code], values = len(values) - len(others), others
        return cls(math.inf, -math.inf, 0, codes)

    def merged(self, later: Extremes) -> Extremes:
        codes = (
            self.codes + later.codes if self.codes and later.codes else self.codes or later.codes
        )
        low, high = min(self.low, later.low), max(self.high, later.high)
        return Extremes(low, high, self.others + later.others, codes)

    def sentinel(self) -> float | None:
        """A code that stands alone, far beyond the rest of the column."""
        if not self.codes or not self.others:
            return None
        low, high, others = self.low, self.high, self.others
        # A code near the rest, such as 99 beside 98, is one of them for those further out.
        for code in sorted(self.codes, key=lambda c: (max(self.low - c, c - self.high), c)):
            times = self.codes[code]
            if others >= _FEWEST_OTHERS and _stands_alone(code, times, low, high):
                return code
            low, high, others = min(low, code), max(high, code), others + times
        return None


def _stands_alone(code: float, times: int, low: float, high: float) -> bool:
    gap, span = max(low - code, code - high), high - low
    if gap <= 0 or span == 0 or (times == 1 and code in _IF_REPEATED):
        return False
    if abs(code) > _FILLS_FROM:
        return gap > span * 1e6
    if code > 0:
        # Measurements often have a long right tail, and prices end in nines.
        return gap > span * (1.5 if times > 1 else 3)
    is_only_negative = low >= 0 and code <= -99 and times > 1
    return gap > span or is_only_negative
