"""The weight of a new row, which sets how widely its errors spread."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind, Labels
from fitline.data.sources import Source
from fitline.design.expressions import evaluate
from fitline.design.formula.syntax import Name, column_names
from fitline.model.binding import weighting_of
from fitline.model.state import State
from fitline.numerics.cluster import is_dask
from fitline.numerics.types import Floats
from fitline.text.arguments import refuse
from fitline.text.errors import FitlineError
from fitline.text.wording import count

GIVEN = "(given weights)"
"""The column of a block in which weights that were given take the place of the model's own."""


class GivenWeights(NamedTuple):
    """The columns to read, and how to get the weights of a block of them."""

    wanted: dict[str, Kind]
    of: Callable[[Block], Floats]


def checked_weights(weights: Any) -> str | Floats:
    """Text as it is, a number as an array of no dimensions, and a sequence as one of one."""
    if isinstance(weights, str):
        return weights
    try:
        values = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError):
        values = np.zeros((0, 0))
    if values.ndim > 1 or isinstance(weights, bool):
        refuse("weights", "a number, a sequence of numbers or the name of a column", type(weights))
    if not values.ndim and not 0 < values < np.inf:
        refuse("weights", "above 0", weights)
    return values


def check_pairing(data: Any, weights: Any) -> None:
    """A sequence of weights is paired with the rows by position."""
    if not np.ndim(weights):
        return
    if is_dask(data):
        refuse("weights", "a number or the name of a column, for a Dask frame", type(weights))
    from fitline.problem.arrays.validation import check_alignment

    check_alignment(None, data=data, weights=weights)


def given_weights(weights: str | Floats, source: Source) -> GivenWeights:
    """Text is a column or arithmetic, as it is for a fit."""
    if isinstance(weights, str):
        node = weighting_of(source, weights)
        kinds = {name: source.kinds[name] for name in column_names(node)}

        def evaluated(block: Block) -> Floats:
            columns = {name: _as_numbers(block, name) for name in kinds}
            with np.errstate(all="ignore"):
                return evaluate(node, Block(columns, block.positions), {})

        return GivenWeights(
            {node.name: Kind.NUMBER} if isinstance(node, Name) else kinds, evaluated
        )
    if not weights.ndim:
        return GivenWeights({}, lambda block: np.full(len(block), weights))
    if len(weights) != (rows := source.row_count()):
        raise FitlineError(
            f"The table has {count(rows, 'row')}, but there are {count(len(weights), 'weight')}. "
            "Give one for each row, or one number for all."
        )
    return GivenWeights({}, lambda block: weights[block.position_array()])


def _as_numbers(block: Block, name: str) -> Floats:
    """A column that is also a category of the model has been read as codes."""
    column = block.columns[name]
    if not isinstance(column, Labels):
        return column
    return np.where(column.codes < 0, np.nan, block.times(name) if column.levels else np.nan)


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
