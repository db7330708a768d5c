"""Duan's smearing: the mean of a response is that of the fit plus each error, turned back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fitline.design.response import Inverse
from fitline.design.transforms.base import Step
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.goodness import Goodness
from fitline.problem.residual_bins import residual_points


class Smear(NamedTuple):
    """Errors on the scale that was fitted, with the share of rows that each stands for."""

    errors: Sequence[float]
    shares: Sequence[float]

    @classmethod
    def of(cls, problem: FormulaProblem, estimate: Estimate, goodness: Goodness) -> Smear:
        """Of the residuals, which takes a pass."""
        if not goodness.residual:
            return cls([0.0], [1.0])
        unit = goodness.residual / math.sqrt(goodness.n_obs)
        return cls(*(own.tolist() for own in residual_points(problem, estimate, unit)))

    def mean(self, fitted: Any, scale: Any, inverse: Inverse | Step) -> Any:
        """For rows whose errors are `scale` times these. The calculators can trace it."""
        terms = (
            inverse(fitted + scale * error) * share
            for error, share in zip(self.errors, self.shares, strict=True)
        )
        return sum(terms, start=next(terms))

    def added_variance(self, fitted: Floats, scale: Any, inverse: Inverse) -> Floats:
        """What one row's part in the smearing adds to the variance of the mean.

        By the delta method, on the fitted scale, it is Var g(fit + e) / (E g′)² - Var e, where g
        is the inverse. The coefficients' own variance accounts for the Var e.
        """
        centre = np.average(self.errors, weights=self.shares)
        variance = np.average((np.array(self.errors) - centre) ** 2, weights=self.shares) * scale**2
        mean, step = self.mean(fitted, scale, inverse), 1e-3 * np.sqrt(variance)
        slope = (self.mean(fitted + step, scale, inverse) - mean) / step
        spread = self.mean(fitted, scale, lambda value: ((inverse(value) - mean) / slope) ** 2)
        return np.fmax(spread - variance, 0)
