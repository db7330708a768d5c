"""Charts with a row for each name: the names on the left, and a column of figures on the right."""

from __future__ import annotations

import numpy as np

from fitline.plots.panel import Panel, Style
from fitline.plots.sheet import PlotSheet
from fitline.plots.text import width, wrap_each

_ROW, _TIGHT_ROW, _DOUBLE_ROW, _MARGINS = 18, 11, 22, 85
_NAME_SHARE = 0.38
_MOST_ROOMY = 20


def rows_height(names: list[str], figure_width: float) -> float:
    """In inches, as the width is."""
    row = _ROW if len(names) <= _MOST_ROOMY else 14
    if len(names) <= _MOST_ROOMY and max(map(width, names)) > _NAME_SHARE * 72 * figure_width:
        row = _DOUBLE_ROW + 1
    return (_MARGINS + max(len(names), 2) * row) / 72


def rows_that_fit(sheet: PlotSheet) -> int:
    return max(2, int((sheet.cell[1] - _MARGINS) / _TIGHT_ROW))


def name_rows(
    sheet: PlotSheet, panel: Panel, names: list[str], heading: str, values: list[str]
) -> None:
    """The rows are at 0, 1, 2 and so on, from the top down."""
    lines = 2 if (sheet.cell[1] - _MARGINS) / len(names) > _DOUBLE_ROW else 1
    names = wrap_each(names, _NAME_SHARE * sheet.cell[0], lines)
    panel.name_ticks(panel.ax.yaxis, np.arange(len(names)), names)
    panel.ax.set_ylim(len(names) - 0.4, -0.6)
    texts = [value.replace("-", "−") for value in values]
    offset = max(map(width, [heading, *texts])) + 6, 0
    style: Style = {"xycoords": ("axes fraction", "data"), "ha": "right"}
    panel.text(1, -0.6, heading, offset, va="bottom", **style)
    for row, text in enumerate(texts):
        panel.text(1, row, text, offset, **style)
    sheet.unalign(panel)
