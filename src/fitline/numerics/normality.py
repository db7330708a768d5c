"""The Shapiro-Wilk test by Royston's approximation (1995), since scipy.stats is slow to import."""

from __future__ import annotations

import math

import numpy as np
from numpy.polynomial.polynomial import polyval

from fitline.numerics.types import Floats

MOST_VALUES = 5000
# Polynomials in 1 / sqrt(n) that correct the outermost two weights.
_CORRECTIONS = (
    (0.0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def shapiro_wilk(values: Floats) -> tuple[float, float]:
    """W and its p-value, for 3 to 5,000 values that are not all equal; otherwise NaN."""
    from scipy.special import ndtr, ndtri

    size, ordered = len(values), np.sort(values)
    if not 3 <= size <= MOST_VALUES or ordered[0] == ordered[-1]:
        return math.nan, math.nan
    scores = -ndtri((np.arange(1, size // 2 + 1) - 0.375) / (size + 0.25))
    weights = scores / math.sqrt(2 * scores @ scores)
    if size > 3:
        outer = 2 if size > 5 else 1
        weights[:outer] += [polyval(size**-0.5, c) for c in _CORRECTIONS[:outer]]
        room = 1 - 2 * weights[:outer] @ weights[:outer]
        weights[outer:] = scores[outer:] * math.sqrt(room / (2 * scores[outer:] @ scores[outer:]))
    ordered = (ordered - ordered[size // 2]) / (ordered[-1] - ordered[0])
    spread = weights @ (ordered[::-1] - ordered)[: size // 2]
    w = min(float(spread**2 / (size * ordered.var())), 1.0)
    if size == 3:
        return w, max(0.0, 6 / math.pi * (math.asin(math.sqrt(w)) - math.pi / 3))
    shortfall = math.log(max(1 - w, 1e-300))
    if size > 11:
        mean = polyval(math.log(size), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_deviation = polyval(math.log(size), (-0.4803, -0.082676, 0.0030302))
    else:
        shortfall = -math.log(max(0.459 * size - 2.273 - shortfall, 1e-300))
        mean = polyval(size, (0.544, -0.39978, 0.025054, -6.714e-4))
        log_deviation = polyval(size, (1.3822, -0.77857, 0.062767, -0.0020322))
    return w, float(ndtr((mean - shortfall) / math.exp(log_deviation)))
