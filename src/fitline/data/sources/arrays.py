"""Typed NumPy columns as numbers, days and labels. Nothing here needs Polars."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitline.data.blocks import Labels, number_label
from fitline.data.numerals import Numerals, ranked
from fitline.numerics.types import Floats, Integers

Array = NDArray[Any]


def floats_of(array: Array) -> Floats:
    """Numbers as they are, without a copy if they are float64; dates and durations in days."""
    if array.dtype.kind not in "mM":
        return array.astype(np.float64, copy=False)
    if np.datetime_data(array.dtype)[0] in ("Y", "M", "generic"):
        array = array.astype(f"{array.dtype.kind}8[s]")
    spans = array - np.datetime64(0, "D") if array.dtype.kind == "M" else array
    return spans / np.timedelta64(1, "D")


def date_label(days: float) -> str:
    """ISO text, with no more of the time of day than is needed."""
    moment = np.datetime64(round(days * 86_400_000), "ms")
    return str(moment).removesuffix(".000").removesuffix("T00:00:00")


def labels_of(array: Array) -> Labels:
    label: Callable[[Any], str] = str
    if array.dtype.kind in "fmM":
        label = date_label if array.dtype.kind == "M" else number_label
        array = floats_of(array)
    codes, distinct = ranked(array)
    if label is not date_label:
        present = distinct[distinct == distinct] if array.dtype.kind == "f" else distinct
        if Numerals.fit(present):
            has_gaps = len(present) < len(distinct)
            return Labels(
                np.where(codes < len(present), codes, -1) if has_gaps else codes, Numerals(present)
            )
    return merged(codes, [None if value != value else label(value) for value in distinct.tolist()])


def merged(codes: Integers, texts: Sequence[str | None], declared: bool = False) -> Labels:
    """Labels in which equal texts share a level, and empty ones are missing like code -1."""
    distinct = dict.fromkeys(filter(None, texts))
    levels = tuple(distinct if declared else sorted(distinct))
    places: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    recoded = np.array([*(places.get(text, -1) for text in texts), -1], np.int32)
    return Labels(recoded.take(codes), levels, declared)
