"""Quantile regression on arrays, with scikit-learn's L1 penalty."""

from __future__ import annotations

import numpy as np

from fitline.numerics.types import Floats
from fitline.problem.arrays.given import TrainingArrays
from fitline.problem.arrays.memory import ArrayProblem, column_scales, in_own_units
from fitline.problem.quantile_search import quantile_fits


def fit_quantile(
    data: TrainingArrays, tau: float, alpha: float, *, intercept: bool
) -> tuple[Floats, Floats]:
    """The slopes and the intercept that minimise the mean pinball loss plus `alpha |b|₁`."""
    problem = ArrayProblem.of(*data[:3], intercept=intercept)
    if not problem.moments.is_finite():
        data.refuse_non_finite()
    solved, layout = problem.solve(), problem.layout
    working = np.zeros((len(layout.predictors), 1))
    if alpha:
        penalties = alpha * problem.total_weight * column_scales(layout)
        penalties = np.append(np.zeros(int(intercept)), penalties)
        working[:, 0] = quantile_fits(problem, solved, [tau], penalties)[0].coef
    else:
        working[solved.factor.kept, 0] = quantile_fits(problem, solved, [tau])[0].coef
    return in_own_units(layout, working)
