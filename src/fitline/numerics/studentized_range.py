"""The studentized range of k means, for many values at once.

SciPy's takes a double integral for each value. Here the inner one, the tail of the range of k
normal values, is tabulated once for each k, and the outer one is a trapezoid rule.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from fitline.numerics.distributions import t_multiplier
from fitline.numerics.types import Floats

_WIDEST_RANGE = 50.0
_NODES = np.linspace(0, 1, 600)
_AT_ONCE = 2000


def range_tail(q: Floats, k: int, df: Floats) -> Floats:
    """P(Q > q), where Q is the range of k normal values over an estimate s of their deviation."""
    starts = range(_AT_ONCE, len(q), _AT_ONCE)
    pieces = zip(np.split(q, starts), np.split(df, starts), strict=True)
    return np.concatenate([_tail(some[:, None], k, own[:, None]) for some, own in pieces])


def range_quantile(level: float, k: int, df: Floats) -> Floats:
    """By bisection, between the limit for one pair and Bonferroni's for all."""
    distinct, places = np.unique(df, return_inverse=True)
    low = np.sqrt(2) * t_multiplier(level, distinct)
    high = np.sqrt(2) * t_multiplier(1 - (1 - level) / (k * (k - 1) / 2), distinct)
    for _ in range(36):
        middle = np.sqrt(low * high)
        short = range_tail(middle, k, distinct) > 1 - level
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return np.asarray(np.sqrt(low * high)[places])


def _tail(q: Floats, k: int, df: Floats) -> Floats:
    """The mean of P(range > qs) over log(s), on nodes around the peak of the integrand."""
    reach = 10 / np.sqrt(2 * df)
    nodes = reach - (2 * reach + 30 / df) * _NODES
    moved = nodes - np.log1p(q * q / (2 * df)) / 2

    def log_density(log_s: Floats) -> Floats:
        return df * (log_s - np.expm1(2 * log_s) / 2)

    log_tail = _log_tail_of_range(k)(np.minimum(q * np.exp(moved), _WIDEST_RANGE))
    tail = np.exp(log_density(moved) + log_tail).sum(axis=1)
    return np.asarray(np.minimum(tail / np.exp(log_density(nodes)).sum(axis=1), 1))


@lru_cache(maxsize=32)
def _log_tail_of_range(k: int) -> Any:
    """log P(range > w): the largest value is z, and not all the others lie within w of it."""
    from scipy.interpolate import CubicSpline
    from scipy.special import ndtr

    widths, z = np.linspace(0, _WIDEST_RANGE, 2001), np.arange(-8, 33, 0.125)
    below = ndtr(z)
    largest = np.exp(-z * z / 2) * below ** (k - 1)
    with np.errstate(divide="ignore"):
        beyond = -np.expm1((k - 1) * np.log1p(-ndtr(z - widths[:, None]) / below))
    return CubicSpline(widths, np.log(beyond @ largest / largest.sum()))
