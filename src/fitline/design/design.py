"""A learned design: its coefficients' names, and their link to the working matrix."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import compress, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.encoder import Encoder, Evaluation
from fitline.design.factors import Category, Monomial, Numeric, ordered_powers
from fitline.design.formula.syntax import Node, label
from fitline.design.learned import Learned
from fitline.design.polynomials import as_float
from fitline.design.request import INTERCEPT, Levels, Part, Request
from fitline.design.response import Inverse, inverse_of, what_is_predicted
from fitline.design.slots import CONSTANT, Slot, Slots, lowered
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats, Integers
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted

Cell: TypeAlias = tuple[int, ...]
Combination: TypeAlias = dict[int, Fraction]
"""Multiples of the reported columns, by their index."""
ONE = Fraction(1)


class Coefficient(NamedTuple):
    name: str
    slot: Slot
    cell: Cell


@dataclass(frozen=True)
class Design:
    """The model is fitted on well-conditioned working columns and reported on the formula's own.

    Both span the same space. `expansion` writes each working column in the reported ones, exactly.
    Beside absorbed effects, that holds but for a constant, which they take up.
    """

    encoder: Encoder
    levels: Levels

    @classmethod
    def from_saved(cls, request: Request, saved: Mapping[str, Any]) -> Design:
        levels = {name: tuple(own) for name, own in saved["levels"].items()}
        request.check_width(levels)
        scale = None if saved["scale"] is None else np.array(saved["scale"], dtype=np.float64)
        origin = Origin(np.array(saved["shift"], dtype=np.float64), scale)
        learned = Learned.from_saved(saved["learned"])
        return cls(Encoder(request, Slots(request), learned, origin), levels)

    def to_saved(self) -> dict[str, Any]:
        return {
            "levels": dict(self.levels),
            "learned": self.learned.to_saved(),
            "shift": self.encoder.origin.shift,
            "scale": self.encoder.origin.scale,
        }

    @property
    def request(self) -> Request:
        return self.encoder.request

    @property
    def width(self) -> int:
        """The number of columns in the encoder's layout."""
        return self.encoder.response_column + 1 + sum(self.encoder.cell_counts(self.levels))

    @property
    def response_shift(self) -> float:
        return float(self.encoder.origin.shift[-1])

    @property
    def response_scale(self) -> float:
        """What the shifted response is multiplied by, so that its squares cannot overflow."""
        return float(self.encoder.origin.scales()[-1])

    @property
    def learned(self) -> Learned:
        return self.encoder.learned

    @property
    def spans_constant(self) -> bool:
        """Whether there is an intercept, or a category or effects that stand in for one."""
        return self.encoder.slots.has_constant

    def new_rows(self, block: Block) -> Rows:
        """Rows to predict. They need no response, and an undefined term is NaN."""
        with np.errstate(all="ignore"):
            return self.encoder.encode(block, self.levels, training=False)

    def matrix(self, block: Block) -> Floats:
        """A few new rows as a dense matrix, with a working column for each coefficient."""
        with np.errstate(all="ignore"):
            tiles = [tile.dense()[self.columns] for tile in self.new_rows(block).tiles()]
        return np.hstack(tiles).T

    def times(self, rows: Rows | Floats, columns: Floats) -> Floats:
        """Encoded rows, or rows as `matrix` gives them, times some columns in the layout."""
        return rows.times(columns) if isinstance(rows, Rows) else rows @ columns[self.columns]

    @property
    def inverse(self) -> Inverse | None:
        """The way back from the scale that was fitted to the response's own, if there is one."""
        return inverse_of(self.request.response, self.learned)

    @property
    def way_back(self) -> Inverse:
        """The `inverse` or, where there is none, one that leaves the response as it was fitted."""
        return self.inverse or Inverse(label(self.request.response), [], curved=False)

    def what_is_predicted(self, quantile: float | None, *, mean: bool = False) -> str | None:
        return what_is_predicted(
            self.request.response, self.learned, quantile, as_mean=mean or self.request.shrunk
        )

    def with_learned(self, **changes: Any) -> Design:
        learned = replace(self.learned, **changes)
        return replace(self, encoder=replace(self.encoder, learned=learned))

    def response(self, block: Block) -> Floats:
        """The response on the scale that is fitted."""
        return Evaluation(block, self.encoder.learned).variable(self.request.response)

    def target(self, block: Block) -> Floats:
        """What the terms are fitted to: the response on that scale, less any offset."""
        return Evaluation(block, self.encoder.learned).variable(self.request.target)

    def offset(self, block: Block) -> Floats | float:
        """What a prediction adds to the terms; NaN or infinite where it is undefined."""
        evaluation = Evaluation(block, self.encoder.learned, strict=False)
        with np.errstate(all="ignore"):
            return sum(map(evaluation.variable, self.request.offsets), start=0.0)

    def labels(self, block: Block, name: str) -> Labels:
        """Each row's label for one name in `levels`, whether it is a column or is computed."""
        return self.encoder.labels(block, name)

    @cached_property
    def column_levels(self) -> Levels:
        """`levels` without the computed categories: those of the table's own columns."""
        return {n: own for n, own in self.levels.items() if n not in self.request.computed}

    def factor_columns(self, node: Node, block: Block) -> list[Floats]:
        """The columns of one numeric factor, with NaN or infinity where they are undefined."""
        factor = self.request.factors[node]
        assert isinstance(factor, Numeric)
        evaluation = Evaluation(block, self.encoder.learned, strict=False)
        with np.errstate(all="ignore"):
            return [
                np.prod([evaluation.variable(v) ** k for v, k in ordered_powers(monomial)], axis=0)
                for _, monomial in factor.columns
            ]

    def as_reported(self) -> Design:
        """The same design, but encoding the formula's own columns in place of the working ones."""
        encoder = self.encoder
        learned = encoder.learned.with_plain_powers()
        origin = Origin(np.zeros_like(encoder.origin.shift))
        return Design(replace(encoder, learned=learned, origin=origin), self.levels)

    @cached_property
    def baselines(self) -> dict[Category, int]:
        places = {}
        for category in self.request.categories:
            levels, wanted = self.levels[category.column], category.baseline
            if wanted is not None and wanted not in levels:
                raise FitlineError(
                    f"The baseline {quoted(wanted)} is not a level of {quoted(category.column)} "
                    f"in the rows fitted. Choose from {listing([quoted(x) for x in levels])}."
                )
            places[category] = 0 if wanted is None else levels.index(wanted)
        return places

    @cached_property
    def baseline_levels(self) -> dict[str, str]:
        """The baseline for each name in `levels`."""
        places = {category.column: place for category, place in self.baselines.items()}
        return {name: own[places.get(name, 0)] for name, own in self.levels.items()}

    @cached_property
    def coefficients(self) -> list[Coefficient]:
        slots = iter(self.encoder.slots.all)
        found = [
            coefficient
            for part in self.request.parts
            for coefficient in self._coefficients_of(part, [next(slots) for _ in part.monomials()])
        ]
        for name, uses in Counter(c.name for c in found).items():
            if uses > 1:
                raise FitlineError(
                    f"Two coefficients would both be named {quoted(name)}. Rename the column."
                )
        return found

    @cached_property
    def names(self) -> list[str]:
        return [coefficient.name for coefficient in self.coefficients]

    @cached_property
    def term_of(self) -> Integers:
        """Each coefficient's term, with -1 for the intercept."""
        return np.array([c.slot.part.term for c in self.coefficients], dtype=np.intp)

    @cached_property
    def columns(self) -> Integers:
        """Each coefficient's working column in the encoder's layout."""
        starts = self.encoder.starts(self.levels)
        places = []
        for _, slot, cell in self.coefficients:
            place, stride = starts.get(slot, 0), 1
            for (category, _), level in zip(slot.part.coding, cell, strict=True):
                place += level * stride
                stride *= len(self.levels[category.column])
            places.append(place)
        return np.array(places, dtype=np.intp)

    @cached_property
    def solving_order(self) -> Integers:
        """The coefficients in an order in which `expansion` is triangular."""
        slots = self.encoder.slots
        order = slots.solving_order()
        if order == slots.all:
            return np.arange(len(self.coefficients))
        ranks = {slot: rank for rank, slot in enumerate(order)}
        return np.argsort([ranks[c.slot] for c in self.coefficients], kind="stable")

    @cached_property
    def constant(self) -> Combination:
        """The column of ones in the reported columns; empty if they do not span it."""
        return self._spanning(CONSTANT, {}) if self.encoder.slots.has_constant else {}

    @cached_property
    def expansion(self) -> list[Combination]:
        encoder = self.encoder
        polynomials = {slot: list(self._polynomial(slot)) for slot in encoder.slots.all}
        shifts = zip(encoder.origin.shift.tolist(), encoder.origin.scales().tolist(), strict=True)
        origins = dict(zip(encoder.slots.dense, shifts, strict=False))
        expansion = []
        for index, (_, slot, cell) in enumerate(self.coefficients):
            *lower, (_, leading) = polynomials[slot]
            combination: Combination = defaultdict(Fraction, {index: leading})
            for monomial, multiple in lower:
                for levels, sign in self._contrasts_of(slot.part, cell):
                    for place in self._spanning(monomial, levels):
                        combination[place] += sign * multiple
            shift, scale = origins.get(slot, (0, 1))
            if shift:
                for place in self.constant:
                    combination[place] -= Fraction(shift)
            if scale != 1:
                combination = {place: v * Fraction(scale) for place, v in combination.items()}
            expansion.append({place: value for place, value in combination.items() if value})
        return expansion

    def sum_coded(self, indices: Integers) -> Floats:
        """Some reported columns, each less its average over the levels of its categories.

        They span what contrasts that sum to zero do, and are given in all the reported columns.
        """
        matrix = np.zeros((len(self.names), len(indices)))
        for column, index in enumerate(indices.tolist()):
            _, slot, cell = self.coefficients[index]
            contrasted = [category for category, full in slot.part.coding if not full]
            for choice in product((False, True), repeat=len(contrasted)):
                averaged = list(compress(contrasted, choice))
                share = math.prod(-1 / len(self.levels[c.column]) for c in averaged)
                for levels, sign in self._contrasts_of(slot.part, cell):
                    rest = {c: level for c, level in levels.items() if c not in averaged}
                    matrix[list(self._spanning(slot.monomial, rest)), column] += sign * share
        return matrix

    def expanded(self, working: Floats, *, magnitudes: bool = False) -> Floats:
        """From working coefficients to reported ones, for each column of a matrix.

        With `magnitudes`, nothing cancels: the result bounds the terms that were summed.
        """
        reported = working.copy(order="K")
        for place, (indices, multiples) in self._mixed_rows.items():
            reported[place] = (np.abs(multiples) if magnitudes else multiples) @ working[indices]
        return reported

    @cached_property
    def transform(self) -> Any:
        """`expanded` as a sparse matrix."""
        from scipy.sparse import lil_array

        matrix = lil_array((len(self.names),) * 2)
        matrix.setdiag(1)
        for place, (indices, multiples) in self._mixed_rows.items():
            matrix[place, indices] = multiples
        return matrix.tocsc()

    @cached_property
    def _mixed_rows(self) -> dict[int, tuple[Integers, Floats]]:
        """`expansion` by rows, for the reported coefficients that differ from the working ones."""
        rows: dict[int, Combination] = defaultdict(dict)
        for index, column in enumerate(self.expansion):
            for place, multiple in column.items():
                rows[place][index] = multiple
        return {
            place: (np.array(list(row)), np.array([as_float(value) for value in row.values()]))
            for place, row in rows.items()
            if row != {place: ONE}
        }

    def _coefficients_of(self, part: Part, slots: list[Slot]) -> Iterator[Coefficient]:
        """Name a part's columns, the first factor varying fastest."""
        choices: list[list[tuple[str, int, Cell]]] = []
        stride, keeps_baseline = 1, dict(part.coding)
        for factor in part.factors:
            if isinstance(factor, Numeric):
                names = [name for name, _ in factor.columns]
                choices.append([(name, index * stride, ()) for index, name in enumerate(names)])
                stride *= len(factor.columns)
                continue
            full, baseline = keeps_baseline[factor], self.baselines[factor]
            choices.append(
                [
                    (f"{factor.label}[{'' if full else 'T.'}{level}]", 0, (place,))
                    for place, level in enumerate(self.levels[factor.column])
                    if full or place != baseline
                ]
            )
        if not choices:
            yield Coefficient(INTERCEPT, slots[0], ())
            return
        for backwards in product(*reversed(choices)):
            pieces, offsets, cells = zip(*reversed(backwards), strict=True)
            yield Coefficient(":".join(pieces), slots[sum(offsets)], sum(cells, ()))

    def _polynomial(self, slot: Slot) -> Iterator[tuple[Monomial, Fraction]]:
        """A slot's numeric part as a sum of raw monomials, the leading one last."""
        if slot.is_plain or not slot.powers:
            yield slot.monomial, ONE
            return
        learned = self.encoder.learned
        rows = {v: learned.basis(v, slot).coefficients[power] for v, power in slot.powers}
        for monomial in lowered(dict(slot.powers), slot.shiftable):
            powers = dict(monomial)
            multiples = (row[powers.get(v, 0)] for v, row in rows.items())
            yield monomial, math.prod(multiples, start=ONE)

    def _contrasts_of(self, part: Part, cell: Cell) -> Iterator[tuple[dict[Category, int], int]]:
        """Write a cell without baselines: a baseline's indicator is one less all the others."""
        choices: list[list[tuple[dict[Category, int], int]]] = []
        for (category, _), level in zip(part.coding, cell, strict=True):
            if level != self.baselines[category]:
                choices.append([({category: level}, 1)])
            else:
                others = (x for x in range(len(self.levels[category.column])) if x != level)
                choices.append([({}, 1), *(({category: other}, -1) for other in others)])
        for choice in product(*choices):
            levels = {category: level for chosen, _ in choice for category, level in chosen.items()}
            yield levels, math.prod(sign for _, sign in choice)

    def _spanning(self, monomial: Monomial, levels: Mapping[Category, int]) -> Combination:
        """The reported columns that sum to a monomial times the indicator of some levels."""
        slot = self.encoder.slots.provider(monomial, frozenset(levels))
        if slot is None:
            return {}
        choices = [
            [levels[c]] if c in levels else range(len(self.levels[c.column]))
            for c, _ in slot.part.coding
        ]
        return {self._places[slot, cell]: ONE for cell in product(*choices)}

    @cached_property
    def _places(self) -> dict[tuple[Slot, Cell], int]:
        return {(c.slot, c.cell): index for index, c in enumerate(self.coefficients)}
