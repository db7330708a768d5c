"""Which categories of each term lose their baseline level, so that no column is spanned twice."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, product
from typing import TypeAlias

from fitline.design.factors import Category, Factor, Monomial, Numeric, product_of

Coding: TypeAlias = tuple[tuple[Category, bool], ...]
"""A term's categories, each with whether it keeps its baseline level."""


@dataclass(frozen=True)
class Part:
    """A term under one coding. A term has several only where its main effects are absent."""

    term: int
    factors: tuple[Factor, ...]
    coding: Coding

    @classmethod
    def in_full(cls, term: int, factors: Sequence[Factor]) -> Part:
        """With no level left out as a baseline."""
        coding = tuple((factor, True) for factor in factors if isinstance(factor, Category))
        return cls(term, tuple(factors), coding)

    def width(self, levels: Mapping[str, Sequence[str]]) -> int:
        numeric = math.prod(len(f.columns) for f in self.factors if isinstance(f, Numeric))
        return numeric * math.prod(
            max(0, len(levels[c.column]) - (not full)) for c, full in self.coding
        )

    def monomials(self) -> Iterator[Monomial]:
        """The products of its numeric factors' columns, the first factor varying fastest."""
        numeric = [f.columns for f in reversed(self.factors) if isinstance(f, Numeric)]
        for columns in product(*numeric):
            yield columns[0][1] if len(columns) == 1 else product_of(m for _, m in columns)


def coded_parts(terms: Mapping[int, Sequence[Factor]], *, constant_is_spanned: bool) -> list[Part]:
    """Code each term so that it adds just what earlier terms do not span, as formulaic does."""
    spanned: set[tuple[frozenset[Factor], frozenset[Category]]] = set()
    if constant_is_spanned:
        spanned.add((frozenset(), frozenset()))
    parts = []
    for index, factors in terms.items():
        categories = [f for f in factors if isinstance(f, Category)]
        numeric = frozenset(f for f in factors if isinstance(f, Numeric))
        choices = product((True, False), repeat=len(categories))
        subsets = [frozenset(compress(categories, choice)) for choice in choices]
        fresh = [subset for subset in subsets if (numeric, subset) not in spanned]
        spanned.update((numeric, subset) for subset in fresh)
        for coding in _fewest_codings(fresh):
            present = tuple(f for f in factors if isinstance(f, Numeric) or f in coding)
            own = tuple((c, coding[c]) for c in categories if c in coding)
            parts.append(Part(index, present, own))
    return parts


def _fewest_codings(subsets: Sequence[frozenset[Category]]) -> list[dict[Category, bool]]:
    """Merge by the rule that `a` and `a:b` without b's baseline span `a:b` with it."""
    codings: list[dict[Category, bool]] = []
    for subset in sorted(subsets, key=len):
        coding = dict.fromkeys(subset, False)
        while True:
            smaller = next((c for c in codings if _lacks_one_contrast(c, coding)), None)
            if smaller is None:
                break
            codings.remove(smaller)
            coding = {c: smaller.get(c, True) for c in coding}
        codings.append(coding)
    return codings


def _lacks_one_contrast(smaller: dict[Category, bool], larger: dict[Category, bool]) -> bool:
    if len(larger) != len(smaller) + 1:
        return False
    extra = larger.items() - smaller.items()
    return len(extra) == 1 and not extra.pop()[1]
