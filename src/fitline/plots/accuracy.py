"""Predicted against actual."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fitline.plots.panel import BLUE, GREY, ORANGE, Panel, padded
from fitline.plots.sheet import Sheet
from fitline.plots.subject import Subject, mark_predictions


def draw_actual(sheet: Sheet, panel: Panel, subject: Subject, new: Any = None) -> None:
    """On the scale that was fitted, as R² is."""
    name, state = subject.response, subject.state
    scale, metrics = subject.scale(name), state.record.metrics
    panel.describe("Predicted against actual", f"Actual {name}", f"Predicted {name}", scale, scale)
    series = [(subject.train, BLUE, "o", "Rows fitted", state.goodness.explained(centered=True))]
    if subject.test is not None:
        series = [
            (subject.train, BLUE, "o", "Training", metrics["train"]["r_squared"]),
            (subject.test, ORANGE, "^", "Test", metrics["test"]["r_squared"]),
        ]
    shown = []
    for sample, color, marker, key, share in series:
        fitted, actual = sample.figures.fitted, sample.figures.fitted + sample.figures.residual
        key += "" if math.isnan(share) else f", R² {share:.3f}".replace("-", "−")
        panel.dots(actual, fitted, color, key, marker=marker)
        shown += [actual, fitted]
    if new is not None:
        # With no actual value yet, a prediction stands on the diagonal.
        values = subject.predict(new)[1]
        mark_predictions(sheet, panel, values["prediction"], values)
        shown += values.values()
    limits = padded(np.concatenate(shown))
    panel.line(limits, limits, GREY, "Perfect", linewidth=0.9, linestyle="--")
    panel.ax.set(xlim=limits, ylim=limits)
    subject.note_sample(sheet, test=True)
