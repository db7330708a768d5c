"""The functions that learn nothing."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from fitline.design.formula.syntax import Call, Node
from fitline.design.transforms.base import Constants, Function, Step
from fitline.text.errors import FitlineError


class Elementwise(Function):
    def __init__(self, forward: Step, back: Step | None, *, curved: bool = True) -> None:
        self._forward, self._back, self.curved = forward, back, curved

    def apply(self, values: Any, constants: Constants) -> Any:
        return self._forward(values)

    def inverse(self, constants: Constants) -> Step | None:
        return self._back


class Extreme(Function):
    """The greatest or the least of its arguments, row by row."""

    def __init__(self, of_two: np.ufunc) -> None:
        self._of_two = of_two

    def check(self, call: Call, term: str) -> None:
        if len(call.arguments) < 2 or call.keywords:
            name = call.function
            raise FitlineError(f"In {term}, {name}() takes two or more numbers: {name}(x, 0).")

    def operands(self, call: Call) -> tuple[Node, ...]:
        return call.arguments

    def apply(self, values: Any, constants: Constants) -> Any:
        return reduce(self._of_two, values)


ELEMENTWISE = {
    "I": Elementwise(lambda values: values, lambda values: values, curved=False),
    "log": Elementwise(np.log, np.exp),
    "log2": Elementwise(np.log2, lambda values: 2.0**values),
    "log10": Elementwise(np.log10, lambda values: 10.0**values),
    "log1p": Elementwise(np.log1p, np.expm1),
    "exp": Elementwise(np.exp, lambda values: np.log(np.maximum(values, 0))),
    "sqrt": Elementwise(np.sqrt, lambda values: np.maximum(values, 0) ** 2),
    "abs": Elementwise(np.abs, None),
    "sin": Elementwise(np.sin, None),
    "cos": Elementwise(np.cos, None),
    "pmax": Extreme(np.maximum),
    "pmin": Extreme(np.minimum),
}
