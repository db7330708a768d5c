"""The checks that look at residuals. Each needs both a small p-value and an effect that matters."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from fitline.checks.findings import NOT_LEAST_SQUARES, SIGNIFICANCE, Check
from fitline.checks.influence import outliers
from fitline.checks.residual_view import ResidualView
from fitline.checks.statistics import (
    Gain,
    breusch_pagan,
    gain_from,
    skew_and_kurtosis,
    spread_by_columns,
    spread_by_fit,
)
from fitline.design.formula.syntax import label
from fitline.numerics.normality import MOST_VALUES, shapiro_wilk
from fitline.text.display import p_statement

_CURVED_SHARE = 0.01
_VARIANCE_VARIATION = 0.2
_SKEW, _KURTOSIS = 0.6, 1.0
_NO_ROOM = "it needs more rows than coefficients"


class ResidualChecks:
    """Each runs where the solution offers what it needs, and otherwise says why not."""

    def __init__(self, view: ResidualView) -> None:
        self._view, self._shared, self._sums = view, view.shared, view.sums
        self._state, self._source = view.fit.state, view.fit.study.source
        self._size, self._rank, self._df = view.size, view.rank, view.df

    @cached_property
    def curvature(self) -> Check:
        if self._view.scorer is None:
            return Check.not_run(_NO_ROOM)
        reset = gain_from(self._sums, self._view.across, [0, 1], self._df)
        gains = {
            power: gain
            for place, power in enumerate(self._shared.next_powers, start=2)
            if (gain := gain_from(self._sums, self._view.across, [place], self._df))
        }
        if reset is None and not gains:
            why = "no curve can be added: too few rows or different fitted values"
            return replace(Check.not_run(why), size=0.0 if self._df > 2 else math.nan)
        best = max(gains, key=lambda power: gains[power].share, default=None)
        evidence: dict[str, object] = {} if reset is None else {**reset.test._asdict()}
        summary = [] if reset is None else [f"RESET {p_statement(reset.test.p_value)}"]
        if best is not None:
            evidence |= {"variable": label(best.variable), "variable_share": gains[best].share}
        size = max(gain.share for gain in (reset, *gains.values()) if gain is not None)
        told = "".join(summary) or "no power of a predictor helps"
        check = Check("passed", told, evidence, size=size)

        def is_curved(gain: Gain | None, tries: int) -> bool:
            limit = SIGNIFICANCE / 2 / tries
            return gain is not None and gain.test.p_value < limit and gain.share >= _CURVED_SHARE

        matters = "Predictions are too high in places and too low in others."
        advice = "Look at the residual plots for a transform, a threshold or a missing column."
        plain = "It misses a curve, so it predicts too high in places and too low in others."
        if best is not None and is_curved(gains[best], len(gains)):
            gain = gains[best]
            seen = (
                f"The effect of {label(best.variable)} bends more than the model allows: a further "
                f"power would remove {gain.share:.0%} of the unexplained variation "
                f"({p_statement(gain.test.p_value)})."
            )
            return check.found("curvature", seen, matters, advice, plain=plain)
        if reset is None or not is_curved(reset, 1):
            return check
        seen = (
            f"The residuals curve against the fitted values, by {reset.share:.0%} of the "
            f"unexplained variation ({summary[0]})."
        )
        return check.found("curvature", seen, matters, advice, plain=plain)

    @cached_property
    def variance(self) -> Check:
        state = self._state
        if state.quantile is not None:
            return Check.not_run("the fit of a quantile does not assume it")
        view, plain = self._view, state.cleaning.weights is None and state.design.spans_constant
        if view.scorer is None:
            return Check.not_run(_NO_ROOM)
        absorbed = state.goodness.absorbs
        tests = {
            "Breusch-Pagan": breusch_pagan(self._sums, view.across, absorbed=absorbed)
            if plain
            else None,
            "against the fitted values,": spread_by_fit(self._sums),
        }
        if state.cleaning.weights is not None:
            columns = list(view.numbers.values())
            tests["against the predictors,"] = spread_by_columns(view.random_residuals, columns)
        ran = {name: test for name, test in tests.items() if test is not None}
        if not ran:
            return Check.not_run("the fitted values or the sizes of the residuals do not vary")
        failed = [
            name
            for name, test in ran.items()
            if test.p_value < SIGNIFICANCE / len(ran) and test.variation >= _VARIANCE_VARIATION
        ]
        name, (first, test) = (failed or list(ran))[0], next(iter(ran.items()))
        summary = f"{name} {p_statement(ran[name].p_value)}"
        evidence = {
            "test": "Breusch-Pagan" if first == "Breusch-Pagan" else "score"
        } | test._asdict()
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
        return check.found(
            "unequal_variance", seen, matters, advice, plain=f"{words}.", serious=False
        )

    @cached_property
    def normality(self) -> Check:
        if self._view.yes_no:
            return Check.not_run("the residuals of a yes/no response are never normal")
        if self._view.fit.solution.projection is None:
            return Check.not_run(NOT_LEAST_SQUARES)
        sample = self._sums.sample
        drawn = np.flatnonzero(sample.random)[:MOST_VALUES]
        w, p = shapiro_wilk(sample.figures.scaled[drawn])
        if self._df < 3 or math.isnan(w):
            return Check.not_run("it needs at least three residual degrees of freedom")
        skew, kurtosis = skew_and_kurtosis(self._sums)
        summary = f"Shapiro-Wilk {p_statement(p)}"
        if len(drawn) < self._size:
            summary += f" on a sample of {len(drawn):,}"
        summary += f", skew {skew:.2f}, excess kurtosis {kurtosis:.2f}"
        evidence = {"statistic": w, "p_value": p, "skew": skew, "excess_kurtosis": kurtosis}
        check = Check("passed", summary, evidence, size=1 - w)
        if p >= SIGNIFICANCE or (abs(skew) < _SKEW and abs(kurtosis) < _KURTOSIS):
            return check
        far = outliers(self._view)
        rest = sample.figures.scaled[np.setdiff1d(drawn, far)]
        if len(far) == 1 and self._size < 20:
            return Check.not_run("one outlier accounts for the shape of so few residuals", evidence)
        if len(far) and shapiro_wilk(rest)[1] >= SIGNIFICANCE:
            return replace(check, summary=f"{summary}; normal apart from the outliers")
        shape = (
            "are lopsided"
            if abs(skew) >= _SKEW
            else "have heavy tails"
            if kurtosis > 0
            else "are not bell-shaped"
        )
        matters = "Prediction intervals will not have their stated coverage"
        matters += (
            ", though the coefficients' intervals hold."
            if self._df > 100
            else ", nor may p-values."
        )
        advice = "Check the rows that fit worst, or look for a column that the model leaves out."
        seen = f"The residuals {shape} ({summary})."
        plain = "Large misses are not spread as it assumes, so a prediction's margin may be wrong."
        return check.found("normality", seen, matters, advice, plain=plain)
