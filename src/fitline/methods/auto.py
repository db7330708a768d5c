"""The model that finds its own terms. Here it is fitted, once `selection/auto` has found them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fitline.covariance.uncertainty import Uncertainty
from fitline.methods.base import Method, Solution
from fitline.problem.formula import FormulaProblem
from fitline.problem.shrunken import shrunken_fit

_REASON = "the model chose its own terms from these rows"


@dataclass(frozen=True)
class Auto(Method):
    """`_strengths` has the penalty of each term that was found, and `_details` the account."""

    name = "auto"
    title = "automatic model"
    depends_on_basis = True
    finds_terms = True

    _strengths: tuple[float, ...] | None = None
    _details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def undecided(self) -> str | None:
        return "its terms" if self._strengths is None else None

    def fit(self, problem: FormulaProblem) -> Solution:
        assert self._strengths is not None
        estimate, goodness, root, column_norms = shrunken_fit(problem, self._strengths)
        uncertainty = Uncertainty.undefined(len(root), goodness.why_no_inference or _REASON)
        if goodness.sigma > 0:
            uncertainty = Uncertainty(
                cov="classical",
                description="",
                std_err=np.full(len(root), np.nan),
                root=goodness.sigma * root,
                df=round(goodness.effective_df or 0),
                reason=_REASON,
            )
        return Solution(
            estimate=estimate,
            coef=estimate.coefficients(),
            column_norms=column_norms,
            goodness=goodness,
            uncertainty=uncertainty,
            details=self._details,
        )
