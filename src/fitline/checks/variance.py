"""Whether some rows scatter more than others."""

from __future__ import annotations

from fitline.checks.findings import NO_ROOM, SIGNIFICANCE, Check
from fitline.checks.residual_view import ResidualView
from fitline.checks.statistics import (
    Spread,
    breusch_pagan,
    spread_by_columns,
    spread_by_fit,
)
from fitline.text.display import p_statement

_VARIANCE_VARIATION = 0.2


def unequal_variance(view: ResidualView) -> Check:
    state = view.fit.state
    if state.quantile is not None:
        return Check.not_run("the fit of a quantile does not assume it")
    if view.scorer is None:
        return Check.not_run(NO_ROOM)
    ran = _tests(view)
    if not ran:
        return Check.not_run("the fitted values or the sizes of the residuals do not vary")
    failed = [
        name
        for name, test in ran.items()
        if test.p_value < SIGNIFICANCE / len(ran) and test.variation >= _VARIANCE_VARIATION
    ]
    name = (failed or list(ran))[0]
    summary = f"{name} {p_statement(ran[name].p_value)}"
    first = next(iter(ran))
    evidence = {"test": first if first == "Breusch-Pagan" else "score", **ran[first]._asdict()}
    check = Check("passed", summary, evidence, size=max(t.variation for t in ran.values()))
    if not failed:
        return check
    seen = f"Some rows scatter much more than others ({summary})."
    words = "Some predictions are much less precise than others"
    advice = "Weight the rows by the inverse of their variance, if it is known."
    if view.yes_no:
        advice = "That comes with a yes/no response, and only the standard errors need to know."
    if view.fit.solution.projection is None:
        matters = "No one figure tells how far off a prediction may be."
    elif state.uncertainty.cov == "classical":
        matters = "The standard errors, p-values and intervals are unreliable."
        words += ", so the margins of error may be wrong."
        return check.found("unequal_variance", seen, matters, advice, plain=words)
    else:
        matters = "The standard errors allow for it, but prediction intervals do not."
    return check.found("unequal_variance", seen, matters, advice, plain=f"{words}.", serious=False)


def _tests(view: ResidualView) -> dict[str, Spread]:
    """Those that can be run, by the words that open their summary."""
    state, tests = view.fit.state, {}
    is_weighted = state.cleaning.weights is not None
    if state.design.spans_constant and not is_weighted:
        absorbed = state.goodness.absorbs
        tests["Breusch-Pagan"] = breusch_pagan(view.sums, view.across, absorbed=absorbed)
    tests["against the fitted values,"] = spread_by_fit(view.sums)
    if is_weighted:
        columns = list(view.numbers.values())
        tests["against the predictors,"] = spread_by_columns(view.random_residuals, columns)
    return {name: test for name, test in tests.items() if test is not None}
