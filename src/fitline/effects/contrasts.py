"""Differences between the predictions for two made-up rows: how every effect is measured."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from fitline.data.blocks import Block, Column, Labels
from fitline.model.inference import estimates
from fitline.model.state import State

_LEVELS_TRIED = 20

Setting: TypeAlias = Mapping[str, float | str]
"""Values for some predictor columns; the rest are typical."""


class Contrast(NamedTuple):
    """On the scale that was fitted. NaN where not estimable, or where there is no interval."""

    change: float
    lower: float
    upper: float


def typical_row(state: State) -> dict[str, float | str]:
    """Each number near its median, and each category at its baseline."""
    design = state.design
    baselines = design.baseline_levels
    return {
        name: baselines[name] if name in baselines else state.extents[name].typical[1]
        for name in design.request.predictor_columns
    }


def made_up_rows(state: State, settings: Sequence[Setting]) -> Block:
    columns: dict[str, Column] = {}
    for name, usual in typical_row(state).items():
        values = [setting.get(name, usual) for setting in settings]
        if name in state.extents:
            columns[name] = np.array(values, dtype=np.float64)
        else:
            levels = state.design.levels[name]
            places = {level: place for place, level in enumerate(levels)}
            columns[name] = Labels(np.array([places[str(value)] for value in values]), levels)
    return Block(columns, range(len(settings)))


def contrasts(state: State, pairs: Sequence[tuple[Setting, Setting]]) -> list[Contrast]:
    """For each pair, the prediction at the second setting less that at the first."""
    if not pairs:
        return []
    rows = state.design.matrix(made_up_rows(state, [setting for pair in pairs for setting in pair]))
    with np.errstate(all="ignore"):
        found = estimates(state, rows[1::2] - rows[::2], state.record.level)
    changes, lower, upper = found["estimate"], found["lower"], found["upper"]
    # An interval that the digits of its centre cannot show is none.
    unseen = upper - lower <= 2e-9 * np.abs(changes)
    lower[unseen] = upper[unseen] = np.nan
    return list(map(Contrast, changes.tolist(), lower.tolist(), upper.tolist()))


def inseparable(state: State, names: Iterable[str]) -> list[str]:
    """Those of some columns that cannot change alone, from typical values, to any known effect."""
    if not len(state.estimate.aliased):
        return []
    usual, found = typical_row(state), []
    for name in names:
        values = state.design.levels.get(name) or (
            state.extents[name].low,
            state.extents[name].high,
        )
        moves: list[tuple[Setting, Setting]] = [
            ({}, {name: value}) for value in values[:_LEVELS_TRIED] if value != usual[name]
        ]
        if all(math.isnan(contrast.change) for contrast in contrasts(state, moves)):
            found.append(name)
    return found
