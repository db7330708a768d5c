"""Min-max and standard scaling: of a table's columns, and of a fit's coefficients."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any

import numpy as np

from fitline.data.blocks import Block
from fitline.design.encoder import Encoder
from fitline.design.request import Levels
from fitline.model.cleaning import column_pass
from fitline.model.dataset import Dataset
from fitline.model.estimate import reported_factor
from fitline.model.training import Training
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_lengths


def scaled_coefficients(training: Training, coef: Floats, scale: str) -> Floats:
    """Scaling cannot change a least-squares fit, so its coefficients are only converted."""
    if scale == "minmax":
        origins, highs = column_ranges(training)
        spans = highs - origins
    else:
        origins, spans = column_means_and_deviations(training)
    scaled = coef * spans
    if training.design.request.intercept:
        scaled[0] = coef[0] + np.nansum(coef[1:] * origins[1:])
    return scaled


def column_means_and_deviations(training: Training) -> tuple[Floats, Floats]:
    """Of each reported column, weighted as the fit is; deviations divide by n."""
    reported = reported_factor(training.design, training.centred_factor())
    return reported[0], row_lengths(reported[1:].T)


def column_ranges(training: Training) -> tuple[Floats, Floats]:
    """The least and greatest value of each reported column."""
    design = training.design.as_reported()
    widest: Any = np.maximum
    negated_lows, highs = training.dataset.reduce(
        partial(_extremes, design.encoder, design.levels), widest
    )
    return -negated_lows[design.columns], highs[design.columns]


def _extremes(encoder: Encoder, levels: Levels, block: Block) -> Floats:
    rows = encoder.encode(block, levels)
    if not len(rows):
        return np.full((2, rows.width), -np.inf)
    lows, highs = ([1.0, *map(pick, rows.columns)] for pick in (np.min, np.max))
    if rows.is_sparse:
        lows += rows.matrix.min(axis=0).toarray().ravel().tolist()
        highs += rows.matrix.max(axis=0).toarray().ravel().tolist()
    return np.array([np.negative(lows), highs])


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
