"""The scale on which a model is scored, told and drawn.

It is the scale that was fitted, unless the model chose that itself. Then it is the response's own,
and a fitted value is the mean that `predict` gives.
"""

from __future__ import annotations

import numpy as np

from fitline.design.formula.syntax import label
from fitline.model.state import State
from fitline.numerics.dual import Dual, derivative_of
from fitline.numerics.types import Floats

# The step, in sigmas, over which the second derivative of the mean is taken.
_STEP = 0.1


def reported_name(state: State) -> str:
    design = state.design
    return label(design.request.response) if not state.is_automatic else design.way_back.column


def reported_fit(state: State, fitted: Floats) -> Floats:
    errors = state.error_model
    return fitted if errors is None else errors.mean(fitted, state.design.way_back)


def reported_rows(state: State, fitted: Floats, residual: Floats) -> tuple[Floats, Floats]:
    """Some rows' fitted values and residuals."""
    if not state.is_automatic:
        return fitted, residual
    means = reported_fit(state, fitted)
    return means, state.design.way_back(fitted + residual) - means


def reported_rate(state: State, fitted: Floats) -> Floats:
    """The derivative of `reported_fit`."""
    with np.errstate(all="ignore"):
        return derivative_of(reported_fit(state, Dual.variable(fitted)))  # type: ignore[arg-type]


def linearized_means(state: State, rows: Floats) -> Floats:
    """For `rows_with_offset`, such rows as give the reported values and, by the delta method,
    their errors.
    """
    fitted = _values(state, rows) + state.estimate.level
    gradients = rows * reported_rate(state, fitted)[:, None]
    return _giving(state, gradients, reported_fit(state, fitted))


def linearized_slopes(state: State, rows: Floats, derivatives: Floats) -> Floats:
    """As `linearized_means`, for the slopes at some rows, given their `derivative_rows`."""
    fitted, slopes = _values(state, rows) + state.estimate.level, _values(state, derivatives)
    rate, step = reported_rate(state, fitted), _STEP * state.goodness.sigma or 1.0
    bend = (reported_rate(state, fitted + step) - reported_rate(state, fitted - step)) / (2 * step)
    gradients = derivatives * rate[:, None] + rows * (bend * slopes)[:, None]
    return _giving(state, gradients, rate * slopes)


def _values(state: State, rows: Floats) -> Floats:
    return state.combinations.values(rows[:, :-1]) + rows[:, -1]


def _giving(state: State, gradients: Floats, values: Floats) -> Floats:
    gradients[:, -1] += values - _values(state, gradients)
    return gradients
