"""What a sample of a column's cells says about the whole column."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from fitline.reading.cells import (
    CURRENCY,
    DIGITS,
    PADDING,
    PLAIN_NUMBER,
    Style,
    match_date,
    number_parts,
    style_of,
)

EITHER = "either"
"""The vote of a cell, such as 1,234 or 03/04/2026, that reads differently by each convention."""
_FEW_VALUES = 5


@dataclass
class Profile:
    """`votes` counts the cells that prove each decimal mark or date order."""

    style: Style
    unit: str = ""
    bare: bool = False
    """Whether every cell is `marker` or a number that a typed parser can read."""
    marker: str = ""
    short_years: bool = False
    votes: Counter[str] = field(default_factory=Counter)
    date_marks: set[str] = field(default_factory=set)


def profile_of(cells: Iterable[str | float]) -> Profile:
    """Profile some cells; a float stands for a cell that is stored as a number."""
    by_style: dict[Style, Counter[str | float]] = {style: Counter() for style in Style}
    for cell, times in Counter(cells).items():
        text = cell.strip(PADDING) if isinstance(cell, str) else cell
        by_style[style_of(text) if isinstance(text, str) else Style.NUMBER][text] += times
    markers = [str(marker) for marker in by_style.pop(Style.MISSING) if marker]
    words = by_style.pop(Style.TEXT)
    style, values = max(by_style.items(), key=lambda item: item[1].total())
    if not values:
        return Profile(Style.TEXT if words else Style.MISSING)
    # Distinct values count too, or many cells of "unknown" would turn the numbers into labels.
    if values.total() < words.total() and len(values) < max(len(words), _FEW_VALUES):
        return Profile(Style.TEXT)
    profile = Profile(style)
    if style is Style.NUMBER:
        _study_numbers(profile, values)
        profile.bare &= not words and len(markers) < 2
        profile.marker = next(iter(markers), "")
    elif style is Style.DATE:
        _study_dates(profile, values)
    return profile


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
