"""The fits as they print: the first groups, and how the coefficients spread over all."""

from __future__ import annotations

import numpy as np

from fitline.grouped.models import GroupModels
from fitline.grouped.tables import Columns, coefficient_columns, summary_columns
from fitline.numerics.types import Integers
from fitline.text.display import UNDEFINED, Heading, Paragraph, Section, Table, number
from fitline.text.wording import count, listing

_MOST_GROUPS, _FEW_GROUPS = 30, 10
_MOST_TERMS, _MOST_SPREADS = 4, 40
_TITLES = {
    "r_squared": "R²",
    "within_r_squared": "Within R²",
    "sigma": "Sigma",
    "pseudo_r_squared": "Pseudo-R²",
    "pinball_loss": "Pinball loss",
    "alpha": "Alpha",
    "test_rmse": "Test RMSE",
    "test_pinball_loss": "Test loss",
}


def fits_sections(models: GroupModels) -> list[Section]:
    state, keys, summary = models.first, models.keys, summary_columns(models)
    of_row, columns = coefficient_columns(models, state.record.level)
    shown = range(len(keys) if len(keys) <= _MOST_GROUPS else _FEW_GROUPS)
    sections: list[Section] = [
        Heading(f"{state.record.formula}, by {listing(list(keys.labels))}"),
        Paragraph(_description(models, int(summary["n_obs"].sum()))),
        _groups_table(models, shown, summary, of_row, columns),
    ]
    legend = ["Standard errors are in brackets."] if np.isfinite(columns["std_err"]).any() else []
    hidden = {
        "more group": len(keys) - len(shown),
        "more term": len(columns["term"].levels) - _MOST_TERMS,
    }
    if more := [count(total, noun) for noun, total in hidden.items() if total > 0]:
        legend.append(f"For {listing(more)}, see table() in Python, or -o FILE.")
    if legend:
        sections.append(Paragraph(" ".join(legend)))
    if more:
        sections += [Heading("Across the groups"), _spread_table(columns)]
    return sections


def _description(models: GroupModels, n_obs: int) -> str:
    state, groups = models.first, count(len(models.keys), "group")
    if models.reasons:
        groups = f"{len(models.fitted):,} of {groups}"
    title, rows = state.method.name, count(n_obs, "training row" if state.record.metrics else "row")
    parts = [f"{title[0].upper()}{title[1:]} in {groups}", f"on {rows} in all"]
    if state.quantile is not None:
        parts.append(f"for the {state.centre()}")
    if state.cleaning.weights is not None:
        parts.append(f"weighted by {state.cleaning.weights}")
    if state.absorbed is not None:
        parts.append(f"absorbing {listing(list(state.absorbed.sizes))}")
    if errors := {own.uncertainty.description for own in models.own.values()} - {""}:
        # Clusters and lags are counted in each group, so the descriptions may differ.
        parts.append(f"with {errors.pop() if len(errors) == 1 else 'robust standard errors'}")
    return f"{', '.join(parts)}."


def _groups_table(
    models: GroupModels, shown: range, summary: Columns, of_row: Integers, columns: Columns
) -> Table:
    terms, rows = columns["term"], []
    titles = {n: t for n, t in _TITLES.items() if n in summary and not np.isnan(summary[n]).all()}
    for group in shown:
        cells = [UNDEFINED] * len(terms.levels)
        for at in range(*np.searchsorted(of_row, [group, group + 1])):
            coef, std_err = columns["coef"][at], columns["std_err"][at]
            cells[terms.codes[at]] = number(coef)
            if not np.isnan(std_err):
                cells[terms.codes[at]] += f" ({number(std_err, 3)})"
        used = "no fit" if group in models.reasons else f"{summary['n_obs'][group]:,}"
        figures = [number(summary[name][group]) for name in titles]
        rows.append([*models.keys.texts(group), used, *cells[:_MOST_TERMS], *figures])
    header = [*models.keys.labels, "Rows", *terms.levels[:_MOST_TERMS], *titles.values()]
    return Table(header, rows, range(len(models.keys.labels)))


def _spread_table(columns: Columns) -> Table:
    terms, rows = columns["term"], []
    for code, term in enumerate(terms.levels[:_MOST_SPREADS]):
        found = columns["coef"][(terms.codes == code) & ~np.isnan(columns["coef"])]
        points = np.quantile(found, [0, 0.25, 0.5, 0.75, 1]) if len(found) else [np.nan] * 5
        rows.append([term, f"{len(found):,}", *map(number, points)])
    return Table(["Term", "Groups", "Least", "25%", "Median", "75%", "Greatest"], rows)
