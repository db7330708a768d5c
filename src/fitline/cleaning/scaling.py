"""Min-max and standard scaling of a table's columns."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any

import numpy as np

from fitline.model.learned_cleaning import column_pass
from fitline.numerics.types import Floats
from fitline.problem.dataset import Dataset


def column_scalings(
    dataset: Dataset, names: list[str], scale: str
) -> dict[str, tuple[float, float]]:
    """What to subtract from each column and divide by, as scikit-learn's scalers would.

    Missing values are ignored, and a constant column is divided by one.
    """
    if not names:
        return {}
    widest: Any = np.fmax
    negated_lows, highs = column_pass(dataset, names, _column_extremes, widest)
    origins, spans = -negated_lows, highs + negated_lows
    if scale == "standard":
        # The variance is summed about the mean, so that it cannot cancel.
        units = np.where(spans > 0, spans, 1)
        for _ in range(2):
            sums = column_pass(dataset, names, partial(_power_sums, origins, units), operator.add)
            mean, square = sums[1:] / np.maximum(sums[0], 1)
            origins = origins + mean * units
        spans = np.sqrt((square - mean**2).clip(0)) * units
    return {
        name: (origin, span or 1.0)
        for name, origin, span in zip(names, origins.tolist(), spans.tolist(), strict=True)
        if not np.isnan(origin)
    }


def _column_extremes(columns: list[Floats]) -> Floats:
    lows, highs = ([end.reduce(c, initial=np.nan) for c in columns] for end in (np.fmin, np.fmax))
    return np.array([np.negative(lows), highs])


def _power_sums(origins: Floats, units: Floats, columns: list[Floats]) -> Floats:
    moved = (
        (column[~np.isnan(column)] - origin) / unit
        for column, origin, unit in zip(columns, origins, units, strict=True)
    )
    return np.array([[len(values), values.sum(), values @ values] for values in moved]).T
