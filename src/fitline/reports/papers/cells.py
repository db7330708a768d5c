"""The cells of a table of models, with their numbers rounded for print."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from fitline.text.display import UNDEFINED

_USUAL_PLACES, _MOST_EXTRA_PLACES = 3, 8
# Outside these, a number is written with an exponent.
_SMALLEST, _LARGEST = 1e-6, 1e12


@dataclass(frozen=True)
class Numeral:
    """A number as it is printed. With `exponent`, the `places` are those of its mantissa."""

    value: float
    places: int
    exponent: bool = False
    stars: int = 0
    bracketed: bool = False
    grouped: bool = False

    @property
    def digits(self) -> str:
        style = f"{',' * self.grouped}.{self.places}{'e' if self.exponent else 'f'}"
        text = format(self.value, style)
        return f"({text})" if self.bracketed else text

    def __str__(self) -> str:
        return self.digits + "*" * self.stars


Cell: TypeAlias = Numeral | str
Line: TypeAlias = Sequence[Cell]


@dataclass(frozen=True)
class PaperGrid:
    """Each line has a label, and then a cell for each model. Rules divide the three parts."""

    head: Sequence[Line]
    estimates: Sequence[Line]
    foot: Sequence[Line]
    footnotes: Sequence[str]

    @property
    def parts(self) -> list[Sequence[Line]]:
        return [self.head, self.estimates, self.foot]

    @property
    def lines(self) -> list[Line]:
        return [line for part in self.parts for line in part]

    @property
    def widths(self) -> list[int]:
        """Of each column, in characters."""
        return [max(len(str(cell)) for cell in own) for own in zip(*self.lines, strict=True)]


def estimate_cells(
    estimate: float, std_err: float, stars: int, digits: int | None
) -> tuple[Cell, Cell]:
    """An estimate and its error, which it matches in decimal places. NaN is no error."""
    if math.isnan(estimate):
        return "not estimable", ""
    if math.isnan(std_err):
        return Numeral(estimate, *_rounding(estimate, digits)), f"({UNDEFINED})"
    error = Numeral(std_err, *_rounding(std_err, digits), bracketed=True)
    places, exponent = _rounding(estimate, digits)
    if error.exponent and 0 < abs(estimate) < 1e-3:
        places, exponent = error.places, True
    elif not exponent:
        places = max(places, min(_places(std_err, digits), _MOST_EXTRA_PLACES))
    return Numeral(estimate, places, exponent, stars), error


def share_cell(share: float | None, digits: int | None) -> Cell:
    """An R². An imperfect fit is never rounded up to 1."""
    if share is None or math.isnan(share):
        return UNDEFINED
    places = _USUAL_PLACES if digits is None else max(digits, 2)
    while share < 1 and round(share, places) == 1:
        places += 1
    return Numeral(share, places)


def _rounding(value: float, digits: int | None) -> tuple[int, bool]:
    if value == 0:
        return 0, False
    places = _places(value, digits)
    if abs(value) >= _LARGEST or (abs(value) < _SMALLEST and places != digits):
        return 2, True
    return places, False


def _places(value: float, digits: int | None) -> int:
    """More than were asked for only where the value has no figure within them."""
    if value == 0 or math.isinf(value):
        return 0
    two_figures = 1 - math.floor(math.log10(abs(value)))
    if digits is None:
        return max(_USUAL_PLACES, two_figures)
    return digits if abs(value) >= 10.0**-digits else two_figures
