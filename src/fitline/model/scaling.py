"""The coefficients that a fit on min-max scaled or standardised columns would have."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fitline.blocks import Block, Floats
from fitline.design.encoder import Encoder
from fitline.design.polynomials import Recurrence
from fitline.design.request import Levels
from fitline.model.estimate import reported_factor
from fitline.model.training import Training
from fitline.numerics.factors import cholesky_factor
from fitline.numerics.rows import Origin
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
    columns = np.append(0, training.problem.predictors)
    gram = training.moments.matrix()[np.ix_(columns, columns)]
    # With the ones first, the factor's first row holds the means and the rest is centred.
    factor = cholesky_factor(gram, len(columns)).projected[:, 1:] / np.sqrt(gram[0, 0])
    reported = reported_factor(training.design, factor)
    return reported[0], row_lengths(reported[1:].T)


def column_ranges(training: Training) -> tuple[Floats, Floats]:
    """The least and greatest value of each reported column."""
    design, encoder = training.design, training.design.encoder
    shifted, unshifted = (
        {
            key: Recurrence(1.0, (0.0,) * len(r.drags), (0.0,) * len(r.drags))
            for key, r in bases.items()
        }
        for bases in (encoder.learned.shifted, encoder.learned.unshifted)
    )
    learned = replace(encoder.learned, shifted=shifted, unshifted=unshifted)
    raw = replace(encoder, learned=learned, origin=Origin(0 * encoder.origin.shift))
    widest: Any = np.maximum
    negated_lows, highs = training.dataset.reduce(
        partial(_extremes, raw, design.levels), widest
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
