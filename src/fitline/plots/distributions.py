"""One panel for each column of an exploration: histograms, box plots and normal plots."""

from __future__ import annotations

from collections.abc import Callable
from statistics import NormalDist
from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from fitline.data.blocks import Kind
from fitline.exploration.columns import ColumnSummary
from fitline.exploration.result import Exploration
from fitline.plots.panel import BLUE, GREY, INK, ORANGE, Panel, padded
from fitline.plots.sheet import Look, PlotSheet, Where, chosen_columns, expect, grid_size
from fitline.plots.text import wrap_each
from fitline.plots.ticks import Scale
from fitline.text.display import p_statement
from fitline.text.wording import count

Columns = str | list[str] | None
_MOST_PANELS = 48
_BAR = 12


def plot_histograms(
    exploration: Exploration, ax: Where = None, *, columns: Columns = None, **look: Unpack[Look]
) -> Figure:
    """Draw a histogram of each numeric column, and the commonest levels of each category.

    Parameters
    ----------
    exploration : Exploration
        From `fitline.explore`.
    columns : str or list of str, optional
        By default all, or the first 48.
    ax, size, title : optional
        As in `plot_analysis`.
    """
    expect(exploration, Exploration, "fitline.explore")
    return _each(draw_histogram, exploration, countable(exploration), columns, ax, look)


def plot_boxes(
    exploration: Exploration, ax: Where = None, *, columns: Columns = None, **look: Unpack[Look]
) -> Figure:
    """Draw a box plot of each numeric column on its own scale; see `plot_histograms`."""
    expect(exploration, Exploration, "fitline.explore")
    return _each(_draw_box, exploration, exploration.numeric, columns, ax, look, high=1.4)


def plot_normal(
    exploration: Exploration, ax: Where = None, *, columns: Columns = None, **look: Unpack[Look]
) -> Figure:
    """Draw a normal probability plot of each numeric column; see `plot_histograms`."""
    expect(exploration, Exploration, "fitline.explore")
    return _each(_draw_normal, exploration, exploration.numeric, columns, ax, look)


def countable(exploration: Exploration) -> list[str]:
    """The columns that have a histogram or levels to count."""
    summaries = exploration.summaries.values()
    return [s.name for s in summaries if s.distribution or (s.levels and not s.is_identifier)]


def scale_of(summary: ColumnSummary) -> Scale:
    if summary.kind == Kind.DATE:
        return "date"
    return "whole" if summary.is_whole else "number"


def draw_histogram(sheet: PlotSheet, panel: Panel, summary: ColumnSummary) -> None:
    if summary.distribution is None:
        _draw_levels(sheet, panel, summary)
        return
    edges, counts = summary.distribution.histogram
    panel.describe("", summary.name, "Rows", scale_of(summary), "whole")
    gap = np.diff(edges) * 0.04
    x = np.column_stack([edges[:-1] + gap, edges[1:] - gap]).repeat(2, axis=1)
    panel.ax.fill(x.ravel(), np.outer(counts, [0, 1, 1, 0]).ravel(), BLUE, alpha=0.75, linewidth=0)
    panel.ax.set(xlim=padded(edges, 0.03), ylim=(0, 1.05 * counts.max()))
    panel.ax.xaxis.grid(False)


def _each(
    draw: Callable[[PlotSheet, Panel, ColumnSummary], None],
    exploration: Exploration,
    known: list[str],
    columns: Columns,
    ax: Where,
    look: Look,
    high: float | None = None,
) -> Figure:
    names = chosen_columns(known[:_MOST_PANELS] if columns is None else columns, known, "column")
    size = grid_size(len(names))
    sheet = PlotSheet(ax, look, (size[0], high or size[1]), len(names))
    if columns is None and len(names) < len(known):
        sheet.note(f"Shows the first {len(names)} of {len(known):,} columns.")
    for panel, name in zip(sheet.panels, names, strict=True):
        draw(sheet, panel, exploration.summaries[name])
    return sheet.finish()


def _draw_levels(sheet: PlotSheet, panel: Panel, summary: ColumnSummary) -> None:
    levels = list(summary.levels.items())[: max(1, int((sheet.cell[1] - 60) / _BAR))]
    label, at = f"Rows by {summary.name}", np.arange(len(levels))
    if len(levels) < (summary.n_levels or 0):
        label += f" (top {len(levels)} of {summary.n_levels:,})"
    panel.describe("", label, "", "whole")
    panel.bars([rows for _, rows in levels])
    names = wrap_each([level for level, _ in levels], 0.33 * sheet.cell[0])
    panel.name_ticks(panel.ax.yaxis, at, names)
    sheet.unalign(panel)
    panel.ax.set_ylim(len(at) - 0.4, -0.6)


def _draw_box(sheet: PlotSheet, panel: Panel, summary: ColumnSummary) -> None:
    spread = summary.distribution
    assert spread is not None
    beyond, (low, high) = spread.outlier_values, spread.whiskers
    label = summary.name
    if spread.outliers.total:
        label += f" ({count(spread.outliers.total, 'outlier')})"
    panel.describe("", label, "", scale_of(summary))
    panel.name_ticks(panel.ax.yaxis, [], [])
    panel.ax.spines["left"].set_visible(False)
    panel.band(np.array([spread.q1, spread.q3]), np.full(2, -0.5), np.full(2, 0.5), BLUE, 0.4)
    whiskers = ([low, spread.q3, low, high], [spread.q1, high, low, high])
    panel.segments(whiskers, ([0, 0, -0.2, -0.2], [0, 0, 0.2, 0.2]), GREY, linewidth=1)
    panel.segments((spread.median, spread.median), (-0.5, 0.5), INK)
    panel.points(beyond, np.zeros(len(beyond)), ORANGE, among=100)
    panel.ax.set(xlim=padded(np.array([spread.min, spread.max])), ylim=(-1, 1))
    if len(beyond) < spread.outliers.total:
        sheet.note("Of many outliers, the fifty furthest on each side are shown.")


def _draw_normal(sheet: PlotSheet, panel: Panel, summary: ColumnSummary) -> None:
    spread = summary.distribution
    assert spread is not None
    (scores, values), p = spread.normal_plot, spread.shapiro.p_value
    title = "" if np.isnan(p) else f"Shapiro–Wilk {p_statement(p)}"
    panel.describe(title, "Normal quantile", summary.name, y_scale=scale_of(summary))
    slope = (spread.q3 - spread.q1) / (2 * NormalDist().inv_cdf(0.75))
    line = (spread.q1 + spread.q3) / 2 + slope * scores[[0, -1]]
    panel.line(scores[[0, -1]], line, GREY, linewidth=0.9, linestyle="--")
    panel.points(scores, values)
    panel.ax.set_ylim(padded(values))
    if len(values) < summary.count:
        sheet.note("Long columns are drawn as up to 200 of their quantiles.")
