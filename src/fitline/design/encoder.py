"""From a block of a table to rows of the working matrix, the same way for old rows and new."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.expressions import Standardizations, values_of
from fitline.design.factors import Orthogonal, Variable, variable_key
from fitline.design.formula.syntax import Node, spell
from fitline.design.polynomials import Recurrence
from fitline.design.request import Levels, Request
from fitline.design.slots import Slot, Slots
from fitline.numerics.extended import Double
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats, Integers


@dataclass(frozen=True)
class Learned:
    """The numbers that a formula takes from its training rows, by each variable's spelling.

    Attributes
    ----------
    standardizations
        For `center` and `scale`.
    orthogonal
        For `poly`: the recurrence and each degree's norm.
    shifted, unshifted
        The working basis of a variable in the slots where it may be shifted, and may not.
    """

    standardizations: Standardizations = field(default_factory=dict)
    orthogonal: Mapping[str, tuple[Recurrence, tuple[float, ...]]] = field(default_factory=dict)
    shifted: Mapping[str, Recurrence] = field(default_factory=dict)
    unshifted: Mapping[str, Recurrence] = field(default_factory=dict)

    def basis(self, variable: Variable, slot: Slot) -> Recurrence:
        bases = self.shifted if variable in slot.shiftable else self.unshifted
        return bases[variable_key(variable)]


class Evaluation:
    """The variables of one block, each computed once."""

    def __init__(
        self, block: Block, learned: Learned, *, strict: bool = True, precise: bool = False
    ) -> None:
        self._block, self._learned, self._strict, self._precise = block, learned, strict, precise
        self._values: dict[Variable, Floats] = {}
        self._orthogonal: dict[Node, list[Floats]] = {}
        self._bases: dict[tuple[Variable, bool], list[Any]] = {}

    def variable(self, variable: Variable) -> Floats:
        if isinstance(variable, Orthogonal):
            recurrence, norms = self._learned.orthogonal[spell(variable.of)]
            if variable.of not in self._orthogonal:
                self._orthogonal[variable.of] = recurrence.values(self.variable(variable.of))
            return self._orthogonal[variable.of][variable.degree - 1] / norms[variable.degree - 1]
        if variable not in self._values:
            self._values[variable] = values_of(
                variable, self._block, self._learned.standardizations, strict=self._strict
            )
        return self._values[variable]

    def slot(self, slot: Slot) -> Any:
        """The numeric part of a slot's columns: an array, or a `Double` if precise."""
        if not slot.powers:
            return np.ones(len(self._block))
        if slot.is_plain:
            return self.variable(slot.powers[0][0])
        return reduce(operator.mul, (self._basis(v, slot)[k - 1] for v, k in slot.powers))

    def _basis(self, variable: Variable, slot: Slot) -> list[Any]:
        key = (variable, variable in slot.shiftable)
        if key not in self._bases:
            values: Any = self.variable(variable)
            recurrence = self._learned.basis(variable, slot)
            self._bases[key] = recurrence.values(Double(values) if self._precise else values)
        return self._bases[key]


@dataclass(frozen=True)
class Encoder:
    """Lays blocks out as `[1, dense slots, response, cells of the sparse slots]`.

    Every level has its cell, baselines too, so that the layout of a summary can grow as levels
    are found. The solver is told later which columns are the model's.
    """

    request: Request
    slots: Slots
    learned: Learned
    origin: Origin

    @property
    def response_column(self) -> int:
        return 1 + len(self.slots.dense)

    def cell_counts(self, levels: Levels) -> list[int]:
        return [math.prod(cell_shape(slot, levels)) for slot in self.slots.sparse]

    def encode(
        self,
        block: Block,
        levels: Levels,
        weights: str | None = None,
        *,
        training: bool = True,
        precise: bool = False,
    ) -> Rows:
        """Encode complete rows. Unless `training`, the response is zero and nothing is refused."""
        evaluation = Evaluation(block, self.learned, strict=training, precise=precise)
        with np.errstate(all="ignore"):
            dense = [evaluation.slot(slot) for slot in self.slots.dense]
            sparse = [evaluation.slot(slot) for slot in self.slots.sparse]
        if training:
            response = evaluation.variable(self.request.response)
        else:
            response = np.broadcast_to(self.origin.shift[-1], len(block))
        lows = {i: column.low for i, column in enumerate(dense) if isinstance(column, Double)}
        matrix = low_entries = None
        if sparse:
            matrix = self._cells(block, levels, [_high(values) for values in sparse])
            if any(isinstance(values, Double) for values in sparse):
                parts = [v.low if isinstance(v, Double) else 0 * v for v in sparse]
                low_entries = np.column_stack(parts).ravel()
        return Rows(
            [*map(_high, dense), response],
            self.origin,
            matrix,
            None if weights is None else block.numbers(weights),
            lows,
            low_entries,
        )

    def _cells(self, block: Block, levels: Levels, values: list[Floats]) -> Any:
        from scipy.sparse import csr_array

        codes = {name: codes_among(block.labels(name), known) for name, known in levels.items()}
        places = np.empty((len(block), len(values)), dtype=np.int32)
        start = 0
        for index, slot in enumerate(self.slots.sparse):
            cells: Any = start
            stride = 1
            for category, _ in slot.part.coding:
                # An unknown level is put in the first cell; prediction then gives it no number.
                cells = cells + np.maximum(codes[category.column], 0) * stride
                stride *= len(levels[category.column])
            places[:, index] = cells
            start += stride
        entries = values[0] if len(values) == 1 else np.column_stack(values).ravel()
        pointers = np.arange(0, places.size + 1, len(values), dtype=np.int32)
        return csr_array((entries, places.ravel(), pointers), shape=(len(block), start))


def cell_shape(slot: Slot, levels: Levels) -> list[int]:
    """The level counts of a slot's categories; the first varies fastest in the layout."""
    return [len(levels[category.column]) for category, _ in slot.part.coding]


def codes_among(labels: Labels, levels: tuple[str, ...]) -> Integers:
    """Each row's place in `levels`, or -1."""
    if labels.levels == levels:
        return labels.codes
    places = {level: place for place, level in enumerate(levels)}
    lookup = [places.get(level, -1) for level in labels.levels]
    return np.array([*lookup, -1], dtype=np.int32).take(labels.codes)


def _high(values: Any) -> Floats:
    return values.high if isinstance(values, Double) else values
