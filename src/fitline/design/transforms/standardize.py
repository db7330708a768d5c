"""`center(x)` and `scale(x)`: less the training mean, and over the training deviation."""

from __future__ import annotations

import math
import operator
from typing import Any

from fitline.design.formula.syntax import Call, spell
from fitline.design.samples import origin_of
from fitline.design.transforms.base import Constants, Function, Learning, Pass, Step
from fitline.numerics.moments import moments_of
from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted


class Standardize(Function):
    learns = True
    curved = False

    def __init__(self, *, scales: bool) -> None:
        self._scales = scales

    def learn(self, call: Call, sample: Floats) -> Learning:
        # Sums about a typical value keep their digits, however far the values are from zero.
        origin = origin_of([sample], shifted=True)
        moments = yield Pass(lambda values: moments_of(Rows([values], origin)), operator.add)
        (size, total), (_, squares) = moments.dense.tolist()
        shift, unit = float(origin.shift[0]), float(origin.scales()[0])
        mean = total / size
        variance = max(squares - size * mean * mean, 0) / max(size - 1, 1)
        spread = math.sqrt(variance) / unit if self._scales else 1.0
        if not spread > 0:
            raise FitlineError(
                f"{quoted(spell(call))} is undefined, because its argument is the same in "
                "every row. Leave it out."
            )
        return {"centre": shift + mean / unit, "spread": spread}

    def apply(self, values: Any, constants: Constants) -> Any:
        return (values - constants["centre"]) / constants["spread"]

    def inverse(self, constants: Constants) -> Step:
        return lambda values: values * constants["spread"] + constants["centre"]

    def definition(self, variable: Call, constants: Constants) -> str:
        centre, spread = constants["centre"], constants["spread"]
        moved = f"{spell(variable.arguments[0])} {'-' if centre >= 0 else '+'} {abs(centre)!r}"
        return moved if spread == 1 else f"({moved}) / {spread!r}"
