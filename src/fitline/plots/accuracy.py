"""Predicted against actual."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fitline.plots.panel import BLUE, GREY, ORANGE, Panel, padded
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Subject, mark_predictions


def draw_actual(sheet: PlotSheet, panel: Panel, subject: Subject, new: Any = None) -> None:
    """On the reported scale, as R² is."""
    name = subject.response
    scale = subject.scale(name)
    predicted, diagonal = f"Predicted {name}", "Perfect"
    if subject.state.quantile is not None:
        predicted, diagonal = f"Predicted {subject.state.centre()} of {name}", "Equal"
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
        actual = fitted + residual
        if not math.isnan(r_squared):
            of = "held-out " if subject.is_calibrated and subject.test is None else ""
            label += f", {of}R² " + f"{r_squared:.3f}".replace("-", "−")
        panel.points(actual, fitted, color, label, marker=marker)
        shown += [actual, fitted]
    if new is not None:
        # With no actual value yet, a prediction stands on the diagonal.
        values = subject.predict(new)[1]
        mark_predictions(sheet, panel, values["prediction"], values)
        shown += values.values()
    limits = padded(np.concatenate(shown))
    panel.line(limits, limits, GREY, diagonal, linewidth=0.9, linestyle="--")
    panel.ax.set(xlim=limits, ylim=limits)
    subject.note_sample(sheet, test=True)
