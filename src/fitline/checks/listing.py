"""Every row with its fitted value, run by run, so that a long table is never held whole."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from fitline.checks.examination import Examination
from fitline.checks.residuals import ResidualPass, RowFigures
from fitline.data.blocks import Block
from fitline.model.holdout import unfenced
from fitline.model.prediction import Ask, predict_block
from fitline.model.reported import reported_rows
from fitline.model.state import State
from fitline.numerics.types import Floats


class Listed(NamedTuple):
    """Cleaned rows. `figures` are those of `Analysis.rows`; held-out rows have only some."""

    rows: Block
    figures: dict[str, Floats]
    held_out: bool


def listed_rows(examination: Examination) -> Iterator[Listed]:
    """The rows fitted, and then those held out."""
    fit = examination.fit
    dataset = fit.problem.dataset
    for block, figures in dataset.map(partial(_with_figures, examination.shared)):
        yield Listed(block, examination.row_columns(figures), False)
    if fit.study.held_out is not None:
        yield from unfenced(dataset, fit.study.held_out).map(partial(_predicted, fit.state))


def _with_figures(shared: ResidualPass, block: Block) -> tuple[Block, RowFigures]:
    return block, shared.figures(block)


def _predicted(state: State, block: Block) -> Listed:
    fitted = predict_block(state, block, Ask(transformed=True)).values["prediction"]
    fitted, residual = reported_rows(state, fitted, state.design.response(block) - fitted)
    return Listed(block, {"fitted": fitted, "residual": residual}, True)
