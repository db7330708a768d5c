"""From a block of a table to rows of the working matrix, the same way for old rows and new."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.expressions import values_of
from fitline.design.formula.syntax import Node
from fitline.design.grouping import computed_labels
from fitline.design.learned import Learned
from fitline.design.request import Levels, Request
from fitline.design.slots import Slot, Slots
from fitline.design.transforms import transform_for
from fitline.design.transforms.base import BasisColumn, Variable
from fitline.numerics.extended import Double
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats, Integers


class Evaluation:
    """The variables of one block, each computed once."""

    def __init__(
        self, block: Block, learned: Learned, *, strict: bool = True, precise: bool = False
    ) -> None:
        self._block, self._learned = learned.within_limits(block), learned
        self._strict, self._precise = strict, precise
        self._values: dict[Variable, Floats] = {}
        self._columns: dict[str, list[Floats]] = {}
        self._bases: dict[tuple[Variable, bool], list[Any]] = {}

    def variable(self, variable: Variable) -> Floats:
        if isinstance(variable, BasisColumn):
            if variable.key not in self._columns:
                values = self.variable(variable.argument)
                constants = self._learned.constants[variable.key]
                self._columns[variable.key] = transform_for(variable.call).apply(values, constants)
            return self._columns[variable.key][variable.number - 1]
        if variable not in self._values:
            self._values[variable] = self._compute(variable)
        return self._values[variable]

    def slot(self, slot: Slot) -> Any:
        """The numeric part of a slot's columns: an array, or a `Double` if precise."""
        if not slot.powers:
            return np.ones(len(self._block))
        if slot.is_plain:
            return self.variable(slot.powers[0][0])
        return reduce(operator.mul, (self._basis(v, slot)[k - 1] for v, k in slot.powers))

    def _compute(self, node: Node) -> Floats:
        return values_of(node, self._block, self._learned.constants, strict=self._strict)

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
    are found. The solver is told later which columns are the model's. A pass keeps only the
    `chosen_levels` of the categories that have them.
    """

    request: Request
    slots: Slots
    learned: Learned
    origin: Origin
    chosen_levels: Levels = field(default_factory=dict)

    @property
    def response_column(self) -> int:
        return 1 + len(self.slots.dense)

    def cell_counts(self, levels: Levels) -> list[int]:
        return [math.prod(cell_shape(slot, levels)) for slot in self.slots.sparse]

    def starts(self, levels: Levels) -> dict[Slot, int]:
        """The first column of each slot in the layout, but for the intercept's, which is 0."""
        starts = {slot: column for column, slot in enumerate(self.slots.dense, start=1)}
        start = self.response_column + 1
        for slot, cells in zip(self.slots.sparse, self.cell_counts(levels), strict=True):
            starts[slot] = start
            start += cells
        return starts

    def labels(self, block: Block, name: str, *, strict: bool = False) -> Labels:
        """The rows' levels. A computed category is computed, unless the block has it."""
        if name in block.columns:
            return block.labels(name)
        node = self.request.computed[name]
        return computed_labels(node, block, self.learned.constants, strict=strict)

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
            response = evaluation.variable(self.request.target)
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

        codes = {
            name: codes_among(self.labels(block, name), known) for name, known in levels.items()
        }
        places = np.empty((len(block), len(values)), dtype=np.int32)
        start = 0
        for index, slot in enumerate(self.slots.sparse):
            cells: Any = start
            stride = 1
            for category, _ in slot.part.coding:
                # An unknown level is put in the first cell, for no prediction or as zero.
                cells = cells + np.maximum(codes[category.column], 0) * stride
                stride *= len(levels[category.column])
                if self.request.shrunk:
                    values[index] = values[index] * (codes[category.column] >= 0)
            places[:, index] = cells
            start += stride
        entries = values[0] if len(values) == 1 else np.column_stack(values).ravel()
        pointers = np.arange(0, places.size + 1, len(values), dtype=np.int32)
        return csr_array((entries, places.ravel(), pointers), shape=(len(block), start))


def cell_shape(slot: Slot, levels: Levels) -> list[int]:
    """The level counts of a slot's categories; the first varies fastest in the layout."""
    return [len(levels[category.column]) for category, _ in slot.part.coding]


def codes_among(labels: Labels, levels: Sequence[str]) -> Integers:
    """Each row's place in `levels`, or -1."""
    if labels.levels == levels:
        return labels.codes
    places = {level: place for place, level in enumerate(levels)}
    lookup = [places.get(level, -1) for level in labels.levels]
    return np.array([*lookup, -1], dtype=np.int32).take(labels.codes)


def _high(values: Any) -> Floats:
    return values.high if isinstance(values, Double) else values
