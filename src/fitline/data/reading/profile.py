"""What the census of one column says about it, before the other columns have their say."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from fitline.data.reading.cells import (
    CURRENCY,
    DIGITS,
    LABEL_MARKERS,
    PLAIN_NUMBER,
    Style,
    match_date,
    number_parts,
    style_of,
    undisguised,
)
from fitline.data.reading.census import EXAMPLES, Census
from fitline.data.reading.labels import label_markers

ACCOUNTING_DASH = " -   "
_ACCOUNTED = re.compile(r" \S+ | ?\(\S+\)|-\S+ ")
_AMOUNT = re.compile(r"-?[0-9][0-9.,]* ([^\W\d_][\w/.]{0,11})")
_DETECTION_LIMIT = re.compile(r"[<>≤≥]=? ?[0-9.,]+")
_GRADE = re.compile(r"[A-Z]|[0-9]+ ?(?:\+|(?:[-–:]|to|and|or) ?[0-9a-z][ 0-9a-z]*|[A-Za-z]+)")
_NAMES_CODES = re.compile(
    r"(?i:(?:^|[\W_])(?:id|key|code|zip|postcode|num|subject|patient|family|station))$|[a-z]I[dD]$"
)
_FEW_VALUES = 5
_RARE = 0.02


@dataclass
class Profile:
    """A column's style, and its evidence on how numbers and dates are spelled.

    Attributes
    ----------
    proofs
        How many cells prove each decimal mark or date order, as 1.5 and 31/01/2024 do.
    ambiguous
        How many can be read in two ways: by their mark, as 1,234 and 03/04/2026 can.
    leading_digits
        For each mark that is proved or ambiguous, the sum of the digits before it.
    shows_thousands
        Whether some cell leaves no doubt of a mark that groups thousands, as 1,234.5 does.
    plain_marker
        If a typed parser can read every other cell, the marker for a missing one, or "".
    accounting
        Whether the numbers are padded as by Excel's Accounting format, whose dash means 0.
    short_dates
        The first and last number of each date such as 21.03.15.
    label_markers
        The cells that mean a missing label.
    """

    style: Style
    unit: str = ""
    values: int = 0
    strays: int = 0
    proofs: Counter[str] = field(default_factory=Counter)
    ambiguous: Counter[str] = field(default_factory=Counter)
    leading_digits: Counter[tuple[str, bool]] = field(default_factory=Counter)
    shows_thousands: bool = False
    plain_marker: str | None = None
    accounting: bool = False
    has_accounting_dash: bool = False
    short_years: bool = False
    short_dates: set[tuple[int, int]] = field(default_factory=set)
    date_marks: set[str] = field(default_factory=set)
    label_markers: frozenset[str] = LABEL_MARKERS
    has_na: bool = False

    @property
    def proved(self) -> str:
        """The mark or order that most of its cells prove, or ""."""
        return max(sorted(self.proofs), key=self.proofs.__getitem__, default="")


def profile_of(census: Census, name: str = "") -> Profile:
    by_style: dict[Style, Census] = {style: Counter() for style in Style}
    for cell, times in census.items():
        text = undisguised(cell) if isinstance(cell, str) else cell
        by_style[style_of(text) if isinstance(text, str) else Style.NUMBER][text] += times
    markers = [str(marker) for marker in by_style.pop(Style.MISSING) if marker]
    words = by_style.pop(Style.TEXT)
    if unit := _unknown_unit(words, by_style[Style.NUMBER].total()):
        amounts: Census = Counter()
        for cell, times in words.items():
            amounts[str(cell).removesuffix(unit)] += times
        return replace(profile_of(amounts), unit=unit, plain_marker=None)
    only_flags = by_style[Style.NUMBER].keys() <= {"0", "1", 0, 1}
    if only_flags and by_style[Style.BOOLEAN].total() > words.total():
        return Profile(Style.BOOLEAN)
    style, values = max(by_style.items(), key=lambda item: item[1].total())
    if not values and not words:
        return Profile(Style.MISSING)
    if style is Style.DATE:
        are_labels = _lack_a_year(values)
    else:
        are_labels = _is_scale(values, words) or _are_codes(name, words)
    if are_labels or not _outweigh(values, words):
        return Profile(Style.TEXT, label_markers=label_markers(census), has_na="NA" in census)
    profile = Profile(style, values=values.total(), strays=words.total())
    if style is Style.DATE:
        _study_dates(profile, values)
    elif style is Style.NUMBER:
        _study_numbers(profile, values)
        _study_padding(profile, census)
        is_plain = all(PLAIN_NUMBER.fullmatch(str(cell).replace(",", ".")) for cell in values)
        if is_plain and len(markers) < 2 and not words and not profile.accounting:
            profile.plain_marker = next(iter(markers), "")
    return profile


def _outweigh(values: Census, words: Census) -> bool:
    """Whether the column holds values with some stray text, rather than labels."""
    if not values:
        return False
    if values.total() >= words.total() or all(_DETECTION_LIMIT.fullmatch(str(w)) for w in words):
        return True
    # However many cells say "unknown", they do not turn varied numbers into labels.
    varied = len(values) >= max(len(words), _FEW_VALUES) and len(words) < EXAMPLES
    return varied and values.total() >= _RARE * words.total()


def _is_scale(values: Census, words: Census) -> bool:
    """A few numbers with bands or grades that recur, as in 0, 1, 2, 3+ or K, 1, 2."""
    grades = [str(w) for w, times in words.items() if times > 1 and _GRADE.fullmatch(str(w))]
    return bool(grades) and len(values) + len(words) < EXAMPLES


def _are_codes(name: str, words: Census) -> bool:
    """Under a name such as ID, 136A is no mistyped number."""
    return bool(_NAMES_CODES.search(name)) and any(re.search("[0-9]", str(w)) for w in words)


def _unknown_unit(words: Census, other_numbers: int) -> str:
    """The one word that follows many different numbers, as in "18 kmpl"."""
    if len(words) < _FEW_VALUES or words.total() < other_numbers:
        return ""
    units: Counter[str] = Counter()
    for cell, times in words.items():
        amount = _AMOUNT.fullmatch(str(cell))
        units[amount[1] if amount else ""] += times
    unit, times = units.most_common(1)[0]
    # A short scale such as "1 star", "2 stars" stays labels; many amounts outvote a few typos.
    is_scale = len(words) < EXAMPLES and len(units) > 1
    return unit if not is_scale and times >= 0.95 * words.total() else ""


def _study_numbers(profile: Profile, cells: Census) -> None:
    units: Counter[str] = Counter()
    for cell, times in cells.items():
        digits, unit = number_parts(cell if isinstance(cell, str) else "0") or ("", "")
        units[unit] += times
        written = [character for character in digits if character in ".,"]
        fitting = [mark for mark in ".," if written and DIGITS[mark].fullmatch(digits)]
        if fitting:
            is_proof = len(fitting) == 1
            mark = fitting[0] if is_proof else written[0]
            (profile.proofs if is_proof else profile.ambiguous)[mark] += times
            profile.leading_digits[mark, is_proof] += times * digits.index(written[0])
            profile.shows_thousands |= len(written) > 1
    # A currency sign on a few cells is harmless; any other rare unit may change the scale.
    ranked = sorted(units, key=lambda unit: (-units[unit], unit))
    signs = [unit for unit in ranked if unit and re.fullmatch(CURRENCY, unit)]
    profile.unit = ranked[0] or next(iter(signs), "")


def _study_padding(profile: Profile, census: Census) -> None:
    cells = list(map(str, census))
    is_padded = all(_ACCOUNTED.fullmatch(cell) for cell in cells if re.search("[0-9]", cell))
    # In a column padded to one width, the dash is only a missing value.
    profile.accounting = is_padded and any(len(cell) != len(ACCOUNTING_DASH) for cell in cells)
    profile.has_accounting_dash = ACCOUNTING_DASH in census


def _lack_a_year(cells: Census) -> bool:
    """Whether cells such as Jan-20 are days: those of one month, or all that a month has."""
    if not all(re.fullmatch("[A-Za-z]+-(?:0[1-9]|[12][0-9]|3[01])", str(cell)) for cell in cells):
        return False
    months, numbers = map(set, zip(*(str(cell).split("-") for cell in cells), strict=True))
    return (len(months) == 1 and len(numbers) > 1) or (min(numbers) < "08" and max(numbers) > "28")


def _study_dates(profile: Profile, cells: Census) -> None:
    for cell, times in cells.items():
        found = match_date(str(cell))
        parts = found.groupdict() if found else {}
        profile.short_years |= bool(parts.get("y"))
        if found and "first" in parts:
            first, second = int(parts["first"]), int(parts["second"])
            mark = found.string[found.end("first")]
            profile.date_marks.add(mark)
            if parts["y"]:
                profile.short_dates.add((first, int(parts["y"])))
            if first > 31:
                profile.proofs["ymd"] += times
            elif first > 12 >= second or second > 12 >= first:
                profile.proofs["dmy" if first > 12 else "mdy"] += times
            elif first != second:
                profile.ambiguous[mark] += times
