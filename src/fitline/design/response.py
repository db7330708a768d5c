"""Taking predictions of a transformed response back to the response's own scale."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.design.expressions import constants_of, evaluate
from fitline.design.formula.syntax import (
    Call,
    Chain,
    Name,
    Negation,
    Node,
    column_names,
    label,
)
from fitline.design.transforms import transform_of
from fitline.design.transforms.base import Constants, Function, Step
from fitline.numerics.types import Floats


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


def inverse_of(response: Node, learned: Mapping[str, Constants]) -> Inverse | None:
    """None where the response is not a known monotone function of one column."""
    steps: list[Step] = []
    node, curved = response, False
    while not isinstance(node, Name):
        transform = transform_of(node)
        step: Step | None = None
        if isinstance(node, Call) and isinstance(transform, Function):
            step = transform.inverse(constants_of(node, learned))
            curved = curved or transform.curved
            node = node.arguments[0]
        elif isinstance(node, Negation):
            node, step = node.operand, np.negative
        elif isinstance(node, Chain):
            node, step = _undo_arithmetic(node) or (node, None)
        if step is None:
            return None
        steps.append(step)
    return Inverse(node.name, steps, curved)


def what_is_predicted(response: Node, learned: Mapping[str, Constants]) -> str | None:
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
