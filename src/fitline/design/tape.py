"""Recording arithmetic as a list of steps, for a browser or a spreadsheet to repeat.

The model's own code is run on `Traced` values, so the steps cannot drift from what it computes.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

Step: TypeAlias = tuple[Any, ...]
"""An operation and its arguments: the places of earlier steps, unless it is one of `LEAVES`."""

LEAVES = ("number", "input", "level", "sum", "length", "effect")
OPERATIONS = (
    *("add", "subtract", "multiply", "divide", "power", "negative", "absolute", "sqrt"),
    *("exp", "expm1", "log", "log10", "log1p", "log2", "sin", "cos", "floor"),
    *("less", "less_equal", "greater", "greater_equal", "equal", "not_equal"),
    *("minimum", "maximum", "unless"),
)
"""What every printer of the steps must know. All but "unless" are NumPy's functions.

A comparison gives 1 or 0.
"""


class Tape:
    """Steps in the order in which they are worked out. None is recorded twice."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._places: dict[Step, int] = {}

    def record(self, *step: Any) -> Traced:
        if step not in self._places:
            self._places[step] = len(self.steps)
            self.steps.append(step)
        return Traced(self, self._places[step])

    def apply(self, operation: str, *operands: Any) -> Traced:
        if operation not in OPERATIONS:
            raise NotImplementedError(f"The calculators have no operation {operation}.")
        return self.record(operation, *(self.traced(operand).place for operand in operands))

    def traced(self, value: Any) -> Traced:
        return value if isinstance(value, Traced) else self.record("number", float(value))


class Traced(NDArrayOperatorsMixin):
    """Stands in for a column: whatever NumPy is asked to do to it goes on the tape."""

    def __init__(self, tape: Tape, place: int) -> None:
        self.tape, self.place = tape, place

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> Traced:
        name, (first, *others) = ufunc.__name__, operands
        neutral = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}.get(name)
        if others and not isinstance(others[0], Traced) and others[0] == neutral:
            return first
        return self.tape.apply(name, *operands)


def perform(operation: str, *values: float) -> float:
    """One step that is not a leaf. "unless" withholds a value whose doubt is above 1."""
    if operation == "unless":
        value, doubt = values
        return value if np.isfinite(value) and doubt <= 1 else np.nan
    with np.errstate(all="ignore"):
        return float(getattr(np, operation)(*values))
