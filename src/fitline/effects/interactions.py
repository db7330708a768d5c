"""Which other column changes an effect most, and the values of it at which to tell the effect."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fitline.effects.contrasts import Setting, partners_of, predictions_along, typical_row
from fitline.effects.inputs import ends_of
from fitline.effects.phrases import shown
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.text.wording import count, listing

_MOST_NAMED = 3


class Context(NamedTuple):
    """`changes` has a row for each setting, and in it the change from the first probe to each.

    `partners` are those that alter the effect, the most first. The settings are of that one.
    """

    partners: list[str]
    settings: list[Setting]
    changes: Floats

    @classmethod
    def alone(cls) -> Context:
        """With every other column at its typical value."""
        return cls([], [{}], np.zeros((1, 2)))

    def clause(self, state: State) -> str:
        """Write "depends on a and b, here with b at 5"."""
        names, usual = self.partners, typical_row(state)
        if len(names) > _MOST_NAMED:
            others = count(len(names) - 1, "other column")
            return f"depends on {names[0]} and on {others}, here at typical values"
        held = listing([f"{name} at {shown(state, name, usual[name])}" for name in names[1:]])
        return f"depends on {listing(names)}" + (f", here with {held}" if held else "")


def context_of(state: State, name: str, probes: list[float | str]) -> Context:
    """`probes` are values of the column `name`."""
    values = {other: _values_of(state, other) for other in partners_of(state, name)}
    context = _context_among(state, name, probes, values)
    # A threshold, as in I(z > 15):x, may alter the effect only beyond the quartiles.
    ends = {
        other: ends_of(state, other)
        for other in values
        if other not in context.partners and other not in state.design.levels
    }
    return _context_among(state, name, probes, values | ends) if ends else context


def _context_among(
    state: State, name: str, probes: list[float | str], values: Mapping[str, Sequence[float | str]]
) -> Context:
    """`values` are those at which each partner is tried."""
    settings: dict[str, list[Setting]] = {
        other: [{other: value} for value in own] for other, own in values.items()
    }
    every = [at for own in settings.values() for at in own]
    predictions = predictions_along(state, name, probes, [{}, *every])
    starts = np.cumsum([1, *map(len, settings.values())])[:-1]
    typical, *rest = np.split(predictions[:, 1:] - predictions[:, :1], starts)
    changes = dict(zip(settings, rest, strict=True))
    spreads = {other: _spread(own) for other, own in changes.items()}
    # A penalty may have removed the product.
    rounding = 1e-13 * np.nan_to_num(np.abs(predictions)).max()
    partners = [o for o in settings if spreads[o] > rounding or np.isnan(changes[o]).any()]
    if not partners:
        return Context([], [{}], typical)
    partners.sort(key=lambda other: -spreads[other])
    chosen, found = settings[partners[0]], changes[partners[0]]
    if partners[0] not in state.design.levels and len(chosen) == 3:
        low, middle, high = found
        # The median is worth telling only where the effect turns between the quartiles.
        if not ((middle - low) * (middle - high) > rounding**2).any():
            chosen, found = chosen[::2], found[::2]
    return Context(partners, chosen, found)


def _values_of(state: State, name: str) -> tuple[float | str, ...]:
    if name in state.design.levels:
        return state.design.levels[name]
    extent = state.extents[name]
    first, _, third = extent.typical
    return tuple(dict.fromkeys(extent.typical if first < third else (extent.low, extent.high)))


def _spread(changes: Floats) -> float:
    ranges = np.fmax.reduce(changes) - np.fmin.reduce(changes)
    return float(np.nan_to_num(ranges).max(initial=0))
