"""A model of one numeric predictor as a monotone curve, which can be read backwards."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitline.data.blocks import Block
from fitline.design.derivatives import derivative_rows
from fitline.model.state import State
from fitline.numerics.types import Floats, Mask
from fitline.text.display import plain_number
from fitline.text.errors import FitlineError
from fitline.text.wording import printable

# How far beyond the rows fitted the curve is followed, in multiples of their range.
_REACHES = 2.0 ** np.arange(-10, 40, 0.125)
_HALVINGS = 56


@dataclass(frozen=True)
class MonotoneCurve:
    """Its values are on the scale that was fitted, and NaN where the model gives none."""

    state: State
    column: str

    def block(self, x: Floats) -> Block:
        return Block({self.column: x}, range(len(x)))

    def values(self, x: Floats) -> Floats:
        rows, combinations = self.state.design.new_rows(self.block(x)), self.state.combinations
        values = combinations.values(rows) + self.state.design.offset(self.block(x))
        return np.where(np.isfinite(values) & combinations.estimable(rows), values, np.nan)

    def variances(self, x: Floats) -> Floats:
        """In units of sigma²."""
        return self.state.combinations.variances(self.state.design.new_rows(self.block(x)))

    def slopes(self, x: Floats) -> Floats:
        rows = derivative_rows(self.state.design, self.block(x), self.column).toarray()
        return self.state.combinations.values(rows[:, :-1]) + rows[:, -1]

    @cached_property
    def direction(self) -> float:
        """1 if it rises and -1 if it falls. It must do one or the other across the rows fitted."""
        x, name = self._calibrated, printable(self.column)
        values = self.values(x)
        direction = float(np.sign(values[1] - values[0]))
        faults = ~(np.diff(values) * direction > 0) | (self.slopes(x)[1:] * direction < 0)
        if faults.any():
            raise FitlineError(
                f"The curve turns, is flat or is undefined near {name} = "
                f"{plain_number(x[faults.argmax()])}, so a measured value need not give one "
                f"{name}. Fit a curve that only rises or only falls, or a narrower range."
            )
        return direction

    @cached_property
    def knots(self) -> Floats:
        """Rising values of x, to the ends of the monotone branch that holds the rows fitted."""
        inside = self._calibrated
        reaches = (inside[-1] - inside[0]) * _REACHES
        below, above = self._follow(inside[0], -reaches), self._follow(inside[-1], reaches)
        return np.concatenate([below[::-1], inside, above])

    def solve(self, targets: Floats) -> Floats:
        """Where the branch takes each value; NaN if it never does."""
        heights, wanted = self.values(self.knots) * self.direction, targets * self.direction
        above = np.searchsorted(heights, wanted).clip(1, len(heights) - 1)
        x = bisect(
            lambda x: self.values(x) * self.direction <= wanted,
            self.knots[above - 1],
            self.knots[above],
        )
        # Halving also closes in on a jump over the value.
        reached = np.abs(self.values(x) - targets) <= 1e-3 * (heights[above] - heights[above - 1])
        return np.where(reached & (heights[0] <= wanted) & (wanted <= heights[-1]), x, np.nan)

    @cached_property
    def _calibrated(self) -> Floats:
        extent = self.state.extents[self.column]
        return np.linspace(extent.low, extent.high, 1025)

    def _follow(self, start: float, steps: Floats) -> Floats:
        """The steps from `start` up to a turn, a pole or the edge of the curve's domain."""
        x = np.concatenate([[start], start + steps])
        values, sign = self.values(x), self.direction * np.sign(steps[0])

        def goes_on(places: Floats, before: Floats) -> Mask:
            further = (self.values(places) - before) * sign > 0
            return further & (self.slopes(places) * self.direction > 0)

        ended = ~goes_on(x[1:], values[:-1])
        if not ended.any():
            return x[1:]
        last = int(ended.argmax())
        end = bisect(lambda at: goes_on(at, values[[last]]), x[[last]], x[[last + 1]])
        return np.concatenate([x[1 : last + 1], end])


def bisect(holds: Callable[[Floats], Mask], inner: Floats, outer: Floats) -> Floats:
    """The last place at which a condition holds, between one where it does and one where not."""
    for _ in range(_HALVINGS):
        middle = inner + (outer - inner) / 2
        still = holds(middle)
        inner, outer = np.where(still, middle, inner), np.where(still, outer, middle)
    return inner
