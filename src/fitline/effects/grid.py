"""The reference grid of R's emmeans: every combination of some values of each predictor.

It is never written out. A working column depends only on the predictors of its own term, so it is
averaged over their combinations alone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from fitline.data.blocks import Block, Column
from fitline.design.formula.syntax import column_names
from fitline.effects.contrasts import level_column
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, printable

MOST_ENTRIES = 4_000_000
"""Of a matrix that is made at once."""
_MOST_CELLS = 100_000

Cell: TypeAlias = tuple[float, ...]
"""For some predictors, the value of each, or the index of its level."""


@dataclass(frozen=True)
class Nest:
    """For each combination of its parents, the values that a nested predictor has there."""

    parents: tuple[str, ...]
    members: Mapping[Cell, set[float]]


@dataclass(frozen=True)
class ReferenceGrid:
    """`values` holds those of each predictor, a level being known by its index."""

    state: State
    values: Mapping[str, Sequence[float]]
    nests: Mapping[str, Nest]

    def with_parents(self, names: Iterable[str]) -> list[str]:
        """The predictors and those in which they are nested, each after its parents."""
        found: list[str] = []
        for name in names:
            if name in self.nests:
                found += self.with_parents(self.nests[name].parents)
            found.append(name)
        return list(dict.fromkeys(found))

    def by_term(self) -> list[list[str]]:
        """The predictors of each term, and then those of the offsets.

        A computed category, such as `month(date)`, follows its columns unless it has `values`.
        """
        request = self.state.design.request

        def sources(name: str) -> list[str]:
            return [name] if name in self.values else column_names(request.computed[name])

        inputs = [request.inputs_of(*term) for term in (*request.terms, request.offsets)]
        return [list(dict.fromkeys(n for name in own for n in sources(name))) for own in inputs]

    def cells(self, names: Sequence[str], fixed: Sequence[str] = ()) -> dict[Cell, float]:
        """Each combination, with its weight in an average over the predictors not `fixed`."""
        cells: dict[Cell, float] = {(): 1.0}
        for name in names:
            longer: dict[Cell, float] = {}
            for cell, weight in cells.items():
                values = self._values_within(name, dict(zip(names, cell, strict=False)))
                for value in values:
                    longer[*cell, value] = weight if name in fixed else weight / len(values)
                if len(longer) > _MOST_CELLS:
                    raise FitlineError(
                        f"There are over {_MOST_CELLS:,} combinations of "
                        f"{listing([printable(name) for name in names])}. Fix some of them with at."
                    )
            cells = longer
        return cells

    def averages(
        self, names: Sequence[str], rows: Sequence[Cell], encode: Callable[[Block], Any]
    ) -> Floats:
        """For each row of values of `names`, the mean of `encode` over the other predictors."""
        width = len(self.state.coef) + 1
        if len(rows) * width > 25 * MOST_ENTRIES:
            raise FitlineError(
                f"{len(rows):,} rows are too many for a model this wide. Choose fewer with at."
            )
        matrix = np.empty((len(rows), width))
        for varying, columns in self._columns_by_predictors().items():
            fixed = [name for name in varying if name in names]
            found = self._averages_over(varying, fixed, lambda b, c=columns: encode(b)[:, c])  # type: ignore[misc]
            places = [names.index(name) for name in fixed]
            for index, row in enumerate(rows):
                matrix[index, columns] = found.get(tuple(row[at] for at in places), np.nan)
        return matrix

    def shown(self, name: str, value: float) -> float | str:
        """A value as a table has it: a level's name, a date as text, or a number."""
        if name in self.state.design.levels:
            return self.state.design.levels[name][int(value)]
        kind = self.state.cleaning.wanted[name]
        return kind.show(value) if kind == "date" else value

    def _values_within(self, name: str, others: Mapping[str, float]) -> Sequence[float]:
        nest = self.nests.get(name)
        if nest is None:
            return self.values[name]
        members = nest.members.get(tuple(others[parent] for parent in nest.parents), set())
        return [value for value in self.values[name] if value in members]

    def _columns_by_predictors(self) -> dict[tuple[str, ...], list[int]]:
        """The working columns and the offset, by those of their predictors that vary."""
        design = self.state.design
        varying: dict[int, tuple[str, ...]] = {-1: ()}
        for index, used in enumerate(self.by_term()):
            names = [name for name in used if len(self.values[name]) > 1 or name in self.nests]
            varying[index] = tuple(self.with_parents(names))
        groups = defaultdict(list)
        for column, place in enumerate([*design.term_of.tolist(), len(design.request.terms)]):
            groups[varying[place]].append(column)
        return groups

    def _averages_over(
        self, names: Sequence[str], fixed: Sequence[str], encode: Callable[[Block], Floats]
    ) -> dict[Cell, Floats]:
        weights = self.cells(names, fixed)
        cells, places = list(weights), [names.index(name) for name in fixed]
        sums: dict[Cell, Any] = defaultdict(float)
        totals: dict[Cell, float] = defaultdict(float)
        step = max(1, MOST_ENTRIES // self.state.design.width)
        for start in range(0, len(cells), step):
            some = cells[start : start + step]
            for cell, row in zip(some, encode(self._block(names, some)), strict=True):
                key = tuple(cell[at] for at in places)
                sums[key] += weights[cell] * row
                totals[key] += weights[cell]
        # The weights fall short of one where a nest is empty.
        return {key: total for key, total in sums.items() if totals[key] > 1 - 1e-9}

    def _block(self, names: Sequence[str], cells: Sequence[Cell]) -> Block:
        given = dict(zip(names, np.array(cells, dtype=np.float64).T, strict=True))
        columns: dict[str, Column] = {}
        for name, values in self.values.items():
            places = given[name] if name in given else np.full(len(cells), float(values[0]))
            if name in self.state.design.levels:
                columns[name] = level_column(self.state, name, places.astype(np.intp))
            else:
                columns[name] = places
        return Block(columns, range(len(cells)))
