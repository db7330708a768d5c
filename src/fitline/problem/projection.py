"""A least-squares fit as a projection: what gives leverage, sums of squares and errors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitline.numerics.factors import EPSILON, invert_upper
from fitline.numerics.sandwich import Scorer
from fitline.numerics.solver import Solved
from fitline.numerics.types import Floats
from fitline.numerics.variance import QuadraticForm, row_norms
from fitline.problem.estimate import Estimate, reported_factor
from fitline.problem.formula import FormulaProblem
from fitline.problem.goodness import Goodness


@dataclass(frozen=True)
class Projection:
    """With X = QR for the kept working columns, "orthonormal coordinates" are those of Q."""

    problem: FormulaProblem
    solved: Solved

    @classmethod
    def of(cls, problem: FormulaProblem) -> Projection:
        problem.check_enough_rows()
        return cls(problem, problem.solve())

    @cached_property
    def estimate(self) -> Estimate:
        return self.problem.estimate_from(self.solved)

    @cached_property
    def goodness(self) -> Goodness:
        rss, exact = float(self.solved.rss[0]), bool(self.solved.exact[0])
        return self.problem.goodness(rss, self.df_resid, exact=exact)

    @property
    def df_resid(self) -> int:
        return self.problem.row_count - len(self.estimate.kept) - self.problem.absorbed_count

    @property
    def upper(self) -> Floats:
        """R: from working coefficients to orthonormal coordinates."""
        return self.solved.factor.upper

    @cached_property
    def inverse(self) -> Floats:
        """Of R: from orthonormal coordinates to working coefficients."""
        return invert_upper(self.upper)

    @cached_property
    def readout(self) -> Floats:
        """From orthonormal coordinates to reported coefficients."""
        return self.estimate.reported(self.inverse)

    @cached_property
    def reported_columns(self) -> Floats:
        """In orthonormal coordinates."""
        return reported_factor(self.problem.design, self.solved.factor.projected)

    @property
    def column_norms(self) -> Floats:
        return row_norms(self.reported_columns.T)

    def effects(self) -> Floats:
        """The fitted values in orthonormal coordinates."""
        design, factor = self.problem.design, self.solved.factor
        constant = np.zeros(len(design.names))
        constant[list(design.constant)] = self.problem.design.response_shift
        shift = factor.projected[:, :-1] @ constant[design.solving_order]
        return factor.upper @ self.estimate.working + shift

    def coefficients(self) -> Floats:
        coef = self.estimate.coefficients(
            self.solved.coef.low[:, 0] / self.problem.design.response_scale
        )
        if self.goodness.exact:
            # What the rounding of the response alone could cause is zero, not 3e-17.
            response, sizes = self.goodness.uncentered, np.abs(coef)
            noise = EPSILON * response * row_norms(self.readout)
            coef[(sizes <= noise) & (sizes * self.column_norms <= 1e-12 * response)] = 0
        return coef


def scorer_of(estimate: Estimate, unit: float | None, projection: Projection | None) -> Scorer:
    """Gives rows' residuals in multiples of `unit` and, with a projection, their leverages."""
    inverse = np.empty((len(estimate.kept), 0)) if projection is None else projection.inverse
    return Scorer(QuadraticForm(estimate.in_layout(inverse)), estimate.residual(unit))
