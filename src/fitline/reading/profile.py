"""What a sample of a column's cells says about the whole column."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from fitline.reading.cells import (
    CURRENCY,
    DIGITS,
    PLAIN_NUMBER,
    Style,
    match_date,
    number_parts,
    style_of,
    undisguised,
)

EITHER = "either"
"""The vote of a cell, such as 1,234 or 03/04/2026, that reads differently by each convention."""
ACCOUNTING_DASH = " -   "
_ACCOUNTED = re.compile(r" \S+ | ?\(\S+\)|-\S+ ")
_AMOUNT = re.compile(r"-?[0-9][0-9.,]* ([^\W\d_][\w/.]{0,11})")
_FEW_VALUES = 5


@dataclass
class Profile:
    """`votes` counts the cells that prove each decimal mark or date order."""

    style: Style
    unit: str = ""
    bare: bool = False
    """Whether every cell is `marker` or a number that a typed parser can read."""
    marker: str = ""
    shows_fractions: bool = False
    """Whether its marks are too many, and its cells too clean, to be anything but decimals."""
    accounting: bool = False
    """Whether the numbers are padded as by Excel's Accounting format, whose dash means 0."""
    short_years: bool = False
    votes: Counter[str] = field(default_factory=Counter)
    date_marks: set[str] = field(default_factory=set)


def profile_of(cells: Iterable[str | float]) -> Profile:
    """Profile some cells; a float stands for a cell that is stored as a number."""
    by_style: dict[Style, Counter[str | float]] = {style: Counter() for style in Style}
    written = Counter(cells)
    for cell, times in written.items():
        text = undisguised(cell) if isinstance(cell, str) else cell
        by_style[style_of(text) if isinstance(text, str) else Style.NUMBER][text] += times
    markers = [str(marker) for marker in by_style.pop(Style.MISSING) if marker]
    words = by_style.pop(Style.TEXT)
    if unit := _unknown_unit(words, by_style[Style.NUMBER].total()):
        numbers = (cell.removesuffix(unit) for cell in map(str, words.elements()))
        return replace(profile_of(numbers), unit=unit, bare=False)
    if by_style[Style.BOOLEAN].total() > words.total() and by_style[Style.NUMBER].keys() <= {
        "0",
        "1",
        0,
        1,
    }:
        return Profile(Style.BOOLEAN)
    style, values = max(by_style.items(), key=lambda item: item[1].total())
    if not values:
        return Profile(Style.TEXT if words else Style.MISSING)
    # Distinct values count too, or many cells of "unknown" would turn the numbers into labels.
    if values.total() < words.total() and len(values) < max(len(words), _FEW_VALUES):
        return Profile(Style.TEXT)
    profile = Profile(style)
    if style is Style.NUMBER:
        _study_numbers(profile, values)
        marked = profile.votes.total()
        profile.shows_fractions = not words and (marked > 2 or 2 * marked >= values.total())
        profile.bare &= not words and len(markers) < 2
        profile.marker = next(iter(markers), "")
        numbers = (cell for cell in map(str, written) if re.search("[0-9]", cell))
        # In a column padded to one width, the dash is only a missing value.
        profile.accounting = all(map(_ACCOUNTED.fullmatch, numbers)) and any(
            len(str(cell)) != len(ACCOUNTING_DASH) for cell in written
        )
        profile.bare &= not profile.accounting
    elif style is Style.DATE:
        if _lack_a_year(values):
            return Profile(Style.TEXT)
        _study_dates(profile, values)
    return profile


def _unknown_unit(words: Counter[str | float], other_numbers: int) -> str:
    """The one word that follows many different numbers, as in "18 kmpl"."""
    if len(words) < _FEW_VALUES or words.total() < other_numbers:
        return ""
    found = (_AMOUNT.fullmatch(str(cell)) for cell in words)
    unit, times = Counter(amount[1] if amount else "" for amount in found).most_common(1)[0]
    # A short scale such as "1 star", "2 stars" stays labels; many amounts outvote a few typos.
    return unit if len(words) - times <= len(words) // 20 else ""


def _study_numbers(profile: Profile, cells: Counter[str | float]) -> None:
    units: Counter[str] = Counter()
    profile.bare = True
    for cell, times in cells.items():
        text = cell if isinstance(cell, str) else "0"
        digits, unit = number_parts(text) or ("", "")
        units[unit] += times
        profile.bare = profile.bare and bool(PLAIN_NUMBER.fullmatch(text.replace(",", ".")))
        if "." in digits or "," in digits:
            marks = [mark for mark, pattern in DIGITS.items() if pattern.fullmatch(digits)]
            if marks:
                profile.votes[marks[0] if len(marks) == 1 else EITHER] += times
    # A currency sign on a few cells is harmless; any other rare unit may change the scale.
    signs = [unit for unit, _ in units.most_common() if unit and re.fullmatch(CURRENCY, unit)]
    profile.unit = units.most_common(1)[0][0] or next(iter(signs), "")


def _lack_a_year(cells: Counter[str | float]) -> bool:
    """Whether cells such as Jan-20 are days: those of one month, or all that a month has."""
    if not all(re.fullmatch("[A-Za-z]+-(?:0[1-9]|[12][0-9]|3[01])", str(cell)) for cell in cells):
        return False
    months, numbers = map(set, zip(*(str(cell).split("-") for cell in cells), strict=True))
    return (len(months) == 1 and len(numbers) > 1) or (min(numbers) < "08" and max(numbers) > "28")


def _study_dates(profile: Profile, cells: Counter[str | float]) -> None:
    for cell, times in cells.items():
        found = match_date(str(cell))
        assert found is not None
        parts = found.groupdict()
        profile.short_years |= bool(parts.get("y"))
        if "first" in parts:
            first, second = int(parts["first"]), int(parts["second"])
            profile.date_marks.add(found.string[found.end("first")])
            if first > 12 >= second or second > 12 >= first:
                profile.votes["dmy" if first > 12 else "mdy"] += times
            elif first != second:
                profile.votes[EITHER] += times
