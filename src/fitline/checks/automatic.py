"""The checks that differ for a model that found its own terms and calibrated its own intervals.

It has no tests to spoil, so the shape of its errors and the overlap of its columns do not matter.
"""

from __future__ import annotations

import numpy as np

from fitline.checks.curvature import found_curvature
from fitline.checks.findings import SIGNIFICANCE, Check
from fitline.checks.influence import check_for_typing
from fitline.checks.overfitting import ERROR_RATIO
from fitline.checks.residual_view import ResidualView
from fitline.checks.statistics import spread_by_columns
from fitline.effects.phrases import capitalized
from fitline.model.state import State
from fitline.numerics.distributions import FTest
from fitline.numerics.types import Floats
from fitline.text.display import p_statement, plain_number
from fitline.text.wording import count

_FEWEST_ROWS = 30
# Chance alone seldom gives a held-out R² above this many over the rows.
_CHANCE_ROWS = 8
_CURVED_SHARE, _VARIANCE_VARIATION = 0.05, 0.5
# A row is far out if it has this share of the squared errors, and is this many times the others'.
_OUTLIER_SHARE, _OUTLIER_SIZE = 0.15, 6
_FEWEST_TESTED = 10


def held_out_checks(state: State) -> dict[str, Check]:
    """Those that need no look at the rows."""
    found, rows = state.method.details["left_out"], state.goodness.n_obs
    size = Check("passed", count(rows, "row"), {"rows": rows})
    if rows < _FEWEST_ROWS:
        seen = f"The model was chosen on only {count(rows, 'row')}."
        matters = "Another sample would give other terms, and its intervals are rough."
        advice = "Gather more rows, or write the formula."
        plain = f"It rests on only {count(rows, 'row')}, so other rows could give another answer."
        size = size.found("sample_size", seen, matters, advice, plain=plain)
    return {
        "sample_size": size,
        "signal": _signal(found["r_squared"], rows),
        "overfitting": _overfitting(state, found["rmse"]),
    }


def _signal(share: float | None, rows: int) -> Check:
    if share is None:
        return Check.not_run("the response is constant")
    check = Check("passed", f"held-out R² {share:.2f}", {"r_squared": share})
    if share > min(_CHANCE_ROWS / rows, 0.5):
        return check
    better = "hardly" if share > 0 else "no"
    seen = f"The columns predict {better} better than the average does ({check.summary})."
    matters = "Any effect that is shown may be noise."
    advice = "Look for other columns, or gather more rows."
    plain = f"It predicts {better} better than guessing the average."
    return check.found("signal", seen, matters, advice, plain=plain)


def _overfitting(state: State, left_out: float) -> Check:
    summary, evidence = f"RMSE: left out {plain_number(left_out)}", {"left_out_rmse": left_out}
    test = state.record.metrics.get("test")
    if not test:
        return Check("passed", summary, evidence)
    summary += f", test {plain_number(test['rmse'])}"
    check = Check("passed", summary, evidence | {"test_rmse": test["rmse"]})
    if test["n_obs"] < _FEWEST_TESTED or not test["rmse"] > ERROR_RATIO * left_out:
        return check
    seen = f"The model does much worse on the test rows than it expected to ({summary})."
    advice = "Look for what sets the test rows apart."
    plain = "It predicts the rows kept for testing much worse than expected."
    matters = "Expect the larger error on new rows."
    return check.found("overfitting", seen, matters, advice, plain=plain)


def calibrated_checks(view: ResidualView) -> dict[str, Check]:
    """Each residual is taken over the size that the model expects of it."""
    standardized = _standardized(view)
    return {
        "curvature": _curvature(view, standardized),
        "influence": _outliers(view, standardized),
        "unequal_variance": _variance(view, standardized),
    }


def _standardized(view: ResidualView) -> Floats:
    errors, figures = view.fit.state.error_model, view.sums.sample.figures
    assert errors is not None
    held, way_back = errors.held(figures.fitted), view.fit.state.design.way_back
    missed = (figures.residual + figures.fitted - held) * view.root_weights
    if errors.floor is not None:
        # A fit below the floor predicts the floor, and misses no row that lies on it.
        actual = way_back(figures.fitted + figures.residual)
        on_floor = actual <= errors.floor + 1e-9 * np.ptp(actual)
        missed[on_floor & (errors.mean(held, way_back) <= errors.floor)] = 0
    return np.asarray(missed / errors.scale(held) / np.sqrt(errors.weight))


def _curvature(view: ResidualView, standardized: Floats) -> Check:
    """Ramsey's RESET, on the ranks of the fitted values so that no few rows decide it."""
    fitted = view.sums.sample.figures.fitted[view.sums.sample.random]
    residuals = standardized[view.sums.sample.random]
    # Fitted values that differ only by rounding would be ranked by their own residuals.
    places = np.round((fitted - fitted.min()) / view.shared.unit, 6)
    distinct, ranks = np.unique(places, return_inverse=True)
    if len(distinct) < 5 or len(fitted) < 10:
        return Check("passed", "too few different predictions to bend", size=0.0)
    powers = np.linalg.qr(np.vander(ranks / len(distinct), 4, increasing=True))[0]
    effects = (residuals @ powers) ** 2
    curved, left = effects[2:].sum(), max(residuals @ residuals - effects.sum(), 1e-300)
    test = FTest.of(curved / 2 / left * (len(fitted) - 4), 2, len(fitted) - 4)
    share = float(curved / (curved + left))
    check = Check("passed", f"RESET {p_statement(test.p_value)}", test._asdict(), size=share)
    if test.p_value >= SIGNIFICANCE or share < _CURVED_SHARE:
        return check
    seen = f"The residuals curve against the predictions, by {share:.0%} of their variation."
    advice = "Look for a limit in the response, or for a column that the table lacks."
    return found_curvature(check, seen, advice)


def _outliers(view: ResidualView, standardized: Floats) -> Check:
    if view.yes_no:
        return Check.not_run("the rarer answers of a yes/no response are no outliers")
    source, figures = view.fit.study.source, view.sums.sample.figures
    squares, random = standardized**2, view.sums.sample.random
    usual = float(np.median(squares[random])) / 0.455
    total = squares[random].mean() * (view.size - random.sum())
    shares = squares / max(total + squares.sum(), 1e-300)
    far = figures.positions[(shares > _OUTLIER_SHARE) & (squares > _OUTLIER_SIZE**2 * usual)]
    summary = f"the worst row has {shares.max():.0%} of the squared error"
    check = Check("passed", summary, {"rows": list(source.row_ids(far))}, size=shares.max())
    if not len(far):
        return check
    rows, one = source.name_rows(far), len(far) == 1
    seen = f"{capitalized(rows)} {'lies' if one else 'lie'} far from the fit ({summary})."
    matters = "The model may have bent to reach so far."
    advice = check_for_typing(len(far))
    plain = f"The result may be skewed by {count(len(far), 'unusual row')}."
    return check.found("influence", seen, matters, advice, plain=plain)


def _variance(view: ResidualView, standardized: Floats) -> Check:
    columns = list(view.numbers.values())
    test = spread_by_columns(standardized[view.sums.sample.random], columns)
    check = Check("passed", "the intervals follow the spread of the errors", size=0.0)
    if test is None or test.p_value >= SIGNIFICANCE or test.variation < _VARIANCE_VARIATION:
        return check
    summary = f"against the predictors, {p_statement(test.p_value)}"
    seen = f"Some rows scatter more than others with like predictions ({summary})."
    matters = "The intervals hold on the whole, but are too narrow for those rows."
    advice = "Weight the rows by the inverse of their variance, if it is known."
    check = Check("passed", summary, test._asdict())
    plain = "Some predictions are less precise than their margins say."
    return check.found("unequal_variance", seen, matters, advice, plain=plain, serious=False)
