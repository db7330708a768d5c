"""The test statistics of the residual checks, from the sums of the shared pass."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from fitline.checks.residuals import ResidualSums
from fitline.numerics.distributions import FTest
from fitline.numerics.types import Floats


class Gain(NamedTuple):
    """What some extra columns would add: their test, and their share of the residual variation."""

    test: FTest
    share: float


class Spread(NamedTuple):
    """A studentised score test of equal variance.

    `variation` is the deviation of the predicted variance as a share of its mean, less chance.
    """

    statistic: float
    df: int
    p_value: float
    variation: float
    unstudentized: float


def gain_from(sums: ResidualSums, across: Floats, chosen: list[int], df_resid: int) -> Gain | None:
    """Add some of the pass's columns B to the model; None if it already spans them.

    `across` is `sums.added_across` in orthonormal coordinates.
    """
    own = sums.added[np.ix_(chosen, chosen)]
    sizes = np.sqrt(own.diagonal())
    if not sizes.all():
        return None
    new = (own - across[:, chosen].T @ across[:, chosen]) / np.outer(sizes, sizes)
    variances, directions = np.linalg.eigh(new)
    real = variances > 1e-9
    df = int(real.sum())
    if not 0 < df < df_resid:
        return None
    # A penalty leaves some of the model's own columns in the residuals, which is no gain of B's.
    spanned = across[:, -2]
    along = ((sums.added[chosen, -1] - spanned @ across[:, chosen]) / sizes) @ directions[:, real]
    unexplained = max(float(sums.powers[1] - spanned @ spanned), 1e-9 * float(sums.powers[1]))
    share = min(float((along**2 / variances[real]).sum() / unexplained), 1 - 1e-15)
    return Gain(FTest.of(share / (1 - share) * (df_resid - df) / df, df, df_resid - df), share)


def breusch_pagan(sums: ResidualSums, across: Floats, *, absorbed: bool) -> Spread | None:
    """Squared residuals against the predictors. For unweighted models that span a constant.

    Where that is `absorbed`, the predictors are centred already.
    """
    explained = float(across[:, -1] @ across[:, -1])
    if absorbed:
        return _spread(*_moments(sums), explained, len(across))
    explained -= float(sums.powers[1] ** 2 / sums.spread[0, 0])
    return _spread(*_moments(sums), explained, len(across) - 1)


def spread_by_fit(sums: ResidualSums) -> Spread | None:
    """Squared residuals against the fitted value, its square and the log of the weight."""
    size, totals = sums.spread[0, 0], sums.spread[0, 1:]
    centred = sums.spread[1:, 1:] - np.outer(totals, totals) / size
    sizes = np.sqrt(sums.spread.diagonal()[1:-1]) + 1e-300
    variances, directions = np.linalg.eigh(centred[:-1, :-1] / sizes / sizes[:, None])
    real = variances > 1e-9
    along = (centred[:-1, -1] / sizes) @ directions[:, real]
    return _spread(*_moments(sums), float((along**2 / variances[real]).sum()), int(real.sum()))


def spread_by_columns(residuals: Floats, columns: list[Floats]) -> Spread | None:
    """Squared residuals against some centred columns, in rows that are at hand."""
    if not columns:
        return None
    squares, matrix = residuals**2, np.column_stack(columns)
    coef, _, rank, _ = np.linalg.lstsq(matrix, squares, rcond=1e-9)
    explained = float(np.square(matrix @ coef).sum())
    return _spread(len(squares), squares.mean(), squares.var(), explained, int(rank))


def _moments(sums: ResidualSums) -> tuple[float, float, float]:
    """The number, the mean and the variance of the squared residuals."""
    size = sums.spread[0, 0]
    mean = sums.powers[1] / size
    return size, mean, sums.powers[3] / size - mean**2


def _spread(size: float, mean: float, variance: float, explained: float, df: int) -> Spread | None:
    from scipy.special import chdtrc

    if df < 1 or variance <= 1e-12 * mean**2:
        return None
    statistic = float(max(explained, 0) / variance)
    variation = math.sqrt(max(statistic - df, 0) * variance / size) / float(mean)
    return Spread(
        statistic, df, float(chdtrc(df, statistic)), variation, float(explained / (2 * mean**2))
    )


def skew_and_kurtosis(sums: ResidualSums) -> tuple[float, float]:
    """The residuals' skewness and excess kurtosis."""
    mean, second, third, fourth = (sums.powers / sums.spread[0, 0]).tolist()
    variance = max(second - mean**2, 1e-12 * second)
    skew = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    return skew, (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2 - 3
