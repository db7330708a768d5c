"""A transform of several learned columns, which stands for any that may be added."""

import numpy as np

from fitline.design.formula.syntax import label, spell
from fitline.design.transforms.base import Basis, BasisColumn, Pass


class Hinges(Basis):
    """`hinges(x, 3)`: a broken line in three pieces of equal width."""

    def columns(self, call):
        numbers = range(1, call.arguments[1].value + 1)
        return {f"{label(call)}[{k}]": BasisColumn(spell(call), k, call) for k in numbers}

    def learn(self, call, sample):
        low = yield Pass(lambda values: values.min(initial=np.inf), min)
        high = yield Pass(lambda values: values.max(initial=-np.inf), max)
        return {"knots": np.linspace(low, high, call.arguments[1].value, endpoint=False).tolist()}

    def apply(self, values, constants):
        return [np.maximum(values - knot, 0) for knot in constants["knots"]]

    def definition(self, variable, constants):
        return f"max({spell(variable.argument)} - {constants['knots'][variable.number - 1]!r}, 0)"
