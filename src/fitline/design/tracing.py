"""One row of the working matrix as steps on a tape, and its products with tables in the layout."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.absorbed import FactorLevels
from fitline.design.design import Design
from fitline.design.encoder import Evaluation, cell_shape
from fitline.design.expressions import evaluate
from fitline.design.formula.syntax import Literal, Name, Node, Relation, walk
from fitline.design.grouping import number_of_level
from fitline.design.tape import Tape, Traced
from fitline.numerics.types import Floats, Integers


class LevelKey(NamedTuple):
    """A step that tells a row's level: a column's "level" step, or a computed category's number."""

    step: int
    levels: tuple[str, ...] | tuple[float, ...]


class Term(NamedTuple):
    """The step `value` multiplies one row of each table: the one that step `row` is.

    `row_labels` name the rows that it chooses among. They follow those of the term before.
    `keys` make the same choice by level, the first varying fastest. Where a level is not among
    theirs, the term is `otherwise`.
    """

    label: str
    value: int
    row: int
    row_labels: tuple[str, ...]
    keys: tuple[LevelKey, ...] = ()
    otherwise: float = math.nan


class Effect(NamedTuple):
    """What an "effect" step gives for each combination of levels. Any other gets NaN.

    `keys` are the "level" steps of its columns.
    """

    label: str
    keys: tuple[int, ...]
    numbers: Mapping[tuple[str, ...], float]


class TracedRow:
    """`numbers` are the numeric columns on the tape, and `codes` the places of the levels.

    `unseen` has a step for each computed category: zero, or NaN at a level that has no answer.
    If every level has one, `known` is 1 at those that training had, and 0 at the rest.
    """

    def __init__(
        self, design: Design, tape: Tape, numbers: Mapping[str, Any], codes: Mapping[str, Traced]
    ) -> None:
        self._design, self._tape = design, tape
        known = {name: code for name, code in codes.items() if name in design.levels}
        labels: dict[str, Any] = {
            n: Labels(cast(Any, c), named_levels(design, n)) for n, c in known.items()
        }
        self._evaluation = SymbolicEvaluation(
            Block({**labels, **numbers}, range(1)), design.learned
        )
        self.unseen: dict[str, Traced] = {}
        self._codes, self.known = dict(codes), dict[str, Traced]()
        self._keys = {n: LevelKey(c.place, design.levels[n]) for n, c in known.items()}
        for name, node in design.request.computed.items():
            self._compute_level(name, node)
        self.terms = list(self._terms())
        self.tables: dict[str, Floats] = {}
        self.effects: list[Effect] = []

    def fitted(self, name: str, coef: Floats) -> Traced:
        """The fitted value, from working coefficients in the layout."""
        total = self.product(name, coef) + self._design.response_shift
        for offset in self._design.request.offsets:
            total = total + self._evaluation.variable(offset)
        return total

    def product(self, name: str, column: Floats) -> Traced:
        """The row times a column in the layout."""
        return self._times("sum", name, column[:, None])

    def effect(self, name: str, factor: FactorLevels, numbers: Floats) -> Traced:
        """The one of `numbers` that belongs to the row's level of an absorbed factor."""
        keys = tuple(self._codes[column].place for column in factor.columns)
        by_level = dict(zip(factor.cells(), numbers.tolist(), strict=True))
        self.effects.append(Effect(f"{factor.name} {name}", keys, by_level))
        return self._tape.record("effect", len(self.effects) - 1)

    def norm(self, name: str, table: Floats) -> Traced:
        """The norm of the row times a matrix in the layout."""
        return self._times("length", name, table)

    def _times(self, operation: str, name: str, table: Floats) -> Traced:
        # A new row has no response, so the tables have no row for it.
        self.tables[name] = np.delete(table, self._design.encoder.response_column, axis=0)
        return self._tape.record(operation, name)

    def _compute_level(self, name: str, node: Node) -> None:
        design, tape = self._design, self._tape
        value, constants = tape.traced(self._evaluation.variable(node)), design.learned.constants
        numbers = tuple(number_of_level(node, level, constants) for level in design.levels[name])
        code = matches = tape.traced(0)
        for place, number in enumerate(numbers):
            match = value == number
            code, matches = code + match * place, matches + match
        if design.request.shrunk:
            self.unseen[name] = value * 0
            self.known[name] = matches + self.unseen[name]
        else:
            self.unseen[name] = tape.apply("unless", 0, 2 - matches)
        self._codes[name], self._keys[name] = (
            code + self.unseen[name],
            LevelKey(value.place, numbers),
        )

    def _terms(self) -> Iterator[Term]:
        encoder, levels, tape = self._design.encoder, self._design.levels, self._tape
        otherwise = 0.0 if encoder.request.shrunk else math.nan
        yield Term("Constant", tape.traced(1).place, tape.traced(0).place, ("Constant",))
        origins = zip(encoder.origin.shift, encoder.origin.scales(), strict=True)
        first = 1
        for slot in (*encoder.slots.dense, *encoder.slots.sparse):
            value = self._evaluation.slot(slot) if slot.powers else tape.traced(1)
            if slot.is_dense:
                shift, scale = next(origins)
                value = (value - shift) * scale
            names = [category.column for category, _ in slot.part.coding]
            row, size = tape.traced(first), 1
            for name in names:
                row, value = row + self._codes[name] * size, value * self.known.get(name, 1)
                size *= len(levels[name])
            label = encoder.request.term_label(slot.part.term)
            cells = _cell_labels(label, [levels[name] for name in names])
            keys = tuple(self._keys[name] for name in names)
            yield Term(label, value.place, row.place, cells, keys, otherwise)
            first += size


class SymbolicEvaluation(Evaluation):
    """For stand-ins for columns, traced or dual, which can be neither broadcast nor checked."""

    def _compute(self, node: Node) -> Any:
        return evaluate(node, self._block, self._learned.constants)


def named_levels(design: Design, name: str) -> tuple[str, ...]:
    """A column's levels, and then any other label that the formula compares it with."""
    nodes = (*design.request.factors, *design.request.offsets)
    compared = [
        side.value
        for node in nodes
        for part in walk(node)
        if isinstance(part, Relation) and Name(name) in (part.left, part.right)
        for side in (part.left, part.right)
        if isinstance(side, Literal) and isinstance(side.value, str)
    ]
    return tuple(dict.fromkeys([*design.levels[name], *compared]))


def _cell_labels(label: str, levels: list[tuple[str, ...]]) -> tuple[str, ...]:
    """The first category varies fastest, as in the layout."""
    cells = (reversed(backwards) for backwards in product(*reversed(levels)))
    return tuple(label + "".join(f" [{level}]" for level in cell) for cell in cells)


def columns_by_level(design: Design) -> Integers:
    """For each level of the largest category, the columns of the layout that belong to it."""
    encoder, levels = design.encoder, design.levels
    if not encoder.slots.sparse:
        return np.empty((0, 0), dtype=np.intp)
    largest = max((c.column for c in design.request.categories), key=lambda name: len(levels[name]))
    starts, found = encoder.starts(levels), []
    for slot in encoder.slots.sparse:
        names = [category.column for category, _ in slot.part.coding]
        if largest in names:
            shape = cell_shape(slot, levels)
            columns = starts[slot] + np.arange(math.prod(shape)).reshape(shape, order="F")
            by_level = np.moveaxis(columns, names.index(largest), 0)
            found.append(by_level.reshape(len(levels[largest]), -1))
    return np.hstack(found)
