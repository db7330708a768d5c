"""Reading a column of text as numbers, dates, labels or codes."""

from __future__ import annotations

import re

import numpy as np
import polars as pl

from fitline.data.blocks import Kind, Labels, number_label
from fitline.data.numerals import MANY_LEVELS, NUMERAL, Numerals, ranked
from fitline.data.reading.cells import Style, tidied
from fitline.data.reading.census import Census, census_of, census_of_words
from fitline.data.reading.hint import Hint
from fitline.data.reading.spelling import Spelling, needs_its_unit
from fitline.data.reading.table import unmixed
from fitline.data.reading.values import Values, read_values
from fitline.data.sources import faults
from fitline.data.sources.arrays import date_label, labels_of, merged
from fitline.data.sources.parsing import Reading
from fitline.data.sources.series import factorized, holds_text
from fitline.numerics.types import Integers

# Past 15 digits a float no longer tells whole numbers apart.
_LONG_INTEGER = re.compile(r"\+?(-?)0*([1-9][0-9]{15,})(?:\.0+)?")
# A code such as 007 or 1.10, whose zeros may tell it from 7 or 1.1.
_PADDED_CODE = re.compile(r"0[0-9]+(?:\.[0-9]+)?|[0-9]+\.[0-9]*[1-9]0+")


def read_text(
    name: str, column: pl.Series, kind: Kind, spelling: Spelling, hint: Hint, *, counting: bool
) -> Reading:
    """With `counting`, categories come with their census."""
    text = unmixed(column)[0]
    if text.dtype.is_nested() or text.dtype in (pl.Binary, pl.Object):
        rows = text.is_not_null().arg_true().to_numpy()
        nothing = Labels(np.full(len(text), -1), ())
        cells = np.fromiter(text.to_list(), object, len(text))
        return Reading(nothing, [faults.nested(name, rows, cells)] if len(rows) else [])
    if kind is Kind.LABEL or (kind is Kind.CODE and not holds_text(column)):
        return _labels(column, spelling, counting)
    if kind is Kind.CODE:
        return _codes(name, column, spelling, counting)
    values, found = _values(column, kind, spelling), []
    if len(values.doubtful):
        found.append(faults.doubtful(name, kind, values.doubtful, text))
    if len(values.stray):
        found.append(faults.stray(name, kind, spelling, hint, values.stray, text))
    return Reading(values.numbers, found)


def _labels(column: pl.Series, spelling: Spelling, counting: bool) -> Reading:
    codes, levels = factorized(unmixed(column)[0])
    declared = isinstance(column.dtype, pl.Enum)
    # Whoever made a categorical has said what its labels are.
    markers = spelling.markers | (spelling.label_markers if holds_text(column) else frozenset())
    census = _census(column, codes, levels) if counting else None
    if len(levels) > MANY_LEVELS and _are_plain(levels, markers):
        return Reading(Labels(codes, tuple(levels.to_list()), declared), census=census)
    texts = [None if label in markers else label for label in map(tidied, levels.to_list())]
    return Reading(merged(codes, texts, declared), census=census)


def _census(column: pl.Series, codes: Integers, levels: pl.Series) -> Census | None:
    if column.dtype != pl.String:
        return None
    words = census_of_words(levels, len(column) - column.null_count())
    return words or census_of(
        levels, np.bincount(codes + 1, minlength=len(levels) + 1)[1:].tolist()
    )


def declared_labels(column: pl.Series) -> Labels | None:
    """An Enum's own codes and levels; None if those need tidying, or it is no Enum."""
    if not isinstance(column.dtype, pl.Enum):
        return None
    codes, levels = factorized(column)
    numbers = _many_numerals(levels)
    if numbers is not None and (numbers[1:] > numbers[:-1]).all():
        return Labels(codes, Numerals(numbers), declared=True)
    written = tuple(levels.to_list())
    is_plain = len(levels) > MANY_LEVELS and _are_plain(levels, frozenset())
    is_tidy = is_plain or all(level and tidied(level) == level for level in written)
    return Labels(codes, written, declared=True) if is_tidy else None


def _are_plain(levels: pl.Series, markers: frozenset[str]) -> bool:
    """Whether all are ASCII with no padding, and none means a missing value."""
    return levels.str.contains("^[!-~]([ -~]*[!-~])?$").all() and not levels.is_in(markers).any()


def _many_numerals(levels: pl.Series) -> Integers | None:
    if len(levels) <= MANY_LEVELS or not levels.str.contains(f"^({NUMERAL})$").all():
        return None
    return levels.cast(pl.Int64).to_numpy()


def _as_integers(text: pl.Series) -> Integers | None:
    """Parsing is quicker than hashing, if each cell is a whole number as Python would write it."""
    whole = text.cast(pl.Int64, strict=False)
    is_exact = len(text) and not whole.has_nulls() and (whole.cast(pl.String) == text).all()
    return whole.to_numpy() if is_exact else None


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


def _codes(name: str, column: pl.Series, spelling: Spelling, counting: bool) -> Reading:
    """Give each distinct number or date one label, however it is spelled."""
    text, stored = unmixed(column)
    has_markers = bool(spelling.markers or spelling.missing_codes)
    is_plain = spelling.style is Style.NUMBER and stored is None and not has_markers
    if is_plain and not counting and (integers := _as_integers(text)) is not None:
        return Reading(labels_of(integers))
    codes, levels = factorized(text)
    census = _census(column, codes, levels) if counting else None
    if is_plain and (whole := _many_numerals(levels)) is not None:
        ranks, distinct = ranked(whole)
        return Reading(Labels(np.append(ranks, -1)[codes], Numerals(distinct)), census=census)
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
