"""Adjusted means: the model's predictions, averaged over the reference grid."""

from __future__ import annotations

from functools import partial

import numpy as np

from fitline.design.formula.syntax import Name, label
from fitline.design.response import Inverse
from fitline.effects.question import Question
from fitline.model.answer import Answer, row_notes
from fitline.model.inference import estimates_with_offset, rows_with_offset
from fitline.model.reported import reported_fit, reported_name, reported_rate
from fitline.model.state import State
from fitline.numerics.dual import Dual, derivative_of
from fitline.numerics.types import Floats
from fitline.text.wording import listing, printable


def adjusted_means(question: Question, level: float, *, transformed: bool = False) -> Answer:
    state = question.grid.state
    design = state.design
    state.refuse_absorbed("adjusted means, only their differences (pairs)")
    question.check_compares()
    matrix = question.matrix(partial(rows_with_offset, design))
    found = estimates_with_offset(state, matrix, level, state.estimate.level)
    notes = row_notes(state, matrix, found, question.doubts())
    figures = {name: found[name] for name in ("estimate", "std_err", "df", "lower", "upper")}
    scale, inverse = label(design.request.response), design.inverse
    caption, centre = question.held(), state.centre("mean")
    if state.is_automatic and not transformed:
        figures, scale = _as_predicted(state, figures), reported_name(state)
    elif inverse is not None and inverse.steps and not transformed:
        figures = _turned_back(figures, inverse)
        caption += f" Each is a {centre} of {scale}, turned back into {inverse.column}"
        caption += ", so it estimates a median." if inverse.curved and centre == "mean" else "."
        centre = state.centre("mean", turned_back=True)
        scale = inverse.column
        for row in np.flatnonzero(np.isnan(figures["estimate"]) & ~np.isnan(found["estimate"])):
            notes[row] = f"no value of {printable(scale)} corresponds to the {centre}"
    return Answer(
        f"Adjusted {centre}s of {scale} by {listing(list(question.labels()))}",
        caption.strip(),
        question.labels(),
        {**figures, **scale_column(state, scale, len(notes)), "note": notes},
        level,
    )


def scale_column(state: State, scale: str, rows: int) -> dict[str, list[str]]:
    """Where the response is transformed, a table says which scale it is on."""
    return {} if isinstance(state.design.request.response, Name) else {"scale": [scale] * rows}


def _as_predicted(state: State, figures: dict[str, Floats]) -> dict[str, Floats]:
    """As `predict` gives a mean and its confidence interval."""
    errors, fitted = state.error_model, figures["estimate"]
    assert errors is not None
    margin = figures["upper"] - fitted
    lower, upper = errors.confidence_interval(fitted, margin, state.design.way_back)
    estimate, rate = reported_fit(state, fitted), np.abs(reported_rate(state, fitted))
    std_err = figures["std_err"] * rate
    return figures | {"estimate": estimate, "std_err": std_err, "lower": lower, "upper": upper}


def _turned_back(figures: dict[str, Floats], inverse: Inverse) -> dict[str, Floats]:
    """The standard error is the delta method's."""
    estimate = inverse(figures["estimate"])
    estimate = np.where(np.isfinite(estimate), estimate, np.nan)
    lower, upper = inverse.interval(estimate, figures["lower"], figures["upper"])
    slope = derivative_of(inverse(Dual.variable(figures["estimate"])))
    std_err = figures["std_err"] * np.abs(slope)
    return figures | {"estimate": estimate, "std_err": std_err, "lower": lower, "upper": upper}
