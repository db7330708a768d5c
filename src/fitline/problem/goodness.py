"""How well a model fits its training rows."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Goodness:
    """Sums over the training rows. Norms are kept, not their squares, which can overflow.

    Attributes
    ----------
    residual, centered, uncentered : float
        The weighted norms of the residuals, the response less its mean, and the response.
    df_resid : int or None
        None where the fit is not least squares.
    effective_df : float or None
        What stands in for it in a penalised fit that has a sigma.
    exact, constant_response : bool
        Whether `residual`, and `centered`, are only rounding; they are then zero.
    within : float or None
        The weighted norm of the response less its absorbed effects, if there are any.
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
    effective_df: float | None = None
    within: float | None = None

    @property
    def is_centred(self) -> bool:
        """Whether R² compares the fit with the mean."""
        return self.intercept or self.absorbs

    @property
    def absorbs(self) -> bool:
        return self.within is not None

    @property
    def within_r_squared(self) -> float:
        return max(1 - (self.residual / self.within) ** 2, 0.0) if self.within else math.nan

    @property
    def sigma(self) -> float:
        df = self.df_resid or self.effective_df
        return self.residual / math.sqrt(df) if df else math.nan

    def explained(self, *, centered: bool) -> float:
        total = self.centered if centered else self.uncentered
        return 1 - (self.residual / total) ** 2 if total else math.nan

    @property
    def r_squared(self) -> float:
        if self.constant_response:
            return math.nan
        share = self.explained(centered=self.is_centred)
        # Least squares cannot do worse than the mean, except by rounding.
        return share if self.df_resid is None else max(share, 0.0)

    @property
    def adj_r_squared(self) -> float:
        if not self.df_resid:
            return math.nan
        return 1 - (1 - self.r_squared) * (self.n_obs - self.is_centred) / self.df_resid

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
