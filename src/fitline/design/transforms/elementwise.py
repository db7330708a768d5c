"""The functions that learn nothing."""

from __future__ import annotations

from typing import Any

import numpy as np

from fitline.design.transforms.base import Constants, Function, Step


class Elementwise(Function):
    def __init__(self, forward: Step, back: Step | None, *, curved: bool = True) -> None:
        self._forward, self._back, self.curved = forward, back, curved

    def apply(self, values: Any, constants: Constants) -> Any:
        return self._forward(values)

    def inverse(self, constants: Constants) -> Step | None:
        return self._back


ELEMENTWISE = {
    "I": Elementwise(lambda values: values, lambda values: values, curved=False),
    "log": Elementwise(np.log, np.exp),
    "log10": Elementwise(np.log10, lambda values: 10.0**values),
    "log1p": Elementwise(np.log1p, np.expm1),
    "exp": Elementwise(np.exp, lambda values: np.log(np.maximum(values, 0))),
    "sqrt": Elementwise(np.sqrt, lambda values: np.maximum(values, 0) ** 2),
    "abs": Elementwise(np.abs, None),
}
