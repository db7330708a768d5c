"""Numbers and long tables as a textbook would print them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal

from fitline.text.display import UNDEFINED, Table

DIGITS = 6
GAP = "⋮"
_LAST_ROWS = 3


def figure(value: float, digits: int = DIGITS) -> str:
    """Round to significant digits, with no trailing zeros and no zeros in place of known digits."""
    if not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    if not 1e-6 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    rounded = Decimal(f"{value:.{max(digits, len(f'{abs(value):.0f}'))}g}")
    return f"{rounded.normalize():f}"


def operand(text: str) -> str:
    """Bracket a negative number that follows an operator or takes a power."""
    return f"({text})" if text.startswith("-") else text


def straight_line(response: str, intercept: str, slope: str, predictor: str) -> str:
    sign = "−" if slope.startswith("-") else "+"
    return f"{response} = {intercept} {sign} {slope.lstrip('-')} × {predictor}"


def elided(
    row: Callable[[int], list[str]], total: int, *, first: int = 6, most: int = 20
) -> list[list[str]]:
    """All of `total` rows if there are few, and otherwise those at each end."""
    if total <= most:
        return [row(index) for index in range(total)]
    head, tail = map(row, range(first)), [row(index) for index in range(total - _LAST_ROWS, total)]
    return [*head, [GAP] * len(tail[0]), *tail]


def comparison(header: list[str], rows: Mapping[str, Sequence[str]]) -> Table:
    """A table of figures with a name for each row."""
    figures = aligned(rows.values())
    return Table(["", *header], [[name, *row] for name, row in zip(rows, figures, strict=True)])


def aligned(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    """Pad each column so that its decimal points line up when it is set flush right."""

    def tail(cell: str) -> int:
        return len(cell) - cell.index(".") if "." in cell and "e" not in cell else 0

    columns = []
    for column in zip(*rows, strict=True):
        longest = max(map(tail, column))
        # Ordinary spaces would not survive in HTML.
        columns.append([c + "\xa0" * (longest - tail(c)) if c else c for c in column])
    return [list(row) for row in zip(*columns, strict=True)]
