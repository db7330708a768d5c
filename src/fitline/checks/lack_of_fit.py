"""The lack-of-fit F test: the model's misses against the scatter among replicates."""

from __future__ import annotations

import numpy as np

from fitline.checks.findings import SIGNIFICANCE, Check
from fitline.checks.residual_view import ResidualView
from fitline.data.blocks import Block, Labels
from fitline.numerics.distributions import FTest
from fitline.numerics.types import Integers
from fitline.text.display import p_statement

_SHARE = 0.05
# With more settings than an experiment has, the repeats are seldom true replicates.
_MOST_DESIGNED = 30
# Fewer repeats than this share of the rows are accidents, or rows entered twice.
_REPLICATED = 0.1


def lack_of_fit(view: ResidualView) -> Check | None:
    """None unless the predictors' values are replicated, and they alone decide the fit."""
    state, rows = view.fit.state, view.random_sample.rows
    settings = _settings(rows, state.design.request.predictor_columns)
    if settings is None or not state.design.request.terms or state.absorbed:
        return None
    root = view.random_root_weights
    residuals, totals = view.random_residuals, np.bincount(settings, root**2)
    means = np.bincount(settings, root * residuals) / totals
    missed = float(totals @ means**2)
    pure = float(np.square(residuals - root * means[settings]).sum())
    df, df_pure = len(totals) - view.rank, len(rows) - len(totals)
    if pure <= 1e-12 * missed:
        return None
    if df < 1:
        return Check("passed", "each setting of the predictors has a mean of its own", size=0.0)
    test = FTest.of(missed / df / (pure / df_pure), df, df_pure)
    share = max(0.0, missed - df * pure / df_pure) / (missed + pure)
    summary = f"F = {test.statistic:.3g} against replicates, {p_statement(test.p_value)}"
    check = Check("passed", summary, {**test._asdict(), "share": share}, size=share)
    if test.p_value >= SIGNIFICANCE or share < _SHARE:
        return check
    seen = f"The model misses the means of repeated settings by more than they scatter ({summary})."
    matters = "Its shape is wrong, or the repeats share an error and are not true replicates."
    advice = "Try another shape, or a narrower range."
    plain = "Rows with the same inputs tend to be missed in the same direction."
    serious = len(totals) <= _MOST_DESIGNED
    return check.found("lack_of_fit", seen, matters, advice, plain=plain, serious=serious)


def _settings(rows: Block, names: list[str]) -> Integers | None:
    """Number the distinct combinations of some columns; None if too few rows repeat one."""
    settings = np.zeros(len(rows), dtype=np.int64)
    for name in names:
        column = rows.columns[name]
        values = column.codes if isinstance(column, Labels) else column
        own = np.unique(values, return_inverse=True)[1]
        distinct, settings = np.unique(settings * len(rows) + own, return_inverse=True)
        if len(rows) - len(distinct) < max(2, _REPLICATED * len(rows)):
            return None
    return settings
