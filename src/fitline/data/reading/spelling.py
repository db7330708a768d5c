"""How one column is to be read."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from fitline.data.reading.cells import CURRENCY, Style
from fitline.text.errors import Note


@dataclass(frozen=True)
class Spelling:
    """Two spellings are equal if they read every cell alike.

    Attributes
    ----------
    decimal
        The decimal mark; the other one groups thousands.
    takes_both_marks
        Whether the other mark starts decimals too, in cells that can mean nothing else.
    doubtful_marks
        A number with one of these can be read in two ways, and is refused.
    accounting
        Whether a padded dash is 0.
    date_order
        With "", a date that depends on the order is refused.
    keeps_zeros
        Whether the codes 007 and 7 are two categories.
    markers, missing_codes
        The text and the numbers that the user says mean a missing value.
    label_markers
        The usual markers that mean a missing label here.
    refused_code
        A number that may mean a missing value.
    is_final
        False while it rests on the first rows alone. What they leave open is then in doubt.
    plain_marker
        If a typed parser is worth trying, the text that it is to take as missing.
    """

    style: Style = Style.NUMBER
    unit: str = ""
    decimal: str = "."
    takes_both_marks: bool = False
    doubtful_marks: str = ""
    accounting: bool = False
    date_order: str = ""
    keeps_zeros: bool = False
    markers: frozenset[str] = frozenset()
    missing_codes: frozenset[float] = frozenset()
    label_markers: frozenset[str] = frozenset()
    refused_code: float | None = None
    is_final: bool = field(default=False, compare=False)
    plain_marker: str | None = field(default=None, compare=False)
    notes: tuple[Note, ...] = field(default=(), compare=False)


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def needs_its_unit(unit: str) -> bool:
    """Among percentages, 0.5 may be a half or half of one percent; among dollars it is clear."""
    return bool(unit) and not re.fullmatch(CURRENCY, unit)
