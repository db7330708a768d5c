"""The F test between a model and a larger one that contains it."""

from __future__ import annotations

import numpy as np

from fitline.data.blocks import Block, Column, Labels
from fitline.model.model import Model
from fitline.model.state import State
from fitline.numerics.distributions import FTest
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_norms
from fitline.text.errors import FitlineError
from fitline.text.wording import count, quoted


def f_test(first: Model, second: Model) -> FTest:
    """Test whether the larger of two nested models fits better, as R's `anova` does.

    If the larger model has `cov` or `cluster`, this is Wald's test by those errors.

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
    if large.uncertainty.cov != "classical":
        return _wald_test(small, large, df)
    if small.uncertainty.cov != "classical":
        raise FitlineError(
            "The test takes the standard errors of the larger model, which are classical while "
            "those of the smaller are not. Fit both with the same cov and cluster."
        )
    df_resid = int(large.goodness.df_resid or 0)
    gain = max(0.0, (small.goodness.residual / large.goodness.residual) ** 2 - 1)
    return FTest.of(gain * df_resid / df, df, df_resid)


def _check_same_rows(small: State, large: State) -> None:
    if small.design.request.response != large.design.request.response:
        raise FitlineError("The models have different responses, so their errors do not compare.")
    first, second = (set(map(frozenset, s.design.request.absorbed)) for s in (small, large))
    if first != second:
        raise FitlineError(
            "The F test needs the same factors after the | of both models. To test a factor, fit "
            "it as a category, such as C(year)."
        )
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
    if has_terms and inner.offsets == outer.offsets and outer.intercept >= inner.intercept:
        return True
    return set(inner.predictor_columns) <= set(outer.predictor_columns) and (
        _embedding(small, large) is not None
    )


def _embedding(small: State, large: State) -> Floats | None:
    """The small model's working columns in the large one's; None if they are not all in it.

    Two columns follow: the small model's offset less the large one's, and the constant, as far as
    the large model spans it.
    """
    size, rng = 200 + 12 * len(large.coef), np.random.default_rng(0)
    columns: dict[str, Column] = {}
    for name in large.design.request.predictor_columns:
        levels = large.design.levels.get(name)
        if levels is None:
            columns[name] = rng.uniform(large.extents[name].low, large.extents[name].high, size)
            continue
        codes = rng.permutation(size) % len(levels)
        numeric = name in small.extents or name in large.extents
        columns[name] = np.array(levels, dtype=float)[codes] if numeric else Labels(codes, levels)
    block = Block(columns, range(size))
    inside, around = (state.design.matrix(block) for state in (small, large))
    offset = np.zeros(size) + small.design.offset(block) - large.design.offset(block)
    inside = np.column_stack([inside, offset])
    defined = np.isfinite(inside).all(axis=1) & np.isfinite(around).all(axis=1)
    if defined.sum() <= len(large.coef):
        return None
    inside, around = np.column_stack([inside, np.ones(size)])[defined], around[defined]
    if large.absorbed is not None:
        inside, around = inside - inside.mean(axis=0), around - around.mean(axis=0)
    inner, outer = (np.maximum(row_norms(matrix.T), 1e-300) for matrix in (inside, around))
    mix = np.linalg.lstsq(around / outer, inside / inner)[0]
    leftover = inside / inner - around / outer @ mix
    return mix * inner / outer[:, None] if np.abs(leftover[:, :-1]).max() < 1e-7 else None


def _wald_test(small: State, large: State, df: int) -> FTest:
    estimate, test = large.estimate, None
    extra = set(large.design.names) - set(small.design.names) - _aliased_names(large)
    same_offset = small.design.request.offsets == large.design.request.offsets
    if same_offset and len(extra) == df and set(small.design.names) <= set(large.design.names):
        places = [index for index, name in enumerate(large.design.names) if name in extra]
        matrix = estimate.reported(np.eye(len(estimate.kept)))[places]
        test = large.uncertainty.wald_test(estimate, matrix, large.coef[places])
    elif (mix := _embedding(small, large)) is not None:
        sizes = estimate.sizes[estimate.kept]
        mix = mix[estimate.kept] + estimate.mix @ mix[estimate.aliased]
        inside = mix[:, small.estimate.kept] * sizes[:, None]
        matrix = np.linalg.qr(inside, mode="complete")[0][:, -df:].T * sizes
        # The response's level makes no difference to a small model that spans the constant.
        working = (
            estimate.working if small.design.spans_constant else estimate.unshifted(mix[:, -1])
        )
        values = matrix @ (working - mix[:, -2])
        test = large.uncertainty.wald_test(estimate, matrix, values)
    if test is None:
        raise FitlineError(
            f"The F test is undefined with the larger model's errors: its rows or clusters are too "
            f"few to show the variation of {count(df, 'further coefficient')}."
        )
    return test


def _aliased_names(state: State) -> set[str]:
    return {state.design.names[index] for index in state.estimate.aliased}
