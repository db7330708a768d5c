"""Turning a column of text into numbers, by its spelling."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fitline.data.reading.cells import (
    ACCOUNTING_ZERO,
    CLOCK,
    DIGIT_SPACERS,
    FULL_WIDTH,
    MARKERS,
    PADDING,
    QUARTER,
    WRAPPED,
    ZONES,
    Style,
    digits_pattern,
    match_date,
)
from fitline.data.reading.options import CHOICES
from fitline.data.reading.profile import ACCOUNTING_DASH
from fitline.data.reading.spelling import Spelling, needs_its_unit, other_mark
from fitline.numerics.types import Floats, Integers

MICROSECONDS_PER_DAY = 86_400e6
_MARKERS = sorted(MARKERS)
_MOST_DATE_SHAPES = 500
_QUARTER_STARTS = {"Q1": "-01-01", "Q2": "-04-01", "Q3": "-07-01", "Q4": "-10-01"}
_YEAR_1000 = -354_285


@dataclass
class Values:
    """NaN stands for what is missing, and for the rows listed as `stray` or `doubtful`."""

    numbers: Floats
    stray: Integers
    doubtful: Integers = field(default_factory=lambda: np.empty(0, np.intp))


def is_marker(text: pl.Series) -> pl.Series:
    return text.str.strip_chars(PADDING).str.to_lowercase().is_in(_MARKERS).fill_null(True)


def _floats(text: pl.Series) -> Floats:
    return text.cast(pl.Float64, strict=False).to_numpy(writable=True)


def _unread(text: pl.Series, numbers: Floats) -> Integers:
    """The rows that have no number yet and are not missing."""
    rows = np.flatnonzero(np.isnan(numbers))
    return rows[~is_marker(text[rows]).to_numpy()] if len(rows) else rows


def _where(condition: pl.Series) -> Integers:
    return condition.arg_true().to_numpy()


def read_values(text: pl.Series, style: Style, spelling: Spelling) -> Values:
    """Read cells of the given style; dates and clock times come out in days."""
    values = _read(text, style, spelling)
    if not len(values.stray):
        return values
    # Rare spellings get a second try, so that the usual ones do not pay for them.
    rows, cells = values.stray, text[values.stray].str.strip_chars(PADDING)
    plain = cells.str.replace(WRAPPED, "${1}${2}").str.replace_many(FULL_WIDTH)
    again = _read(plain.set(plain.is_in(list(spelling.markers)), None), style, spelling)
    values.numbers[rows] = again.numbers
    doubtful = np.union1d(values.doubtful, rows[again.doubtful])
    return Values(values.numbers, rows[again.stray], doubtful)


def _read(text: pl.Series, style: Style, spelling: Spelling) -> Values:
    if style is Style.DATE:
        return _read_dates(text.str.strip_chars(PADDING), spelling.date_order)
    if style is Style.BOOLEAN:
        words = text.str.strip_chars(PADDING).str.to_lowercase()
        numbers = _floats(
            words.replace_strict({"true": 1, "false": 0, "1": 1, "0": 0}, default=None)
        )
    elif style is Style.CLOCK:
        numbers = _clock_days(text.str.strip_chars(PADDING))
    else:
        return _read_numbers(text, spelling)
    return Values(numbers, _unread(text, numbers))


def _read_numbers(text: pl.Series, spelling: Spelling) -> Values:
    mark, unit = spelling.decimal, spelling.unit
    numbers = _bare_numbers(_without(unit, text) if unit else text, mark)
    is_plain = not needs_its_unit(unit) and mark not in spelling.doubtful_marks
    if is_plain and np.isnan(numbers).sum() == text.null_count():
        return Values(numbers, np.empty(0, np.intp))
    dashes = _where(text == ACCOUNTING_DASH)
    if spelling.accounting:
        numbers[dashes] = 0
    stray = _unread(text, numbers)
    if len(stray):
        numbers[stray] = _dressed_numbers(text[stray], mark, unit)
    if spelling.takes_both_marks and len(rest := stray[np.isnan(numbers[stray])]):
        numbers[rest] = _bare_numbers(_without(unit, text[rest]), other_mark(mark))
    if needs_its_unit(unit):
        without_unit = _where(~text.str.contains(unit, literal=True))
        numbers[without_unit[numbers[without_unit] != 0]] = np.nan
        stray = np.union1d(stray, without_unit)
    values = Values(numbers, stray[_unread(text[stray], numbers[stray])] if len(stray) else stray)
    if spelling.doubtful_marks:
        marked = _where(text.str.contains(f"[{spelling.doubtful_marks}][0-9]"))
        values.doubtful = np.setdiff1d(marked, values.stray)
    if not spelling.is_final:
        values.doubtful = np.union1d(values.doubtful, dashes)
    numbers[values.doubtful] = np.nan
    return values


def _without(unit: str, text: pl.Series) -> pl.Series:
    return text.str.strip_prefix(unit).str.strip_suffix(unit).str.strip_chars()


def _bare_numbers(text: pl.Series, mark: str) -> Floats:
    if mark == ".":
        return _floats(text)
    numbers = _floats(text.str.replace(",", ".", literal=True))
    numbers[_where(text.str.contains(".", literal=True))] = np.nan
    return numbers


def _dressed_numbers(text: pl.Series, mark: str, unit: str) -> Floats:
    """Read numbers with padding, grouped thousands, a unit, or an accountant's minus."""
    gap = rf"\s*(?:{pl.escape_regex(unit)}\s*)?" if unit else r"\s*"
    body = rf"{gap}(?:{digits_pattern(mark)}|[0-9]+[{mark}]\s*$|(?i:inf|infinity)){gap}"
    text = text.str.strip_chars(PADDING)
    valid = text.str.contains(rf"^{gap}(?:[-+−]?{body}|{body}[-−]|\({body}\){gap})$")
    digits = text.str.replace(unit, "", literal=True) if unit else text
    digits = digits.str.strip_chars(PADDING + "-+−()")
    digits = digits.str.replace_all(other_mark(mark), "", literal=True)
    if digits.str.contains(f"[{DIGIT_SPACERS}]").any():
        digits = digits.str.replace_many(list(DIGIT_SPACERS), [""] * len(DIGIT_SPACERS))
    numbers = _floats(digits.str.replace(",", ".", literal=True) if mark == "," else digits)
    numbers[_where(text.str.contains("^[^0-9]*[-−(]|[-−]$"))] *= -1
    invalid = _where(~valid)
    numbers[invalid] = np.nan
    if unit and len(invalid):
        rest = text[invalid]
        zero = rest.str.contains(f"^(?:{ACCOUNTING_ZERO})$") & rest.str.contains(unit, literal=True)
        numbers[invalid[_where(zero)]] = 0
    return numbers


def _clock_days(text: pl.Series) -> Floats:
    *parts, half = text.str.extract_groups(f"^{CLOCK}$").struct.unnest().get_columns()
    hours, minutes, seconds = map(_floats, parts)
    for letter, added in (("a", 0), ("p", 12)):
        rows = _where(half.str.to_lowercase().str.starts_with(letter))
        hours[rows] = np.where(hours[rows] > 12, np.nan, hours[rows] % 12 + added)
    return (hours * 3600 + minutes * 60 + np.nan_to_num(seconds)) / 86_400


def _read_dates(text: pl.Series, order: str) -> Values:
    if text.str.contains(r"(?i)sept\b").any():
        text = text.str.replace(r"(?i)sept\b", "Sep")
    if text.str.contains("[SDE]T").any():
        text = text.str.replace_many({zone: f"{hours:+03}00" for zone, hours in ZONES.items()})
    if text.str.contains("[Qq]").any():
        text = text.str.replace(QUARTER, "${2}${3}Q${1}${4}").str.replace_many(_QUARTER_STARTS)
    if order or not text.str.contains(r"(?:^| )[0-9]{1,2}[-/.][0-9]{1,2}[-/.]").any():
        days = _days(text, order or "dmy")
        return Values(days, _unread(text, days))
    readings = np.array([_days(text, each) for each in CHOICES["date_order"]])
    days, latest = np.fmin.reduce(readings), np.fmax.reduce(readings)
    # A date that only one order can read has not been allowed for either.
    doubtful = np.flatnonzero(
        (days < latest) | (np.isnan(readings[:2]).any(axis=0) > np.isnan(days))
    )
    stray = _unread(text, days)
    days[doubtful] = np.nan
    return Values(days, stray, doubtful)


def _days(text: pl.Series, order: str) -> Floats:
    """Parse by the first cell's format, then by the format of each shape that is left."""
    days = np.full(len(text), np.nan)

    def parse(examples: pl.Series) -> None:
        for form in dict.fromkeys(filter(None, (_date_format(cell, order) for cell in examples))):
            rows = np.flatnonzero(np.isnan(days))
            times = text[rows].str.to_datetime(form, time_unit="us", strict=False)
            found = _floats(times.to_physical()) / MICROSECONDS_PER_DAY
            # %Y also accepts two digits, which are left to a format with %y.
            days[rows] = np.where(found >= _YEAR_1000, found, np.nan)

    parse(text.drop_nulls().head(1))
    rest = text[_unread(text, days)]
    parse(rest.str.replace_all("[0-9]", "1").unique(maintain_order=True).head(_MOST_DATE_SHAPES))
    return days


def _date_format(cell: str, order: str) -> str | None:
    found = match_date(cell)
    if found is None:
        return None
    parts = {group: text for group, text in found.groupdict().items() if text}
    if order == "ymd" and "first" in parts and "Y" in parts:
        return None
    special = {
        "y": "d" if order == "ymd" and "first" in parts else "y",
        "first": order[0],
        "second": order[1],
        "a": "a" if len(parts.get("a", "")) == 3 else "A",
        "b": "b" if len(parts.get("b", "")) == 3 else "B",
        "H": "I" if "p" in parts else "H",
        "S": "S%.f",
        "z": "#z",
    }
    for group in sorted(parts, key=found.start, reverse=True):
        cell = f"{cell[: found.start(group)]}%{special.get(group, group)}{cell[found.end(group) :]}"
    return cell
