"""Least squares: minimise the weighted sum of squared residuals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fitline.covariance import covariance_from
from fitline.covariance.inference import uncertainty_of
from fitline.methods.base import Method, Solution
from fitline.problem.formula import FormulaProblem
from fitline.problem.projection import Projection
from fitline.problem.trials import Trial
from fitline.text.arguments import refuse


@dataclass(frozen=True)
class LeastSquares(Method):
    name = "ols"
    title = "least squares"
    is_projection = True
    absorbs = True

    cov: str | None = None
    cluster: str | Sequence[str] = ()
    lags: int | None = None

    def __post_init__(self) -> None:
        # Faulty options are refused before any row is read.
        covariance_from(self.cov, self.label_columns, self.lags)

    @property
    def label_columns(self) -> tuple[str, ...]:
        names: Any = self.cluster if isinstance(self.cluster, list | tuple) else [self.cluster]
        for name in names:
            if not isinstance(name, str):
                refuse("cluster", "the name of a column of the table, or two", type(name))
        return tuple(names)

    def fit(self, problem: FormulaProblem) -> Solution:
        projection = Projection.of(problem)
        covariance = covariance_from(self.cov, self.label_columns, self.lags)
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
