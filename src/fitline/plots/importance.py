"""The columns' shares of R², as bars."""

from __future__ import annotations

import numpy as np

from fitline.checks.examination import Examination
from fitline.plots.panel import Panel
from fitline.plots.rows import name_rows, rows_that_fit
from fitline.plots.sheet import PlotSheet
from fitline.text.wording import count

_MOST_BARS = 8


def leading_columns(examination: Examination) -> list[str]:
    """Those to draw: the strongest, of the ones that have any share."""
    names = [name for name, share in examination.explanation.importance.items() if share > 0]
    return names[: _MOST_BARS + (len(names) == _MOST_BARS + 1)]


def draw_importance(sheet: PlotSheet, panel: Panel, examination: Examination) -> None:
    shares = examination.explanation.importance
    names = leading_columns(examination)[: rows_that_fit(sheet)]
    absorbed = examination.fit.state.absorbed
    axis = "Variation explained, %" if absorbed is None else "Variation within groups explained, %"
    panel.describe("Which columns matter most", axis, "")
    panel.bars(100 * np.array([shares[name] for name in names]))
    name_rows(sheet, panel, names, "Share", [_written(shares[name]) for name in names])
    if rest := [share for name, share in shares.items() if name not in names]:
        others = "The other column" if len(rest) == 1 else f"The other {count(len(rest), 'column')}"
        together = " together" if rest[1:] and any(rest) else ""
        sheet.note(f"{others}: {_written(sum(rest))}{together}.")


def _written(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 or share > 0.995 else f"{share:.0%}"
