"""An exploration's target, level by level of each category."""

from __future__ import annotations

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from fitline.data.blocks import Kind
from fitline.exploration.result import Exploration
from fitline.plots.distributions import Columns
from fitline.plots.panel import BLUE, SKY, Panel, padded
from fitline.plots.rows import name_rows, rows_height, rows_that_fit
from fitline.plots.sheet import (
    Look,
    PlotSheet,
    Where,
    asked_width,
    chosen_columns,
    expect,
    grid_size,
)
from fitline.plots.ticks import Scale
from fitline.text.errors import FitlineError

MOST_CATEGORIES = 12
_MOST_LEVELS = 20


def plot_by_category(
    exploration: Exploration, ax: Where = None, *, columns: Columns = None, **look: Unpack[Look]
) -> Figure:
    """Draw the target's mean and standard deviation at each level of each category.

    Parameters
    ----------
    exploration : Exploration
        From `fitline.explore`, with a target.
    columns : str or list of str, optional
        By default the twelve categories whose levels differ most.
    ax, size, title : optional
        As in `plot_analysis`.
    """
    expect(exploration, Exploration, "fitline.explore")
    known = list(exploration.by_category)
    if not known:
        raise FitlineError("This plot needs a category, and a target: give explore one.")
    wanted = known[:MOST_CATEGORIES] if columns is None else columns
    names = chosen_columns(wanted, known, "category")
    wide = asked_width(look, grid_size(len(names))[0])
    high = max(
        rows_height(exploration.by_category[name].levels[:_MOST_LEVELS], wide) for name in names
    )
    sheet = PlotSheet(ax, look, (wide, high), len(names))
    if columns is None and len(names) < len(known):
        sheet.note(f"Shows the {len(names)} of {len(known):,} categories whose levels differ most.")
    for panel, name in zip(sheet.panels, names, strict=True):
        draw_by_category(sheet, panel, exploration, name)
    return sheet.finish()


def draw_by_category(sheet: PlotSheet, panel: Panel, exploration: Exploration, name: str) -> None:
    found, target = exploration.by_category[name], str(exploration.target)
    shown, most = np.arange(len(found.levels)), min(_MOST_LEVELS, rows_that_fit(sheet))
    if len(shown) > most:
        shown = np.append(shown[: most - most // 2], shown[-(most // 2) :])
    if len(shown) < (total := exploration.summaries[name].n_levels or 0):
        among = "" if len(found.levels) == total else f"{len(found.levels)} commonest of the "
        sheet.note(f"Shows the highest and lowest of the {among}{total:,} levels of {name}.")
    scale: Scale = "date" if exploration.summaries[target].kind == Kind.DATE else "number"
    panel.describe(f"By {name}", f"{target}: mean ± std dev", "", scale)
    means, at = found.means[shown], np.arange(len(shown))
    low, high = means - found.stds[shown], means + found.stds[shown]
    panel.points(means, at, BLUE, markersize=5.5, alpha=1, zorder=3)
    panel.segments((low, high), (at, at), SKY)
    panel.ax.set_xlim(padded(np.concatenate([low, means, high])))
    levels, rows = [found.levels[i] for i in shown], [f"{found.counts[i]:,}" for i in shown]
    name_rows(sheet, panel, levels, "Rows", rows)
