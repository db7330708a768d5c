"""The analysis of variance: a test of each term, by the model's own standard errors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fitline.model.answer import Answer
from fitline.model.fit import Fit
from fitline.numerics.distributions import FTest
from fitline.problem.projection import Projection
from fitline.problem.term_space import Addition, TermSpace
from fitline.text.arguments import choose
from fitline.text.errors import FitlineError

_UNDEFINED = FTest(math.nan, 0, math.nan, math.nan)
_TYPES = {"1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3}
_ADDED_TO = {
    1: "those before it",
    2: "all the others that do not contain it",
    3: "all the others, with contrasts that sum to zero",
}


def anova_answer(fit: Fit, space: TermSpace | None, type: Any) -> Answer:
    """`type` is as the user gave it."""
    kind = _TYPES[choose("type", type, list(_TYPES))]
    if space is None:
        raise FitlineError("The analysis of variance applies to least squares only.")
    columns, uncertainty = anova_columns(fit, space, kind), fit.state.uncertainty
    caption = f"Each term is added to {_ADDED_TO[kind]}."
    if uncertainty.root is None:
        caption += f" There are no tests: {uncertainty.reason}."
    elif "df_den" in columns:
        caption += " F is the Wald test by the model's own standard errors."
    title, terms = f"Analysis of variance, type {kind}", {"term": columns.pop("term")}
    return Answer(title, caption, terms, columns, fit.state.record.level)


def anova_columns(fit: Fit, space: TermSpace, kind: int) -> dict[str, list[Any]]:
    """Errors other than the classical ones add `df_den`, which may differ from term to term."""
    state, projection = fit.state, fit.solution.projection
    assert projection is not None
    is_classical, rows = state.uncertainty.cov == "classical", []
    for index, addition in enumerate(space.hypotheses(kind)):
        df, length = addition.own.shape[1], space.length_along(addition.own)
        test = None
        if df and state.uncertainty.root is not None and is_classical:
            test = FTest.of((length / state.goodness.sigma) ** 2 / df, df, projection.df_resid)
        elif df and state.uncertainty.root is not None:
            test = _wald_test(fit, projection, space, addition)
        squares = length * length if df else math.nan
        rows.append(_row(state.design.request.term_label(index), df, squares, test))
    residual = state.goodness.residual
    rows.append(_row("Residuals", projection.df_resid, residual * residual, None))
    names = [name for name in rows[0] if name != "df_den" or not is_classical]
    return {name: [row[name] for row in rows] for name in names}


def _row(term: str, df: int, squares: float, test: FTest | None) -> dict[str, Any]:
    test = test or _UNDEFINED
    return {
        "term": term,
        "df": df,
        "sum_sq": squares,
        "mean_sq": squares / (df or math.nan),
        "f": test.statistic,
        "p_value": test.p_value,
        "df_den": float(test.df_den),
    }


def _wald_test(
    fit: Fit, projection: Projection, space: TermSpace, addition: Addition
) -> FTest | None:
    """As in `car::Anova`, the term's estimates are made uncorrelated with the later terms'."""
    uncertainty, (own, later) = fit.state.uncertainty, addition
    assert uncertainty.root is not None
    half = projection.upper @ uncertainty.root / fit.state.goodness.sigma
    basis = own - later @ np.linalg.lstsq(half.T @ later, half.T @ own, rcond=1e-8)[0]
    matrix = basis.T @ projection.upper
    return uncertainty.wald_test(projection.estimate, matrix, space.effects_along(basis))
