"""From a projection and a kind of standard errors to the uncertainty of its coefficients."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fitline.covariance.base import Covariance, Sandwich
from fitline.covariance.uncertainty import Uncertainty
from fitline.numerics.distributions import FTest
from fitline.numerics.sandwich import depends_on
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_norms
from fitline.problem.projection import Projection, scorer_of
from fitline.text.errors import Note
from fitline.text.wording import listing, printable

# A robust standard error below this share of the classical one is rounding.
_NOISE = 1e-6


def uncertainty_of(
    projection: Projection, covariance: Covariance | None
) -> tuple[Uncertainty, tuple[Note, ...]]:
    """With no `covariance`, the errors are the classical ones."""
    estimate, goodness = projection.estimate, projection.goodness
    reason = goodness.why_no_inference or (None if len(estimate.kept) else "nothing is estimable")
    texts: list[str] = []
    if reason is not None:
        found = Uncertainty.undefined(len(estimate.sizes), reason)
    elif covariance is None:
        found = _classical(projection)
    else:
        scorer = scorer_of(estimate, goodness.sigma, projection)
        sandwich = covariance.sandwich(projection, scorer)
        found, texts = _robust(projection, sandwich)
    if found.reason is not None:
        texts = [f"Standard errors, p-values and intervals are undefined: {found.reason}."]
    return found, tuple(Note(printable(text), "caution") for text in texts)


def _tested_effects(projection: Projection) -> Floats:
    """Those of the overall test, in units of sigma: all but the intercept's, which is first."""
    goodness = projection.goodness
    return projection.effects()[int(goodness.intercept) :] / goodness.sigma


def _classical(projection: Projection) -> Uncertainty:
    sigma, df = projection.goodness.sigma, projection.df_resid
    effects = _tested_effects(projection)
    return Uncertainty(
        cov="classical",
        description="",
        std_err=sigma * row_norms(projection.readout),
        root=sigma * projection.inverse,
        df=df,
        overall=FTest.of_effects(effects, df) if len(effects) else None,
    )


def _robust(projection: Projection, sandwich: Sandwich) -> tuple[Uncertainty, list[str]]:
    readout, sigma, why = projection.readout, projection.goodness.sigma, sandwich.why_undefined
    variances, directions = np.linalg.eigh(sandwich.middle)
    half = directions * np.sqrt(np.where(variances > _NOISE**2, variances, 0))
    classical, robust = row_norms(readout), row_norms(readout @ half)
    undefined, unknown_directions = robust <= _NOISE * classical, None
    if sandwich.isolated_rows is not None:
        unknown_directions = projection.inverse @ sandwich.isolated_rows.T
        undefined |= depends_on(readout, sandwich.isolated_rows)
    if sandwich.freedom is not None:
        undefined |= (sandwich.freedom.coef_df == 0) & ~np.isnan(classical)
    robust[undefined] = np.nan
    if np.isnan(robust).all():
        return Uncertainty.undefined(len(robust), why, sandwich.cov), []

    texts = [sandwich.caution] if sandwich.caution else []
    if variances[0] < -_NOISE * variances[-1]:
        texts.append("The variance came out negative in some direction, and was set to zero.")
    if undefined.any():
        names = projection.problem.design.names
        terms = listing([names[index] for index in np.flatnonzero(undefined)])
        texts.append(f"The standard error of {terms} is undefined: {why}.")
    found = Uncertainty(
        cov=sandwich.cov,
        description=sandwich.description,
        std_err=sigma * robust,
        root=sigma * projection.inverse @ half,
        unknown_directions=unknown_directions,
        df=sandwich.df,
        freedom=sandwich.freedom,
    )
    effects = sigma * _tested_effects(projection)
    if not len(effects):
        return found, texts
    overall = found.wald_test(projection.estimate, projection.upper[-len(effects) :], effects)
    if overall is None:
        texts.append(f"The overall F test is undefined: {why}.")
    return replace(found, overall=overall), texts
