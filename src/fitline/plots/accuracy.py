"""Predicted against actual."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fitline.effects.phrases import log_base, own_name
from fitline.plots.panel import BLUE, GREY, ORANGE, Panel, padded
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Subject, mark_predictions
from fitline.plots.ticks import Scale


def draw_actual(sheet: PlotSheet, panel: Panel, subject: Subject, new: Any = None) -> None:
    """In the response's own units. Where its log was fitted, the axes are logarithmic."""
    state, name = subject.state, own_name(subject.state)
    is_turned = subject.inverse.curved and not subject.state.is_automatic
    is_log = is_turned and log_base(state.design.request.response) is not None
    scale: Scale = "log" if is_log else subject.scale(name)
    predicted, diagonal = f"Predicted {name}", "Perfect"
    if state.quantile is not None:
        predicted, diagonal = f"Predicted {state.centre(turned_back=True)} of {name}", "Equal"
    panel.describe("Predicted against actual", f"Actual {name}", predicted, scale, scale)
    if subject.test is None:
        series = [(subject.train, BLUE, "o", "Rows fitted", subject.r_squared("train"))]
    else:
        series = [
            (subject.train, BLUE, "o", "Training", subject.r_squared("train")),
            (subject.test, ORANGE, "^", "Test", subject.r_squared("test")),
        ]
    shown = []
    for sample, color, marker, label, r_squared in series:
        fitted, residual = subject.fitted_and_residual(sample)
        actual, fitted = subject.turned_back({"y": fitted + residual, "fit": fitted}).values()
        if not math.isnan(r_squared):
            of = "held-out " if subject.state.is_automatic and subject.test is None else ""
            label += f", {of}R² " + f"{r_squared:.3f}".replace("-", "−")
            if is_turned:
                sheet.note("R² is on the scale that was fitted.")
        panel.points(actual, fitted, color, label, marker=marker)
        shown += [actual, fitted]
    if new is not None:
        # With no actual value yet, a prediction stands on the diagonal.
        values = subject.turned_back(subject.predict(new)[1])
        mark_predictions(sheet, panel, values["prediction"], values)
        shown += values.values()
    every = np.concatenate(shown)
    limits = np.exp(padded(np.log(every[every > 0]))) if is_log else np.array(padded(every))
    panel.line(limits, limits, GREY, diagonal, linewidth=0.9, linestyle="--")
    panel.ax.set(xlim=tuple(limits), ylim=tuple(limits))
    subject.note_sample(sheet, test=True)
