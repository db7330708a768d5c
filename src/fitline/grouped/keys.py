"""What tells the groups apart: their labels, their order, and their values."""

from __future__ import annotations

import datetime as dt
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Kind, Labels, number_label
from fitline.data.groups import compacted
from fitline.data.label_index import LabelIndex
from fitline.data.sources.arrays import date_label, floats_of
from fitline.data.sources.objects import is_instance
from fitline.design.cleaning import Cleaning
from fitline.design.dates import calendar_order
from fitline.design.encoder import codes_among
from fitline.design.summary import numeric_order
from fitline.numerics.types import Integers
from fitline.text.wording import printable


@dataclass(frozen=True)
class Keys:
    """The groups, in order.

    Attributes
    ----------
    cleaning : Cleaning
        How the columns `by` are read and relabelled.
    labels
        For each of them, every group's label. The levels are in their natural order.
    kinds
        What each holds.
    originals
        For a typed column of a frame, every group's value as a series of that type.
    """

    cleaning: Cleaning
    labels: Mapping[str, Labels]
    kinds: Mapping[str, Kind]
    originals: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def in_order(
        cls, cleaning: Cleaning, found: Sequence[Any], kinds: Mapping[str, Kind], declared: set[str]
    ) -> tuple[Keys, Integers]:
        """Sort the groups that a pass found; also give the place that each came from."""
        ranked = {
            name: _ranked(labels, kinds[name], declared=name in declared)
            for name, labels in zip(kinds, found, strict=True)
        }
        order = np.lexsort([labels.codes for labels in reversed(ranked.values())])
        return cls(cleaning, {name: own[order] for name, own in ranked.items()}, kinds), order

    def __len__(self) -> int:
        return len(next(iter(self.labels.values())).codes)

    def of_rows(self, block: Block) -> Integers:
        """Each row's group, or -1."""
        return self._index.find([key_labels(self.cleaning, block, name) for name in self.labels])

    def find(self, key: object) -> int | None:
        """The group with these values, which may also be given as text."""
        values = key if isinstance(key, tuple) else (key,)
        with suppress(TypeError):
            if values in self._by_value:
                return self._by_value[values]
        if len(values) != len(self.labels):
            return None
        labels = tuple(map(self.cleaning.respelled, self.labels, map(_label_of, values)))
        # A file's 007 is read as 7, unless it has both.
        unpadded = tuple(
            label.lstrip("0") or "0" if kind is Kind.NUMBER and label.isdigit() else label
            for label, kind in zip(labels, self.kinds.values(), strict=True)
        )
        return self._by_label.get(labels, self._by_label.get(unpadded))

    def column(self, name: str) -> Any:
        """Every group's value in one column, as an array."""
        labels = self.labels[name]
        return _typed(labels.levels, self.kinds[name])[labels.codes]

    @cached_property
    def values(self) -> list[Any]:
        """Each group as users name it: a value or, for several columns, a tuple."""
        return [values if len(values) > 1 else values[0] for values in self._tuples]

    def texts(self, group: int) -> list[str]:
        return [own.levels[own.codes[group]] for own in self.labels.values()]

    def name(self, group: int) -> str:
        """For a message: Leeds, or (Leeds, 2020)."""
        text = printable(", ".join(self.texts(group)))
        return f"({text})" if len(self.labels) > 1 else text

    @cached_property
    def _index(self) -> LabelIndex:
        return LabelIndex(list(self.labels.values()))

    @cached_property
    def _tuples(self) -> list[tuple[Any, ...]]:
        columns = [
            _listed(self.originals[name] if name in self.originals else self.column(name))
            for name in self.labels
        ]
        return list(zip(*columns, strict=True))

    @cached_property
    def _by_value(self) -> dict[tuple[Any, ...], int]:
        return {values: group for group, values in enumerate(self._tuples)}

    @cached_property
    def _by_label(self) -> dict[tuple[str, ...], int]:
        return {tuple(self.texts(group)): group for group in range(len(self))}


def key_labels(cleaning: Cleaning, block: Block, name: str) -> Labels:
    labels = cleaning.relabeled(name, block.columns[name])
    assert isinstance(labels, Labels)
    return labels


def _ranked(labels: Labels, kind: Kind, *, declared: bool) -> Labels:
    """Levels in their own order, by value, by the calendar, or else sorted."""
    labels = compacted(labels)
    levels = labels.levels
    if declared:
        return labels
    if kind is not Kind.LABEL and (values := _typed(levels, kind)).dtype != object:
        order = np.argsort(values, kind="stable")
        return Labels(
            np.argsort(order)[labels.codes], tuple(map(levels.__getitem__, order.tolist()))
        )
    ordered = sorted(levels, key=numeric_order if kind is Kind.NUMBER else None)
    levels = tuple(calendar_order(ordered) or ordered)
    return Labels(codes_among(labels, levels), levels)


def _typed(levels: Sequence[str], kind: Kind) -> Any:
    """Numbers, truth values or dates if the labels are just those, and else text."""
    if kind is Kind.NUMBER and {"False", "True"}.issuperset(levels):
        return np.array([level == "True" for level in levels])
    with suppress(ValueError, OverflowError):
        if kind is Kind.DATE:
            return np.array(levels, dtype="M8[D]" if max(map(len, levels)) <= 10 else "M8[ms]")
        if kind is Kind.NUMBER:
            # Codes such as 007 and 7 may be two groups, and then stay text.
            with suppress(ValueError):
                whole = np.array(list(map(int, levels)), dtype=np.int64)
                if len(np.unique(whole)) == len(levels):
                    return whole
            numbers = np.array(levels, dtype=np.float64)
            if len(np.unique(numbers)) == len(levels):
                return numbers
    return np.array(levels, dtype=object)


def _listed(column: Any) -> list[Any]:
    return list(column.tolist() if hasattr(column, "tolist") else column)


def _label_of(value: Any) -> str:
    if is_instance(value, "pandas", "Period"):
        value = value.to_timestamp()
    if isinstance(value, dt.datetime) and value.tzinfo is not None:
        value = value.astimezone(dt.UTC).replace(tzinfo=None)
    if isinstance(value, dt.date | np.datetime64):
        return date_label(float(floats_of(np.array([value], dtype="M8[ms]"))[0]))
    if isinstance(value, Real) and not isinstance(value, int | np.integer):
        return number_label(float(value))
    return unicodedata.normalize("NFC", str(value).strip())
