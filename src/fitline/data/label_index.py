"""Finding rows among known labels, or among known combinations of the labels of some columns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

import numpy as np

from fitline.data.blocks import Labels
from fitline.data.numerals import Numerals, places_in, ranked
from fitline.numerics.types import Integers


class LabelIndex:
    """`keys` has each entry's label in each column. Entries are distinct, and sorted by code."""

    def __init__(self, keys: Sequence[Labels]) -> None:
        self._keys = keys

    def find(self, columns: Sequence[Labels]) -> Integers:
        """Each row's entry, or -1."""
        first, *others = columns
        ranks, later_cells = self._steps
        found = ranks[self._places(0, first.levels)].take(first.codes)
        for at, (labels, known) in enumerate(zip(others, later_cells, strict=True), start=1):
            codes = self._places(at, labels.levels).take(labels.codes)
            cells = found * len(self._keys[at].levels) + codes
            found = places_in(known, np.where((found >= 0) & (codes >= 0), cells, -1))
        return found

    @cached_property
    def _steps(self) -> tuple[Integers, list[Integers]]:
        """The rank of each label of the first column, and the cells that each later one makes.

        A cell pairs a code with the rank by the columns before, so that it cannot overflow.
        """
        first, *others = self._keys
        of_entry, used = ranked(first.codes)
        ranks = np.full(len(first.levels) + 1, -1)
        ranks[used] = np.arange(len(used))
        later_cells = []
        for key in others:
            of_entry, known = ranked(of_entry * len(key.levels) + key.codes)
            later_cells.append(known)
        return ranks, later_cells

    def _places(self, column: int, labels: Sequence[str]) -> Integers:
        """Of some labels among a column's own, with -1 after them for a missing one."""
        own = self._keys[column].levels
        if labels is own or labels == own:
            return np.append(np.arange(len(own)), -1)
        if isinstance(own, Numerals):
            return np.append(own.places_of(labels), -1)
        found = map(self._dictionaries[column].get, labels, repeat(-1))
        return np.append(np.fromiter(found, np.intp, len(labels)), -1)

    @cached_property
    def _dictionaries(self) -> list[dict[str, int]]:
        texts = [() if isinstance(key.levels, Numerals) else key.levels for key in self._keys]
        return [{label: place for place, label in enumerate(own)} for own in texts]
