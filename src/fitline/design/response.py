"""Taking predictions of a transformed response back to the response's own scale."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.design.expressions import LEARNING_FUNCTIONS, Standardizations, evaluate, function_of
from fitline.design.formula.syntax import (
    Call,
    Chain,
    Name,
    Negation,
    Node,
    column_names,
    label,
    spell,
)
from fitline.numerics.types import Floats

Step = Callable[[Any], Any]
_INVERSES: dict[str | None, Step] = {
    "log": np.exp,
    "log10": lambda values: 10.0**values,
    "log1p": np.expm1,
    "sqrt": lambda values: np.maximum(values, 0) ** 2,
    "exp": lambda values: np.log(np.maximum(values, 0)),
}


class Inverse(NamedTuple):
    """The steps that undo a monotone transform; `curved` unless it only shifts and scales."""

    column: str
    steps: list[Step]
    curved: bool

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            for step in self.steps:
                values = step(values)
        return values


def inverse_of(response: Node, learned: Standardizations) -> Inverse | None:
    """None where the response is not a known monotone function of one column."""
    steps: list[Step] = []
    node, curved = response, False
    while not isinstance(node, Name):
        function = function_of(node)
        if isinstance(node, Call) and function != "abs":
            if function in LEARNING_FUNCTIONS:
                steps.append(_linear(*learned[spell(node)]))
            elif function != "I":
                steps.append(_INVERSES[function])
                curved = True
            node = node.arguments[0]
        elif isinstance(node, Negation):
            steps.append(np.negative)
            node = node.operand
        elif isinstance(node, Chain) and (undone := _undo_arithmetic(node)):
            node, step = undone
            steps.append(step)
        else:
            return None
    return Inverse(node.name, steps, curved)


def what_is_predicted(response: Node, learned: Standardizations) -> str | None:
    """Say what predictions estimate, unless the response is a plain column."""
    inverse, name = inverse_of(response, learned), label(response)
    if inverse is None:
        return f"Predictions are of {name} itself, which cannot be turned back into one column."
    if isinstance(response, Name):
        return None
    quantity = "its median, not its mean" if inverse.curved else "its mean"
    return f"Predictions are of {inverse.column}, not {name}, and estimate {quantity}."


def _linear(offset: float, factor: float) -> Step:
    return lambda values: values * factor + offset


def _undo_arithmetic(chain: Chain) -> tuple[Node, Step] | None:
    """Undo a sum or product of one varying operand and constants."""
    varying = [at for at, operand in enumerate(chain.operands) if column_names(operand)]
    if len(varying) != 1 or (varying[0] and chain.operators[varying[0] - 1] == "/"):
        return None
    operands = tuple(Name("") if at in varying else x for at, x in enumerate(chain.operands))
    probe = Block({"": np.array([0.0, 1.0])}, range(2))
    offset, at_one = evaluate(Chain(operands, chain.operators), probe, {})
    slope = np.sign(at_one - offset) if chain.operators[0] in "+-" else at_one
    return (chain.operands[varying[0]], _linear(-offset / slope, 1 / slope)) if slope else None
