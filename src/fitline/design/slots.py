"""Which numeric variables may be shifted in which columns without changing the model.

`t + t^2` spans the same curves whatever the origin of t, so it can be fitted in a basis that is
well conditioned. `t^2` alone cannot. The test is whether the lower powers are in the model too.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from fitline.design.factors import Category, Monomial, ordered_powers
from fitline.design.request import Part, Request
from fitline.design.transforms.base import Variable

CONSTANT: Monomial = frozenset()


@dataclass(frozen=True, eq=False)
class Slot:
    """One product of numeric variables, times each cell of the part's categories."""

    part: Part
    monomial: Monomial
    powers: list[tuple[Variable, int]]
    shiftable: frozenset[Variable]

    @property
    def is_dense(self) -> bool:
        return bool(self.powers) and not self.part.coding

    @property
    def is_plain(self) -> bool:
        """A variable as it stands, which needs no copy: the solver shifts it tile by tile."""
        return not self.part.coding and len(self.powers) == 1 and self.powers[0][1] == 1


class Slots:
    """The slots of a request, in the order of its coefficients."""

    def __init__(self, request: Request) -> None:
        pairs = [(part, monomial) for part in request.parts for monomial in part.monomials()]
        self._providers: dict[tuple[Monomial, frozenset[Category]], int | None] = {}
        if request.absorbed:
            self._providers[CONSTANT, frozenset()] = None
        for index, (part, monomial) in enumerate(pairs):
            for contrast in _contrasts(part):
                self._providers.setdefault((monomial, contrast), index)
        self.all = [self._slot(part, monomial) for part, monomial in pairs]
        self.dense = [slot for slot in self.all if slot.is_dense]
        self.sparse = [slot for slot in self.all if slot.part.coding]
        self.has_constant = (CONSTANT, frozenset()) in self._providers

    def provider(self, monomial: Monomial, contrast: frozenset[Category]) -> Slot | None:
        """The slot whose columns span this monomial times these categories' contrasts.

        None for the constant, where absorbed effects span it.
        """
        index = self._providers[monomial, contrast]
        return None if index is None else self.all[index]

    def solving_order(self) -> list[Slot]:
        """The formula's order, except that a slot follows those that its shift leans on."""
        placed: dict[Slot, None] = {}

        def place(slot: Slot | None) -> None:
            if slot is None or slot in placed:
                return
            lower = list(lowered(dict(slot.powers), slot.shiftable))
            if slot.is_dense and self.has_constant:
                lower.append(CONSTANT)
            for monomial, contrast in product(lower, _contrasts(slot.part)):
                if monomial != slot.monomial:
                    place(self.provider(monomial, contrast))
            placed[slot] = None

        for slot in self.all:
            place(slot)
        return list(placed)

    def _slot(self, part: Part, monomial: Monomial) -> Slot:
        powers, contrasts = ordered_powers(monomial), list(_contrasts(part))
        degrees = dict(powers)
        shiftable: frozenset[Variable] = frozenset()
        for variable in degrees:
            trial = shiftable | {variable}
            if math.prod(degrees[v] + 1 for v in trial) <= len(self._providers) and all(
                (lower, contrast) in self._providers
                for lower in lowered(degrees, trial)
                for contrast in contrasts
            ):
                shiftable = trial
        return Slot(part, monomial, powers, shiftable)


def lowered(powers: Mapping[Variable, int], shiftable: frozenset[Variable]) -> Iterator[Monomial]:
    """Every monomial that shifting these variables brings in, the monomial itself last."""
    choices = [range(power + 1) if v in shiftable else [power] for v, power in powers.items()]
    for choice in product(*choices):
        yield frozenset((v, power) for v, power in zip(powers, choice, strict=True) if power)


def _contrasts(part: Part) -> Iterator[frozenset[Category]]:
    """The sets of baseline-free categories that a part's columns span."""
    choices = [[(c,), ()] if full else [(c,)] for c, full in part.coding]
    for choice in product(*choices):
        yield frozenset(category for chosen in choice for category in chosen)
