"""The F test between a model and a larger one that contains it."""

from __future__ import annotations

import numpy as np

from fitline.data.blocks import Block, Column, Labels
from fitline.model.model import Model
from fitline.model.state import State
from fitline.numerics.distributions import FTest
from fitline.numerics.variance import row_norms
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted


def f_test(first: Model, second: Model) -> FTest:
    """Test whether the larger of two nested models fits better, as R's `anova` does.

    The test is the classical one, whatever standard errors the models have.

    Parameters
    ----------
    first, second : Model
        Least-squares fits of the same response to the same rows, in either order.

    Returns
    -------
    FTest
        A named tuple of `statistic`, `df_num`, `df_den` and `p_value`.

    Raises
    ------
    FitlineError
        If the models were fitted on different rows, or neither contains the other.
    """
    if not all(
        isinstance(model, Model) and model.df_resid is not None for model in (first, second)
    ):
        raise FitlineError(
            "The F test compares two least-squares models: from fitline.fit, or analysis.model."
        )
    small, large = sorted((first._state, second._state), key=lambda s: len(s.estimate.kept))
    _check_same_rows(small, large)
    df = len(large.estimate.kept) - len(small.estimate.kept)
    if not df or not _is_nested(small, large):
        raise FitlineError(
            f"The models are not nested: {quoted(large.record.formula)} must hold all of "
            f"{quoted(small.record.formula)} and more. Use fitline.compare for other models."
        )
    if reason := large.goodness.why_no_inference:
        raise FitlineError(f"The F test is undefined: in the larger model {reason}.")
    df_resid = int(large.goodness.df_resid or 0)
    gain = max(0.0, (small.goodness.residual / large.goodness.residual) ** 2 - 1)
    return FTest.of(gain * df_resid / df, df, df_resid)


def _check_same_rows(small: State, large: State) -> None:
    if small.design.request.response != large.design.request.response:
        raise FitlineError("The models have different responses, so their errors do not compare.")
    rows = small.goodness.n_obs, large.goodness.n_obs
    shared = small.extents.keys() & large.extents.keys()

    def traits(state: State) -> list[object]:
        ranges = [(state.extents[name].low, state.extents[name].high) for name in shared]
        return [state.goodness.fingerprint, ranges, [state.cleaning.fills.get(n) for n in shared]]

    if rows[0] != rows[1] or traits(small) != traits(large):
        detail = f"{rows[0]:,} and {rows[1]:,}" if rows[0] != rows[1] else "or weights"
        raise FitlineError(
            f"The models were fitted on different rows ({detail}). A column with missing values "
            "is the usual cause: fit both on the rows that are complete for the larger model."
        )


def _is_nested(small: State, large: State) -> bool:
    """On made-up rows, so that `x` is seen to be inside `poly(x, 2)` or `C(x)`."""
    inner, outer = small.design.request, large.design.request
    has_terms = set(map(frozenset, inner.terms)) <= set(map(frozenset, outer.terms))
    same_offset = set(inner.offsets) == set(outer.offsets)
    if has_terms and same_offset and outer.intercept >= inner.intercept:
        return True
    if not set(inner.predictor_columns) <= set(outer.predictor_columns):
        return False
    size, rng = 200 + 3 * len(large.coef), np.random.default_rng(0)
    columns: dict[str, Column] = {}
    for name in outer.predictor_columns:
        levels = large.design.levels.get(name)
        if levels is None:
            columns[name] = rng.uniform(large.extents[name].low, large.extents[name].high, size)
            continue
        codes = rng.permutation(size) % len(levels)
        numeric = name in small.extents or name in large.extents
        columns[name] = np.array(levels, dtype=float)[codes] if numeric else Labels(codes, levels)
    block = Block(columns, range(size))
    inside, around = (state.design.matrix(block).T for state in (small, large))
    if not same_offset:
        inside = np.vstack([inside, small.design.offset(block) - large.design.offset(block)])
    defined = np.isfinite(inside).all(axis=0) & np.isfinite(around).all(axis=0)
    inside, around = (
        (m[:, defined] / np.maximum(row_norms(m[:, defined]), 1e-300)[:, None]).T
        for m in (inside, around)
    )
    leftover = inside - around @ np.linalg.lstsq(around, inside)[0]
    return bool(defined.sum() > len(large.coef) and np.abs(leftover).max() < 1e-7)
