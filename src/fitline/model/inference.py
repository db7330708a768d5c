"""Estimates and tests of linear combinations of a model's coefficients, by its own errors."""

from __future__ import annotations

import numpy as np

from fitline.data.blocks import Block
from fitline.design.design import Design
from fitline.model.state import State
from fitline.numerics.distributions import t_multiplier, two_sided_p
from fitline.numerics.types import Floats, Mask


def estimates(
    state: State,
    matrix: Floats,
    level: float,
    offset: Floats | float = 0.0,
    *,
    values: Floats | None = None,
) -> dict[str, Floats]:
    """For each row of a matrix: `estimate`, `std_err`, `df`, `lower`, `upper`, `t` and `p_value`.

    The matrix combines rows of `Design.matrix`. Their values lack the response's shift, so an
    average of such rows needs it as `offset`. A caller that knows the `values` more exactly gives
    them. Whatever the data cannot tell is NaN.
    """
    combinations = state.combinations
    with np.errstate(all="ignore"):
        known = np.isfinite(matrix).all(axis=1) & combinations.estimable(matrix)
        values = combinations.values(matrix) + offset if values is None else values
        estimate = np.where(known, values, np.nan)
        variances = np.where(known, combinations.variances(matrix), np.nan)
        std_err = np.sqrt(variances) * state.error_unit
        df = degrees_of_freedom(state, matrix, ~np.isnan(std_err))
        std_err[np.isnan(df)] = np.nan
        margin, t = std_err * t_multiplier(level, df), estimate / std_err
    if state.uncertainty.reason is not None:
        t = np.full(len(t), np.nan)
    return {
        "estimate": estimate,
        "std_err": std_err,
        "df": df,
        "lower": estimate - margin,
        "upper": estimate + margin,
        "t": t,
        "p_value": two_sided_p(t, df),
    }


def rows_with_offset(design: Design, block: Block) -> Floats:
    """`Design.matrix`, with the formula's offset as a last column, to be combined with the rest."""
    return np.column_stack([design.matrix(block), design.offset(block) + np.zeros(len(block))])


def estimates_with_offset(
    state: State, rows: Floats, level: float, constant: float = 0.0
) -> dict[str, Floats]:
    """`estimates` for combinations of `rows_with_offset`."""
    matrix = np.where(np.isfinite(rows[:, -1:]), rows[:, :-1], np.nan)
    return estimates(state, matrix, level, rows[:, -1] + constant)


def degrees_of_freedom(state: State, matrix: Floats, wanted: Mask) -> Floats:
    """Of t for the wanted rows of a matrix, and NaN for the others."""
    freedom, df = state.uncertainty.freedom, np.full(len(matrix), np.nan)
    if freedom is None:
        df[wanted] = state.uncertainty.df
    elif wanted.any():
        df[wanted] = freedom.of_each(state.estimate, matrix[wanted])
    return np.where(df > 0, df, np.nan)
