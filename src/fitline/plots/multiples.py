"""Small multiples: a panel for each group's rows and curve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from fitline.numerics.types import Floats
from fitline.plots.panel import ORANGE, Panel, padded
from fitline.plots.sheet import PlotSheet, Where, grid_size
from fitline.plots.text import wrap
from fitline.plots.ticks import Scale
from fitline.text.display import percent

_SMALLEST = (2.6, 2.1)
# A group that would fill less than this share of a common axis could not be read on it.
_LEAST_SHARE = 0.1


class Multiple(NamedTuple):
    """`points` holds the rows' x above their y. The curve and its band are given on `grid`."""

    title: str
    points: Floats
    grid: Floats
    curve: Floats
    lower: Floats
    upper: Floats


class Multiples(NamedTuple):
    """With `levels`, x is a category, and counts among them."""

    panels: Sequence[Multiple]
    x: str
    y: str
    x_scale: Scale
    levels: Sequence[str] | None
    level: float
    notes: Sequence[str]


def plot_multiples(multiples: Multiples, ax: Where, look: Any) -> Figure:
    each = multiples.panels
    sheet = PlotSheet(ax, look, _SMALLEST if len(each) > 9 else grid_size(len(each)), len(each))
    across = [own.grid for own in each]
    upward = [np.append(own.points[1], own.curve) for own in each]
    (x_limits, same_x), (y_limits, same_y) = _limits(across), _limits(upward)
    for panel, own, x_ends, y_ends in zip(sheet.panels, each, x_limits, y_limits, strict=True):
        panel.describe(own.title, multiples.x, multiples.y, multiples.x_scale)
        panel.points(*own.points)
        if multiples.levels is None:
            panel.band(own.grid, own.lower, own.upper, ORANGE, 0.2)
            panel.line(own.grid, own.curve, ORANGE)
            panel.ax.set_xlim(x_ends)
        else:
            _draw_levels(panel, own, multiples.levels, sheet.cell[0])
        panel.ax.set_ylim(y_ends)
    for note in multiples.notes:
        sheet.note(note)
    if any(np.isfinite(own.lower).any() for own in each):
        shape = "Bands" if multiples.levels is None else "Bars"
        sheet.note(f"{shape} are {percent(multiples.level)} confidence intervals.")
    if not (same_x and same_y):
        sheet.note("The panels' axes differ.")
    return sheet.finish()


def _draw_levels(panel: Panel, own: Multiple, levels: Sequence[str], room: float) -> None:
    beside = own.grid + 0.15
    panel.segments((beside, beside), (own.lower, own.upper), ORANGE)
    panel.points(beside, own.curve, ORANGE, alpha=1)
    upright = len(levels) > 5
    names = [wrap(level, 50 if upright else 0.75 * room / len(levels)) for level in levels]
    panel.name_ticks(panel.ax.xaxis, own.grid, names, upright=upright)
    panel.ax.set_xlim(-0.5, len(levels) - 0.5)


def _limits(values: list[Floats]) -> tuple[list[tuple[float, float]], bool]:
    """Each panel's limits, and whether they are the same. They are unless most would be lost."""
    own, common = [padded(each) for each in values], padded(np.concatenate(values))
    if np.median([high - low for low, high in own]) < _LEAST_SHARE * (common[1] - common[0]):
        return own, False
    return [common] * len(values), True
