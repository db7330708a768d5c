"""Ridge, the lasso and the elastic net, with alpha as scikit-learn defines it for each."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fitline.covariance.uncertainty import Uncertainty
from fitline.methods.base import Method, Solution, no_standard_errors
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.penalized import Penalized
from fitline.problem.trials import Trial
from fitline.text.arguments import choose, is_number, refuse
from fitline.text.display import plain_number

_SCALES = {
    "minmax": "columns scaled from 0 to 1",
    "standard": "standardised columns",
    "none": "the columns in their own units",
}
_ONE_SE = "1se"
_REASON = "a penalty biases the coefficients on purpose"


@dataclass(frozen=True)
class Penalty(Method):
    """`scale` is that of the columns that the penalty acts on."""

    takes_wide = True
    depends_on_basis = True
    resists = "overfitting"

    alpha: float | str | None = None
    scale: str = "standard"
    _chosen_by: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", choose("scale", self.scale, tuple(_SCALES)))
        alpha: Any = self.alpha
        if isinstance(alpha, str) and alpha.casefold() == _ONE_SE:
            object.__setattr__(self, "alpha", _ONE_SE)
        elif alpha is not None and not (is_number(alpha) and 0 < alpha < math.inf):
            expected = f'"{_ONE_SE}" or a number above 0 (no penalty at all is least squares)'
            refuse("alpha", expected, alpha)

    @property
    @abstractmethod
    def l1_share(self) -> float:
        """The lasso's share of the penalty."""

    @property
    def undecided(self) -> str | None:
        if self.prefers_simpler:
            return f"alpha ({_ONE_SE})"
        return "alpha" if self.alpha is None else None

    @property
    def prefers_simpler(self) -> bool:
        """Whether to take the strongest alpha within a standard error of the best, as glmnet."""
        return self.alpha == _ONE_SE

    @property
    def shown_options(self) -> dict[str, float]:
        return {} if self.undecided else {"alpha": float(self._alphas[0])}

    @property
    def scale_in_words(self) -> str:
        return _SCALES[self.scale]

    @property
    def mixture(self) -> dict[str, float]:
        """The options beside alpha that shape the penalty."""
        return {}

    def chosen(self, alpha: float, by: str) -> Self:
        if self.prefers_simpler:
            by += ", as the strongest within one standard error of the best"
        return replace(self, alpha=alpha, _chosen_by=by)

    def alpha_range(self, penalized: Penalized) -> tuple[float, float]:
        """An alpha that leaves nothing, and the share of it down to which others are tried."""
        return penalized.largest_l1_alpha(self.l1_share), 1e-3

    def path(self, penalized: Penalized, alphas: Floats) -> Floats:
        """The coefficients of the scaled columns, of shape (columns, alphas)."""
        return penalized.elastic_net(alphas, self.l1_share)

    def trial(self, problem: FormulaProblem, alphas: Floats | None = None) -> Trial:
        """Each fold scales the columns by its own training rows."""
        penalized = Penalized(problem, self.scale)
        scaled = self.path(penalized, self._alphas if alphas is None else alphas)
        return Trial.of_residuals(problem, penalized.residuals(scaled))

    def fit(self, problem: FormulaProblem) -> Solution:
        penalized = Penalized(problem, self.scale)
        scaled = self.path(penalized, self._alphas)
        residual = penalized.residuals(scaled)
        estimate = Estimate.of_residual(problem.design, residual[:, 0])
        coef = estimate.coefficients()
        # The slopes are not taken from the working coefficients, so that zeros stay exact.
        coef[-len(scaled) :] = penalized.slopes(scaled)[:, 0]
        return Solution(
            estimate=estimate,
            coef=coef + 0.0,
            column_norms=penalized.column_norms(),
            goodness=problem.goodness(problem.sums_of_squares(residual)[0]),
            uncertainty=Uncertainty.undefined(len(coef), _REASON),
            details=self._details(),
            notes=(no_standard_errors(_REASON),),
            scaled_slopes=penalized.in_formula_order(scaled[:, 0]),
        )

    @property
    def _alphas(self) -> Floats:
        return np.array([self.alpha], dtype=np.float64)

    def _details(self) -> dict[str, Any]:
        alpha = float(self._alphas[0])
        settings = f"alpha = {plain_number(alpha, 6)}"
        if self._chosen_by is not None:
            settings += f" (chosen by {self._chosen_by})"
        for name, value in self.mixture.items():
            settings += f" and {name} = {value:g}"
        settings += f" on {self.scale_in_words}"
        return {"alpha": alpha, "penalty_scale": self.scale, **self.mixture, "settings": settings}


@dataclass(frozen=True)
class Ridge(Penalty):
    name = "ridge"
    title = "ridge regression"

    @property
    def l1_share(self) -> float:
        return 0.0

    def alpha_range(self, penalized: Penalized) -> tuple[float, float]:
        """No alpha leaves nothing, so the range covers every column's sum of squares."""
        squares = penalized.squares.squares[:-1]
        if not squares.any():
            return 0.0, 1e-3
        return 100 * float(squares.sum()), float(1e-7 * squares[squares > 0].min() / squares.sum())

    def path(self, penalized: Penalized, alphas: Floats) -> Floats:
        return penalized.ridge(alphas)


@dataclass(frozen=True)
class Lasso(Penalty):
    name = "lasso"
    title = "lasso"

    @property
    def l1_share(self) -> float:
        return 1.0


@dataclass(frozen=True)
class ElasticNet(Penalty):
    name = "elasticnet"
    title = "elastic net"

    l1_ratio: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (is_number(self.l1_ratio) and 0 < self.l1_ratio <= 1):
            refuse("l1_ratio", "above 0 (which would be ridge) and at most 1", self.l1_ratio)

    @property
    def l1_share(self) -> float:
        return float(self.l1_ratio)

    @property
    def mixture(self) -> dict[str, float]:
        return {"l1_ratio": self.l1_share}
