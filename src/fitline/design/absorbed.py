"""The factors after a formula's |, whose levels get effects but no coefficients."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from fitline.data.blocks import Block, Labels
from fitline.data.label_index import LabelIndex
from fitline.data.numerals import Numerals, ranked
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

    @property
    def name(self) -> str:
        return "^".join(self.columns)

    def __len__(self) -> int:
        return len(self.keys[0].codes)

    def cells(self) -> Iterator[tuple[str, ...]]:
        """Each level as its label in each of the columns."""
        parts = (map(key.levels.__getitem__, key.codes.tolist()) for key in self.keys)
        return zip(*parts, strict=True)

    def labels(self) -> list[str]:
        return list(map("^".join, self.cells()))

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
        return self.index.find([block.labels(name) for name in self.columns])

    @cached_property
    def index(self) -> LabelIndex:
        return LabelIndex(self.keys)
