"""The analysis of variance: a test of each term, by the model's own standard errors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fitline.model.fit import Fit
from fitline.numerics.distributions import FTest
from fitline.problem.projection import Projection
from fitline.problem.term_space import Addition, TermSpace
from fitline.text.display import Table, degrees, number, p_value

_UNDEFINED = FTest(math.nan, 0, math.nan, math.nan)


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


def anova_table(columns: dict[str, list[Any]]) -> Table:
    shown = {
        "Term": columns["term"],
        "df": [f"{df:,}" for df in columns["df"]],
        "Sum of squares": [number(value, 5) for value in columns["sum_sq"]],
        "Mean square": [number(value, 5) for value in columns["mean_sq"]],
    }
    if "df_den" in columns:
        shown["Wald F"] = list(map(number, columns["f"]))
        shown["Denominator df"] = list(map(degrees, columns["df_den"]))
    else:
        shown["F"] = list(map(number, columns["f"]))
    shown["p"] = list(map(p_value, columns["p_value"]))
    return Table(list(shown), list(zip(*shown.values(), strict=True)))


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
