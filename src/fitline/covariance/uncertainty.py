"""How uncertain the coefficients of a fit are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fitline.numerics.distributions import FTest, t_multiplier
from fitline.numerics.types import Floats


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
    unknown_directions : array of shape (rank, any), or None
        Directions along which the rows cannot show the variance.
    df : int
        The degrees of freedom of t.
    """

    cov: str
    description: str
    std_err: Floats
    root: Floats | None = None
    unknown_directions: Floats | None = None
    df: int = 0
    overall: FTest | None = None
    reason: str | None = None

    @classmethod
    def undefined(cls, size: int, reason: str, cov: str = "classical") -> Uncertainty:
        return cls(cov, "", np.full(size, np.nan), reason=reason)

    def multiplier(self, level: float) -> float:
        """How many standard errors make half of an interval."""
        return float(t_multiplier(level, self.df))
