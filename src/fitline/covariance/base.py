"""What a kind of standard errors must do."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from fitline.covariance.freedom import Freedom
from fitline.numerics.sandwich import Scorer
from fitline.numerics.types import Floats
from fitline.problem.projection import Projection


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
        Directions in which one row or cluster decides the fit, so that no residual shows the
        variance.
    freedom : Freedom, optional
        Where `df` does not serve every coefficient.
    """

    cov: str
    description: str
    middle: Floats
    df: int
    why_undefined: str
    isolated_rows: Floats | None = None
    caution: str | None = None
    freedom: Freedom | None = None

    def with_isolated(self, directions: Floats, noun: str) -> Sandwich:
        if not len(directions):
            return self
        return self._replace(isolated_rows=directions, why_undefined=_rests_on_one(noun))

    def with_effective_counts(self, effective: Floats, noun: str) -> Sandwich:
        """Give fewer degrees of freedom to the coefficients that rest on few clusters."""
        freedom = Freedom.from_counts(effective, self.df + 1)
        if freedom is None:
            return self
        return self._replace(
            description=f"{self.description}, and degrees of freedom for each coefficient",
            why_undefined=_rests_on_one(noun),
            freedom=freedom,
        )


def _rests_on_one(noun: str) -> str:
    return f"it rests on a single {noun}, which cannot show how they vary"


class Covariance(Protocol):
    def sandwich(self, projection: Projection, scorer: Scorer) -> Sandwich:
        """`scorer` gives each row's orthonormal coordinates, and its residual over sigma."""
