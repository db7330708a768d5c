"""How well a model fits, how uncertain it is, and the distributions that judge both."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fitline.numerics.types import Floats


class FTest(NamedTuple):
    """An F statistic with its degrees of freedom and p-value."""

    statistic: float
    df_num: int
    df_den: int
    p_value: float

    @classmethod
    def of(cls, statistic: Any, df_num: int, df_den: int) -> FTest:
        from scipy.special import fdtrc

        return cls(float(statistic), df_num, df_den, float(fdtrc(df_num, df_den, statistic)))


@dataclass(frozen=True)
class Goodness:
    """Sums over the training rows. Lengths are kept, not their squares, which can overflow.

    Attributes
    ----------
    residual, centered, uncentered : float
        The weighted lengths of the residuals, the response less its mean, and the response.
    df_resid : int or None
        None where the fit is not least squares.
    exact, constant_response : bool
        Whether `residual`, and `centered`, are only rounding; they are then zero.
    """

    n_obs: int
    df_resid: int | None
    intercept: bool
    total_weight: float
    log_weights: float
    residual: float
    centered: float
    uncentered: float
    exact: bool
    constant_response: bool
    fingerprint: int

    @property
    def sigma(self) -> float:
        return self.residual / math.sqrt(self.df_resid) if self.df_resid else math.nan

    def explained(self, *, centered: bool) -> float:
        total = self.centered if centered else self.uncentered
        return 1 - (self.residual / total) ** 2 if total else math.nan

    @property
    def r_squared(self) -> float:
        if self.constant_response:
            return math.nan
        share = self.explained(centered=self.intercept)
        # Least squares cannot do worse than the mean, except by rounding.
        return share if self.df_resid is None else max(share, 0.0)

    @property
    def adj_r_squared(self) -> float:
        if not self.df_resid:
            return math.nan
        return 1 - (1 - self.r_squared) * (self.n_obs - self.intercept) / self.df_resid

    @property
    def log_likelihood(self) -> float:
        if not self.df_resid or not self.residual or self.constant_response:
            return math.nan
        log_variance = 2 * math.log(self.residual) - math.log(self.n_obs)
        return (self.log_weights - self.n_obs * (math.log(2 * math.pi) + 1 + log_variance)) / 2

    def information_criterion(self, penalty: float) -> float:
        """As in R, the error variance counts as a parameter."""
        return penalty * (self.n_obs - (self.df_resid or 0) + 1) - 2 * self.log_likelihood

    @property
    def why_no_inference(self) -> str | None:
        if self.df_resid == 0:
            return "there are as many coefficients as rows, so no degrees of freedom are left"
        if self.constant_response:
            return "the response is constant"
        return "the fit is exact: its residuals are only rounding" if self.exact else None


@dataclass(frozen=True)
class Uncertainty:
    """The covariance of the working coefficients, as `root @ root.T`.

    Attributes
    ----------
    cov, description : str
        The kind of standard errors, as an option's value and in words.
    std_err : array of shape (coefficients,)
        Of the reported coefficients; NaN where undefined.
    root : array of shape (rank, any), or None
        None where nothing is defined, for the `reason` given.
    blind : array of shape (rank, any), or None
        Directions along which the rows cannot show the variance.
    df : int
        The degrees of freedom of t.
    """

    cov: str
    description: str
    std_err: Floats
    root: Floats | None = None
    blind: Floats | None = None
    df: int = 0
    overall: FTest | None = None
    reason: str | None = None

    @classmethod
    def undefined(cls, size: int, reason: str, cov: str = "classical") -> Uncertainty:
        return cls(cov, "", np.full(size, np.nan), reason=reason)

    def multiplier(self, level: float) -> float:
        """How many standard errors make half of an interval."""
        from scipy.special import stdtrit

        return -float(stdtrit(self.df, (1 - level) / 2)) if self.df else math.nan


def two_sided_p(t: Any, df: int) -> Any:
    from scipy.special import stdtr

    return 2 * stdtr(df or np.nan, -np.abs(t))
