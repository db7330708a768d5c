"""A few values that stand for a whole column, when an origin or a basis is chosen for it."""

from __future__ import annotations

import numpy as np

from fitline.design.polynomials import round_quartiles
from fitline.numerics.rows import Origin
from fitline.numerics.types import Floats

_SPREAD_POINTS = 256


def finite(values: Floats) -> Floats:
    """Undefined values are refused by the pass over all rows, which can name them all."""
    kept = values[np.isfinite(values)]
    return kept if len(kept) else np.zeros(1)


def origin_of(columns: list[Floats], *, shifted: bool) -> Origin:
    samples = [finite(column) for column in columns]
    extremes = np.array([[np.abs(sample).max() for sample in samples]])
    shift = [round_quartiles(sample)[1] if shifted else 0.0 for sample in samples]
    return Origin(np.array(shift), Origin.of_sample(extremes, shifted=False).scale)


def spread_of(values: Floats) -> Floats:
    """Distinct values from all over the range, the extremes included."""
    distinct = np.unique(values)
    if len(distinct) <= _SPREAD_POINTS:
        return distinct
    # The tails decide how large a polynomial gets, so they are kept more densely.
    shares = (1 - np.cos(np.linspace(0, np.pi, _SPREAD_POINTS))) / 2
    return distinct[np.unique(np.round(shares * (len(distinct) - 1)).astype(np.intp))]


def merge_spreads(left: Floats, right: Floats) -> Floats:
    return spread_of(np.concatenate([left, right]))
