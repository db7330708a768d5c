"""Differences between the predictions for two made-up rows: how every effect is measured."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from fitline.data.blocks import Block, Column, Labels
from fitline.effects.inputs import apart_from_gaps, ends_of
from fitline.effects.phrases import Contrast, log_base
from fitline.model.inference import estimates
from fitline.model.reported import reported_fit
from fitline.model.state import State
from fitline.numerics.types import Floats, Integers

_LEVELS_TRIED = 20

Setting: TypeAlias = Mapping[str, float | str]
"""Values for some predictor columns; the rest are typical."""


def typical_row(state: State) -> dict[str, float | str]:
    """Each number near its median, and each category at its commonest level."""
    request, levels = state.design.request, state.typical_levels
    return {
        name: levels[name] if name in levels else state.extents[name].typical[1]
        for name in (*request.predictor_columns, *request.computed)
    }


def made_up_rows(state: State, settings: Sequence[Setting], *, apart: bool = False) -> Block:
    """With `apart`, a computed category is set as a column is, and does not follow its columns.

    That is how a date's trend is told apart from its months. A column is told apart from its gaps
    too, and NaN stands for one.
    """
    columns: dict[str, Column] = {}
    moved = {name for setting in settings for name in setting}
    for name, usual in typical_row(state).items():
        if name in state.design.request.computed and not apart:
            continue
        values = [setting.get(name, usual) for setting in settings] if name in moved else [usual]
        repeats = 1 if name in moved else len(settings)
        if name in state.extents:
            numbers = np.array(values, dtype=np.float64).repeat(repeats)
            columns[name] = apart_from_gaps(state, name, numbers) if apart else numbers
        else:
            levels = state.design.levels[name]
            places = {level: place for place, level in enumerate(levels)}
            codes = np.array([places[str(value)] for value in values])
            columns[name] = Labels(codes.repeat(repeats), levels)
    return Block(columns, range(len(settings)))


def level_column(state: State, name: str, codes: Integers) -> Column:
    """A category's column, from places among its levels. One such as `C(x)` is of numbers."""
    levels = state.design.levels[name]
    if name in state.extents:
        return np.array(levels, dtype=np.float64)[codes]
    return Labels(codes, levels)


def predictions_along(
    state: State, name: str, values: Sequence[float | str], settings: Sequence[Setting]
) -> Floats:
    """On the scale that was fitted, a row for each setting; NaN where the data give none."""
    every = [{**at, name: value} for at in settings for value in values]
    block = made_up_rows(state, every, apart=True)
    rows, combinations = state.design.new_rows(block), state.combinations
    with np.errstate(all="ignore"):
        found = combinations.values(rows) + state.design.offset(block)
        probed: Floats | float = 0.0
        if state.absorbed is not None:
            # Absorbed effects take up the level of each setting, which leaves the changes along it.
            probed = state.estimate.probed(rows)[:: len(values)].repeat(len(values), axis=0)
        known = np.isfinite(found) & state.estimate.estimable(rows, probed)
    return np.where(known, found, np.nan).reshape(len(settings), len(values))


def partners_of(state: State, name: str) -> list[str]:
    """The other columns that share a term with this one, and so change its effect."""
    request = state.design.request
    terms = (request.inputs_of(*term) for term in request.terms)
    shared = (other for columns in terms if name in columns for other in columns)
    return [other for other in dict.fromkeys(shared) if other != name]


def contrasts(state: State, pairs: Sequence[tuple[Setting, Setting]]) -> list[Contrast]:
    """For each pair, the prediction at the second setting less that at the first."""
    if not pairs:
        return []
    block = made_up_rows(state, [setting for pair in pairs for setting in pair], apart=True)
    rows, offsets = state.design.matrix(block), state.design.offset(block) + np.zeros(len(block))
    with np.errstate(all="ignore"):
        moved = offsets[1::2] - offsets[::2]
        found = estimates(state, rows[1::2] - rows[::2], state.record.level, moved)
    changes, lower, upper = found["estimate"], found["lower"], found["upper"]
    if state.is_automatic:
        starts = state.combinations.values(rows[::2]) + state.estimate.level
        changes, *ends = (_between_means(state, starts, x) for x in (changes, lower, upper))
        lower, upper = np.minimum(*ends), np.maximum(*ends)
    # An interval that the digits of its centre cannot show is none.
    unseen = upper - lower <= 2e-9 * np.abs(changes)
    lower[unseen] = upper[unseen] = np.nan
    return list(map(Contrast, changes.tolist(), lower.tolist(), upper.tolist()))


def _between_means(state: State, starts: Floats, changes: Floats) -> Floats:
    """What changes in the fit do to `predict`. For a log response, that is the log of a ratio."""
    before, after = reported_fit(state, starts), reported_fit(state, starts + changes)
    base = log_base(state.design.request.response)
    return after - before if base is None else np.log(after / before) / base


def inseparable(state: State, names: Iterable[str]) -> list[str]:
    """Those of some columns that cannot change alone, from typical values, to any known effect."""
    if not len(state.estimate.aliased):
        return []
    usual, found = typical_row(state), []
    for name in names:
        moves: list[tuple[Setting, Setting]] = []
        for own in state.design.request.inputs_from(name):
            values = state.design.levels.get(own) or ends_of(state, own)
            moves += [({}, {own: x}) for x in values[:_LEVELS_TRIED] if x != usual[own]]
        if all(math.isnan(contrast.change) for contrast in contrasts(state, moves)):
            found.append(name)
    return found
