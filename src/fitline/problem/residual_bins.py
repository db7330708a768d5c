"""The distribution of a fit's residuals, from one pass, as a few dozen points."""

from __future__ import annotations

from functools import partial

import numpy as np

from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem

_BINS_PER_UNIT, _LAST_BIN = 4, 256


def residual_points(
    problem: FormulaProblem, estimate: Estimate, unit: float
) -> tuple[Floats, Floats]:
    """Points and their shares, which stand for the residuals of rows of weight 1.

    Each narrow bin of residuals gives two points with its mean and variance. So the average of a
    smooth function over the points misses only the bins' third moments. `unit` is the residuals'
    root mean square.
    """
    width = unit / _BINS_PER_UNIT
    totals = problem.reduce(partial(_bin_sums, estimate.residual(width)))
    used = np.flatnonzero(totals[0])
    counts, sums, squares = totals[:, used]
    means = sums / counts
    spreads = np.sqrt(np.maximum(squares / counts - means**2, 0))
    points = used - _LAST_BIN + means + np.outer([-1, 1], spreads)
    return points.T.ravel() * width, np.repeat(counts / counts.sum() / 2, 2)


def _bin_sums(combination: Floats, rows: Rows) -> Floats:
    """For each bin: its rows, and the sums of their distances from its middle and their squares."""
    residuals = rows.times(combination)
    if rows.weights is not None:
        residuals *= np.sqrt(rows.weights)
    middles = np.clip(np.rint(residuals), -_LAST_BIN, _LAST_BIN)
    bins, away = middles.astype(np.intp) + _LAST_BIN, residuals - middles
    sums = [np.bincount(bins, own, 2 * _LAST_BIN + 1) for own in (None, away, away**2)]
    return np.array(sums, dtype=np.float64)
