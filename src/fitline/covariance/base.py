"""What a kind of standard errors must do."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from fitline.numerics.sandwich import Scorer
from fitline.numerics.types import Floats
from fitline.problem.formula import FormulaProblem


class Sandwich(NamedTuple):
    """The covariance of the effects.

    Attributes
    ----------
    cov, description : str
        As an option's value, and in words.
    middle : array of shape (rank, rank)
        In orthonormal coordinates and in units of sigma², so that classically it is the identity.
    df : int
        The degrees of freedom of t.
    why_undefined : str
        The reason to give for any variance that comes out as nothing.
    isolated_rows : array of shape (any, rank), optional
        Rows of leverage 1, whose residuals show nothing of their variance.
    """

    cov: str
    description: str
    middle: Floats
    df: int
    why_undefined: str
    isolated_rows: Floats | None = None
    caution: str | None = None


class Covariance(Protocol):
    def sandwich(self, problem: FormulaProblem, scorer: Scorer, df_resid: int) -> Sandwich:
        """`scorer` gives each row's orthonormal coordinates, and its residual over sigma."""
