"""How far a column is from normal: the Shapiro–Wilk test and the points of a normal plot."""

from __future__ import annotations

import math

import numpy as np

from fitline.blocks import Floats
from fitline.exploration.columns import NormalPlot, Shapiro

MOST_TESTED = 5000
"""The test's p-value is only calibrated up to here."""
_PLOTTED = 200


def shapiro_wilk(ordered: Floats, seed: int) -> Shapiro:
    from scipy.stats import shapiro

    if len(ordered) > MOST_TESTED:
        ordered = np.sort(np.random.default_rng(seed).choice(ordered, MOST_TESTED, replace=False))
    if len(ordered) < 3 or ordered[0] == ordered[-1]:
        return Shapiro(math.nan, math.nan, len(ordered))
    # SciPy takes a range below 1e-19 for no range at all.
    w, p_value = shapiro((ordered - ordered[0]) / (ordered[-1] - ordered[0]))
    return Shapiro(float(w), float(p_value), len(ordered))


def normal_plot(ordered: Floats) -> NormalPlot:
    """Blom's scores. A long column is thinned evenly along them, which keeps its tails."""
    from scipy.special import ndtr, ndtri

    size = len(ordered)
    places = np.arange(min(size, _PLOTTED))
    if size > _PLOTTED:
        shares = ndtr(np.linspace(1, -1, _PLOTTED) * ndtri(0.625 / (size + 0.25)))
        places = np.unique(np.rint(shares * (size + 0.25) - 0.625).astype(np.intp))
    return NormalPlot(ndtri((places + 0.625) / (size + 0.25)), ordered[places])
