"""Arithmetic on numeric columns, as it may stand inside a formula's functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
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
    label,
    spell,
    walk,
)
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError, UnusableRows
from fitline.text.wording import MOST_LISTED, listing, nearest, printable, quoted

_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "I": lambda values: values,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
}
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
LEARNING_FUNCTIONS = ("center", "scale")
_TERM_FUNCTIONS = ("C", "factor", "poly")
_OTHER_NAMES = {"ln": "log", "log2": "I(log(x) / 0.6931471805599453)", "as.factor": "factor"}

Standardizations = Mapping[str, tuple[float, float]]
"""For each `center` and `scale` call, by its spelling: what it subtracts and divides by."""


def function_of(node: Node) -> str | None:
    """The function that a node calls; `np.log` is accepted for `log`."""
    return node.function.removeprefix("np.") if isinstance(node, Call) else None


def check_expression(expression: Node) -> None:
    """Refuse anything but arithmetic and the known functions of at least one column."""
    term = quoted(spell(expression))
    known = [*_FUNCTIONS, *LEARNING_FUNCTIONS]
    for node in reversed(list(walk(expression))):
        function = function_of(node)
        match node:
            case Call() if function in _TERM_FUNCTIONS:
                raise FitlineError(f"In {term}, {function}() can only stand as a predictor itself.")
            case Call(name) if function not in known:
                guess = _OTHER_NAMES.get(name) or nearest(name, [*known, *_TERM_FUNCTIONS])
                raise FitlineError(
                    f"There is no function {quoted(name)}"
                    + (f"; did you mean {guess}? " if guess else ". ")
                    + f"The functions are {', '.join([*known, *_TERM_FUNCTIONS])}. "
                    "A column's name that holds brackets or signs goes in backticks."
                )
            case Call(_, arguments, keywords) if len(arguments) != 1 or keywords:
                raise FitlineError(f"In {term}, {function}() takes exactly one argument.")
            case Chain(_, operators) if ":" not in operators:
                pass
            case Call() | Name() | Negation() | Power() | Literal(int() | float()):
                pass
            case _:
                raise FitlineError(
                    f"In {term}, {quoted(spell(node))} is not arithmetic. "
                    "Use columns, numbers and + - * / ^."
                )
    if not column_names(expression):
        raise FitlineError(f"{term} names no column. Put a column's name in backticks.")


def evaluate(node: Node, block: Block, learned: Standardizations) -> Any:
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
    function = str(function_of(node))
    if function in LEARNING_FUNCTIONS:
        centre, spread = learned[spell(node)]
        return (values - centre) / spread
    return _FUNCTIONS[function](values)


def values_of(node: Node, block: Block, learned: Standardizations, *, strict: bool) -> Floats:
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
