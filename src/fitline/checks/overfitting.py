"""Too many terms for the rows: by their count, and by the error on rows held out."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from fitline.checks.findings import SIGNIFICANCE, Check
from fitline.checks.residuals import ResidualSums
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.numerics.distributions import FTest
from fitline.text.display import plain_number
from fitline.text.wording import count

if TYPE_CHECKING:
    from fitline.selection.penalties import PenaltyPath

ERROR_RATIO = 1.4
"""A held-out error that is so many times the expected one is a finding."""
_ROWS_PER_COEFFICIENT = 5


class _HeldOut(NamedTuple):
    """`can_warn` unless something other than overfitting may have made the error large."""

    name: str
    rmse: float
    can_warn: bool


def sample_size(fit: Fit) -> Check:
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
    plain = "There are few rows for so much detail, so other rows could give another answer."
    return check.found("sample_size", seen, matters, advice, plain=plain, serious=not penalised)


def overfitting(fit: Fit, sums: ResidualSums | None, influence: Check) -> Check | None:
    """None where no error was held out. `sums` are given if they have leave-one-out errors."""
    state = fit.state
    if state.quantile is not None:
        return _quantile_overfitting(state, state.quantile)
    training = state.goodness.residual / math.sqrt(state.goodness.total_weight)
    errors = list(_held_out_errors(fit, sums, influence, training))
    if not errors:
        return None
    figures = ", ".join(f"{error.name} {plain_number(error.rmse)}" for error in errors)
    evidence = {"train_rmse": training}
    evidence |= {f"{error.name.replace('-', '_')}_rmse": error.rmse for error in errors}
    rmse = evidence.get("test_rmse", errors[0].rmse)
    summary = f"RMSE: training {plain_number(training)}, {figures}"
    check = Check("passed", summary, evidence, size=rmse * rmse)
    if any(error.can_warn and error.rmse > ERROR_RATIO * training for error in errors):
        return _found_overfitting(check)
    return check


def _held_out_errors(
    fit: Fit, sums: ResidualSums | None, influence: Check, training: float
) -> Iterator[_HeldOut]:
    goodness, size = fit.state.goodness, len(fit.state.coef)
    if sums is not None and sums.isolated < goodness.n_obs:
        # One influential row inflates this figure by itself, and has its own finding.
        alone = influence.finding is not None and goodness.n_obs >= 10 * (size - 1)
        # So do the ends of a short straight line, which has no terms to spare.
        # Absorbed effects rest on few rows each, which does the coefficients no harm.
        can_warn = not alone and size > 2 and not goodness.absorbs
        yield _HeldOut("leave-one-out", training * math.sqrt(sums.press / sums.powers[1]), can_warn)
    if fit.selection is not None and fit.solution.projection is None:
        # The path that chose the penalty. Its module is slow to import for a plain fit.
        rmse = cast("PenaltyPath", fit.selection).chosen_rmse
        yield _HeldOut("cross-validated", rmse, can_warn=True)
    test = fit.state.record.metrics.get("test")
    if test and training and test["n_obs"]:
        ratio = FTest.of((test["rmse"] / training) ** 2, int(test["n_obs"]), goodness.n_obs)
        yield _HeldOut("test", test["rmse"], can_warn=ratio.p_value < SIGNIFICANCE / 2)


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
    if after <= ERROR_RATIO * before or chance >= SIGNIFICANCE / 2:
        return check
    return _found_overfitting(check)


def _found_overfitting(check: Check) -> Check:
    seen = f"The model does much worse on rows that it was not fitted to ({check.summary})."
    advice = "Use fewer terms, or gather more rows."
    plain = "It predicts new rows much worse than the rows that it learned from."
    matters = "Expect the larger error on new rows."
    return check.found("overfitting", seen, matters, advice, plain=plain)
