"""The factors after a formula's |, whose levels get effects but no coefficients."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.data.numerals import Numerals, places_in, ranked
from fitline.design.formula.syntax import (
    CATEGORY_FUNCTIONS,
    Call,
    Chain,
    Name,
    Node,
    Power,
    spell,
)
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

Crossing: TypeAlias = tuple[str, ...]
"""The columns whose combinations are the levels of one factor."""


def crossings_in(node: Node) -> tuple[Crossing, ...]:
    """From a sum such as `worker + firm^year`."""
    if isinstance(node, Chain) and set(node.operators) == {"+"}:
        found = [crossing for part in node.operands for crossing in crossings_in(part)]
        return tuple({frozenset(crossing): crossing for crossing in found}.values())
    return (tuple(dict.fromkeys(_columns_of(node))),)


def _columns_of(node: Node) -> list[str]:
    match node:
        case Name(name):
            return [name]
        case Call(function, (Name(name),), ()) if function in CATEGORY_FUNCTIONS:
            return [name]
        case Power(left, right):
            return _columns_of(left) + _columns_of(right)
        case Chain(operands, signs) if set(signs) == {":"}:
            return [name for operand in operands for name in _columns_of(operand)]
    raise FitlineError(
        f"Cannot absorb {quoted(spell(node))}. After | come columns and their combinations, as in "
        "| worker + firm^year. Put other terms before the |, or add them to the table as columns."
    )


def spelled(crossing: Crossing) -> str:
    return "^".join(spell(Name(name)) for name in crossing)


@dataclass(frozen=True, eq=False)
class FactorLevels:
    """The levels of one factor. `keys` has each level's label in each of the `columns`."""

    columns: Crossing
    keys: tuple[Labels, ...]

    def __post_init__(self) -> None:
        if math.prod(len(key.levels) for key in self.keys) >= 2**63:
            raise FitlineError(
                f"{quoted(self.name)} crosses too many labels. Add it to the table as one column."
            )

    @property
    def name(self) -> str:
        return "^".join(self.columns)

    def __len__(self) -> int:
        return len(self.keys[0].codes)

    def labels(self) -> list[str]:
        parts = (map(key.levels.__getitem__, key.codes.tolist()) for key in self.keys)
        return list(map("^".join, zip(*parts, strict=True)))

    def texts(self) -> dict[str, Iterable[str]]:
        """The labels in use in each column, unless they are numerals. Each can be read once."""
        return {
            name: map(key.levels.__getitem__, ranked(key.codes)[1].tolist())
            for name, key in zip(self.columns, self.keys, strict=True)
            if not isinstance(key.levels, Numerals)
        }

    def take(self, levels: Any) -> FactorLevels:
        return FactorLevels(self.columns, tuple(key[levels] for key in self.keys))

    def codes(self, block: Block) -> Integers:
        """Each row's level, or -1 if it has none of these."""
        return self.codes_of([block.labels(name) for name in self.columns])

    def codes_of(self, columns: Sequence[Labels]) -> Integers:
        places = [self._places(at, labels.levels) for at, labels in enumerate(columns)]
        if len(columns) == 1:
            return self._level_of_label[places[0]].take(columns[0].codes)
        codes = [own.take(labels.codes) for own, labels in zip(places, columns, strict=True)]
        known = np.min(codes, axis=0) >= 0
        return places_in(self._cells, np.where(known, self._crossed(codes), -1))

    def _places(self, column: int, labels: Sequence[str]) -> Integers:
        """Of some labels among a column's own, with -1 after them for a missing one."""
        own = self.keys[column].levels
        if labels is own or labels == own:
            return np.append(np.arange(len(own)), -1)
        if isinstance(own, Numerals):
            return np.append(own.places_of(labels), -1)
        places = self._dictionaries[column]
        found = map(places.get, labels, repeat(-1))
        return np.append(np.fromiter(found, np.intp, len(labels)), -1)

    def _crossed(self, codes: Sequence[Integers]) -> Integers:
        cells = np.zeros(len(codes[0]), dtype=np.int64)
        for key, own in zip(self.keys, codes, strict=True):
            cells = cells * len(key.levels) + own
        return cells

    @cached_property
    def _cells(self) -> Integers:
        """They rise, as `Groups` orders its keys."""
        return self._crossed([key.codes for key in self.keys])

    @cached_property
    def _level_of_label(self) -> Integers:
        levels = np.full(len(self.keys[0].levels) + 1, -1)
        levels[self.keys[0].codes] = np.arange(len(self))
        return levels

    @cached_property
    def _dictionaries(self) -> list[dict[str, int]]:
        texts = [() if isinstance(key.levels, Numerals) else key.levels for key in self.keys]
        return [{label: place for place, label in enumerate(own)} for own in texts]
