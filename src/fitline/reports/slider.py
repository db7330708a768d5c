"""The degree slider: every degree's curve over the data, and its errors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from fitline.checks.examination import Examination
from fitline.design.formula.syntax import Name, Node, label
from fitline.effects.curving import base_of, degree_of, is_polynomial, sweep_of
from fitline.numerics.types import Floats
from fitline.plots import plot_degrees
from fitline.plots.panel import padded
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Subject
from fitline.reports.content import lone_number, sample_of
from fitline.reports.figures import WIDE, Picture
from fitline.selection.degrees import DegreeSweep
from fitline.text.display import number

_POINTS = 300


class Framed(NamedTuple):
    """A plot to draw over; `frame` is its axes' x, y, width and height, in percent."""

    picture: Picture
    frame: list[float]


class Degree(NamedTuple):
    """`curve` and `across` are in the frames' own units, which run from 0 to 1000."""

    degree: int
    curve: str
    across: float
    train: str
    held_out: str
    verdict: str


@dataclass(frozen=True)
class Slider:
    curves: Framed
    errors: Framed
    degrees: list[Degree]
    start: int
    sweep: DegreeSweep
    notes: list[str]
    powers: str


def slider_of(examination: Examination) -> Slider | None:
    """None unless the model is a polynomial in one number, with rows to compare two degrees."""
    state, sample = examination.fit.state, sample_of(examination)
    name = lone_number(state)
    if name is None or not is_polynomial(state):
        return None
    if (sweep := sweep_of(examination.fit)) is None or len(sweep.degrees) < 2:
        return None
    subject = Subject(state, sample, state.goodness.n_obs)
    response, sheet = subject.response, PlotSheet(None, {"size": WIDE})
    x, y = sample.rows.numbers(name), state.design.response(sample.rows)
    sheet.panel.describe("", name, response, subject.scale(name), subject.scale(response))
    sheet.panel.points(x, y)
    x_limits, y_limits = padded(x, 0.03), padded(y, 0.2)
    sheet.panel.ax.set(xlim=x_limits, ylim=y_limits)
    subject.note_sample(sheet)
    errors = plot_degrees(sweep, size=WIDE, title=False)
    grid = np.linspace(*subject.extent(name), _POINTS)
    across = _framed(sweep.degrees.astype(float), errors.axes[0].get_xlim())
    degrees = [
        Degree(
            at + 1,
            _path(_framed(grid, x_limits), 1000 - _framed(curve, y_limits)),
            float(across[at]),
            number(sweep.train_rmse[at]),
            number(sweep.cv_rmse[at]),
            _verdict(sweep, at + 1),
        )
        for at, curve in enumerate(sweep.curves(grid, transformed=True))
    ]
    return Slider(
        _frame(sheet.finish(), "curves", "The curve at this degree"),
        _frame(errors, "errors", "Error against degree"),
        degrees,
        min(degree_of(state), len(degrees)),
        sweep,
        [note.text for note in sweep._notes if note not in state.record.notes],
        _powers(base_of(state.design.request), name),
    )


def _powers(base: Node, name: str) -> str:
    """Say what the powers are of."""
    if base == Name(name):
        return f"The powers are of {name}: degree 1 is a straight line."
    return f"The powers are of {label(base)}, so even degree 1 may look curved against {name}."


def _verdict(sweep: DegreeSweep, degree: int) -> str:
    held_out, best = sweep.cv_rmse[degree - 1], sweep.best - 1
    if degree == sweep.degree:
        return "Recommended: the simplest that predicts new rows about as well as any."
    if np.isnan(held_out):
        return "There are too few rows to test this degree."
    if degree < sweep.degree:
        return "Too stiff: a higher degree predicts new rows better."
    if held_out <= sweep.cv_rmse[best] + sweep.cv_rmse_se[best]:
        return f"No real gain: degree {sweep.degree} predicts new rows about as well."
    return "Overfitted: it follows the noise in these rows, and predicts new ones worse."


def _frame(figure: Figure, name: str, title: str) -> Framed:
    # Drawing settles the layout, so the axes are measured afterwards.
    picture = Picture.of(figure, name, title)
    box = figure.axes[0].get_position()
    frame = [round(100 * float(share), 2) for share in (box.x0, 1 - box.y1, box.width, box.height)]
    return Framed(picture, frame)


def _framed(values: Floats, limits: tuple[float, float]) -> Floats:
    return (1000 * (values - limits[0]) / (limits[1] - limits[0])).clip(-1e5, 1e5).round(1)


def _path(x: Floats, y: Floats) -> str:
    """The line breaks wherever it is undefined."""
    known = np.isfinite(y)
    moves = np.where(np.append(False, known[:-1]), "L", "M")
    return "".join(
        f"{m}{a:g} {b:g}" for m, a, b in zip(moves[known], x[known], y[known], strict=True)
    )
