"""Linear combinations of the coefficients: every prediction and every effect is one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats, Mask
from fitline.numerics.variance import QuadraticForm, row_norms
from fitline.problem.estimate import Estimate


@dataclass(frozen=True)
class Combinations:
    """For a matrix L: the value of Lb, whether the data identify it, and its variance.

    L is either encoded `Rows`, which gives their predictions, or a matrix such as differences
    between rows of `Design.matrix`, which must not involve the response's level.

    Attributes
    ----------
    root : array of shape (rank, any), or None
        Of the covariance of the working coefficients, in units of sigma so that it cannot overflow.
    unknown_directions : array of shape (rank, any), or None
        Those along which the rows cannot show the variance.
    least_variance : float
        Less than this is only rounding.
    centre : array of shape (rank,), or None
        Where effects are absorbed, the variance of `Rows` is that of their difference from this.
    """

    estimate: Estimate
    root: Floats | None
    unknown_directions: Floats | None
    least_variance: float
    centre: Floats | None = None

    def values(self, matrix: Rows | Floats) -> Floats:
        if isinstance(matrix, Rows):
            return self.estimate.predict(matrix)
        return matrix[:, self.estimate.kept] @ self.estimate.working

    def estimable(self, matrix: Rows | Floats) -> Mask:
        return self.estimate.estimable(matrix)

    def variances(self, matrix: Rows | Floats) -> Floats:
        """In units of sigma²; NaN where undefined."""
        if self._form is None:
            return np.full(len(matrix), np.nan)
        if isinstance(matrix, Rows):
            variances = self._form.of_rows(matrix)
        else:
            variances = row_norms(self.estimate.design.times(matrix, self._form.root)) ** 2
        variances[variances < self.least_variance] = np.nan
        if self.unknown_directions is not None:
            along = self.estimate.design.times(
                matrix, self.estimate.in_layout(self.unknown_directions)
            )
            variances[(np.abs(along) > 1e-8).any(axis=1)] = np.nan
        return variances

    @cached_property
    def _form(self) -> QuadraticForm | None:
        if self.root is None:
            return None
        root = self.estimate.in_layout(self.root)
        if self.centre is not None:
            root[0] = -self.centre @ self.root
        return QuadraticForm(root)
