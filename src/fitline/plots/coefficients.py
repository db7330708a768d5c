"""Coefficients with their intervals."""

from __future__ import annotations

import numpy as np

from fitline.numerics.types import Floats
from fitline.plots.panel import BLUE, GREY, Panel, Style
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Coefficients, Subject
from fitline.plots.text import width, wrap
from fitline.text.display import plain_number

_MOST_TERMS = 60
_ROW, _TIGHT_ROW, _MARGINS = 18, 11, 85


def coefficients_height(terms: int) -> float:
    """In inches."""
    terms = min(terms, _MOST_TERMS)
    return (_MARGINS + max(terms, 2) * (_ROW if terms <= 20 else 14)) / 72


def draw_coefficients(
    sheet: PlotSheet, panel: Panel, subject: Subject, table: Coefficients
) -> None:
    terms = np.arange(len(table.names))
    room = min(_MOST_TERMS, max(1, int((sheet.cell[1] - _MARGINS) / _TIGHT_ROW)))
    if len(terms) > room:
        sheet.note(f"Shows the {room} largest of {len(terms):,} coefficients.")
        terms = np.sort(np.argsort(-np.abs(table.estimate), kind="stable")[:room])
    x, low, high = table.estimate[terms], table.lower[terms], table.upper[terms]
    at = np.arange(len(terms))
    title, unit = "Coefficients", f"Change in {subject.response} per unit"
    if np.isfinite(low).any():
        title += f" with {subject.level} intervals"
    panel.describe(title, "Standardised coefficient" if table.standardized else unit, "")
    panel.rule(x=0)
    unclear = (low <= 0) & (high >= 0)
    style: Style = {"markersize": 5, "markeredgewidth": 1.2, "alpha": 1}
    for rows, color, face, label in (
        (~unclear, BLUE, BLUE, ""),
        (unclear, GREY, "white", "Interval includes zero"),
    ):
        if rows.any():
            panel.segments((low[rows], high[rows]), (at[rows], at[rows]), color, linewidth=1.5)
            panel.points(x[rows], at[rows], color, label, markerfacecolor=face, **style)
    lines = 2 if (sheet.cell[1] - _MARGINS) / len(at) > 22 else 1
    names = [wrap(table.names[term], 0.38 * sheet.cell[0], lines) for term in terms]
    panel.name_ticks(panel.ax.yaxis, at, names)
    panel.ax.yaxis.grid(True)
    panel.ax.set_ylim(len(at) - 0.4, -0.6)
    _write_values(panel, table.per_unit[terms])
    sheet.unalign(panel)


def _write_values(panel: Panel, coef: Floats) -> None:
    """In a column to the right of the axes."""
    texts = ["not estimable" if np.isnan(c) else plain_number(c).replace("-", "−") for c in coef]
    offset = max(map(width, ["Per unit", *texts])) + 6, 0
    style: Style = {"xycoords": ("axes fraction", "data"), "ha": "right"}
    panel.text(1, -0.6, "Per unit", offset, va="bottom", **style)
    for row, text in enumerate(texts):
        panel.text(1, row, text, offset, **style)
