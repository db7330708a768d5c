"""How an exploration's columns move together: the pair plot and the correlation heatmap."""

from __future__ import annotations

from typing import Any, Unpack

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fitline.exploration.result import Exploration
from fitline.numerics.types import Floats
from fitline.plots.categories import draw_by_category
from fitline.plots.distributions import Columns, countable, draw_histogram, scale_of
from fitline.plots.panel import BLUE, GRID, INK, ORANGE, Panel, padded
from fitline.plots.sheet import Look, PlotSheet, Where, chosen_columns, expect, grid_size
from fitline.plots.text import width, wrap_each
from fitline.plots.ticks import Scale, ticks_for
from fitline.text.errors import FitlineError

_SHADES = LinearSegmentedColormap.from_list("correlation", [ORANGE, "#f7f7f7", BLUE], 255)
_MOST_PAIRED, _MOST_CORRELATED, _MOST_IN_OVERVIEW = 6, 50, 12
_NAME_ROOM = 110
# With its names, a heatmap this wide is still legible on A4.
_WIDEST_MAP = 530


def plot_exploration(exploration: Exploration, ax: Where = None, **look: Unpack[Look]) -> Figure:
    """Draw a table at a glance: its target against the closest columns, or else histograms.

    Parameters
    ----------
    exploration : Exploration
        From `fitline.explore`.
    ax, size, title : optional
        As in `plot_analysis`.
    """
    expect(exploration, Exploration, "fitline.explore")
    target, summaries, known = exploration.target, exploration.summaries, countable(exploration)
    if target in exploration.numeric:
        names = _most_telling(exploration)
    else:
        names, target = chosen_columns(known, known, "column"), None
    names = names[:_MOST_IN_OVERVIEW]
    sheet = PlotSheet(ax, look, grid_size(len(names)), len(names))
    if len(names) < len(known):
        which = "first" if target is None else "most relevant"
        sheet.note(f"Shows the {which} {len(names)} of {len(known):,} columns.")
    for panel, name in zip(sheet.panels, names, strict=True):
        if name in exploration.by_category:
            draw_by_category(sheet, panel, exploration, name)
            continue
        if target is None or name == target:
            draw_histogram(sheet, panel, summaries[name])
            continue
        r = _correlations(exploration, [name, target])[0, 1]
        scales = scale_of(summaries[name]), scale_of(summaries[target])
        panel.describe("" if np.isnan(r) else f"r = {_written(r)}", name, target, *scales)
        panel.points(exploration.sample[name], exploration.sample[target])
        _note_sample(sheet, exploration)
    return sheet.finish()


def plot_pairs(
    exploration: Exploration, ax: Where = None, *, columns: Columns = None, **look: Unpack[Look]
) -> Figure:
    """Draw each pair of numeric columns, with histograms between and correlations opposite.

    Parameters
    ----------
    exploration : Exploration
    columns : list of str, optional
        By default six: the target and those closest to it, or else the most correlated.
    ax, size, title : optional
        As in `plot_analysis`. The whole grid is one `Axes`.
    """
    names = _related(exploration, columns, _MOST_PAIRED)
    size, side = len(names), max(4.6, 1 + 1.15 * len(names))
    sheet = PlotSheet(ax, look, (side, side))
    panel, pearson = sheet.panel, _correlations(exploration, names)
    panel.describe("Pairs of columns", "", "")
    cell, places = (min(sheet.cell) - 70) / size, []
    titles = wrap_each(names, cell - 6, 2)
    x_ticks: dict[float, str] = {}
    y_ticks: dict[float, str] = {}
    for index, name in enumerate(names):
        summary, bottom = exploration.summaries[name], size - 1 - index
        assert summary.distribution is not None
        edges, counts = summary.distribution.histogram
        low, high = padded(edges, 0.08)
        places.append((exploration.sample[name] - low) / (high - low))
        x = index + (edges.repeat(2) - low) / (high - low)
        y = bottom + 0.04 + np.r_[0, counts.repeat(2), 0] * 0.6 / counts.max()
        panel.ax.fill(x, y, BLUE, alpha=0.55, linewidth=0)
        panel.text(index + 0.5, bottom + 0.96, titles[index], va="top", color=INK)
        x_ticks |= _cell_ticks(scale_of(summary), low, high, index, cell, horizontal=True)
        if index > 0:  # The top row has only a histogram.
            y_ticks |= _cell_ticks(scale_of(summary), low, high, bottom, cell, horizontal=False)
    pairs = [(row, column) for row in range(size) for column in range(row)]
    x = np.concatenate([column + places[column] for _, column in pairs])
    y = np.concatenate([size - 1 - row + places[row] for row, _ in pairs])
    panel.points(x, y, among=len(places[0]) * min(size * 2, 12))
    for row, column in pairs:
        r = pearson[row, column]
        panel.text(row + 0.5, size - column - 0.5, f"r = {_written(r)}", color=INK, fontsize=9)
    lines = np.arange(size + 1)
    panel.segments((lines, lines), (0, size), GRID, linewidth=1, zorder=1)
    panel.segments((0, size), (lines, lines), GRID, linewidth=1, zorder=1)
    panel.name_ticks(panel.ax.xaxis, list(x_ticks), list(x_ticks.values()))
    panel.name_ticks(panel.ax.yaxis, list(y_ticks), list(y_ticks.values()))
    panel.ax.set(xlim=(0, size), ylim=(0, size))
    _note_choice(sheet, exploration, columns, size)
    _note_sample(sheet, exploration)
    return sheet.finish()


def plot_correlations(
    exploration: Exploration, ax: Where = None, *, columns: Columns = None, **look: Unpack[Look]
) -> Figure:
    """Draw Pearson's correlations as a heatmap, with the figures wherever they fit.

    Parameters
    ----------
    exploration : Exploration
    columns : list of str, optional
        By default all the numeric ones, or the 50 closest to the target.
    ax, size, title : optional
        As in `plot_analysis`.
    """
    names = _related(exploration, columns, _MOST_CORRELATED)
    if columns is None:
        names.sort(key=exploration.numeric.index)
    size, pearson = len(names), _correlations(exploration, names)
    room = min(_NAME_ROOM, max(width(name) for name in names))
    if size <= 10:
        inner = max(190, 40 * size)
    else:
        # Past 20 columns the cells are too small for the figures.
        inner = max(min((30 if size <= 20 else 13) * size, _WIDEST_MAP), 10 * size)
    sheet = PlotSheet(ax, look, ((inner + room + 40) / 72, (inner + room + 60) / 72))
    panel, room = sheet.panel, min(room, min(sheet.cell) / 3) + 0.1
    panel.describe("Correlations", "", "")
    cell, edges = (min(sheet.cell) - room - 45) / size, np.arange(size + 1) - 0.5
    shades = _SHADES.with_extremes(bad="white")
    style: dict[str, Any] = {"cmap": shades, "vmin": -1, "vmax": 1, "edgecolors": "white"}
    panel.ax.pcolormesh(edges, edges, pearson, linewidth=0.6, **style)
    _annotate(panel, pearson, cell)
    stride, texts = int(np.ceil(9.5 / cell)), wrap_each(names, room, 2 if cell > 24 else 1)
    at, texts = np.arange(size)[::stride], texts[::stride]
    panel.name_ticks(panel.ax.xaxis, at, texts, upright=room > cell - 4)
    panel.name_ticks(panel.ax.yaxis, at, texts)
    panel.ax.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    panel.ax.spines[:].set_visible(False)
    _note_choice(sheet, exploration, columns, size)
    return sheet.finish()


def _cell_ticks(
    scale: Scale, low: float, high: float, start: int, length: float, *, horizontal: bool
) -> dict[float, str]:
    """The labels for one cell of the pair plot, by place, that keep clear of the next cell's."""
    locator, formatter = ticks_for(scale, low, high, length, horizontal=horizontal)
    values = list(locator.tick_values(low, high))
    ticks = {}
    for value, label in zip(values, formatter.format_ticks(values), strict=True):
        share = (value - low) / (high - low)
        reach = width(label) / 2 + 1 if horizontal else 5 * len(label.splitlines())
        if min(share, 1 - share) * length > reach:
            ticks[start + share] = label
    return ticks


def _annotate(panel: Panel, pearson: Floats, cell: float) -> None:
    if cell < 26:
        for r in (-1, -0.5, 0, 0.5, 1):
            panel.add_to_legend(Patch(facecolor=_SHADES((r + 1) / 2)), f"{r:g}".replace("-", "−"))
        return
    for (row, column), r in np.ndenumerate(pearson):
        panel.text(column, row, _written(r), color="white" if r > 0.8 else "black")


def _written(r: float) -> str:
    return "–" if np.isnan(r) else f"{r:z.2f}".replace("-", "−")


def _related(exploration: Exploration, columns: Columns, most: int) -> list[str]:
    expect(exploration, Exploration, "fitline.explore")
    if columns is None:
        names = _closest(exploration, most)
    else:
        names = chosen_columns(columns, exploration.numeric, "numeric column")
    if len(names) < 2:
        raise FitlineError("This plot needs at least two numeric columns.")
    return names


def _closest(exploration: Exploration, most: int) -> list[str]:
    """The target and the columns most correlated with it, or else with any other column."""
    names, strength = exploration.numeric, np.nan_to_num(np.abs(exploration.pearson))
    if exploration.target not in names:
        np.fill_diagonal(strength, 0)
        chosen = np.sort(np.argsort(-strength.max(axis=0, initial=0), kind="stable")[:most])
    else:
        target = names.index(exploration.target)
        strength[target, target] = 2
        chosen = np.argsort(-strength[target], kind="stable")[:most]
    return [names[at] for at in chosen]


def _most_telling(exploration: Exploration) -> list[str]:
    """The target, and then numbers and categories alike by their correlation with it."""
    strengths = {row.column: np.nan_to_num(abs(row.pearson)) for row in exploration.ranked}
    strengths |= {name: found.eta for name, found in exploration.by_category.items()}
    return [str(exploration.target), *sorted(strengths, key=lambda name: -strengths[name])]


def _correlations(exploration: Exploration, names: list[str]) -> Floats:
    places = [exploration.numeric.index(name) for name in names]
    return exploration.pearson[np.ix_(places, places)]


def _note_choice(sheet: PlotSheet, exploration: Exploration, columns: Columns, size: int) -> None:
    if columns is None and size < (total := len(exploration.numeric)):
        sheet.note(f"Shows the {size} most closely related of {total:,} numeric columns.")


def _note_sample(sheet: PlotSheet, exploration: Exploration) -> None:
    shown, rows = len(next(iter(exploration.sample.values()))), exploration.n_rows
    if shown < rows:
        sheet.note(f"Dots are {shown:,} of {rows:,} rows: a random sample and the extremes.")
