"""The steps that a prediction needs, with each product of row and table written out as a sum."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from fitline.design.tape import LEAVES, perform

if TYPE_CHECKING:
    from fitline.model.expression import Expression
    from fitline.model.intake import Intake

Item = TypeVar("Item")
_MOST_SUMMED = 50


class Cells(NamedTuple):
    """A number for each combination of keys, and `otherwise` for the rest."""

    label: str
    numbers: Mapping[tuple[Any, ...], float]
    otherwise: float


@dataclass(frozen=True, eq=False)
class Operation:
    """One of the tape's `OPERATIONS`, or else:

    - "number", whose `detail` is a float;
    - "input", whose `detail` is an `Intake`;
    - "lookup" of its operands in the `Cells` that are its `detail`;
    - "sum" of any number of operands.
    """

    operation: str
    operands: tuple[Operation, ...] = ()
    detail: Any = None

    @property
    def constant(self) -> float | None:
        return self.detail if self.operation == "number" else None


def in_order(last: Item, operands_of: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """Whatever `last` needs, each once and after its operands. Chains are too long to recurse."""
    found, seen, path = [], {last}, [(last, iter(operands_of(last)))]
    while path:
        operand = next((own for own in path[-1][1] if own not in seen), None)
        if operand is None:
            found.append(path.pop()[0])
        else:
            seen.add(operand)
            path.append((operand, iter(operands_of(operand))))
    return found


def graph_of(expression: Expression, intakes: Sequence[Intake]) -> Operation:
    """The prediction. Steps that only the calculators need are not among its operands."""
    return _Builder(expression, intakes).nodes[expression.prediction]


class _Builder:
    def __init__(self, expression: Expression, intakes: Sequence[Intake]) -> None:
        self._expression = expression
        self._inputs = [Operation("input", detail=intake) for intake in intakes]
        self._is_first_sum = True
        self.nodes: list[Operation] = []
        for operation, *arguments in expression.steps:
            self.nodes.append(self._node(operation, arguments))

    def _node(self, operation: str, arguments: list[Any]) -> Operation:
        if operation not in LEAVES:
            return _applied(operation, *(self.nodes[at] for at in arguments))
        if operation == "number":
            return _number(arguments[0])
        if operation == "sum":
            return _sum(list(self._products(arguments[0])))
        if operation == "effect":
            label, keys, numbers = self._expression.effects[arguments[0]]
            return self._lookup(keys, Cells(label, numbers, math.nan))
        given = self._inputs[arguments[0]]
        if operation == "input":
            return given
        places = {(level,): float(place) for place, level in enumerate(given.detail.keys)}
        return self._lookup([len(self.nodes)], Cells(f"{given.detail.name} place", places, -1.0))

    def _products(self, table: str) -> Iterator[Operation]:
        # Zero times a term is undefined where the term is, which one sum is enough to show.
        keeps_zeros, self._is_first_sum = self._is_first_sum, False
        numbers = iter(self._expression.tables[table][:, 0].tolist())
        for term in self._expression.terms:
            backwards = product(*(key.levels for key in reversed(term.keys)))
            cells = {cell[::-1]: next(numbers) for cell in backwards}
            if not keeps_zeros and not any(cells.values()):
                continue
            label = term.label if keeps_zeros else f"{term.label} {table}"
            keys = [key.step for key in term.keys]
            multiple = self._lookup(keys, Cells(label, cells, term.otherwise))
            yield _applied("multiply", self.nodes[term.value], multiple)

    def _lookup(self, keys: Sequence[int], cells: Cells) -> Operation:
        """From cells by level to cells by what the columns hold."""
        if not keys:
            return _number(cells.numbers[()])
        operands, spellings = zip(*map(self._key, keys), strict=True)
        numbers = {
            spelled: number
            for cell, number in cells.numbers.items()
            for spelled in product(*(own(at) for own, at in zip(spellings, cell, strict=True)))
        }
        found = Operation("lookup", operands, cells._replace(numbers=numbers))
        if math.isnan(cells.otherwise):
            return found
        return _sum([found, *filter(None, map(_gap_check, operands))])

    def _key(self, step: int) -> tuple[Operation, Callable[[Any], Sequence[Any]]]:
        """What to look up, and the values of it that have a level."""
        operation, *arguments = self._expression.steps[step]
        if operation != "level":
            return self.nodes[step], lambda number: [number]
        given = self._inputs[arguments[0]]
        return given, given.detail.keys.__getitem__


def _gap_check(key: Operation) -> Operation | None:
    """An unknown level may have an answer, but a gap that is not filled has none."""
    if key.operation != "input":
        return None
    intake = key.detail
    if not intake.is_text:
        return _applied("multiply", key, _number(0.0))
    if any("" in own for own in intake.keys.values()):
        return None
    return Operation("lookup", (key,), Cells(f"gap in {intake.name}", {("",): math.nan}, 0.0))


def _number(value: float) -> Operation:
    return Operation("number", detail=value)


def _applied(operation: str, *operands: Operation) -> Operation:
    constants = [operand.constant for operand in operands if operand.constant is not None]
    if len(constants) == len(operands):
        return _number(perform(operation, *constants))
    first, last = operands[0], operands[-1]
    if (
        operation == "add"
        and first.operation == "sum"
        and (constants or last.operation == "lookup")
    ):
        return _sum([*first.operands, last])
    if operation == "multiply" and constants:
        varying = last if last.constant is None else first
        return _times(varying, constants[0])
    return Operation(operation, operands)


def _times(varying: Operation, factor: float) -> Operation:
    """A power of two in the operand joins the factor, which changes no digit."""
    inner = varying.operands[1].constant if varying.operation == "multiply" else None
    if inner is not None and math.frexp(inner)[0] == 0.5 and 1e-300 < abs(inner * factor) < 1e300:
        varying, factor = varying.operands[0], inner * factor
    return varying if factor == 1 else Operation("multiply", (varying, _number(factor)))


def _sum(operands: list[Operation]) -> Operation:
    """The constant comes first. Parsers limit an expression's depth, so a long sum is a tree."""
    constant = sum(operand.constant or 0.0 for operand in operands)
    terms = [operand for operand in operands if operand.constant is None]
    while len(terms) > _MOST_SUMMED:
        starts = range(0, len(terms), _MOST_SUMMED)
        terms = [_sum(terms[start : start + _MOST_SUMMED]) for start in starts]
    if constant or not terms:
        terms.insert(0, _number(constant))
    return Operation("sum", tuple(terms)) if terms[1:] else terms[0]
