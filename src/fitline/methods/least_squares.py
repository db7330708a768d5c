"""Least squares: minimise the weighted sum of squared residuals."""

from __future__ import annotations

from dataclasses import dataclass

from fitline.covariance import covariance_from
from fitline.covariance.inference import uncertainty_of
from fitline.methods.base import Method, Solution
from fitline.problem.formula import FormulaProblem
from fitline.problem.projection import Projection
from fitline.problem.trials import Trial


@dataclass(frozen=True)
class LeastSquares(Method):
    name = "ols"
    title = "least squares"
    is_projection = True

    cov: str | None = None
    cluster: str | None = None
    lags: int | None = None

    def __post_init__(self) -> None:
        # Faulty options are refused before any row is read.
        covariance_from(self.cov, self.cluster, self.lags)

    @property
    def label_column(self) -> str | None:
        return self.cluster

    def fit(self, problem: FormulaProblem) -> Solution:
        projection = Projection.of(problem)
        covariance = covariance_from(self.cov, self.cluster, self.lags)
        uncertainty, notes = uncertainty_of(projection, covariance)
        return Solution(
            estimate=projection.estimate,
            coef=projection.coefficients(),
            column_norms=projection.column_norms,
            goodness=projection.goodness,
            uncertainty=uncertainty,
            details={"route": projection.solved.route, "error": float(projection.solved.error)},
            notes=notes,
            projection=projection,
        )

    def trial(self, problem: FormulaProblem) -> Trial:
        return Trial.of(problem, [problem.estimate()])
