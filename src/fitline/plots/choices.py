"""The evidence for choosing a degree or a penalty."""

from __future__ import annotations

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from fitline.numerics.types import Floats, Integers
from fitline.plots.panel import BLUE, COLORS, INK, ORANGE, RULE, Panel
from fitline.plots.sheet import Look, PlotSheet, Where, expect
from fitline.plots.ticks import Scale
from fitline.selection.degrees import DegreeSweep
from fitline.selection.penalties import PenaltyPath
from fitline.text.display import plain_number

_ALPHA = "Strength of the penalty, alpha"


def plot_degrees(sweep: DegreeSweep, ax: Where = None, **look: Unpack[Look]) -> Figure:
    """Draw training and held-out error against the degree, with the recommended one.

    Parameters
    ----------
    sweep : DegreeSweep
        From `fitline.sweep_degrees`.
    ax, size, title : optional
        As in `plot_analysis`.
    """
    expect(sweep, DegreeSweep, "fitline.sweep_degrees")
    sheet = PlotSheet(ax, look)
    _draw_errors(sheet.panel, sweep, sweep.degrees, "Error against degree", "Degree", "whole")
    sheet.panel.rule(
        x=sweep.degree, label=f"Recommended: {sweep.degree}", linestyle="--", color=INK
    )
    return sheet.finish()


def plot_penalty_path(path: PenaltyPath, ax: Where = None, **look: Unpack[Look]) -> Figure:
    """Draw each coefficient against the penalty, and name the six largest at the chosen one.

    Parameters
    ----------
    path : PenaltyPath
        From `fitline.penalty_path`.
    ax, size, title : optional
        As in `plot_analysis`.
    """
    expect(path, PenaltyPath, "fitline.penalty_path")
    sheet, coef = PlotSheet(ax, look), path.scaled_coef
    panel = sheet.panel
    unit = "Coefficient" if path.scale == "none" else "Coefficient of the scaled column"
    panel.describe("Coefficients against the penalty", _ALPHA, unit, _alpha_scale(path))
    panel.rule(y=0)
    chosen = coef[np.abs(path.alphas - path.alpha).argmin()]
    order = np.lexsort([-np.abs(coef).max(axis=0), -np.abs(chosen)])
    for term, color in zip(order, COLORS, strict=False):
        panel.line(path.alphas, coef[:, term], color, path.terms[term], zorder=3)
    if len(rest := order[len(COLORS) :]):
        x = np.tile(np.append(path.alphas, np.nan), len(rest))
        y = np.vstack([coef[:, rest], np.full(len(rest), np.nan)]).T.ravel()
        label = path.terms[rest[0]] if len(rest) == 1 else f"{len(rest):,} others"
        panel.line(x, y, RULE, label, linewidth=0.8)
    _mark_alphas(panel, path)
    return sheet.finish()


def plot_penalty_error(path: PenaltyPath, ax: Where = None, **look: Unpack[Look]) -> Figure:
    """Draw training and held-out error against the penalty; see `plot_penalty_path`."""
    expect(path, PenaltyPath, "fitline.penalty_path")
    sheet, title = PlotSheet(ax, look), "Error against the penalty"
    _draw_errors(sheet.panel, path, path.alphas, title, _ALPHA, _alpha_scale(path))
    _mark_alphas(sheet.panel, path)
    return sheet.finish()


def _draw_errors(
    panel: Panel,
    result: DegreeSweep | PenaltyPath,
    x: Floats | Integers,
    title: str,
    name: str,
    scale: Scale,
) -> None:
    train, held, error = result.train_rmse, result.cv_rmse, result.cv_rmse_se
    least, most = np.nanmin([train, held]), np.nanmax([train, held])
    # An overfitted polynomial's error can be thousands of times the best.
    if least > 0 and most > 20 * least:
        panel.describe(title, name, "Root mean squared error, log scale", scale, "log")
    else:
        panel.describe(title, name, "Root mean squared error", scale)
    few = len(x) <= 30
    panel.line(x, train, BLUE, "Training", marker="o" if few else "none", markersize=4)
    panel.line(x, held, ORANGE, "Held out", marker="^" if few else "none", markersize=4.5)
    panel.band(x, np.maximum(held - error, least / 2), held + error, ORANGE, 0.16, "± 1 std. error")


def _alpha_scale(path: PenaltyPath) -> Scale:
    return "log" if path.alphas.min() > 0 else "number"


def _mark_alphas(panel: Panel, path: PenaltyPath) -> None:
    for alpha, what, dashes in (
        (path.alpha, "Least error", "--"),
        (path.alpha_1se, "Within 1 std. error", ":"),
    ):
        panel.rule(x=alpha, label=f"{what}: {plain_number(alpha)}", linestyle=dashes, color=INK)
