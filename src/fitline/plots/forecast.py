"""The series, the fit and the forecast."""

from __future__ import annotations

import numpy as np

from fitline.checks.examination import Examination
from fitline.data.blocks import Kind
from fitline.effects.history import RecentSeries
from fitline.effects.phrases import own_name
from fitline.model.weights import weight_inputs
from fitline.plots.panel import BLUE, GREY, INK, ORANGE, Panel, padded
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Subject
from fitline.plots.ticks import Scale
from fitline.text.wording import listing

_MOST_MARKED = 60


def draw_forecast(
    sheet: PlotSheet, panel: Panel, subject: Subject, examination: Examination
) -> None:
    examination.check_unchanged()
    interval = "confidence" if weight_inputs(subject.state) else subject.state.widest_interval
    history = RecentSeries.of(examination.fit, interval)
    forecast, ahead, name = history.forecast, history.ahead, own_name(subject.state)
    scale: Scale = "date" if forecast.kind == Kind.DATE else "number"
    if scale == "number" and not (forecast.times % 1).any():
        scale = "whole"
    panel.describe(
        f"Forecast of {subject.state.predicted(name)}",
        forecast.time,
        name,
        scale,
        subject.scale(name),
    )
    width = np.interp(len(history.times), [100, 1500], [1.4, 0.5])
    marker = "o" if len(history.times) <= _MOST_MARKED else "none"
    dots = {"marker": marker, "markersize": 3.2, "linewidth": width}
    panel.line(history.times, history.actual, BLUE, "Actual", **dots)
    panel.line(history.times, history.fitted, INK, "Fit", linewidth=0.8 * width, alpha=0.85)
    if np.isfinite(ahead["prediction"]).any():
        panel.line(forecast.times, ahead["prediction"], ORANGE, "Forecast", **dots)
        label = f"{subject.level} {interval}"
        panel.band(forecast.times, ahead["lower"], ahead["upper"], ORANGE, 0.2, label)
        if history.held:
            held = listing(history.held)
            sheet.note(f"The forecast holds {held} fixed, at {_held_at(subject, history.held)}.")
    else:
        sheet.note("The model has no prediction for the next times; its forecast says why.")
    shown = np.concatenate([history.actual, history.fitted, ahead["prediction"]])
    bands = np.clip([ahead["lower"], ahead["upper"]], *padded(shown, 1))
    panel.ax.set_ylim(padded(np.append(shown, bands)))
    trained = subject.state.extents.get(forecast.time)
    if trained and len(history.times):
        if examination.fit.study.options.in_time and subject.test is not None:
            panel.rule(x=trained.high, label="Last training row", linestyle=":", color=GREY)
        if trained.low < history.times[0]:
            sheet.note(f"Shows the rows from {forecast.kind.show(history.times[0])} on.")
    if history.levels:
        chosen = [f"{column} = {level}" for column, level in history.levels.items()]
        sheet.note(f"Shows the series for {listing(chosen)}.")
    if history.averaged:
        sheet.note("Rows of the same time are averaged.")


def _held_at(subject: Subject, names: list[str]) -> str:
    kinds = ("the commonest level" if n in subject.levels else "the recent average" for n in names)
    return " or ".join(dict.fromkeys(kinds))
