"""Exact derivatives of whatever is written with NumPy's functions: forward differentiation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from fitline.numerics.types import Floats

# For each function, its partial derivative in each argument, given the result and the arguments.
_PARTIALS: dict[str, tuple[Callable[..., Any], ...]] = {
    "add": (lambda y, a, b: 1, lambda y, a, b: 1),
    "subtract": (lambda y, a, b: 1, lambda y, a, b: -1),
    "multiply": (lambda y, a, b: b, lambda y, a, b: a),
    "divide": (lambda y, a, b: 1 / b, lambda y, a, b: -y / b),
    "power": (lambda y, a, b: b * a ** np.where(b == 0, 0, b - 1), lambda y, a, b: y * np.log(a)),
    "negative": (lambda y, a: -1,),
    "sqrt": (lambda y, a: 0.5 / y,),
    "exp": (lambda y, a: y,),
    "expm1": (lambda y, a: np.exp(a),),
    "log": (lambda y, a: 1 / a,),
    "log10": (lambda y, a: 1 / (a * np.log(10)),),
    "log2": (lambda y, a: 1 / (a * np.log(2)),),
    "log1p": (lambda y, a: 1 / (1 + a),),
    "sin": (lambda y, a: np.cos(a),),
    "cos": (lambda y, a: -np.sin(a),),
}
_STEPWISE = ("sign", "floor", "ceil", "rint", "heaviside")


class Dual(NDArrayOperatorsMixin):
    """Values, with the rates at which they change as one variable rises and as it falls.

    The chain rule holds for such one-sided rates even at a kink, where they differ.
    """

    def __init__(self, values: Floats, rates: Any) -> None:
        self.values, self.rates = values, rates

    @classmethod
    def variable(cls, values: Floats) -> Dual:
        return cls(values, np.array([[1.0], [-1.0]]))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> Any:
        name = ufunc.__name__
        if name == "absolute":
            return self.__array_ufunc__(np.maximum, method, self, -self)
        values = [x.values if isinstance(x, Dual) else x for x in operands]
        result = ufunc(*values)
        if name in _STEPWISE or result.dtype == np.bool_:
            return result.astype(np.float64)
        if name in ("minimum", "maximum"):
            first, second = (x.rates if isinstance(x, Dual) else 0.0 for x in operands)
            chosen = np.where(result == values[0], first, second)
            return Dual(result, np.where(values[0] == values[1], ufunc(first, second), chosen))
        rates = sum(
            # What stands still moves nothing, even where the function is infinitely steep.
            np.where(operand.rates == 0, 0.0, partial(result, *values) * operand.rates)
            for operand, partial in zip(operands, _PARTIALS[name], strict=True)
            if isinstance(operand, Dual)
        )
        return Dual(result, rates)


def derivative_of(found: Any) -> Any:
    """At a kink it is the mean of the two sides. What is no `Dual` does not change."""
    if not isinstance(found, Dual):
        return np.zeros_like(found, dtype=np.float64)
    rising, falling = found.rates
    return np.where(np.isfinite(found.values), (rising - falling) / 2, np.nan)
