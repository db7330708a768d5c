"""Effects or coefficients side by side, with their intervals."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fitline.checks.examination import Examination
from fitline.design.formula.syntax import label
from fitline.effects.side_by_side import claim_label, claim_value, on_common_scale
from fitline.model.reported import reported_name
from fitline.model.summary import kept_first
from fitline.numerics.types import Floats
from fitline.plots.panel import BLUE, GREY, Panel, Style
from fitline.plots.rows import name_rows, rows_that_fit
from fitline.plots.sheet import PlotSheet
from fitline.plots.subject import Subject
from fitline.text.display import plain_number

MOST_TERMS = 60


class Bars(NamedTuple):
    """`ends` has an estimate and its interval for each name; `values` go beside, under `heading`.

    Where they do not all fit, those of the least `priority` are left out.
    """

    noun: str
    axis: str
    names: list[str]
    ends: Floats
    heading: str
    values: list[str]
    priority: Floats
    omitted: str = ""

    @classmethod
    def of_effects(cls, examination: Examination) -> Bars:
        """The figures that the sentences state, in their order."""
        fit, explanation = examination.fit, examination.explanation
        state, response = fit.state, reported_name(fit.state)
        stories = explanation._stories.values()
        claims = [claim for story in stories for claim in story.claims]
        if not claims or state.goodness.constant_response:
            return cls.of_coefficients(examination)
        untold = len(explanation.importance) - sum(bool(story.claims) for story in stories)
        return cls(
            noun="effects",
            axis=f"Standardised change in {response}",
            names=[claim_label(state, claim) for claim in claims],
            ends=on_common_scale(fit, claims),
            heading="Change",
            values=[claim_value(state, claim) for claim in claims],
            priority=-np.arange(len(claims), dtype=np.float64),
            omitted=f"Leaves out {untold:,} of the predictors." if untold else "",
        )

    @classmethod
    def of_coefficients(cls, examination: Examination) -> Bars:
        """All but the intercept, in the data's own units."""
        state = examination.fit.state
        columns = state.coefficient_columns(state.record.level)
        terms = np.array([at for at in kept_first(state) if state.design.term_of[at] >= 0])
        return cls(
            noun="coefficients",
            axis=f"Change in {label(state.design.request.response)} per unit",
            names=[state.design.names[term] for term in terms],
            ends=np.column_stack([columns[end][terms] for end in ("coef", "lower", "upper")]),
            heading="Per unit",
            values=["not estimable" if np.isnan(c) else plain_number(c) for c in state.coef[terms]],
            priority=np.abs(state.coef[terms]),
        )


def draw_coefficients(sheet: PlotSheet, panel: Panel, subject: Subject, table: Bars) -> None:
    terms = np.arange(len(table.names))
    room = min(MOST_TERMS, rows_that_fit(sheet))
    if len(terms) > room:
        sheet.note(f"Shows the {room} strongest of {len(terms):,} {table.noun}.")
        terms = np.sort(np.argsort(-table.priority, kind="stable")[:room])
    elif table.omitted:
        sheet.note(table.omitted)
    x, low, high = table.ends[terms].T
    at, title = np.arange(len(terms)), table.noun.capitalize()
    if np.isfinite(low).any():
        title += f" with {subject.level} intervals"
    panel.describe(title, table.axis, "")
    panel.rule(x=0)
    unclear = (low <= 0) & (high >= 0)
    style: Style = {"markersize": 5, "markeredgewidth": 1.2, "alpha": 1}
    for rows, color, face, meaning in (
        (~unclear, BLUE, BLUE, ""),
        (unclear, GREY, "white", "Interval includes zero"),
    ):
        if rows.any():
            panel.segments((low[rows], high[rows]), (at[rows], at[rows]), color, linewidth=1.5)
            panel.points(x[rows], at[rows], color, meaning, markerfacecolor=face, **style)
    names, values = [table.names[at] for at in terms], [table.values[at] for at in terms]
    name_rows(sheet, panel, names, table.heading, values)
    panel.ax.yaxis.grid(True)
