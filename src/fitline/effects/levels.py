"""Levels with so few rows that a comparison should not rest on them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.text.wording import count, listing

FEWEST_ROWS = 10

Rare: TypeAlias = Mapping[str, Mapping[str, int]]
"""For each category, the rows of its rare levels."""


def rare_levels(fit: Fit) -> Rare:
    """Where every level is small, as in an experiment, none is rare."""
    found = {}
    for name, counts in fit.problem.level_counts.items():
        limit = min(FEWEST_ROWS - 1, max(counts.values(), default=0) // 2)
        found[name] = {level: rows for level, rows in counts.items() if rows <= limit}
    return found


def reference_level(state: State, name: str, rare: Rare) -> str:
    """The level that sentences compare with: the baseline or, if that is rare, the commonest."""
    baseline = state.design.baseline_levels[name]
    return state.typical_levels[name] if baseline in rare.get(name, ()) else baseline


def rarity(state: State, name: str, told: list[float | str], rare: Rare) -> str:
    """What a reader should know of the rows behind the comparisons of the levels `told`."""
    rows, sentences = rare.get(name, {}), []
    baseline = state.design.baseline_levels.get(name, "")
    if baseline in rows:
        sentences.append(
            f"The comparison is with the commonest level, since {baseline} has only "
            f"{count(rows[baseline], 'row')}."
        )
    few = [level for level in map(str, dict.fromkeys(told)) if level in rows and level != baseline]
    if few:
        counts = listing([f"{level} has {rows[level]}" for level in few])
        sentences.append(f"Few rows lie behind this: {counts}.")
    return " ".join(sentences)
