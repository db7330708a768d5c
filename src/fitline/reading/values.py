"""Turning a column of text into numbers, by the spelling that its table uses."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fitline.blocks import Floats, Integers
from fitline.reading.cells import (
    ACCOUNTING_ZERO,
    CLOCK,
    CURRENCY,
    DIGIT_SPACERS,
    FULL_WIDTH,
    MARKERS,
    PADDING,
    WRAPPED,
    ZONES,
    Style,
    digits_pattern,
    match_date,
)
from fitline.reading.profile import ACCOUNTING_DASH
from fitline.reading.spelling import Spelling
from fitline.wording import quoted

MICROSECONDS_PER_DAY = 86_400e6
_MARKERS = sorted(MARKERS)
_MOST_DATE_SHAPES = 500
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


def read_values(text: pl.Series, name: str, style: Style, spelling: Spelling) -> Values:
    """Read cells of the given style; dates and clock times come out in days."""
    unit = spelling.profile(name).unit
    values = _read(text, name, style, spelling)
    if not len(values.stray):
        return values
    # Rare spellings get a second try, so that the usual ones do not pay for them.
    rows, cells = values.stray, text[values.stray].str.strip_chars(PADDING)
    plain = cells.str.replace(WRAPPED, "${1}${2}").str.replace_many(FULL_WIDTH)
    if style is Style.NUMBER and not unit:
        spelling.adopt_currency(name, plain.filter(plain.str.contains(CURRENCY)).head(99).to_list())
    if plain.equals(cells) and unit == spelling.profile(name).unit:
        return values
    again = _read(plain, name, style, spelling)
    values.numbers[rows] = again.numbers
    doubtful = np.union1d(values.doubtful, rows[again.doubtful])
    return Values(values.numbers, rows[again.stray], doubtful)


def _read(text: pl.Series, name: str, style: Style, spelling: Spelling) -> Values:
    if style is Style.DATE:
        return _read_dates(text.str.strip_chars(PADDING), name, spelling)
    if style is Style.BOOLEAN:
        words = text.str.strip_chars(PADDING).str.to_lowercase()
        numbers = _floats(
            words.replace_strict({"true": 1, "false": 0, "1": 1, "0": 0}, default=None)
        )
    elif style is Style.CLOCK:
        spelling.note(name, "as hours:minutes, and counts in days")
        numbers = _clock_days(text.str.strip_chars(PADDING))
    else:
        return _read_numbers(text, name, spelling)
    return Values(numbers, _unread(text, numbers))


def _read_numbers(text: pl.Series, name: str, spelling: Spelling) -> Values:
    if mark := spelling.known_decimal():
        in_doubt = spelling.doubt_of(name, mark)
    else:
        has_marks = text.str.contains("[.,][0-9]").any()
        mark, in_doubt = spelling.decimal(name) if has_marks else (".", "")
    unit = spelling.profile(name).unit
    if unit:
        spelling.note(name, f"without its {quoted(unit)}, so that 12 {unit} is 12")
    numbers = _bare_numbers(_without(unit, text) if unit else text, mark)
    if spelling.profile(name).accounting and len(dashes := _where(text == ACCOUNTING_DASH)):
        spelling.note(name, "with '-' as 0, as in Excel's Accounting format", changes_fit=True)
        numbers[dashes] = 0
    stray = _unread(text, numbers)
    if len(stray):
        numbers[stray] = _dressed_numbers(text[stray], mark, unit)
    if unit and not re.fullmatch(CURRENCY, unit):
        # Among percentages, 0.5 may be a half or half of one percent.
        without_unit = _where(~text.str.contains(unit, literal=True))
        numbers[without_unit[numbers[without_unit] != 0]] = np.nan
        stray = np.union1d(stray, without_unit)
    values = Values(numbers, stray[_unread(text[stray], numbers[stray])] if len(stray) else stray)
    if in_doubt:
        marked = _where(text.str.contains(f"[{in_doubt}][0-9]"))
        values.doubtful = np.setdiff1d(marked, values.stray)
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
    digits = digits.str.replace_all("," if mark == "." else ".", "", literal=True)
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


def _read_dates(text: pl.Series, name: str, spelling: Spelling) -> Values:
    if text.str.contains(r"(?i)sept\b").any():
        text = text.str.replace(r"(?i)sept\b", "Sep")
    if text.str.contains("[SDE]T").any():
        text = text.str.replace_many({zone: f"{hours:+03}00" for zone, hours in ZONES.items()})
    if spelling.profile(name).short_years:
        spelling.note(name, "with two-digit years taken as 1970 to 2069", changes_fit=True)
    has_order = text.str.contains(r"(?:^| )[0-9]{1,2}[-/.][0-9]{1,2}[-/.]").any()
    order = spelling.date_order(name) if has_order else "dmy"
    days = _days(text, order or "dmy")
    values = Values(days, _unread(text, days))
    if not order:
        other = _days(text, "mdy")
        values.doubtful = np.flatnonzero((days != other) & ~(np.isnan(days) & np.isnan(other)))
        days[values.doubtful] = np.nan
    return values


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
    special = {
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
