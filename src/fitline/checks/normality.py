"""Whether the residuals are far enough from normal to matter."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from fitline.checks.findings import NOT_LEAST_SQUARES, SIGNIFICANCE, Check
from fitline.checks.influence import outliers
from fitline.checks.residual_view import ResidualView
from fitline.checks.statistics import (
    skew_and_kurtosis,
)
from fitline.numerics.normality import MOST_VALUES, shapiro_wilk
from fitline.text.display import p_statement

_SKEW, _KURTOSIS = 0.6, 1.0


def normality(view: ResidualView) -> Check:
    if view.yes_no:
        return Check.not_run("the residuals of a yes/no response are never normal")
    if view.fit.solution.projection is None:
        return Check.not_run(NOT_LEAST_SQUARES)
    sample = view.sums.sample
    drawn = np.flatnonzero(sample.random)[:MOST_VALUES]
    w, p = shapiro_wilk(sample.figures.scaled[drawn])
    if view.df < 3 or math.isnan(w):
        return Check.not_run("it needs at least three residual degrees of freedom")
    skew, kurtosis = skew_and_kurtosis(view.sums)
    summary = f"Shapiro-Wilk {p_statement(p)}"
    if len(drawn) < view.size:
        summary += f" on a sample of {len(drawn):,}"
    summary += f", skew {skew:.2f}, excess kurtosis {kurtosis:.2f}"
    evidence = {"statistic": w, "p_value": p, "skew": skew, "excess_kurtosis": kurtosis}
    check = Check("passed", summary, evidence, size=1 - w)
    if p >= SIGNIFICANCE or (abs(skew) < _SKEW and abs(kurtosis) < _KURTOSIS):
        return check
    far = outliers(view)
    rest = sample.figures.scaled[np.setdiff1d(drawn, far)]
    if len(far) == 1 and view.size < 20:
        return Check.not_run("one outlier accounts for the shape of so few residuals", evidence)
    if len(far) and shapiro_wilk(rest)[1] >= SIGNIFICANCE:
        return replace(check, summary=f"{summary}; normal apart from the outliers")
    shape = "have heavy tails" if kurtosis > 0 else "are not bell-shaped"
    if abs(skew) >= _SKEW:
        shape = "are lopsided"
    tests = "though the coefficients' intervals hold" if view.df > 100 else "nor may p-values"
    matters = f"Prediction intervals will not have their stated coverage, {tests}."
    advice = "Check the rows that fit worst, or look for a column that the model leaves out."
    seen = f"The residuals {shape} ({summary})."
    plain = "Large misses are not spread as it assumes, so a prediction's margin may be wrong."
    return check.found("normality", seen, matters, advice, plain=plain)
