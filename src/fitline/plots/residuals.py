"""The four residual diagnostics."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from fitline.checks.examination import Examination
from fitline.design.formula.syntax import label
from fitline.numerics.types import Floats, Integers
from fitline.plots.panel import BLUE, GREY, INK, ORANGE, Panel, padded
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import StandardizedResiduals, Subject, row_names

_NAMED = 3
_KNOWN_EXTREMES = 20
_FEWEST_TO_SMOOTH = 20


class ResidualPlots:
    def __init__(self, sheet: PlotSheet, subject: Subject, examination: Examination) -> None:
        self._sheet, self._subject, self._examination = sheet, subject, examination
        self._figures, self._random = subject.train.figures, subject.train.random
        self._fitted_label = f"Fitted {subject.response}"
        self._fitted_scale = subject.scale(subject.response)

    def residuals(self, panel: Panel) -> None:
        x, y = self._subject.fitted_and_residual(self._subject.train)
        title = "Residuals against fitted values"
        panel.describe(title, self._fitted_label, "Residual", self._fitted_scale)
        panel.rule(y=0)
        if self._subject.exact:
            panel.points(x, np.zeros(len(x)))
            panel.ax.set_ylim(-1, 1)
            self._sheet.note("The fit is exact, so every residual is zero.")
            self._subject.note_sample(self._sheet)
        else:
            self._scatter(panel, x, y, smooth=True)
            panel.ax.set_ylim(padded(np.append(y, 0), 0.08))
        panel.ax.set_xlim(padded(x))

    def qq(self, panel: Panel) -> None:
        from scipy.special import ndtri

        y = self._residuals.standardized
        panel.describe("Normal Q–Q plot of the residuals", "Normal quantile", self._residual_label)
        self._note_scale()
        x = ndtri(self._plotting_positions(y))
        quartiles = np.nanquantile(y[self._random], [0.25, 0.75])
        ends = np.array([np.nanmin(x), np.nanmax(x)])
        line = quartiles.mean() + ends * np.diff(quartiles) / (2 * ndtri(0.75))
        panel.line(ends, line, GREY, linewidth=0.9, linestyle="--")
        self._scatter(panel, x, y)
        panel.ax.set_ylim(padded(y, 0.09))

    def scale_location(self, panel: Panel) -> None:
        title, y_label = "Spread of the residuals", f"√|{self._residual_label.lower()}|"
        panel.describe(title, self._fitted_label, y_label, self._fitted_scale)
        y = np.sqrt(np.abs(self._residuals.standardized))
        x = self._subject.fitted_and_residual(self._subject.train)[0]
        self._note_scale()
        self._scatter(panel, x, y, smooth=True)
        panel.ax.set(xlim=padded(x), ylim=(0, 1.14 * np.nanmax(y) or 1))

    def leverage(self, panel: Panel) -> None:
        x, y = self._figures.leverage, self._residuals.standardized
        panel.describe("Residuals against leverage", "Leverage", self._residual_label)
        panel.rule(y=0)
        self._scatter(panel, x, y)
        right, (low, high) = 1.08 * x[~np.isnan(y)].max() or 1, padded(y, 0.1)
        h = np.linspace(right / 200, min(right, 1), 120)
        for distance, dashes in ((0.5, "--"), (1, ":")):
            edge = np.sqrt(distance * self._residuals.rank * (1 - h) / h)
            if edge[-1] < max(-low, high):
                both = np.r_[h, np.nan, h], np.r_[edge, np.nan, -edge]
                name = f"Cook's distance {distance}"
                panel.line(*both, GREY, name, linewidth=0.9, linestyle=dashes)
        panel.ax.set(xlim=(0, right), ylim=(low, high))

    def _note_scale(self) -> None:
        fitted = label(self._subject.state.design.request.response)
        if fitted != self._subject.response:
            self._sheet.note(f"Scaled residuals are those of {fitted}, which the model fits.")

    def _scatter(self, panel: Panel, x: Floats, y: Floats, *, smooth: bool = False) -> None:
        named, names = self._named
        panel.points(x, y, BLUE)
        panel.points(x[named], y[named], ORANGE, among=min(len(x), 200), alpha=1)
        for at, name in zip(named, names, strict=True):
            if np.isfinite(x[at] + y[at]):
                panel.point_names.append((x[at], y[at], name))
        usable = self._random & np.isfinite(y)
        tau = self._subject.state.quantile
        if smooth and tau is not None:
            label = f"Their {self._subject.state.centre()}"
            panel.line(*_running_quantile(x[usable], y[usable], tau), INK, label, linewidth=1.3)
        elif smooth and usable.sum() >= _FEWEST_TO_SMOOTH:
            panel.line(*_loess(x[usable], y[usable]), INK, linewidth=1.3)
        if lost := int(np.isnan(y).sum()):
            self._sheet.note(f"Rows with leverage 1 have no standardised residual: {lost:,} here.")
        self._subject.note_sample(self._sheet)

    @cached_property
    def _residuals(self) -> StandardizedResiduals:
        return StandardizedResiduals.of(self._examination, self._subject.train)

    @property
    def _residual_label(self) -> str:
        if self._residuals.cooks_distance is None:
            return "Scaled residual"
        return "Standardised residual"

    @cached_property
    def _named(self) -> tuple[Integers, list[str]]:
        """The same rows in every panel: the most influential, and the furthest from the fit."""
        size = np.nan_to_num(np.abs(self._residuals.standardized))
        rows = np.argsort(-size, kind="stable")[:_NAMED]
        if self._residuals.cooks_distance is not None:
            cooks = np.nan_to_num(self._residuals.cooks_distance)
            rows = np.array([*dict.fromkeys([*np.argsort(-cooks)[: _NAMED - 1], *rows])])
        rows = rows[: np.clip(len(size) // 4, 1, _NAMED)]
        return rows, row_names(self._examination, self._figures.positions[rows])

    def _plotting_positions(self, values: Floats) -> Floats:
        """Each row's plotting position among all the rows; NaN if that is not known."""
        shares, known = np.full(len(values), np.nan), ~np.isnan(values)
        order = np.flatnonzero(known & self._random)
        order = order[np.argsort(values[order], kind="stable")]
        offset = 0.375 if len(order) <= 10 else 0.5
        shares[order] = (np.arange(len(order)) + 1 - offset) / (len(order) + 1 - 2 * offset)
        if not self._random.all():
            # A sample holds the largest residuals of all, so their true ranks are known.
            largest = np.argsort(-np.nan_to_num(np.abs(values)))[:_KNOWN_EXTREMES]
            for side, end in ((largest[values[largest] < 0], 0), (largest[values[largest] > 0], 1)):
                shares[side] = np.abs(end - (np.arange(len(side)) + 0.5) / self._subject.size)
        return shares


def _running_quantile(x: Floats, y: Floats, tau: float) -> tuple[Floats, Floats]:
    """In up to eight runs of x, each with some ten points beyond its quantile."""
    runs = np.array_split(np.argsort(x), int(np.clip(len(x) * min(tau, 1 - tau) // 10, 1, 8)))
    if len(runs) < 2:
        return x[:0], y[:0]
    across, up = np.array([(np.median(x[run]), np.quantile(y[run], tau)) for run in runs]).T
    return across, up


def _loess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Local straight lines, each through the nearest two thirds of the points."""
    at = np.unique(np.quantile(x, np.linspace(0.01, 0.99, 30), method="nearest"))
    if len(at) > 12:
        at = np.linspace(at[0], at[-1], 40)
    away = (x - at[:, None]) / (np.ptp(x) or 1)
    distance, nearest = np.abs(away), 2 * len(x) // 3
    near = np.minimum(distance / (np.partition(distance, nearest)[:, nearest, None] + 1e-9), 1)
    weight = 1 - near * near * near
    weight *= weight * weight
    weight /= weight.sum(axis=1, keepdims=True)
    centre = (weight * away).sum(axis=1)
    away -= centre[:, None]
    slope = (weight * away) @ y / ((weight * away * away).sum(axis=1) + 1e-9)
    return at, weight @ y - slope * centre
