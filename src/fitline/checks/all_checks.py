"""All the checks of a fit, with those that need no look at the rows."""

from __future__ import annotations

import math

from fitline.checks.findings import Check, Remedy
from fitline.checks.remedies import Remedies
from fitline.checks.residual_checks import SIGNIFICANCE, ResidualChecks
from fitline.checks.residuals import ResidualPass, ResidualSums
from fitline.data.blocks import Kind
from fitline.design.formula.syntax import column_names, label
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.numerics.distributions import FTest
from fitline.problem.columns import closest_term
from fitline.problem.term_space import TermSpace
from fitline.text.display import plain_number
from fitline.text.wording import count, listing

TITLES = {
    "leakage": "Leakage",
    "sample_size": "Rows per coefficient",
    "curvature": "Curvature",
    "influence": "Influential rows",
    "unequal_variance": "Equal variance",
    "autocorrelation": "Autocorrelation",
    "collinearity": "Collinearity",
    "overfitting": "Held-out error",
    "normality": "Normal residuals",
}
NEEDS_PASS = "it needs another pass over the rows; ask for it with --checks"
_NOT_LEAST_SQUARES = "it applies to least squares only"
_ROWS_PER_COEFFICIENT = 5
_INFLATION = 10
_ERROR_RATIO = 1.4
_NEARLY_EQUAL = 0.995


def run_checks(
    fit: Fit,
    space: TermSpace | None,
    shared: ResidualPass,
    sums: ResidualSums | None,
    remedies: Remedies,
) -> dict[str, Check]:
    """Every check, in the order in which a reader should deal with what it finds."""
    state = fit.state
    reason = _NOT_LEAST_SQUARES if space is None else state.goodness.why_no_inference
    reason = reason or (NEEDS_PASS if sums is None else None)
    checks = dict.fromkeys(TITLES, Check.not_run(reason or ""))
    if reason is None and sums is not None:
        residuals = ResidualChecks(fit, shared, sums, remedies)
        checks |= {
            "curvature": residuals.curvature,
            "influence": residuals.influence,
            "unequal_variance": residuals.variance,
            "autocorrelation": residuals.autocorrelation,
            "normality": residuals.normality,
        }
    overfitting = _overfitting(state, None if reason else sums, checks["influence"], remedies)
    return checks | {
        "leakage": _leakage(fit, remedies),
        "sample_size": _sample_size(state, remedies),
        "collinearity": _collinearity(state, space, remedies),
        "overfitting": overfitting or checks["overfitting"],
    }


def why_no_inflation(state: State, space: TermSpace | None) -> str | None:
    if space is None:
        return _NOT_LEAST_SQUARES
    if len(state.estimate.aliased):
        return "some coefficients are not estimable, so their variance is infinite"
    return None if state.goodness.intercept else "variance inflation needs an intercept"


def _collinearity(state: State, space: TermSpace | None, remedies: Remedies) -> Check:
    if len(aliased := state.estimate.aliased):
        names = [state.design.names[index] for index in sorted(aliased)]
        return Check("passed", "an exact dependency", {"aliased": names}).found(
            "collinearity",
            f"The data cannot separate {listing(names)} from the other terms.",
            "Their effect is credited to the terms they depend on, which the notes name.",
            Remedy("Leave out one of the terms involved, or gather rows that tell them apart."),
        )
    if reason := why_no_inflation(state, space):
        return Check.not_run(reason)
    assert space is not None
    inflation = space.inflation_by_column()
    if len(inflation) < 2:
        return Check.not_run("it needs at least two predictors")
    ranked = sorted(inflation, key=lambda name: -inflation[name])
    worst, high = ranked[0], [name for name in ranked if inflation[name] > _INFLATION]
    check = Check("passed", f"largest VIF {plain_number(inflation[worst])} ({worst})", inflation)
    if not high:
        return check
    named = listing([f"{name} (VIF {plain_number(inflation[name])})" for name in high])
    return check.found(
        "collinearity",
        f"The other predictors nearly determine {named}.",
        "Their separate effects are uncertain, though predictions do not suffer.",
        remedies.without_column(f"Try leaving out {worst}.", worst),
    )


def _sample_size(state: State, remedies: Remedies) -> Check:
    if state.goodness.df_resid is None:
        return Check.not_run(_NOT_LEAST_SQUARES)
    rows, rank = state.goodness.n_obs, len(state.estimate.kept)
    summary = f"{count(rows, 'row')} for {count(rank, 'coefficient')}"
    check = Check("passed", summary, {"rows_per_coefficient": rows / max(rank, 1)})
    if rows >= _ROWS_PER_COEFFICIENT * rank:
        return check
    remedy = Remedy("Gather more rows.")
    if rank > 3:
        remedy = remedies.with_method(
            "Gather more rows, use fewer terms, or try ridge.", "overfitting"
        )
    matters = "The fit follows their noise, R² flatters it, and the other checks can see little."
    return check.found("sample_size", f"The fit has only {summary}.", matters, remedy)


def _overfitting(
    state: State, sums: ResidualSums | None, influence: Check, remedies: Remedies
) -> Check | None:
    goodness, metrics = state.goodness, state.record.metrics
    training = goodness.residual / math.sqrt(goodness.total_weight)
    held_out, large = {}, {}
    if sums is not None and sums.isolated < goodness.n_obs:
        held_out["leave-one-out"] = training * math.sqrt(sums.press / sums.powers[1])
        # One influential row inflates this figure by itself, and has its own finding.
        large["leave-one-out"] = influence.finding is None or goodness.n_obs < 10 * (
            len(state.coef) - 1
        )
    if metrics and training and metrics["test"]["n_obs"]:
        held_out["test"] = metrics["test"]["rmse"]
        sizes = int(metrics["test"]["n_obs"]), goodness.n_obs
        large["test"] = (
            FTest.of((held_out["test"] / training) ** 2, *sizes).p_value < SIGNIFICANCE / 2
        )
    if not held_out:
        return None
    figures = ", ".join(f"{name} {plain_number(error)}" for name, error in held_out.items())
    evidence = {
        f"{n.replace('-', '_')}_rmse": e for n, e in {"train": training, **held_out}.items()
    }
    check = Check("passed", f"RMSE: training {plain_number(training)}, {figures}", evidence)
    if not any(large[name] and error > _ERROR_RATIO * training for name, error in held_out.items()):
        return check
    remedy = Remedy("Use fewer terms, or gather more rows.")
    if goodness.df_resid is not None and len(state.coef) > 3:
        remedy = remedies.with_method("Use fewer terms, or try ridge.", "overfitting")
    seen = f"The model does much worse on rows that it was not fitted to ({check.summary})."
    return check.found("overfitting", seen, "Expect the larger error on new rows.", remedy)


def _leakage(fit: Fit, remedies: Remedies) -> Check:
    state, request, closest = fit.state, fit.state.design.request, closest_term(fit.problem)
    if closest is None or state.goodness.constant_response:
        return Check.not_run("it needs a numeric predictor and a response that varies")
    index, share = closest
    names, term = column_names(*request.terms[index]), request.term_label(index)
    r = math.sqrt(share)
    check = Check("passed", f"closest predictor {term}, |r| = {r:.4f}", {"term": term, "abs_r": r})
    if state.cleaning.wanted[names[0]] == Kind.DATE:
        return check
    # A lone predictor may well follow the response closely; then only a near copy is suspect.
    lone = len(request.predictor_columns) == 1
    if share < _NEARLY_EQUAL or (lone and not _same_range(state, names[0])):
        return check
    advice = f"Unless {names[0]} is known before the response is, leave it out."
    return check.found(
        "leakage",
        f"{term} all but equals {label(request.response)} (|r| = {r:.4f}).",
        "If it was worked out from the response, the fit is too good to be true.",
        Remedy(advice) if lone else remedies.without_column(advice, names[0]),
    )


def _same_range(state: State, name: str) -> bool:
    ours = state.extents[name]
    theirs = state.extents[column_names(state.design.request.response)[0]]
    gap = max(abs(ours.low - theirs.low), abs(ours.high - theirs.high))
    return gap <= 0.03 * (theirs.high - theirs.low)
