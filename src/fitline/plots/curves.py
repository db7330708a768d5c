"""The response against one predictor: the fitted line or curve, and partial effects."""

from __future__ import annotations

from typing import Any

import numpy as np

from fitline.checks.residuals import Sample
from fitline.data.blocks import Block
from fitline.effects.contrasts import partners_of
from fitline.effects.partial import Places
from fitline.numerics.types import Floats
from fitline.plots.panel import BLUE, COLORS, GREY, INK, ORANGE, Panel, padded
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Subject, can_color, fit_columns, mark_predictions
from fitline.plots.text import width, wrap

_POINTS = 160
_MOST_DROPS = 100
_MOST_LEVELS = 30


def draw_fit(
    sheet: PlotSheet, panel: Panel, subject: Subject, new: Any = None, drops: bool | None = None
) -> None:
    columns = fit_columns(subject.state)
    assert columns is not None
    view = _View(sheet, panel, subject, *columns)
    rows, predicted = (None, {}) if new is None else subject.predict(new)
    at = np.empty(0) if rows is None else view.across(rows)
    view.draw_model(f"{subject.inverse.column} against {view.name}", at, whole=True)
    if drops is None:
        drops = len(subject.train.rows) <= _MOST_DROPS and not subject.exact
    if subject.test is None:
        view.draw_rows(subject.train, BLUE, "", drops=drops)
    else:
        view.draw_rows(subject.train, BLUE, "Training rows", drops=drops)
        view.draw_rows(subject.test, ORANGE, "Test rows", marker="^")
    if rows is not None:
        values = {name: subject.inverse(column) for name, column in predicted.items()}
        mark_predictions(sheet, panel, at, values)
        view.shown += values.values()
    view.frame()
    subject.note_sample(sheet, test=True)


def draw_effect(sheet: PlotSheet, panel: Panel, subject: Subject, name: str) -> None:
    partners = [] if name in subject.levels else partners_of(subject.state, name)
    by = next((other for other in partners if can_color(subject.state, other)), None)
    view = _View(sheet, panel, subject, name, by)
    if not view.draw_model(f"Effect of {name}", np.empty(0), whole=False):
        panel.blank("Not estimable: the data cannot separate this effect from the others.")
        return
    view.draw_rows(subject.train, BLUE, "")
    view.frame()
    subject.note_sample(sheet)


class _View:
    """`name` runs along the axis, with one curve for each level of `by`."""

    def __init__(
        self, sheet: PlotSheet, panel: Panel, subject: Subject, name: str, by: str | None
    ) -> None:
        self.sheet, self.panel, self.subject, self.name, self.by = sheet, panel, subject, name, by
        levels = subject.levels
        self.levels, self.groups = levels.get(name), levels[by] if by else ("",)
        self.shown: list[Floats] = []
        self.modelled: list[Floats] = []
        self.chosen = np.arange(len(self.levels or ()))
        if len(self.chosen) > _MOST_LEVELS:
            codes = subject.effects.places(subject.train.rows, name).astype(np.intp)
            counts = np.bincount(codes, minlength=len(self.chosen))
            self.chosen = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
            sheet.note(f"Shows the {_MOST_LEVELS} commonest of {len(counts):,} levels of {name}.")

    def across(self, rows: Block) -> Floats:
        """Where rows stand along the axis."""
        places = self.subject.effects.places(rows, self.name)
        if self.levels is None:
            return places
        return np.where(np.isin(places, self.chosen), self.chosen.searchsorted(places), np.nan)

    def draw_model(self, title: str, reach: Floats, *, whole: bool) -> bool:
        """Draw the curves out to `reach`, and say whether any could be estimated.

        `whole` is true where they are the whole model, and not one effect.
        """
        subject, y_name = self.subject, self.subject.inverse.column
        self.panel.describe(
            title, self.name, y_name, subject.scale(self.name), subject.scale(y_name)
        )
        if self.levels is not None:
            return self._draw_levels(self.levels, whole)
        drawn = [self._draw_curve(group, reach, whole) for group in range(len(self.groups))]
        return any(drawn)

    def draw_rows(
        self, sample: Sample, color: str, label: str, *, drops: bool = False, marker: str = "o"
    ) -> None:
        """Each row's residual about the curve: the row itself, if nothing else is in the model."""
        effects, inverse = self.subject.effects, self.subject.inverse
        moved = {n: effects.places(sample.rows, n) for n in (self.name, self.by) if n is not None}
        curve = effects.predict(moved)["prediction"]
        x, y = self.across(sample.rows), inverse(curve + sample.figures.residual)
        if self.levels is not None:
            x = x + np.random.default_rng(0).uniform(-0.22, 0.22, len(x))
        elif drops and len(x):
            self.panel.segments((x, x), (inverse(curve), y), GREY, "Residual", linewidth=0.7)
        self.shown.append(y)
        style: dict[str, Any] = {"among": len(self.subject.train.rows), "marker": marker}
        if self.by is None:
            self.panel.points(x, y, color, label, **style)
            return
        self.panel.points([], [], GREY, label, **style)
        for group, own in enumerate(COLORS[: len(self.groups)]):
            self.panel.points(x[moved[self.by] == group], y[moved[self.by] == group], own, **style)

    def frame(self) -> None:
        """A curve or a band that swings far from the data may leave the picture."""
        shown, modelled = np.concatenate(self.shown), np.concatenate([[], *self.modelled])
        if len(shown):
            modelled = np.clip(modelled, *padded(shown, 1.5 if len(shown) <= 12 else 0.6))
        self.panel.ax.set_ylim(padded(np.concatenate([shown, modelled])))

    def _predict(self, moved: Places, interval: str | None) -> dict[str, Floats]:
        values = self.subject.effects.predict(moved, interval)
        values = {name: self.subject.inverse(column) for name, column in values.items()}
        self.modelled += values.values()
        return values

    def _draw_curve(self, group: int, reach: Floats, whole: bool) -> bool:
        subject, panel, rows = self.subject, self.panel, self.subject.train.rows
        low, high = subject.extent(self.name)
        if self.by is not None:
            own = rows.numbers(self.name)[subject.effects.places(rows, self.by) == group]
            if len(np.unique(own)) > 1:
                low, high = own.min(), own.max()
            reach = reach[:0]
        ends = np.append(reach[np.isfinite(reach)], [low, high])
        # A computed category makes steps, which take more points to look upright.
        points = _POINTS * (8 if subject.state.design.request.computed else 1)
        x = np.union1d(np.linspace(ends.min(), ends.max(), points), [low, high])
        moved = {self.name: x}
        if self.by:
            moved[self.by] = np.full(len(x), float(group))
        mean = self._predict(moved, "confidence")
        if np.isfinite(mean["prediction"]).sum() <= 2:
            return False
        color, inside = COLORS[group], (low <= x) & (x <= high)
        curve = np.where(inside, mean["prediction"], np.nan)
        if self.by:
            panel.line(x, curve, color, f"{self.by} = {self.groups[group]}", zorder=3)
        else:
            panel.line(x, curve, INK, subject.fit_label if whole else "", zorder=3)
        if not inside.all():
            beyond = np.where((low < x) & (x < high), np.nan, mean["prediction"])
            panel.line(x, beyond, INK, "Extrapolation", linestyle=":", zorder=3)
        labelled = whole and self.by is None
        label = f"{subject.level} confidence" if labelled else ""
        panel.band(x, mean["lower"], mean["upper"], color, 0.25, label)
        if labelled and subject.single_interval:
            single = self._predict(moved, "prediction")
            label = f"{subject.level} prediction"
            panel.band(x, single["lower"], single["upper"], color, 0.09, label)
        elif whole and self.by and np.isfinite(mean["lower"]).any():
            self.sheet.note(f"Bands are {subject.level} confidence intervals.")
        if whole and self.by and subject.state.quantile is not None:
            self.sheet.note(f"Each line is the {subject.fit_label.lower()}.")
        return True

    def _draw_levels(self, levels: tuple[str, ...], whole: bool) -> bool:
        panel, at = self.panel, np.arange(len(self.chosen))
        mean = self._predict({self.name: self.chosen.astype(np.float64)}, "confidence")
        if np.isfinite(mean["prediction"]).sum() < min(2, len(at)):
            return False
        y = mean["prediction"]
        panel.segments(
            (at - 0.3, at + 0.3), (y, y), INK, self.subject.fit_label if whole else "", zorder=3
        )
        label = f"{self.subject.level} confidence" if whole else ""
        low, high = (np.repeat(mean[end], 3) for end in ("lower", "upper"))
        panel.band((at[:, None] + [-0.3, 0.3, np.nan]).ravel(), low, high, BLUE, 0.25, label)
        room, names = (self.sheet.cell[0] - 70) / len(at), [levels[i] for i in self.chosen]
        upright = room < 44 and max(width(name) for name in names) > room - 4
        stride = int(np.ceil(10 / room)) if upright else 1
        room = self.sheet.cell[1] / 3 if upright else room - 4
        names = [wrap(name, room, 1 if upright else 2) for name in names]
        panel.name_ticks(panel.ax.xaxis, at[::stride], names[::stride], upright=upright)
        panel.ax.set_xlim(-0.6, len(at) - 0.4)
        return True
