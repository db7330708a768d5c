"""Whole numbers as labels. Ids come by the million, so their text is written only on demand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fitline.numerics.types import Integers

MANY_LEVELS = 1000
"""Up to this many, labels are cheap enough as text."""
NUMERAL = r"0|-?[1-9][0-9]{0,17}"
_NUMERAL = re.compile(NUMERAL)
_DENSE_RANGE = 1 << 16


class Numerals(Sequence[str]):
    """The labels of distinct whole numbers in rising order."""

    def __init__(self, values: Integers) -> None:
        self.values = values.astype(np.int64, copy=False)

    @classmethod
    def fit(cls, values: Any) -> bool:
        """Whether some distinct numbers, in rising order, are many and can be held so."""
        if len(values) <= MANY_LEVELS or not -(10**18) < values[0].item() < values[-1].item():
            return False
        return values[-1].item() < 10**18 and (values.dtype.kind != "f" or not (values % 1).any())

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, place: Any) -> Any:
        found = self.values[place]
        return Numerals(found) if isinstance(found, np.ndarray) else str(found)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.values.tolist())

    def __contains__(self, label: object) -> bool:
        return isinstance(label, str) and self.places_of([label])[0] >= 0

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Numerals):
            return np.array_equal(self.values, other.values)
        return isinstance(other, tuple) and len(other) == len(self) and other == tuple(self)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def places_of(self, labels: Sequence[str]) -> Integers:
        """Each label's place among these, or -1."""
        if isinstance(labels, Numerals):
            return places_in(self.values, labels.values)
        numbers = [int(x) if _NUMERAL.fullmatch(x) else 10**18 for x in labels]
        return places_in(self.values, np.array(numbers, dtype=np.int64))


def numbers_of(labels: Sequence[str]) -> Integers | None:
    """The whole numbers that some labels spell; None unless they all do."""
    if isinstance(labels, Numerals):
        return labels.values
    if not all(map(_NUMERAL.fullmatch, labels)):
        return None
    return np.array(list(map(int, labels)), dtype=np.int64)


def places_in(rising: Integers, values: Integers) -> Integers:
    """Each value's place among some distinct ones, or -1."""
    if not len(rising):
        return np.full(len(values), -1)
    if int(rising[-1]) - int(rising[0]) == len(rising) - 1:
        return np.where((rising[0] <= values) & (values <= rising[-1]), values - rising[0], -1)
    places = np.searchsorted(rising, values).clip(max=len(rising) - 1)
    return np.where(rising[places] == values, places, -1)


def ranked(array: Any) -> tuple[Integers, Any]:
    """Each value's rank among the distinct ones, and those in rising order."""
    if len(array) and array.dtype.kind != "b":
        low, high = array.min().item(), array.max().item()
        if high - low < max(_DENSE_RANGE, 8 * len(array)) and -(2**53) < low <= high < 2**53:
            # Whole numbers in a small range are marked off, which is far faster than sorting.
            whole = array.astype(np.intp, copy=False)
            if array.dtype.kind != "f" or (whole == array).all():
                whole = whole - int(low)
                used = np.zeros(int(high - low) + 1, dtype=bool)
                used[whole] = True
                found = np.flatnonzero(used)
                if len(found) < len(used):
                    ranks = np.empty(len(used), dtype=np.intp)
                    ranks[found] = np.arange(len(found))
                    whole = ranks.take(whole)
                return whole, (found + int(low)).astype(array.dtype, copy=False)
    distinct, codes = np.unique(array, return_inverse=True)
    return codes, distinct
