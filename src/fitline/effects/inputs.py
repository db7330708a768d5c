"""The values of a numeric column that stand apart from its effect: its gaps, and wild ones."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fitline.design.formula.syntax import Call, Literal, Name, Node, Relation
from fitline.model.state import Extent, State
from fitline.numerics.types import Floats


def ends_of(state: State, name: str) -> tuple[float, float]:
    return state.extents[name].low, state.extents[name].high


def tame_extent(state: State, name: str) -> Extent:
    """The training range, as far as the limits at which the model holds the column."""
    extent = state.extents[name]
    low, high = state.design.learned.limits.get(name, (extent.low, extent.high))
    # A limit has more digits than a sentence should show.
    places = 3 - int(np.log10(high / 2 - low / 2 or 1))
    return replace(
        extent,
        low=round(low, places) if extent.low < low else extent.low,
        high=round(high, places) if extent.high > high else extent.high,
    )


def gap_factor(state: State, name: str) -> Node | None:
    """The term by which a model that chose its own gives a column's gaps an effect."""
    request, fill = state.design.request, state.cleaning.fills.get(name)
    if not request.shrunk or fill is None:
        return None
    factor = Call("I", (Relation(Name(name), "==", Literal(fill)),), ())
    return factor if factor in request.factors else None


def gap_fill(state: State, name: str) -> float | None:
    """The value that marks a gap, if gaps have an effect of their own."""
    return None if gap_factor(state, name) is None else float(state.cleaning.fills[name])


def apart_from_gaps(state: State, name: str, values: Floats) -> Floats:
    """Made-up values, of which NaN is a gap and no other is taken for one."""
    fill = gap_fill(state, name)
    if fill is None:
        return values
    beside = np.nextafter(fill, -np.inf if fill >= state.extents[name].high else np.inf)
    return np.where(np.isnan(values), fill, np.where(values == fill, beside, values))
