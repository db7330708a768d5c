"""How uncertain the coefficients of a fit are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fitline.covariance.freedom import Freedom
from fitline.numerics.distributions import FTest
from fitline.numerics.sandwich import depends_on
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_norms
from fitline.problem.estimate import Estimate

# A deviation below this share of the largest is rounding.
_NOISE = 1e-10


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
        None where nothing is defined, for the `reason` given. With both a root and a reason, there
        are intervals but no tests.
    unknown_directions : array of shape (rank, any), or None
        Directions along which the rows cannot show the variance.
    df : int
        The degrees of freedom of t, unless there is a `freedom` to give each combination its own.
    """

    cov: str
    description: str
    std_err: Floats
    root: Floats | None = None
    unknown_directions: Floats | None = None
    df: int = 0
    freedom: Freedom | None = None
    overall: FTest | None = None
    reason: str | None = None

    @classmethod
    def undefined(cls, size: int, reason: str, cov: str = "classical") -> Uncertainty:
        return cls(cov, "", np.full(size, np.nan), reason=reason)

    @property
    def coef_df(self) -> Floats | int:
        return self.df if self.freedom is None else self.freedom.coef_df

    def wald_test(self, estimate: Estimate, matrix: Floats, values: Floats) -> FTest | None:
        """Test that independent combinations of the kept working coefficients are all zero.

        `values` are their estimates. None where the rows cannot show their covariance.
        """
        if self.root is None:
            return None
        # Combinations such as the powers of a year are nearly parallel; their span is not.
        sizes = estimate.sizes[estimate.kept]
        basis, triangle = np.linalg.qr((matrix / sizes).T)
        matrix, values = basis.T * sizes, np.linalg.solve(triangle.T, values)
        unknown = self.unknown_directions
        if unknown is not None and depends_on(basis.T, _unit_rows(unknown.T * sizes)).any():
            return None
        half = matrix @ self.root
        directions, deviations, _ = np.linalg.svd(half, full_matrices=False)
        if not deviations[-1] > _NOISE * row_norms(self.root * sizes[:, None]).max():
            return None
        standardized = values @ directions / deviations
        factor, df = 1.0, float(self.df)
        if self.freedom is not None:
            factor, df = self.freedom.of_test(estimate, estimate.with_aliased(matrix))
        if not df > 0:
            return None
        statistic = factor * (standardized @ standardized) / len(values)
        return FTest.of(statistic, len(values), self.df if self.freedom is None else df)


def _unit_rows(matrix: Floats) -> Floats:
    return matrix / row_norms(matrix)[:, None]
