"""The weight of a new row, which its prediction interval needs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fitline.data.blocks import Block
from fitline.model.state import State


def weight_inputs(state: State) -> list[str]:
    """The columns that a new row needs for its weight alone.

    The response is not one of them where the prediction can stand in for it.
    """
    inverse = state.design.inverse
    known = {*state.design.request.predictor_columns, inverse and inverse.column}
    return [name for name in state.cleaning.weight_columns if name not in known]


def new_weights(state: State, columns: Mapping[str, Any], fitted: Any) -> Any:
    """From the predictors and `weight_inputs`, as arrays or traced, and the value fitted."""
    inverse = state.design.inverse
    if inverse is not None and inverse.column in state.cleaning.weight_columns:
        columns = {**columns, inverse.column: inverse(fitted)}
    return state.cleaning.weights_of(Block(columns, range(0)))
