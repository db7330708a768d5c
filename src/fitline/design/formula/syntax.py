"""The tree of a parsed formula, and its spelling as text."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

MOST_NESTING = 50
MOST_DEGREE = 30
MOST_COLUMNS = 10_000
CATEGORY_FUNCTIONS = ("C", "factor")
OFFSET = "offset"

_PLAIN_NAME = re.compile(r"[^\W\d][\w.]*")
_INFINITIES = {"inf": "Inf", "-inf": "-Inf"}
_PRECEDENCE = {"|": 1, "&": 2, "+": 4, "-": 4, "*": 5, "/": 5, ":": 6}
_COMPARISON, _SIGN, _POWER, _ATOM = 3, 7, 8, 9


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Literal:
    value: bool | int | float | str


class _Pi(float):
    def __repr__(self) -> str:
        return "pi"


PI = Literal(_Pi(math.pi))


@dataclass(frozen=True)
class Vector:
    """A list of constants, written `c(1, 2)` or `[1, 2]`."""

    values: tuple[int | float | str, ...]


@dataclass(frozen=True)
class Dot:
    """Every column that has no other part to play."""


@dataclass(frozen=True)
class Negation:
    operand: Node


@dataclass(frozen=True)
class Power:
    base: Node
    exponent: Node


@dataclass(frozen=True)
class Chain:
    """Operators of one precedence, left to right. Flat, so that a long sum is not a deep tree."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class Relation:
    """A comparison: one where it holds, and zero where it does not."""

    left: Node
    sign: str
    right: Node


@dataclass(frozen=True)
class Logical:
    """Comparisons that are joined by & or by |."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...] = ()


Node: TypeAlias = (
    Name | Literal | Vector | Dot | Negation | Power | Chain | Relation | Logical | Call
)


@dataclass(frozen=True)
class Formula:
    response: Node
    predictors: Node
    absorbed: Node | None = None


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Negation(operand):
            return (operand,)
        case Power(base, exponent):
            return base, exponent
        case Chain(operands) | Logical(operands):
            return operands
        case Relation(left, _, right):
            return left, right
        case Call(_, arguments):
            return arguments
    return ()


def walk(node: Node) -> Iterator[Node]:
    """Yield every node, children before their parent."""
    for child in children(node):
        yield from walk(child)
    yield node


def function_of(node: Node) -> str | None:
    """The function that a node calls; `np.log` is accepted for `log`."""
    return node.function.removeprefix("np.") if isinstance(node, Call) else None


def column_names(*nodes: Node) -> list[str]:
    names = (part.name for node in nodes for part in walk(node) if isinstance(part, Name))
    return list(dict.fromkeys(names))


def substituted(node: Node, meaning: Callable[[str], Node]) -> Node:
    """Put what each name means in its place."""

    def each(*nodes: Node) -> tuple[Node, ...]:
        return tuple(substituted(part, meaning) for part in nodes)

    match node:
        case Name(name):
            return meaning(name)
        case Negation() | Power():
            return type(node)(*each(*children(node)))
        case Chain(operands, operators) | Logical(operands, operators):
            return type(node)(each(*operands), operators)
        case Relation(left, sign, right):
            return Relation(substituted(left, meaning), sign, substituted(right, meaning))
        case Call(function, arguments, keywords):
            return Call(function, each(*arguments), keywords)
    return node


def spell(node: Node) -> str:
    """Write a node as Python would, in text that parses back to the same node."""
    match node:
        case Name(name) if _PLAIN_NAME.fullmatch(name):
            return name
        case Name(name):
            return "`" + name.replace("`", "``") + "`"
        case Literal(str(text)):
            return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
        case Literal(value):
            return repr(value)
        case Vector(values):
            items = (spell(Literal(value)) for value in values)
            return f"c({', '.join(_INFINITIES.get(item, item) for item in items)})"
        case Relation(left, sign, right):
            return f" {sign} ".join(_bracketed(side, _COMPARISON + 1) for side in (left, right))
        case Negation(operand):
            return "-" + _bracketed(operand, _SIGN)
        case Power(base, exponent):
            return f"{_bracketed(base, _ATOM)} ** {_bracketed(exponent, _SIGN)}"
        case Chain(operands, operators) | Logical(operands, operators):
            level = _PRECEDENCE[operators[0]]
            rest = (
                f"{sign if sign == ':' else f' {sign} '}{_bracketed(operand, level + 1)}"
                for sign, operand in zip(operators, operands[1:], strict=True)
            )
            return _bracketed(operands[0], level) + "".join(rest)
        case Call(function, arguments, keywords):
            named = [f"{key}={spell(value)}" for key, value in keywords]
            return f"{function}({', '.join([*map(spell, arguments), *named])})"
    return "."


def label(node: Node) -> str:
    """The name that a table shows: a lone column needs no backticks."""
    return node.name if isinstance(node, Name) else spell(node)


def _bracketed(node: Node, least: int) -> str:
    level = {Negation: _SIGN, Power: _POWER, Relation: _COMPARISON}.get(type(node), _ATOM)
    if isinstance(node, Chain | Logical):
        level = _PRECEDENCE[node.operators[0]]
    return spell(node) if level >= least else f"({spell(node)})"
