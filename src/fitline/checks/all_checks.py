"""All the checks of a fit, with those that need no look at the rows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from fitline.checks.dependence import autocorrelation
from fitline.checks.findings import NOT_LEAST_SQUARES, SIGNIFICANCE, Check
from fitline.checks.found import CalibratedResiduals, held_out_checks
from fitline.checks.influence import influence
from fitline.checks.lack_of_fit import lack_of_fit
from fitline.checks.residual_checks import ResidualChecks
from fitline.checks.residual_view import ResidualView
from fitline.checks.residuals import ResidualSums
from fitline.checks.seasons import season
from fitline.checks.signal import signal
from fitline.data.blocks import Kind
from fitline.design.formula.syntax import column_names, label
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.numerics.distributions import FTest
from fitline.problem.columns import closest_term
from fitline.problem.term_space import TermSpace
from fitline.text.display import plain_number
from fitline.text.wording import count, listing

if TYPE_CHECKING:
    from fitline.selection.penalties import PenaltyPath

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
_ROWS_PER_COEFFICIENT = 5
_SEPARATE = "Leave out one of the terms involved, or gather rows that tell them apart."
_INFLATION = 10
_ERROR_RATIO = 1.4
_NEARLY_EQUAL = 0.995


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
    if state.error_model is not None:
        return _of_found_model(fit, view, reason)
    checks = dict.fromkeys(_OF_RESIDUALS, Check.not_run(reason))
    if view is not None:
        checks = _residual_checks(view)
        reason = "it needs least squares, test rows or a penalty that is cross-validated"
        if space is not None and not view.shared.has_leverage:
            reason = view.why_no_leverage
    press = sums if view is not None and view.shared.has_leverage else None
    if view is not None and view.shared.resistance is not None and view.projection is not None:
        # Resisting outliers does nothing for columns that overlap, as a penalty does.
        space = TermSpace(view.projection)
    checks |= {
        "leakage": _leakage(fit),
        "sample_size": _sample_size(fit),
        "signal": signal(fit, view),
        "collinearity": _collinearity(state, space),
        "overfitting": _overfitting(fit, press, checks["influence"]) or Check.not_run(reason),
    }
    return {name: checks[name] for name in TITLES if name in checks}


def _of_found_model(fit: Fit, view: ResidualView | None, reason: str) -> dict[str, Check]:
    checks = {name: Check.not_run(reason) for name in _OF_RESIDUALS if name != "normality"}
    if view is not None:
        checks = CalibratedResiduals(view).checks()
        checks["autocorrelation"] = autocorrelation(view, checks["curvature"])
        if view.shared.date is not None:
            checks["season"] = season(view, view.shared.date)
    checks |= held_out_checks(fit.state) | {"leakage": _leakage(fit)}
    return {name: checks[name] for name in TITLES if name in checks}


def _residual_checks(view: ResidualView) -> dict[str, Check]:
    residuals = ResidualChecks(view)
    checks = {
        "curvature": residuals.curvature,
        "influence": influence(view),
        "unequal_variance": residuals.variance,
        "autocorrelation": autocorrelation(view, residuals.curvature),
        "normality": residuals.normality,
    }
    if view.shared.date is not None:
        checks["season"] = season(view, view.shared.date)
    # A penalty misses the means on purpose, and so does a quantile.
    misses = view.fit.study.options.method.depends_on_basis or view.fit.state.quantile is not None
    if not misses and (found := lack_of_fit(view)):
        checks["lack_of_fit"] = found
    return checks


def why_no_inflation(state: State, space: TermSpace | None) -> str | None:
    if space is None:
        return NOT_LEAST_SQUARES
    if len(state.estimate.aliased):
        return "some coefficients are not estimable, so their variance is infinite"
    return None if state.goodness.is_centred else "variance inflation needs an intercept"


def _collinearity(state: State, space: TermSpace | None) -> Check:
    if len(aliased := state.estimate.aliased):
        names = [state.design.names[index] for index in sorted(aliased)]
        check = Check("passed", "an exact dependency", {"aliased": names})
        if state.absorbed is not None and not state.estimate.mix.any():
            seen = f"The absorbed effects determine {listing(names)}."
            matters = "Such a term gets no coefficient, and takes nothing from the others."
            advice = "To estimate it, absorb only factors within whose levels it varies."
            return check.found("collinearity", seen, matters, advice, serious=False)
        return check.found(
            "collinearity",
            f"The data cannot separate {listing(names)} from the other terms.",
            "Their effect is credited to the terms they depend on, which the notes name.",
            _SEPARATE,
        )
    if reason := why_no_inflation(state, space):
        return Check.not_run(reason)
    assert space is not None
    inflation = space.inflation_by_column()
    if len(inflation) < 2:
        return Check("not run", "it needs at least two predictors", size=1.0)
    ranked = sorted(inflation, key=lambda name: -inflation[name])
    worst, high = ranked[0], [name for name in ranked if inflation[name] > _INFLATION]
    summary = f"largest VIF {plain_number(inflation[worst])} ({worst})"
    check = Check("passed", summary, inflation, size=inflation[worst])
    if not high:
        return check
    named = listing([f"{name} (VIF {plain_number(inflation[name])})" for name in high])
    return check.found(
        "collinearity",
        f"The other predictors nearly determine {named}.",
        "Their separate effects are uncertain, though predictions do not suffer.",
        _SEPARATE,
    )


def _sample_size(fit: Fit) -> Check:
    state, penalised = fit.state, fit.study.options.method.resists == "overfitting"
    rows, rank = state.goodness.n_obs, len(state.estimate.kept)
    if penalised:
        rank = int(np.count_nonzero(state.coef))
    summary = f"{count(rows, 'row')} for {count(rank, 'coefficient')}"
    check = Check("passed", summary, {"rows_per_coefficient": rows / max(rank, 1)})
    # A plot shows all that there is to a straight line, so its intercept is not counted.
    if rows >= _ROWS_PER_COEFFICIENT * (rank if rank > 2 else 1):
        return check
    matters = "The fit follows their noise, R² flatters it, and the other checks can see little."
    if penalised:
        matters = "The penalty allows for it, but R² flatters the fit."
    advice = "Gather more rows, or use fewer terms." if rank > 2 else "Gather more rows."
    seen = f"The fit has only {summary}."
    return check.found("sample_size", seen, matters, advice, serious=not penalised)


def _overfitting(fit: Fit, sums: ResidualSums | None, influence: Check) -> Check | None:
    state = fit.state
    if state.quantile is not None:
        return _quantile_overfitting(state, state.quantile)
    goodness, metrics = state.goodness, state.record.metrics
    training = goodness.residual / math.sqrt(goodness.total_weight)
    held_out, large = {}, {}
    if sums is not None and sums.isolated < goodness.n_obs:
        held_out["leave-one-out"] = training * math.sqrt(sums.press / sums.powers[1])
        # One influential row inflates this figure by itself, and has its own finding.
        alone = influence.finding is not None and goodness.n_obs >= 10 * (len(state.coef) - 1)
        # So do the ends of a short straight line, which has no terms to spare.
        # Absorbed effects rest on few rows each, which does the coefficients no harm.
        large["leave-one-out"] = not alone and len(state.coef) > 2 and not goodness.absorbs
    if fit.selection is not None and fit.solution.projection is None:
        # The path that chose the penalty. Its module is slow to import for a plain fit.
        held_out["cross-validated"] = cast("PenaltyPath", fit.selection).chosen_rmse
        large["cross-validated"] = True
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
    summary, first = (
        f"RMSE: training {plain_number(training)}, {figures}",
        next(iter(held_out.values())),
    )
    error = held_out.get("test", first)
    check = Check("passed", summary, evidence, size=error * error)
    if not any(large[name] and error > _ERROR_RATIO * training for name, error in held_out.items()):
        return check
    return _found_overfitting(check)


def _quantile_overfitting(state: State, tau: float) -> Check:
    train, test = (state.record.metrics.get(part, {}) for part in ("train", "test"))
    if not (test.get("n_obs") and train["pinball_loss"]):
        return Check.not_run("it needs test rows, and a fit that is not exact")
    before, after = train["pinball_loss"], test["pinball_loss"]
    summary = f"pinball loss: training {plain_number(before)}, test {plain_number(after)}"
    evidence = {"train_pinball_loss": before, "test_pinball_loss": after}
    check = Check("passed", summary, evidence, size=after * after)
    # The few rows beyond the quantile decide how far the loss varies by chance.
    sizes = [math.ceil(2 * min(tau, 1 - tau) * part["n_obs"]) for part in (test, train)]
    chance = FTest.of((after / before) ** 2, sizes[0], sizes[1]).p_value
    if after <= _ERROR_RATIO * before or chance >= SIGNIFICANCE / 2:
        return check
    return _found_overfitting(check)


def _found_overfitting(check: Check) -> Check:
    seen = f"The model does much worse on rows that it was not fitted to ({check.summary})."
    advice = "Use fewer terms, or gather more rows."
    return check.found("overfitting", seen, "Expect the larger error on new rows.", advice)


def _leakage(fit: Fit) -> Check:
    state, request, closest = fit.state, fit.state.design.request, closest_term(fit.problem)
    if closest is None or state.goodness.constant_response:
        why = "it needs a numeric predictor and a response that varies"
        return Check("not run", why, size=1.0)
    index, share = closest
    names, term = column_names(*request.terms[index]), request.term_label(index)
    r = math.sqrt(share)
    summary = f"closest predictor {term}, |r| = {r:.4f}"
    check = Check("passed", summary, {"term": term, "abs_r": r}, size=1 / max(1 - share, 1e-15))
    if state.cleaning.wanted[names[0]] == Kind.DATE:
        return check
    # A lone predictor may well follow the response closely; then only a near copy is suspect.
    lone = len(state.method.details.get("choices", request.predictor_columns)) == 1
    if share < _NEARLY_EQUAL or (lone and not _same_range(state, names[0])):
        return check
    advice = f"Unless {names[0]} is known before the response is, leave it out."
    return check.found(
        "leakage",
        f"{term} all but equals {label(request.response)} (|r| = {r:.4f}).",
        "If it was worked out from the response, the fit is too good to be true.",
        advice,
    )


def _same_range(state: State, name: str) -> bool:
    ours = state.extents.get(name)
    theirs = state.extents.get(column_names(state.design.request.response)[0])
    if ours is None or theirs is None:
        return False
    gap = max(abs(ours.low - theirs.low), abs(ours.high - theirs.high))
    return gap <= 0.03 * (theirs.high - theirs.low)
