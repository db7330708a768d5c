"""Taking predictions of a transformed response back to the response's own scale."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.design.expressions import constants_of, evaluate
from fitline.design.formula.syntax import (
    Call,
    Chain,
    Name,
    Negation,
    Node,
    Power,
    column_names,
    label,
    walk,
)
from fitline.design.learned import Learned
from fitline.design.transforms import transform_of
from fitline.design.transforms.base import Function, Step
from fitline.numerics.types import Floats
from fitline.text.wording import percentile


class Inverse(NamedTuple):
    """The steps that undo a monotone transform; `curved` unless it only shifts and scales."""

    column: str
    steps: list[Step]
    curved: bool

    def __call__(self, values: Any) -> Any:
        """A value that the transform never takes gives the nearest limit, which may be infinite."""
        with np.errstate(all="ignore"):
            for step in self.steps:
                values = step(values)
        return values

    @property
    def limits(self) -> Floats:
        """What the lowest and the highest fitted values are turned back to."""
        return self(np.array([-np.inf, np.inf]))

    def quantile(self, fitted: float) -> float:
        """The quantile that the `fitted` one is turned back to: a falling transform swaps ends."""
        first, last = self.limits
        return 1 - fitted if first > last else fitted

    def interval(self, prediction: Any, lower: Any, upper: Any) -> tuple[Any, Any]:
        """Turn back the ends of an interval, about a `prediction` that was turned back."""
        first, last = self.limits
        ends = (self(upper), self(lower)) if first > last else (self(lower), self(upper))
        if not self.curved:
            return ends
        # Where the prediction is infinite this is undefined, in the calculators too.
        with np.errstate(all="ignore"):
            return ends[0] + prediction * 0, ends[1] + prediction * 0


def needs_range(response: Node) -> bool:
    """Whether the way back may depend on which side of zero the values lie."""
    return len(column_names(response)) == 1 and any(
        (isinstance(node, Power) and column_names(node)) or _is_reciprocal(node)
        for node in walk(response)
    )


def inverse_of(response: Node, learned: Learned) -> Inverse | None:
    """None where the response is not a known monotone function of one column, over its range."""
    steps: list[Step] = []
    node, curved = response, False
    while not isinstance(node, Name):
        transform = transform_of(node)
        curved = curved or isinstance(node, Power) or _is_reciprocal(node)
        step: Step | None = None
        if isinstance(node, Call) and isinstance(transform, Function):
            step = transform.inverse(constants_of(node, learned.constants))
            curved = curved or transform.curved
            node = node.arguments[0]
        elif isinstance(node, Negation):
            node, step = node.operand, np.negative
        elif isinstance(node, Chain):
            node, step = _undo_arithmetic(node, learned)
        elif isinstance(node, Power):
            node, step = _undo_power(node, learned)
        if step is None:
            return None
        steps.append(step)
    return Inverse(node.name, steps, curved)


def what_is_predicted(
    response: Node, learned: Learned, quantile: float | None, *, as_mean: bool
) -> str | None:
    """Say what predictions estimate, unless the response is a plain column."""
    inverse, name = inverse_of(response, learned), label(response)
    if inverse is None:
        return f"Predictions are of {name} itself, which cannot be turned back into one column."
    if isinstance(response, Name):
        return None
    quantity = "its median, not its mean" if inverse.curved and not as_mean else "its mean"
    if quantile is not None:
        quantity = f"its {percentile(inverse.quantile(quantile))}"
    return f"Predictions are of {inverse.column}, not {name}, and estimate {quantity}."


def _is_reciprocal(node: Node) -> bool:
    return isinstance(node, Chain) and any(
        sign == "/" and column_names(operand)
        for sign, operand in zip(node.operators, node.operands[1:], strict=True)
    )


def _values(node: Node, name: str, values: tuple[float, float], learned: Learned) -> Any:
    with np.errstate(all="ignore"):
        return evaluate(node, Block({name: np.array(values)}, range(2)), learned.constants)


def _undo_arithmetic(chain: Chain, learned: Learned) -> tuple[Node, Step | None]:
    """Undo a sum, product or quotient of one varying operand and constants."""
    varying = [at for at, operand in enumerate(chain.operands) if column_names(operand)]
    if len(varying) != 1:
        return chain, None
    inner = chain.operands[varying[0]]
    operands = tuple(Name("") if at in varying else x for at, x in enumerate(chain.operands))
    offset, at_one = _values(Chain(operands, chain.operators), "", (0.0, 1.0), learned)
    slope = np.sign(at_one - offset) if chain.operators[0] in "+-" else at_one
    if not slope:
        return chain, None
    if not _is_reciprocal(chain):
        return inner, lambda values: values * (1 / slope) + -offset / slope
    root = _root(inner, -1.0, learned)
    return inner, None if root is None else lambda values: root(values / slope)


def _undo_power(power: Power, learned: Learned) -> tuple[Node, Step | None]:
    """Undo a constant power of the column, or a constant to the power of the column."""
    varies_below = bool(column_names(power.base))
    inner, fixed = (power.base, power.exponent) if varies_below else (power.exponent, power.base)
    if column_names(fixed) or learned.response_range is None:
        return power, None
    constant = float(_values(fixed, "", (0.0, 0.0), learned))
    if varies_below:
        return inner, _root(inner, constant, learned)
    if constant <= 0 or constant == 1:
        return power, None
    return inner, lambda values: np.log(np.maximum(values, 0)) / math.log(constant)


def _root(base: Node, exponent: float, learned: Learned) -> Step | None:
    """Undo a power. All but the positive odd ones are monotone on only one side of zero."""
    if learned.response_range is None or exponent == 0 or not math.isfinite(exponent):
        return None

    def positive_root(values: Any) -> Any:
        # The absolute value is for -0.0, whose reciprocal lies on the other side.
        return np.abs(np.maximum(values, 0)) ** (1 / exponent)

    is_odd = exponent % 2 == 1
    if is_odd and exponent > 0:
        return lambda values: positive_root(values) - positive_root(-values)
    ends = _values(base, column_names(base)[0], learned.response_range, learned)
    if ends.min() >= 0:
        return positive_root
    if ends.max() <= 0:
        return lambda values: -positive_root(-values if is_odd else values)
    return None
