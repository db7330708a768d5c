"""Coefficients with their intervals."""

from __future__ import annotations

import numpy as np

from fitline.blocks import Floats
from fitline.display import percent, plain_number
from fitline.formula.syntax import column_names, label
from fitline.model.least_squares import Fit
from fitline.model.scaling import column_means_and_deviations
from fitline.plots.lettering import SMALL, fitted, width
from fitline.plots.panel import BLUE, GREY, Panel, Style
from fitline.plots.sheet import Sheet

_MOST_TERMS = 60
_ROW, _TIGHT_ROW, _MARGINS = 18, 11, 85


def coefficients_height(fit: Fit) -> float:
    """In inches."""
    terms = min(int(np.sum(fit.state.design.term_of >= 0)), _MOST_TERMS)
    return float(_MARGINS + max(terms, 2) * (_ROW if terms <= 20 else 14)) / 72


def columns_by_strength(fit: Fit) -> list[str]:
    design = fit.state.design
    strength = dict.fromkeys(design.request.predictor_columns, 0.0)
    sizes = np.nan_to_num(np.abs(fit.state.coef * _standardizing(fit)))
    for term, size in zip(design.term_of, sizes, strict=True):
        for name in column_names(*design.request.terms[term]) if term >= 0 else ():
            strength[name] = max(strength[name], size)
    return sorted(strength, key=lambda name: -strength[name])


def draw_coefficients(sheet: Sheet, panel: Panel, fit: Fit, standardized: bool = True) -> None:
    state = fit.state
    columns, response = state.coefficient_columns(state.record.level), state.design.request.response
    standardized = standardized and not state.goodness.constant_response
    factor = _standardizing(fit) if standardized else 1.0
    x, low, high = (columns[name] * factor for name in ("coef", "lower", "upper"))
    terms = np.flatnonzero(state.design.term_of >= 0)
    room = min(_MOST_TERMS, max(1, int((sheet.cell[1] - _MARGINS) / _TIGHT_ROW)))
    if len(terms) > room:
        sheet.note(f"Shows the {room} largest of {len(terms):,} coefficients.")
        terms = np.sort(terms[np.argsort(-np.abs(x[terms]), kind="stable")[:room]])
    x, low, high, at = x[terms], low[terms], high[terms], np.arange(len(terms))
    has_intervals = np.isfinite(low).any()
    title = "Coefficients" + f" with {percent(state.record.level)} intervals" * bool(has_intervals)
    unit = "Standardised coefficient" if standardized else f"Change in {label(response)} per unit"
    panel.describe(title, unit, "")
    panel.rule(x=0)
    unclear = (low <= 0) & (high >= 0)
    for rows, color, face in ((~unclear, BLUE, BLUE), (unclear, GREY, "white")):
        if rows.any():
            key = "Interval includes zero" * (color == GREY)
            panel.strokes((low[rows], high[rows]), (at[rows], at[rows]), color, linewidth=1.5)
            style: Style = {
                "markersize": 5,
                "markeredgewidth": 1.2,
                "markerfacecolor": face,
                "alpha": 1,
            }
            panel.dots(x[rows], at[rows], color, key, **style)
    lines = 2 if (sheet.cell[1] - _MARGINS) / len(at) > 22 else 1
    names = [fitted(state.design.names[t], 0.36 * sheet.cell[0], lines, SMALL) for t in terms]
    panel.name_ticks(panel.ax.yaxis, at, names)
    panel.ax.yaxis.set_tick_params(gridOn=True)
    panel.ax.set_ylim(len(at) - 0.4, -0.6)
    _write_values(panel, state.coef[terms])


def _write_values(panel: Panel, coef: Floats) -> None:
    texts = ["not estimable" if np.isnan(c) else plain_number(c).replace("-", "−") for c in coef]
    texts.insert(0, "Per unit")
    panel.right = max(width(text, SMALL) for text in texts) + 6
    beside = panel.moved(panel.ax.get_yaxis_transform(), panel.right, 0)
    panel.write(1, -0.6, texts[0], transform=beside, ha="right", va="bottom")
    for row, text in enumerate(texts[1:]):
        panel.write(1, row, text, transform=beside, ha="right")


def _standardizing(fit: Fit) -> Floats:
    goodness = fit.state.goodness
    deviation = goodness.centered / np.sqrt(goodness.total_weight)
    return column_means_and_deviations(fit.training)[1] / (deviation or 1)
