"""The loss of a grid search and of gradient descent."""

from __future__ import annotations

from typing import Any, Unpack

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from fitline.numerics.types import Floats
from fitline.plots.panel import BLUE, INK, ORANGE, padded
from fitline.plots.sheet import Look, PlotSheet, Where, expect
from fitline.teaching import GradientDescent, GridSearch
from fitline.text.display import plain_number
from fitline.text.errors import FitlineError

_SHADES = LinearSegmentedColormap.from_list("loss", ["#7fb8dc", "#ffffff"])
_MOST_LINES = 300
_MOST_DOTS = 200


def plot_loss_surface(
    *results: GridSearch | GradientDescent, ax: Where = None, **look: Unpack[Look]
) -> Figure:
    """Draw the loss of each slope and intercept, with the grid's best point and the descent.

    Parameters
    ----------
    *results : GridSearch, GradientDescent, or one of each
        Of the same points. With a descent, the surface is its mean squared error.
    ax, size, title : optional
        As in `plot_analysis`.
    """
    grid = next((r for r in results if isinstance(r, GridSearch)), None)
    descent = next((r for r in results if isinstance(r, GradientDescent)), None)
    if not results or len(results) != (grid is not None) + (descent is not None):
        raise FitlineError("Give the result of grid_search, of gradient_descent, or one of each.")
    if descent is not None:
        slopes, intercepts, surface = _surface_under(descent, grid)
        metric, exact = "mse", [descent.exact.coef[term] for term in descent.terms[::-1]]
    elif grid is not None:
        slopes, intercepts, surface = _surface_of(grid)
        metric, exact = grid.metric, [grid.exact_slope, grid.exact_intercept]
    sheet = PlotSheet(ax, look)
    panel, name = sheet.panel, "absolute" if metric == "mae" else "squared"
    panel.describe(f"Mean {name} error of each line", "Slope", "Intercept")
    _draw_contours(sheet, slopes, intercepts, surface)
    top: dict[str, Any] = {"alpha": 1, "zorder": 4, "markeredgewidth": 1.3, "clip_on": False}
    if descent is not None:
        y, x = descent.path.T
        marker = "o" if len(x) <= _MOST_DOTS else "none"
        panel.line(x, y, ORANGE, "Gradient descent", linewidth=1.2, marker=marker, markersize=3)
        panel.points(x[0], y[0], ORANGE, "Start", markersize=7, markerfacecolor="white", **top)
    if grid is not None:
        label = "Best on the grid"
        if grid.metric != metric:
            label += f" by {grid.metric.upper()}"
        style: dict[str, Any] = {"marker": "s", "markersize": 9, "markerfacecolor": "none"}
        panel.points(grid.slope, grid.intercept, INK, label, **style, **top)
    panel.points(exact[0], exact[1], INK, "Least squares", marker="+", markersize=8, **top)
    return sheet.finish()


def plot_loss_curve(descent: GradientDescent, ax: Where = None, **look: Unpack[Look]) -> Figure:
    """Draw the mean squared error after each epoch, above that of the exact fit.

    Parameters
    ----------
    descent : GradientDescent
        From `fitline.teaching.gradient_descent`.
    ax, size, title : optional
        As in `plot_analysis`.
    """
    expect(descent, GradientDescent, "fitline.teaching.gradient_descent")
    sheet, losses = PlotSheet(ax, look), descent.losses
    panel, steep = sheet.panel, bool(losses.min() > 0 and losses.max() > 30 * losses.min())
    title = "Loss during gradient descent"
    if not descent.converged:
        title += ", not converged"
    if steep:
        panel.describe(title, "Epoch", "Mean squared error, log scale", "whole", "log")
    else:
        panel.describe(title, "Epoch", "Mean squared error", "whole")
    marker = "o" if len(losses) <= 60 else "none"
    panel.line(np.arange(len(losses)), losses, BLUE, "Descent", marker=marker, markersize=3.5)
    if descent.exact_loss > 0 or not steep:
        label = f"Least squares: {plain_number(descent.exact_loss, 4)}"
        panel.rule(y=descent.exact_loss, label=label, linestyle="--", color=INK)
    return sheet.finish()


def _surface_of(grid: GridSearch) -> tuple[Floats, Floats, Floats]:
    if min(grid.surface.shape) < 2:
        raise FitlineError("A surface needs at least two slopes and two intercepts.")
    down, across = (
        np.linspace(0, size - 1, min(size, _MOST_LINES)).astype(int) for size in grid.surface.shape
    )
    return grid.slopes[down], grid.intercepts[across], grid.surface[np.ix_(down, across)]


def _surface_under(
    descent: GradientDescent, grid: GridSearch | None
) -> tuple[Floats, Floats, Floats]:
    if len(descent.terms) != 2 or descent.terms[0] != "Intercept":
        raise FitlineError("A surface needs one slope and an intercept. Use plot_loss_curve.")
    exact = np.array([descent.exact.coef[term] for term in descent.terms])
    # Mirroring the start shows the far side of the valley too.
    held = [descent.path, exact, exact + 0.4 * (exact - descent.path[0])]
    if grid is not None:
        if not np.allclose([grid.exact_intercept, grid.exact_slope], exact, rtol=1e-6):
            raise FitlineError("The grid search and the descent are of different points.")
        held.append(np.array([grid.intercept, grid.slope]))
    intercepts, slopes = (np.linspace(*padded(values, 0.2), 120) for values in np.vstack(held).T)
    return slopes, intercepts, descent.loss_at(np.stack(np.meshgrid(intercepts, slopes), axis=-1))


def _draw_contours(sheet: PlotSheet, slopes: Floats, intercepts: Floats, surface: Floats) -> None:
    ax, least, most = sheet.panel.ax, surface.min(), surface.max()
    ax.grid(False)
    ax.set(xlim=slopes[[0, -1]], ylim=intercepts[[0, -1]])
    levels = np.unique(least + (most - least) * np.linspace(0, 1, 13) ** 2.5)
    if len(levels) > 2:
        colors = _SHADES(np.linspace(0, 1, len(levels) - 1))
        ax.contourf(slopes, intercepts, surface.T, levels, colors=colors)
        ax.contour(slopes, intercepts, surface.T, levels[1:-1], colors="white", linewidths=0.5)
        low, high = plain_number(least), plain_number(most)
        sheet.note(f"Darker is better: the loss runs from {low} to {high}.")
