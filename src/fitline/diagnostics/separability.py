"""Which predictors have no effect of their own, because the others fix their values."""

from __future__ import annotations

import math
from collections.abc import Iterable

from fitline.diagnostics.contrasts import Setting, contrasts, typical_row
from fitline.model.state import State

_MOST_LEVELS = 20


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
            ({}, {name: value}) for value in values[:_MOST_LEVELS] if value != usual[name]
        ]
        if all(math.isnan(contrast.change) for contrast in contrasts(state, moves)):
            found.append(name)
    return found
