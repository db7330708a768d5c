"""The reported columns one by one: their means, spreads, ranges and correlations."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from fitline.data.blocks import Block
from fitline.design.encoder import Encoder
from fitline.design.request import Levels
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_norms
from fitline.problem.estimate import reported_factor
from fitline.problem.formula import FormulaProblem


def scaled_coefficients(
    problem: FormulaProblem, coef: Floats, scale: str, slopes: Floats | None = None
) -> Floats:
    """The coefficients that give the same fit on standardised or min-max scaled columns.

    `slopes` are those of a method that scaled the columns itself. They cannot be had from `coef`
    for a constant column, which has no spread to multiply by.
    """
    if scale == "minmax":
        origins, highs = column_ranges(problem)
        spans = highs - origins
    else:
        origins, spans = column_means_and_deviations(problem)
    scaled = coef * spans
    if slopes is not None:
        scaled[-len(slopes) :] = slopes
    if problem.design.request.intercept:
        scaled[0] = coef[0] + np.nansum(coef[1:] * origins[1:])
    return scaled


def column_means_and_deviations(problem: FormulaProblem) -> tuple[Floats, Floats]:
    """Of each reported column, weighted as the fit is; deviations divide by n."""
    design = problem.design
    reported = reported_factor(design, problem.centred_factor())
    means = reported[0]
    if design.request.absorbed:
        # The working columns are off by constants, which any one row shows.
        row = problem.dataset.sample.take(np.arange(1))
        unshifted = reported_factor(design, design.matrix(row)[:, design.solving_order])
        means = means + (design.as_reported().matrix(row) - unshifted)[0]
    return means, row_norms(reported[1:].T)


def column_ranges(problem: FormulaProblem) -> tuple[Floats, Floats]:
    """The least and greatest value of each reported column."""
    design = problem.design.as_reported()
    widest: Any = np.maximum
    negated_lows, highs = problem.dataset.reduce(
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


def closest_term(problem: FormulaProblem) -> tuple[int, float] | None:
    """The numeric term with the column that follows the response most closely, and their r²."""
    slots = problem.design.encoder.slots.dense
    if not slots:
        return None
    sums, raw_squares, with_response = problem.products
    squares = raw_squares - sums**2 / sums[0]
    spreads = np.sqrt(np.where(squares > 1e-10 * raw_squares, squares, np.inf))
    shares = ((with_response - sums * sums[-1] / sums[0]) / spreads / spreads[-1])[1:-1] ** 2
    best = int(shares.argmax())
    return slots[best].part.term, min(float(shares[best]), 1.0)
