"""Each working column as an exact combination of the columns that are reported."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import compress, product
from typing import NamedTuple, TypeAlias

import numpy as np

from fitline.design.coding import Part
from fitline.design.encoder import Encoder
from fitline.design.factors import Category, Monomial
from fitline.design.request import Levels
from fitline.design.slots import CONSTANT, Slot, lowered
from fitline.numerics.types import Floats, Integers

Cell: TypeAlias = tuple[int, ...]
Combination: TypeAlias = dict[int, Fraction]
"""Multiples of the reported columns, by their index."""
ONE = Fraction(1)


class Coefficient(NamedTuple):
    name: str
    slot: Slot
    cell: Cell


@dataclass(frozen=True)
class ReportedColumns:
    """One for each coefficient. `baselines` holds the place of each category's baseline level."""

    encoder: Encoder
    levels: Levels
    baselines: Mapping[Category, int]
    coefficients: list[Coefficient]

    @cached_property
    def constant(self) -> Combination:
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
        matrix = np.zeros((len(self.coefficients), len(indices)))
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
