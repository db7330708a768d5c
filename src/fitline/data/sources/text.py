"""Reading a column of text as numbers, dates, labels or codes."""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np
import polars as pl

from fitline.data.blocks import Kind, Labels, number_label
from fitline.data.reading.cells import Style, tidied
from fitline.data.reading.census import Census, census_of, census_of_words
from fitline.data.reading.hint import Hint
from fitline.data.reading.spelling import Spelling, needs_its_unit
from fitline.data.reading.table import unmixed
from fitline.data.reading.values import Values, read_values
from fitline.data.sources import faults
from fitline.data.sources.arrays import date_label, merged
from fitline.data.sources.parsing import Reading
from fitline.data.sources.series import factorized, holds_text
from fitline.numerics.types import Integers

# Past 15 digits a float no longer tells whole numbers apart.
_LONG_INTEGER = re.compile(r"\+?(-?)0*([1-9][0-9]{15,})(?:\.0+)?")
# A code such as 007 or 1.10, whose zeros may tell it from 7 or 1.1.
_PADDED_CODE = re.compile(r"0[0-9]+(?:\.[0-9]+)?|[0-9]+\.[0-9]*[1-9]0+")


def read_text(name: str, column: pl.Series, kind: Kind, spelling: Spelling, hint: Hint) -> Reading:
    text = unmixed(column)[0]
    if text.dtype.is_nested() or text.dtype in (pl.Binary, pl.Object):
        rows = text.is_not_null().arg_true().to_numpy()
        nothing = Labels(np.full(len(text), -1), ())
        cells = np.fromiter(text.to_list(), object, len(text))
        return Reading(nothing, [faults.nested(name, rows, cells)] if len(rows) else [])
    if kind is Kind.LABEL or (kind is Kind.CODE and not holds_text(column)):
        return _labels(column, spelling)
    if kind is Kind.CODE:
        return _codes(name, column, spelling)
    values, found = _values(column, kind, spelling), []
    if len(values.doubtful):
        found.append(faults.doubtful(name, kind, values.doubtful, text))
    if len(values.stray):
        found.append(faults.stray(name, kind, spelling, hint, values.stray, text))
    return Reading(values.numbers, found)


def _labels(column: pl.Series, spelling: Spelling) -> Reading:
    codes, levels = factorized(unmixed(column)[0])
    written, declared = tuple(levels.to_list()), isinstance(column.dtype, pl.Enum)
    # Whoever made a categorical has said what its labels are.
    markers = spelling.markers | (spelling.label_markers if holds_text(column) else frozenset())
    if declared and _are_tidy(written) and markers.isdisjoint(written):
        return Reading(Labels(codes, written, declared))
    texts = [None if label in markers else label for label in map(tidied, written)]
    return Reading(merged(codes, texts, declared), census=_census(column, codes, levels, spelling))


def _census(
    column: pl.Series, codes: Integers, levels: pl.Series, spelling: Spelling
) -> Census | None:
    if spelling.is_final or column.dtype != pl.String:
        return None
    words = census_of_words(levels.to_list(), len(column) - column.null_count())
    return words or census_of(
        levels, np.bincount(codes + 1, minlength=len(levels) + 1)[1:].tolist()
    )


@lru_cache(maxsize=16)
def _are_tidy(levels: tuple[str, ...]) -> bool:
    """A categorical has the same levels in every block."""
    return all(level and tidied(level) == level for level in levels)


def _values(column: pl.Series, kind: Kind, spelling: Spelling) -> Values:
    text, stored = unmixed(column)
    style = Style.DATE if kind is Kind.DATE else Style.NUMBER
    if kind is Kind.NUMBER and spelling.style in (Style.BOOLEAN, Style.CLOCK):
        style = spelling.style
    if stored is None or kind is Kind.DATE:
        return read_values(text.cast(pl.String), style, spelling)
    values = read_values(text.set(stored.is_not_null(), None), style, spelling)
    rows = stored.is_not_null().arg_true().to_numpy()
    values.numbers[rows] = stored.to_numpy()[rows]
    if needs_its_unit(spelling.unit):
        values.stray = np.union1d(values.stray, rows[values.numbers[rows] != 0])
    return values


def _codes(name: str, column: pl.Series, spelling: Spelling) -> Reading:
    """Give each distinct number or date one label, however it is spelled."""
    text, stored = unmixed(column)
    codes, levels = factorized(text)
    census = _census(column, codes, levels, spelling)
    written = [tidied(level) for level in levels.to_list()]
    if stored is not None:
        present = np.flatnonzero(codes >= 0)
        some_row = np.zeros(len(levels), np.intp)
        some_row[codes[present]] = present
        levels = column[some_row]
    kind = Kind.DATE if spelling.style is Style.DATE else Kind.NUMBER
    values = _values(levels, kind, spelling)
    numbers = values.numbers.tolist()
    is_padded = [
        bool(_PADDED_CODE.fullmatch(cell)) and number == float(cell)
        for cell, number in zip(written, numbers, strict=True)
    ]

    def label(cell: str, number: float, has_zeros: bool) -> str | None:
        if number != number or number in spelling.missing_codes:
            return None
        if spelling.style is Style.DATE:
            return date_label(number)
        if spelling.style is Style.BOOLEAN:
            return str(bool(number))
        if has_zeros and spelling.keeps_zeros:
            return cell
        exact = _LONG_INTEGER.fullmatch(cell)
        return exact[1] + exact[2] if exact else number_label(number)

    texts = list(map(label, written, numbers, is_padded))
    for level in values.stray:
        texts[level] = written[level]
    found = []
    if len(values.doubtful):
        rows = np.flatnonzero(np.isin(codes, values.doubtful))
        found.append(faults.doubtful(name, kind, rows, text))
    return Reading(merged(codes, texts), found, census, any(is_padded))
