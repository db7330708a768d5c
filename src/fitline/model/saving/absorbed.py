"""The part of a saved model that holds its absorbed effects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fitline.data.blocks import Labels
from fitline.data.groups import compacted
from fitline.data.numerals import Numerals
from fitline.design.absorbed import Crossing, FactorLevels
from fitline.model.state import State

NAME = "absorbed_effects"


def part_of(state: State) -> dict[str, Any] | None:
    if (found := state.absorbed) is None:
        return None
    factors = [
        {"columns": factor.columns, "keys": list(map(_key, factor.keys)), "table": table}
        for factor, table in zip(found.factors, found.tables, strict=True)
    ]
    return {
        "factors": factors,
        "average": found.average,
        "centre": found.centre,
        "within_norm": state.goodness.within,
    }


def with_part(state: State, saved: Mapping[str, Any]) -> State:
    from fitline.problem.level_effects import LevelEffects

    factors = saved["factors"]
    effects = LevelEffects(
        [FactorLevels(tuple(own["columns"]), tuple(map(_labels, own["keys"]))) for own in factors],
        [np.array(own["table"], dtype=np.float64) for own in factors],
        saved["average"],
        np.array(saved["centre"], dtype=np.float64),
    )
    goodness = replace(state.goodness, within=saved["within_norm"])
    return replace(state, absorbed=effects, goodness=goodness)


def crossings_of(parts: Mapping[str, Any]) -> tuple[Crossing, ...]:
    """What follows the formula's |."""
    return tuple(tuple(own["columns"]) for own in parts[NAME]["factors"]) if NAME in parts else ()


def _key(labels: Labels) -> dict[str, Any]:
    """Numerals too are written as text, since other JSON tools would round a 64-bit integer."""
    used = compacted(labels)
    return {
        "labels": list(used.levels),
        "numerals": isinstance(labels.levels, Numerals),
        "codes": used.codes,
    }


def _labels(saved: Mapping[str, Any]) -> Labels:
    texts = saved["labels"]
    levels = Numerals(np.array(list(map(int, texts)))) if saved["numerals"] else tuple(texts)
    return Labels(np.array(saved["codes"], dtype=np.intp), levels)
