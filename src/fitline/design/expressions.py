"""Arithmetic on numeric columns, as it may stand inside a formula's functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from fitline.data.blocks import Block
from fitline.design.formula.syntax import (
    Call,
    Chain,
    Literal,
    Name,
    Negation,
    Node,
    Power,
    column_names,
    function_of,
    label,
    spell,
    walk,
)
from fitline.design.transforms import TRANSFORMS, has_many_columns, transform_for, transform_of
from fitline.design.transforms.base import Constants, Function
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError, UnusableRows
from fitline.text.wording import MOST_LISTED, listing, nearest, printable, quoted

CATEGORY_FUNCTIONS = ("C", "factor")
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_OTHER_NAMES = {"ln": "log", "log2": "I(log(x) / 0.6931471805599453)", "as.factor": "factor"}


def check_expression(expression: Node) -> None:
    """Refuse anything but arithmetic and the known functions of at least one column."""
    term = quoted(spell(expression))
    for node in reversed(list(walk(expression))):
        function, transform = function_of(node), transform_of(node)
        match node:
            case Call() if isinstance(transform, Function):
                transform.check(node, term)
            case Call() if function in CATEGORY_FUNCTIONS or has_many_columns(node):
                raise FitlineError(f"In {term}, {function}() can only stand as a predictor itself.")
            case Call(name):
                raise _unknown_function(name)
            case Chain(_, operators) if ":" not in operators:
                pass
            case Name() | Negation() | Power() | Literal(int() | float()):
                pass
            case _:
                raise FitlineError(
                    f"In {term}, {quoted(spell(node))} is not arithmetic. "
                    "Use columns, numbers and + - * / ^."
                )
    if not column_names(expression):
        raise FitlineError(f"{term} names no column. Put a column's name in backticks.")


def _unknown_function(name: str) -> FitlineError:
    known = [*TRANSFORMS, *CATEGORY_FUNCTIONS]
    guess = _OTHER_NAMES.get(name) or nearest(name, known)
    hint = f"; did you mean {guess}?" if guess else "."
    return FitlineError(
        f"There is no function {quoted(name)}{hint} The functions are {', '.join(known)}. "
        "A column's name that holds brackets or signs goes in backticks."
    )


def evaluate(node: Node, block: Block, learned: Mapping[str, Constants]) -> Any:
    """Compute an expression; where it is undefined the result is NaN or infinite."""
    match node:
        case Name(name):
            return block.numbers(name)
        case Literal(value):
            return np.float64(value)
        case Negation(operand):
            return -evaluate(operand, block, learned)
        case Power(base, exponent):
            return evaluate(base, block, learned) ** evaluate(exponent, block, learned)
        case Chain(operands, operators):
            result = evaluate(operands[0], block, learned)
            for sign, operand in zip(operators, operands[1:], strict=True):
                result = _OPERATORS[sign](result, evaluate(operand, block, learned))
            return result
    assert isinstance(node, Call)
    values = evaluate(node.arguments[0], block, learned)
    return transform_for(node).apply(values, constants_of(node, learned))


def constants_of(call: Call, learned: Mapping[str, Constants]) -> Constants:
    return learned[spell(call)] if transform_for(call).learns else {}


def values_of(
    node: Node, block: Block, learned: Mapping[str, Constants], *, strict: bool
) -> Floats:
    """Compute an expression for each row; if `strict`, refuse the rows where it is undefined."""
    if isinstance(node, Name):
        return block.numbers(node.name)
    with np.errstate(all="ignore"):
        values = np.broadcast_to(evaluate(node, block, learned), len(block))
    if strict and not np.isfinite(values).all():
        bad = np.flatnonzero(~np.isfinite(values))
        names = column_names(node)
        shown = [
            listing([f"{printable(name)} = {block.numbers(name)[row]:g}" for name in names])
            for row in bad[:MOST_LISTED]
        ]
        raise UnusableRows(
            f"{printable(label(node))} is undefined or infinite",
            block.position_array()[bad].tolist(),
            shown,
            "Correct or remove those rows, or choose a transform that is defined for them.",
        )
    return values
