"""All the checks of a fit, and which of them apply to it."""

from __future__ import annotations

from fitline.checks.automatic import calibrated_checks, held_out_checks
from fitline.checks.collinearity import collinearity
from fitline.checks.curvature import curvature
from fitline.checks.dependence import autocorrelation
from fitline.checks.findings import Check
from fitline.checks.influence import influence
from fitline.checks.lack_of_fit import lack_of_fit
from fitline.checks.leakage import leakage
from fitline.checks.normality import normality
from fitline.checks.overfitting import overfitting, sample_size
from fitline.checks.residual_view import ResidualView
from fitline.checks.residuals import ResidualSums
from fitline.checks.seasons import season
from fitline.checks.signal import signal
from fitline.checks.variance import unequal_variance
from fitline.model.fit import Fit
from fitline.problem.term_space import TermSpace

TITLES = {
    "leakage": "Leakage",
    "sample_size": "Rows per coefficient",
    "season": "Seasons",
    "curvature": "Curvature",
    "lack_of_fit": "Lack of fit",
    "signal": "More than chance",
    "influence": "Influential rows",
    "unequal_variance": "Equal variance",
    "autocorrelation": "Autocorrelation",
    "collinearity": "Collinearity",
    "overfitting": "Held-out error",
    "normality": "Normal residuals",
}
NEEDS_PASS = "it needs another pass over the rows; ask for it with --checks"
_OF_RESIDUALS = ("curvature", "influence", "unequal_variance", "autocorrelation", "normality")
_NO_RESIDUALS = "the fit leaves no residuals"


def run_checks(
    fit: Fit, space: TermSpace | None, sums: ResidualSums | None, view: ResidualView | None
) -> dict[str, Check]:
    """Every check, in the order in which a reader should deal with what it finds.

    Those of seasons and of lack of fit are there only for a table with a date or with replicates.
    """
    state = fit.state
    reason = state.goodness.why_no_inference or (NEEDS_PASS if sums is None else _NO_RESIDUALS)
    if reason == _NO_RESIDUALS and state.quantile is not None:
        reason = "too many rows tie with the fit, or too few lie beyond it"
    if state.is_automatic:
        checks = _of_automatic(fit, view, reason)
    else:
        checks = _of_written(fit, space, view, reason)
    checks["leakage"] = leakage(fit)
    if view is not None:
        checks["autocorrelation"] = autocorrelation(view, checks["curvature"])
        if view.shared.date is not None:
            checks["season"] = season(view, view.shared.date)
    return {name: checks[name] for name in TITLES if name in checks}


def _of_automatic(fit: Fit, view: ResidualView | None, reason: str) -> dict[str, Check]:
    checks = {name: Check.not_run(reason) for name in _OF_RESIDUALS if name != "normality"}
    if view is not None:
        checks = calibrated_checks(view)
    return checks | held_out_checks(fit.state)


def _of_written(
    fit: Fit, space: TermSpace | None, view: ResidualView | None, reason: str
) -> dict[str, Check]:
    """`reason` says why there is no `view`."""
    checks, press = dict.fromkeys(_OF_RESIDUALS, Check.not_run(reason)), None
    if view is not None:
        checks = _residual_checks(view)
        reason = "it needs least squares, test rows or a penalty that is cross-validated"
        if view.shared.has_leverage:
            press = view.sums
        elif space is not None:
            reason = view.why_no_leverage
        if view.shared.resistance is not None and view.projection is not None:
            # Resisting outliers does nothing for columns that overlap, as a penalty does.
            space = TermSpace(view.projection)
    return checks | {
        "sample_size": sample_size(fit),
        "signal": signal(fit, view),
        "collinearity": collinearity(fit.state, space),
        "overfitting": overfitting(fit, press, checks["influence"]) or Check.not_run(reason),
    }


def _residual_checks(view: ResidualView) -> dict[str, Check]:
    checks = {
        "curvature": curvature(view),
        "influence": influence(view),
        "unequal_variance": unequal_variance(view),
        "normality": normality(view),
    }
    # A penalty misses the means on purpose, and so does a quantile.
    misses = view.fit.study.options.method.depends_on_basis or view.fit.state.quantile is not None
    if not misses and (found := lack_of_fit(view)):
        checks["lack_of_fit"] = found
    return checks
