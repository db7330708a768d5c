"""Arithmetic on numeric columns, as it may stand inside a formula's functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.dates import days_of
from fitline.design.formula.syntax import (
    Call,
    Chain,
    Literal,
    Logical,
    Name,
    Negation,
    Node,
    Power,
    Relation,
    column_names,
    label,
    spell,
)
from fitline.design.transforms import transform_for, transform_of
from fitline.design.transforms.base import Constants, Function, Grouping
from fitline.numerics.types import Floats
from fitline.text.errors import UnusableRows
from fitline.text.wording import MOST_LISTED, listing, printable, quoted

_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_OPERATORS |= {"&": np.minimum, "|": np.maximum}
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_COMPARISONS |= {"==": np.equal, "!=": np.not_equal}


def evaluate(node: Node, block: Block, learned: Mapping[str, Constants]) -> Any:
    """Compute an expression; where it is undefined the result is NaN or infinite."""
    match node:
        case Name(name):
            return block.numbers(name)
        case Literal(str(date)):
            return np.float64(days_of(date))
        case Literal(value):
            return np.float64(value)
        case Negation(operand):
            return -evaluate(operand, block, learned)
        case Power(base, exponent):
            return evaluate(base, block, learned) ** evaluate(exponent, block, learned)
        case Relation(left, sign, right):
            a, b = _side(left, right, block, learned), _side(right, left, block, learned)
            # The second part is zero, or NaN where a side is undefined.
            return _COMPARISONS[sign](a, b) + np.minimum(np.abs(a - b), 0.0)
        case Chain(operands, operators) | Logical(operands, operators):
            result = evaluate(operands[0], block, learned)
            for sign, operand in zip(operators, operands[1:], strict=True):
                result = _OPERATORS[sign](result, evaluate(operand, block, learned))
            return result
    assert isinstance(node, Call)
    function = transform_for(node)
    assert isinstance(function, Function)
    values = [evaluate(operand, block, learned) for operand in function.operands(node)]
    return function.apply(values if values[1:] else values[0], constants_of(node, learned))


def _side(node: Node, other: Node, block: Block, learned: Mapping[str, Constants]) -> Any:
    """One side of a comparison as a number. Levels are compared by their places."""
    if (labels := _text_column(node, block)) is not None:
        return labels.codes
    if isinstance(node, Literal) and isinstance(text := node.value, str):
        if (labels := _text_column(other, block)) is not None:
            return labels.levels.index(text) if text in labels.levels else len(labels.levels)
        if isinstance(transform := transform_of(other), Grouping) and not transform.learns:
            return transform.first + transform.levels({}).index(text)
    return evaluate(node, block, learned)


def _text_column(node: Node, block: Block) -> Labels | None:
    column = block.columns[node.name] if isinstance(node, Name) else None
    return column if isinstance(column, Labels) else None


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
            listing([f"{printable(name)} = {_shown(block, name, row)}" for name in names])
            for row in bad[:MOST_LISTED]
        ]
        transform = transform_of(node)
        raise UnusableRows(
            f"{printable(label(node))} is undefined or infinite",
            block.position_array()[bad].tolist(),
            shown,
            transform.remedy if isinstance(transform, Function) else Function.remedy,
        )
    return values


def _shown(block: Block, name: str, row: int) -> str:
    column = block.columns[name]
    if isinstance(column, Labels):
        return quoted(column.levels[column.codes[row]])
    return f"{column[row]:g}"
