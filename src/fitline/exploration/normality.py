"""How far a column is from normal: the Shapiro–Wilk test and the points of a normal plot."""

from __future__ import annotations

import numpy as np

from fitline.exploration.columns import NormalPlot, Shapiro
from fitline.numerics.normality import MOST_VALUES, shapiro_wilk
from fitline.numerics.types import Floats

_PLOTTED = 200


def sampled_shapiro(values: Floats, seed: int) -> Shapiro:
    if len(values) > MOST_VALUES:
        values = np.random.default_rng(seed).choice(values, MOST_VALUES, replace=False)
    return Shapiro(*shapiro_wilk(values), len(values))


def normal_plot(ordered: Floats) -> NormalPlot:
    """Blom's scores. A long column is thinned evenly along them, which keeps its tails."""
    from scipy.special import ndtr, ndtri

    size = len(ordered)
    places = np.arange(min(size, _PLOTTED))
    if size > _PLOTTED:
        shares = ndtr(np.linspace(1, -1, _PLOTTED) * ndtri(0.625 / (size + 0.25)))
        places = np.unique(np.rint(shares * (size + 0.25) - 0.625).astype(np.intp))
    return NormalPlot(ndtri((places + 0.625) / (size + 0.25)), ordered[places])
