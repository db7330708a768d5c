"""Whether the model explains more than chance would."""

from __future__ import annotations

import numpy as np

from fitline.checks.findings import Check
from fitline.checks.residual_view import ResidualView
from fitline.model.fit import Fit
from fitline.numerics.distributions import FTest
from fitline.text.display import p_statement

_NO_EVIDENCE = 0.05
# So few rows may well fail to show a relation that is there.
_FEW_DF = 20


def signal(fit: Fit, view: ResidualView | None) -> Check:
    goodness = fit.state.goodness
    test = fit.state.uncertainty.overall or _classical(fit, view)
    if test is None or goodness.why_no_inference or np.isnan(test.p_value):
        return Check.not_run("it needs a predictor, and residuals to compare it with")
    check = Check("passed", f"overall F test {p_statement(test.p_value)}", test._asdict())
    if test.p_value < _NO_EVIDENCE:
        return check
    seen = f"The predictors explain no more than chance would ({check.summary})."
    matters = "The effects that are shown may all be noise."
    advice = "Look for other predictors or another shape, or gather more rows."
    serious = goodness.n_obs - len(fit.state.estimate.kept) > _FEW_DF
    plain = "Chance alone could explain as much as the columns do."
    return check.found("signal", seen, matters, advice, plain=plain, serious=serious)


def _classical(fit: Fit, view: ResidualView | None) -> FTest | None:
    """For a fit with no test of its own, that of least squares on the same columns."""
    projection = fit.solution.projection if view is None else view.projection
    if projection is None or fit.state.quantile is not None:
        return None
    goodness, df = projection.goodness, projection.goodness.df_resid or 0
    slopes = len(projection.estimate.kept) - goodness.intercept
    if slopes < 1 or df < 1:
        return None
    ratio = goodness.r_squared / max(1 - goodness.r_squared, 1e-15)
    if view is not None and view.shared.resistance is not None:
        ratio = _resistant_ratio(view)
    return FTest.of(ratio * df / slopes, slopes, df)


def _resistant_ratio(view: ResidualView) -> float:
    """Explained over unexplained variation, by Huber's asymptotic variance of the residuals."""
    root, figures = view.random_root_weights, view.random_sample.figures
    fitted = figures.fitted / view.shared.unit
    if view.fit.state.goodness.intercept:
        fitted = fitted - np.average(fitted, weights=root**2)
    capped = view.random_residuals
    # Only the rows that are not capped move the fit.
    free = max(np.isclose(capped, root * figures.residual / view.shared.unit).mean(), 0.5)
    return float(np.square(root * fitted).sum() * free**2 / max(capped @ capped, 1e-15))
