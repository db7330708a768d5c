"""Slopes: how fast the fitted value changes with one column, in that column's own units."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.design.derivatives import derivative_rows
from fitline.effects.grid import MOST_ENTRIES
from fitline.effects.means import scale_column
from fitline.effects.question import Question, predictor
from fitline.model.answer import Answer, row_notes
from fitline.model.fit import Fit
from fitline.model.inference import estimates_with_offset, rows_with_offset
from fitline.model.reported import linearized_slopes, reported_name
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError
from fitline.text.wording import count, quoted


def average_slope(fit: Fit, column: str, level: float) -> Answer:
    """The plain mean, over the rows fitted, of the slope at each."""
    state, rows = fit.state, fit.state.goodness.n_obs
    column = _numeric_predictor(state, column)
    total = fit.problem.dataset.reduce(partial(_summed, state, column), operator.add)
    caption = f"The average of the slopes at the {count(rows, 'row')} fitted."
    return _answer(state, column, total[None] / rows, level, caption, {"term": [column]}, [""])


def slopes_on_grid(question: Question, column: str, level: float) -> Answer:
    """As emmeans' `emtrends`."""
    state = question.grid.state
    column = _numeric_predictor(state, column)
    matrix = question.matrix(lambda block: derivative_rows(state.design, block, column).toarray())
    caption = question.held(sharing=column)
    if state.is_automatic:
        rows = question.matrix(partial(rows_with_offset, state.design))
        matrix, caption = linearized_slopes(state, rows, matrix), question.held()
    return _answer(state, column, matrix, level, caption, question.labels(), question.doubts())


def _numeric_predictor(state: State, name: str) -> str:
    column = predictor(state, name)
    if column in state.design.levels:
        raise FitlineError(
            f"{quoted(column)} is a category, so it has no slope. Ask for its means or pairs."
        )
    if column not in state.design.request.inputs_from(column):
        raise FitlineError(
            f"{quoted(column)} enters only by categories, so it has no slope. Ask for its means."
        )
    return column


def _summed(state: State, column: str, block: Block) -> Floats:
    design = state.design
    derivatives = derivative_rows(design, block, column)
    if not state.is_automatic:
        return np.asarray(derivatives.sum(axis=0))
    total, step = np.zeros(derivatives.shape[1]), max(1, MOST_ENTRIES // design.width)
    for start in range(0, len(block), step):
        some = np.arange(start, min(start + step, len(block)))
        rows = rows_with_offset(design, block.take(some))
        total += linearized_slopes(state, rows, derivatives[some].toarray()).sum(axis=0)
    return total


def _answer(
    state: State,
    column: str,
    matrix: Floats,
    level: float,
    caption: str,
    labels: dict[str, list[Any]],
    doubts: list[str],
) -> Answer:
    # What is estimable is judged against the sizes of real rows, so take the rise over the range.
    extent = state.extents[column]
    span = (extent.high - extent.low) or abs(extent.high) or 1.0
    found = estimates_with_offset(state, matrix * span, level)
    for name in ("estimate", "std_err", "lower", "upper"):
        found[name] = found[name] / span
    scale = reported_name(state)
    unit = "day" if state.cleaning.wanted[column] == Kind.DATE else "unit"
    figures = ("estimate", "std_err", "df", "lower", "upper", "p_value")
    return Answer(
        f"Slope of {state.predicted(scale)} per {unit} of {column}",
        caption,
        labels,
        {name: found[name] for name in figures}
        | scale_column(state, scale, len(matrix))
        | {"note": row_notes(state, matrix, found, doubts)},
        level,
    )
