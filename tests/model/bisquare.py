"""A whole method, as an example: Tukey's bisquare, which gives far rows no weight at all."""

from dataclasses import dataclass

import numpy as np

from fitline.covariance.uncertainty import Uncertainty
from fitline.methods.base import Method, RowColumn, Solution
from fitline.problem.projection import Projection
from fitline.problem.reweighting import Reweighting


@dataclass(frozen=True)
class Bisquare(Method):
    name = "bisquare"
    title = "bisquare regression"

    cutoff: float = 4.685

    def weights(self, residuals, scale=1.0):
        return np.clip(1 - (residuals / (self.cutoff * scale)) ** 2, 0, None) ** 2

    def fit(self, problem):
        start = Projection.of(problem)
        found = Reweighting(start, self.weights).converge()
        return Solution(
            estimate=found.estimate,
            coef=found.estimate.coefficients(),
            column_norms=start.column_norms,
            goodness=found.goodness,
            uncertainty=Uncertainty.undefined(len(problem.design.names), "none were worked out"),
            details={"settings": f"a cutoff of {self.cutoff}"},
            residual_scale=found.scale,
            row_columns={"weight": RowColumn("Bisquare weight", self.weights)},
        )
