"""The response against one predictor: the fitted line or curve, and partial effects."""

from __future__ import annotations

from typing import Any

import numpy as np

from fitline.checks.residuals import Sample
from fitline.data.blocks import Block
from fitline.effects.contrasts import partners_of
from fitline.effects.inputs import gap_fill
from fitline.effects.partial import Places
from fitline.effects.phrases import input_name, own_name
from fitline.numerics.types import Floats, Integers
from fitline.plots.panel import BLUE, COLORS, GREY, INK, ORANGE, Panel, padded
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Subject, can_color, fit_columns, mark_predictions
from fitline.plots.text import width, wrap_each
from fitline.text.wording import count

_POINTS = 160
_MOST_DROPS = 100
_MOST_LEVELS = 30
_MARGIN, _NAME_HEIGHT = 70, 10
_TAIL = 0.01


def draw_fit(
    sheet: PlotSheet, panel: Panel, subject: Subject, new: Any = None, drops: bool | None = None
) -> None:
    columns = fit_columns(subject.state)
    assert columns is not None
    view = View(sheet, panel, subject, *columns)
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
        values = subject.turned_back(predicted)
        mark_predictions(sheet, panel, at, values)
        view.shown += values.values()
    view.frame()
    subject.note_sample(sheet, test=True)


def draw_effect(sheet: PlotSheet, panel: Panel, subject: Subject, name: str) -> None:
    # A model that chose its own pairs has a picture for each.
    alone = name in subject.levels or subject.state.is_automatic
    partners = [] if alone else partners_of(subject.state, name)
    by = next((other for other in partners if can_color(subject.state, other)), None)
    view = View(sheet, panel, subject, name, by)
    if not view.draw_model(f"Effect of {name}", np.empty(0), whole=False):
        panel.blank("Not estimable: the data cannot separate this effect from the others.")
        return
    view.draw_rows(subject.train, BLUE, "")
    view.frame(closely=subject.state.is_automatic)
    subject.note_sample(sheet)


class View:
    """`name` runs along the axis, with one curve for each level of `by`."""

    def __init__(
        self, sheet: PlotSheet, panel: Panel, subject: Subject, name: str, by: str | None
    ) -> None:
        self.sheet, self.panel, self.subject, self.name, self.by = sheet, panel, subject, name, by
        levels = subject.levels
        self.levels, self.groups = levels.get(name), levels[by] if by else ("",)
        self.shown: list[Floats] = []
        self.modelled: list[Floats] = []
        self.label = input_name(subject.state, name)
        self.chosen: Integers = np.arange(len(self.levels or ()))
        most = int(np.clip((sheet.cell[0] - _MARGIN) // _NAME_HEIGHT, 3, _MOST_LEVELS))
        # Hours and bands lie along a scale, which a few names are enough to show.
        if name in subject.state.design.request.computed:
            most = _MOST_LEVELS
        if (total := len(self.chosen)) > most:
            self.chosen, ranks = subject.extreme_levels(name, most)
            for gap in np.flatnonzero(np.diff(ranks) > 1):
                panel.rule(x=gap + 0.5, linestyle=":")
            sheet.note(f"Shows {most} of {total:,} levels. The rest rank at the dotted lines.")

    def describe(self, title: str) -> None:
        scale, y_name = self.subject.scale, own_name(self.subject.state)
        self.panel.describe(title, self.label, y_name, scale(self.name), scale(y_name))

    def across(self, rows: Block) -> Floats:
        """Where rows stand along the axis."""
        places = self.subject.effects.places(rows, self.name)
        if self.levels is None:
            return places
        # The last is for a level that the model does not know.
        positions = np.full(len(self.levels) + 1, np.nan)
        positions[self.chosen] = np.arange(len(self.chosen))
        return positions[np.nan_to_num(places, nan=-1).astype(np.intp)]

    def draw_model(self, title: str, reach: Floats, *, whole: bool) -> bool:
        """Draw the curves out to `reach`, and say whether any could be estimated.

        `whole` is true where they are the whole model, and not one effect.
        """
        self.describe(title)
        if self.levels is not None:
            return self._draw_levels(self.levels, whole)
        drawn = [self._draw_curve(group, reach, whole) for group in range(len(self.groups))]
        if (fill := gap_fill(self.subject.state, self.name)) is not None and self.by is None:
            self._draw_gaps(fill)
        return any(drawn)

    def draw_rows(
        self, sample: Sample, color: str, label: str, *, drops: bool = False, marker: str = "o"
    ) -> None:
        """Each row's residual about the curve: the row itself, if nothing else is in the model."""
        effects, inverse = self.subject.effects, self.subject.inverse
        moved = {n: effects.places(sample.rows, n) for n in (self.name, self.by) if n is not None}
        x = self.across(sample.rows)
        if self.levels is None:
            x = self._tame(x)
            # A row whose gap was filled is drawn about the effect of gaps.
            moved[self.name] = np.where(x == gap_fill(self.subject.state, self.name), np.nan, x)
        curve = effects.predict(moved)["prediction"]
        y = self.subject.about(curve, sample)
        if self.levels is None:
            y[np.isnan(x)] = np.nan
        if self.levels is not None:
            x = x + np.random.default_rng(0).uniform(-0.22, 0.22, len(x))
        elif drops and len(x):
            self.panel.segments((x, x), (inverse(curve), y), GREY, "Residual", linewidth=0.7)
        self.shown.append(y)
        style: dict[str, Any] = {"among": len(self.subject.train.rows), "marker": marker}
        if self.by is None:
            gaps = np.isnan(moved[self.name]) & ~np.isnan(x)
            self.panel.points(x[~gaps], y[~gaps], color, label, **style)
            if gaps.any():
                self.panel.points(x[gaps], y[gaps], ORANGE, **style)
            return
        self.panel.points([], [], GREY, label, **style)
        for group, own in enumerate(COLORS[: len(self.groups)]):
            self.panel.points(x[moved[self.by] == group], y[moved[self.by] == group], own, **style)

    def frame(self, *, closely: bool = False) -> None:
        """A curve or a band that swings far from the data may leave the picture.

        With `closely`, so may the few furthest dots, which would flatten the curve.
        """
        shown, modelled = np.concatenate(self.shown), np.concatenate([[], *self.modelled])
        if closely and np.isfinite(shown).sum() > _MOST_DROPS:
            inner = np.nanquantile(shown, [_TAIL, 1 - _TAIL])
            if np.ptp(padded(shown)) > 2 * np.ptp(inner) > 0:
                shown = np.array(padded(inner, 0.2))
                self.sheet.note("The furthest dots are out of the picture.")
        if len(shown):
            modelled = np.clip(modelled, *padded(shown, 1.5 if len(shown) <= 12 else 0.6))
        self.panel.ax.set_ylim(padded(np.concatenate([shown, modelled])))

    def _predict(self, moved: Places, interval: str | None) -> dict[str, Floats]:
        values = self.subject.predicted(moved, interval)
        self.modelled += values.values()
        return values

    def _tame(self, x: Floats) -> Floats:
        """Without the values that are too wild for the model to follow."""
        low, high = self.subject.state.design.learned.limits.get(self.name, (-np.inf, np.inf))
        if (wild := (x < low) | (x > high)).any():
            rows = count(int(wild.sum()), "row")
            self.sheet.note(f"Leaves out {rows} with {self.name} far from the rest.")
        return np.where(wild, np.nan, x)

    def _draw_gaps(self, fill: float) -> None:
        gap, x = self._predict({self.name: np.array([np.nan])}, "confidence"), np.array([fill])
        self.panel.segments((x, x), (gap["lower"], gap["upper"]), INK, zorder=4)
        label = f"Rows with no {self.name}"
        edge: dict[str, Any] = {"markeredgecolor": INK, "markeredgewidth": 1, "zorder": 4}
        self.panel.points(x, gap["prediction"], ORANGE, label, marker="D", alpha=1, **edge)

    def _draw_curve(self, group: int, reach: Floats, whole: bool) -> bool:
        subject, panel, rows = self.subject, self.panel, self.subject.train.rows
        low, high = subject.extent(self.name)
        if self.by is not None:
            own = rows.numbers(self.name)[subject.effects.places(rows, self.by) == group]
            if len(np.unique(own)) > 1:
                low, high = max(low, own.min()), min(high, own.max())
            reach = reach[:0]
        ends = np.append(reach[np.isfinite(reach)], [low, high])
        # A computed category makes steps, which take more points to look upright.
        points = _POINTS * (8 if subject.state.design.request.computed else 1)
        x = np.union1d(np.linspace(ends.min(), ends.max(), points), [low, high])
        if subject.state.is_automatic and not len(reach):
            x = subject.few_values(self.name, x)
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
        self.name_levels(levels)
        return True

    def name_levels(self, levels: tuple[str, ...]) -> None:
        panel, at = self.panel, np.arange(len(self.chosen))
        room, names = (self.sheet.cell[0] - _MARGIN) / len(at), [levels[i] for i in self.chosen]
        upright = room < 44 and max(width(name) for name in names) > room - 4
        stride = int(np.ceil(_NAME_HEIGHT / room)) if upright else 1
        room = self.sheet.cell[1] / 3 if upright else room - 4
        names = wrap_each(names, room, 1 if upright else 2)
        panel.name_ticks(panel.ax.xaxis, at[::stride], names[::stride], upright=upright)
        panel.ax.set_xlim(-0.6, len(at) - 0.4)
