"""Two inputs that act together: the effect of one at several values of the other."""

from __future__ import annotations

import math

import numpy as np

from fitline.data.blocks import Block
from fitline.effects.chosen import spread_values
from fitline.effects.phrases import shown
from fitline.numerics.types import Floats
from fitline.plots.curves import View
from fitline.plots.panel import COLORS, Panel, padded
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Subject

_POINTS = 100
_FEWEST_ROWS = 10


def draw_pair(
    sheet: PlotSheet, panel: Panel, subject: Subject, name: str, by: str, sample: Block
) -> None:
    """`sample` is the one from which the pair's sentence took its values."""
    view, drawn = View(sheet, panel, subject, name, None), list[Floats]()
    view.describe(f"{name} with {by}")
    groups = _groups(sheet, subject, by, sample)
    for index, (place, (label, rows)) in enumerate(groups.items()):
        color = COLORS[index]
        x = _span(subject, name, rows) if view.levels is None else view.chosen.astype(np.float64)
        mean = subject.predicted({name: x, by: np.full(len(x), place)}, "confidence")
        if view.levels is None:
            panel.line(x, mean["prediction"], color, label, zorder=3)
            panel.band(x, mean["lower"], mean["upper"], color, 0.14)
        else:
            at = np.arange(len(x)) + 0.6 * ((index + 0.5) / len(groups) - 0.5)
            panel.segments((at, at), (mean["lower"], mean["upper"]), color, linewidth=1)
            panel.points(at, mean["prediction"], color, label, alpha=1)
        drawn += mean.values()
    if view.levels is not None:
        view.name_levels(view.levels)
    panel.ax.set_ylim(padded(np.concatenate(drawn)))


def _groups(
    sheet: PlotSheet, subject: Subject, by: str, sample: Block
) -> dict[float, tuple[str, np.ndarray]]:
    """For each place of `by` to draw: its label, and which rows of the sample are like it."""
    places = subject.effects.places(subject.train.rows, by)
    levels = subject.levels.get(by)
    if levels is None:
        low, *_, high = map(float, spread_values(subject.state, by, sample))
        middle = subject.state.extents[by].typical[1]
        halves = {low: places <= middle, high: places >= middle}
        return {at: (f"{by} = {shown(subject.state, by, at)}", halves[at]) for at in halves}
    common = [levels.index(str(level)) for level in spread_values(subject.state, by, sample)]
    if len(common) > len(COLORS):
        common = common[:: math.ceil(len(common) / len(COLORS))]
    if len(common) < len(levels):
        sheet.note(f"Shows {len(common)} of the {len(levels):,} levels of {by}.")
    # The title names the column, and many long labels would crowd out the picture.
    prefix = f"{by} = " if len(common) == 2 else ""
    return {float(at): (prefix + levels[at], places == at) for at in common}


def _span(subject: Subject, name: str, rows: np.ndarray) -> Floats:
    """Where a group has most of its rows: elsewhere a product of curves is little but a guess."""
    own, (low, high) = subject.train.rows.numbers(name)[rows], subject.extent(name)
    if len(own) >= _FEWEST_ROWS:
        first, last = np.quantile(own, [0.01, 0.99]).clip(low, high)
        low, high = (first, last) if first < last else (low, high)
    return subject.few_values(name, np.linspace(low, high, _POINTS))
