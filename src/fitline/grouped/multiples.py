"""What the small multiples show: which groups, and each one's rows and curve."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fitline.data.blocks import Block, Column, Kind, Labels
from fitline.data.sources import Source
from fitline.design.encoder import codes_among
from fitline.design.expressions import evaluate
from fitline.design.formula.syntax import column_names, label
from fitline.grouped.gathering import held_together
from fitline.grouped.keys import Keys
from fitline.grouped.models import GroupModels
from fitline.grouped.tables import coefficient_columns
from fitline.model.prediction import Ask, predict_block
from fitline.model.state import State
from fitline.numerics.types import Floats, Integers
from fitline.plots.multiples import Multiple, Multiples
from fitline.plots.sheet import chosen_columns
from fitline.plots.ticks import Scale
from fitline.text.errors import FitlineError
from fitline.text.wording import count, listing

_MOST_PANELS, _MOST_ASKED = 16, 48
_MOST_POINTS = 1000
_CURVE_POINTS = 120


def multiples_of(
    models: GroupModels, source: Source | None, chosen: list[int] | None, x: str | None
) -> Multiples:
    state, notes = models.first, list[str]()
    request, wanted = state.design.request, state.cleaning.wanted
    predictors = request.predictor_columns
    if not predictors:
        raise FitlineError("The formula has no predictor to plot against. See table() instead.")
    numeric = [name for name in predictors if name in state.extents]
    x = (numeric or predictors)[0] if x is None else chosen_columns(x, predictors, "predictor")[0]
    if chosen is None:
        groups, notes = _selection(models, x)
    elif 0 < len(chosen) <= _MOST_ASKED:
        groups = np.array(chosen)
    else:
        raise FitlineError(f"A plot takes from 1 to {_MOST_ASKED} groups, not {len(chosen):,}.")
    rows: dict[int, Block] = {}
    if source is not None:
        shares = np.minimum(_MOST_POINTS / models.offered[groups], 1)
        rows = source.run(lambda: dict(held_together(source, wanted, models.keys, groups, shares)))
        if (shares < 1).any():
            notes.append(f"A panel shows at most about {_MOST_POINTS:,} rows.")
    if others := [name for name in predictors if name != x]:
        moved = ", and the rows are moved to match" if rows else ""
        notes.append(f"Each group is drawn at its own typical {listing(others)}{moved}.")
    levels = None
    if x not in state.extents:
        each = (models.state(group).design.levels[x] for group in groups.tolist())
        levels = tuple(dict.fromkeys(level for own in each for level in own))
    panels = [
        _multiple(_title(models.keys, g), models.state(g), x, levels, rows.get(g))
        for g in groups.tolist()
    ]
    scale: Scale = "date" if wanted[x] is Kind.DATE else "number"
    return Multiples(panels, x, label(request.response), scale, levels, state.record.level, notes)


def _selection(models: GroupModels, x: str) -> tuple[Integers, list[str]]:
    """All the fits, or some at even steps through the ranks of a coefficient of x."""
    fitted, notes = models.fitted, []
    if models.reasons:
        notes.append(f"Not shown: {count(len(models.reasons), 'group')} with no fit.")
    if len(fitted) <= _MOST_PANELS:
        return fitted, notes
    design = models.first.design
    terms = design.request.terms
    of_x = [
        at
        for at, term in enumerate(design.term_of)
        if term >= 0 and x in column_names(*terms[term])
    ]
    name = design.names[of_x[0] if of_x else 0]
    of_row, columns = coefficient_columns(models, 0.95)
    own = (columns["term"].codes == columns["term"].levels.index(name)) & ~np.isnan(columns["coef"])
    ranked = of_row[own][np.argsort(columns["coef"][own], kind="stable")] if own.any() else fitted
    groups = ranked[np.unique(np.linspace(0, len(ranked) - 1, _MOST_PANELS).round().astype(int))]
    how = f"at even steps from the lowest coefficient of {name} to the highest"
    return groups, [f"{len(groups)} of {count(len(fitted), 'group')}, {how}.", *notes]


def _title(keys: Keys, group: int) -> str:
    """A bare number would not say what it counts."""
    pairs = zip(keys.kinds.items(), keys.texts(group), strict=True)
    return ", ".join(
        f"{name} {text}" if kind is Kind.NUMBER else text for (name, kind), text in pairs
    )


def _multiple(
    title: str, state: State, x: str, levels: tuple[str, ...] | None, rows: Block | None
) -> Multiple:
    """On the scale that was fitted. A point is the curve at its x, plus its residual."""
    if rows is not None:
        rows = state.cleaning.apply(rows, strict=False)[0]
    held = _typical(state, rows)

    def fitted_at(values: Column, size: int, interval: str | None = None) -> dict[str, Floats]:
        columns = {name: column[np.zeros(size, dtype=np.intp)] for name, column in held.items()}
        block = Block({**columns, x: values}, range(size))
        return predict_block(plain, block, Ask(interval, state.record.level, True)).values

    # The rows and the made-up ones have their final labels already.
    plain = replace(state, cleaning=replace(state.cleaning, names={}))
    if levels is None:
        grid = np.linspace(state.extents[x].low, state.extents[x].high, _CURVE_POINTS)
        curve = fitted_at(grid, len(grid), "confidence")
    else:
        grid = np.arange(len(levels), dtype=np.float64)
        curve = fitted_at(Labels(np.arange(len(levels)), levels), len(grid), "confidence")
    points = np.empty((2, 0))
    if rows is not None and len(rows):
        at_x, own = rows.columns[x], predict_block(plain, rows, Ask(transformed=True))
        with np.errstate(all="ignore"):
            observed = evaluate(state.design.request.response, rows, state.design.learned.constants)
        moved = fitted_at(at_x, len(rows))["prediction"] + observed - own.values["prediction"]
        points = np.array([at_x if levels is None else codes_among(rows.labels(x), levels), moved])
    return Multiple(title, points, grid, curve["prediction"], curve["lower"], curve["upper"])


def _typical(state: State, rows: Block | None) -> dict[str, Column]:
    """One row: each number at its median, and each category at its commonest level."""
    held: dict[str, Column] = {}
    for name in state.design.request.predictor_columns:
        if name not in state.extents:
            held[name] = Labels(np.arange(1), (state.typical_levels[name],))
        elif rows is not None and len(rows):
            held[name] = np.quantile(rows.numbers(name), [0.5], method="lower")
        else:
            held[name] = np.array([state.extents[name].typical[1]])
    return held
