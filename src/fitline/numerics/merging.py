"""Merging summaries: ranges, ends, and collections given the merge for one."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from fitline.numerics.types import Floats

Merge: TypeAlias = Callable[[Any, Any], Any]


def by_key(merge: Merge = operator.add) -> Merge:
    """For dictionaries. A key that only one side has keeps its summary."""

    def merged(left: Mapping[Any, Any], right: Mapping[Any, Any]) -> dict[Any, Any]:
        both = {key: merge(left[key], new) if key in left else new for key, new in right.items()}
        return {**left, **both}

    return merged


def by_place(*merges: Merge) -> Merge:
    """For sequences of equal length: one merge for every place, or one for each."""

    def merged(left: Sequence[Any], right: Sequence[Any]) -> list[Any]:
        each = merges * len(left) if len(merges) == 1 else merges
        return [merge(*pair) for merge, *pair in zip(each, left, right, strict=True)]

    return merged


def widest(left: tuple[float, float], right: tuple[float, float]) -> tuple[float, float]:
    return min(left[0], right[0]), max(left[1], right[1])


def both_ends(values: Floats, kept: int) -> Floats:
    """The first and the last `kept` along the last axis, or all if there are no more."""
    if values.shape[-1] <= 2 * kept:
        return values
    return np.concatenate([values[..., :kept], values[..., -kept:]], axis=-1)
