"""Quantile regression as R's `quantreg::rq` defines it, with the `nid` errors of `summary.rq`."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

from fitline.covariance.uncertainty import Uncertainty
from fitline.methods.base import Method, Solution, no_standard_errors
from fitline.numerics.sandwich import depends_on
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_norms
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.projection import Projection
from fitline.problem.quantile import Balance, DensitySandwich, QuantileProblem
from fitline.problem.trials import Trial
from fitline.text.arguments import is_number, refuse
from fitline.text.errors import Note
from fitline.text.wording import count, listing, percentile, printable

_NO_DENSITY = "the fits of the quantiles on either side coincide, for ties or too few rows"
_NOT_UNIQUE = (
    "The optimum is not unique: other coefficients fit exactly as well, as any value between the "
    "middle two is a median. These are from the low end."
)
_NOTHING = "nothing is estimable"
_FEWEST_BEYOND = 5
_MANY_TIES = 0.05


@dataclass(frozen=True)
class Quantile(Method):
    name = "quantile"
    title = "quantile regression"

    quantile: float = 0.5

    def __post_init__(self) -> None:
        if not (is_number(self.quantile) and 0 < self.quantile < 1):
            wanted = "one number between 0 and 1, such as 0.9 for the 90th percentile"
            refuse("quantile", wanted, self.quantile)
        object.__setattr__(self, "quantile", float(self.quantile))

    @property
    def predicted_quantile(self) -> float:
        return self.quantile

    @property
    def shown_options(self) -> dict[str, float]:
        return {"quantile": self.quantile}

    def fit(self, problem: FormulaProblem) -> Solution:
        start, tau = Projection.of(problem), self.quantile
        rows, h = QuantileProblem(start), hall_sheather(tau, problem.row_count)
        fit, lower, upper = rows.fits([tau, tau - h, tau + h])
        estimate, balance = rows.estimate(fit), rows.balance(fit, tau)
        notes = [] if fit.is_unique else [Note(_NOT_UNIQUE, "caution")]
        reason = start.goodness.why_no_inference or balance.goodness.why_no_inference
        if reason or not len(estimate.kept):
            uncertainty = Uncertainty.undefined(len(estimate.sizes), reason or _NOTHING, "nid")
        else:
            sandwich = rows.sandwich(lower, upper, 2 * h)
            uncertainty = _uncertainty(start, estimate, sandwich, tau)
            notes += _cautions(start, balance, sandwich, uncertainty, tau)
        if uncertainty.reason is not None:
            notes.append(no_standard_errors(uncertainty.reason))
        if problem.dataset.cleaning.weights is not None:
            notes.append(Note("As in R's rq, a weight multiplies its row's loss.", "remark"))
        has_signs = not (_has_many_ties(start, balance) or _is_extreme(tau, problem.row_count))
        return Solution(
            estimate=estimate,
            coef=estimate.coefficients(),
            column_norms=start.column_norms,
            goodness=balance.goodness,
            uncertainty=uncertainty,
            details=_details(balance, tau, is_unique=fit.is_unique),
            notes=tuple(notes),
            resistance=partial(_sign_weights, tau) if has_signs else None,
        )

    def trial(self, problem: FormulaProblem) -> Trial:
        rows = QuantileProblem(Projection.of(problem))
        trial = Trial.of(problem, [rows.estimate(*rows.fits([self.quantile]))])
        # Cross-products cannot give the pinball loss.
        return replace(trial, held=None)


def hall_sheather(tau: float, size: int) -> float:
    """The bandwidth for 95% intervals, halved until both neighbours of tau are quantiles."""
    normal = NormalDist()
    z = normal.inv_cdf(tau)
    h = math.cbrt(normal.inv_cdf(0.975) ** 2 * 1.5 * normal.pdf(z) ** 2 / (2 * z * z + 1) / size)
    while h >= min(tau, 1 - tau):
        h /= 2
    return h


def _sign_weights(tau: float, residuals: Floats) -> Floats:
    """What turns residuals into their signs, with mean 0 and variance 1: all that the fit sees."""
    signs = (tau - (residuals < 0)) / math.sqrt(tau * (1 - tau))
    return np.divide(signs, residuals, out=np.zeros(len(signs)), where=np.abs(residuals) > 1e-11)


def _uncertainty(
    start: Projection, estimate: Estimate, sandwich: DensitySandwich, tau: float
) -> Uncertainty:
    root = math.sqrt(tau * (1 - tau)) * sandwich.root
    std_err = row_norms(estimate.reported(root))
    std_err[depends_on(start.readout, sandwich.unknown)] = np.nan
    if np.isnan(std_err).all():
        return Uncertainty.undefined(len(std_err), _NO_DENSITY, "nid")
    found = Uncertainty(
        cov="nid",
        description="nid standard errors",
        std_err=std_err,
        root=root,
        unknown_directions=start.inverse @ sandwich.unknown.T if len(sandwich.unknown) else None,
        df=start.df_resid,
    )
    slopes = start.upper[1:]
    if not (start.goodness.intercept and len(slopes)):
        return found
    return replace(found, overall=found.wald_test(estimate, slopes, slopes @ estimate.working))


def _is_extreme(tau: float, size: int) -> bool:
    return size * min(tau, 1 - tau) < _FEWEST_BEYOND and tau != 0.5


def _has_many_ties(start: Projection, balance: Balance) -> bool:
    extra = balance.rows_on - len(start.estimate.kept)
    return extra > max(len(start.estimate.kept), _MANY_TIES * start.problem.row_count)


def _cautions(
    start: Projection,
    balance: Balance,
    sandwich: DensitySandwich,
    uncertainty: Uncertainty,
    tau: float,
) -> list[Note]:
    """Why the standard errors, which hold for many rows of a continuous response, may not."""
    texts, size = [], start.problem.row_count
    if _is_extreme(tau, size):
        texts.append(
            f"Of {count(size, 'row')}, fewer than {_FEWEST_BEYOND} can lie beyond the "
            f"{percentile(tau)}, so the fit rests on the most extreme ones, and any standard "
            "errors are too small as a rule."
        )
    if uncertainty.root is not None:
        lacking = np.isnan(uncertainty.std_err)
        if names := [start.problem.design.names[at] for at in start.estimate.kept if lacking[at]]:
            texts.append(f"The standard error of {listing(names)} is undefined: {_NO_DENSITY}.")
        if _has_many_ties(start, balance):
            texts.append(
                f"{count(balance.rows_on, 'row')} lie exactly on the fit. The standard errors "
                "assume a response with few ties, so do not rely on them."
            )
        if sandwich.crossed:
            rows = count(sandwich.crossed, "row")
            texts.append(
                f"The fits of the quantiles on either side cross at {rows}, which the standard "
                "errors take to have no density."
            )
    return [Note(printable(text), "caution") for text in texts]


def _details(balance: Balance, tau: float, *, is_unique: bool) -> dict[str, Any]:
    has_spread = balance.constant_loss > 0 and not balance.goodness.constant_response
    return {
        "quantile": tau,
        "pinball_loss": balance.loss,
        "pseudo_r_squared": 1 - balance.loss / balance.constant_loss if has_spread else None,
        "share_below": balance.share_below,
        "share_on": balance.share_on,
        "unique": is_unique,
    }
