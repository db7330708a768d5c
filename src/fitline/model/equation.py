"""The fitted equation as text, with enough digits to reproduce the fit."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from fitline.design.design import Coefficient, Design, as_float
from fitline.design.factors import Orthogonal, Variable, variable_key
from fitline.design.formula.syntax import Call, Literal, Name, spell
from fitline.numerics.types import Floats
from fitline.problem.goodness import Goodness

ALL_DIGITS = 17


def digits_needed(coef: Floats, lengths: Floats, goodness: Goodness) -> int:
    """Digits that keep rounding within a millionth of the spread and a thousandth of the error.

    `lengths` are those of the reported columns. More than 17 means that no printed form will do.
    """
    size = float(np.nansum(np.abs(coef) * lengths))
    allowed = [1e-6 * goodness.centered, 1e-3 * goodness.residual]
    slack = min(filter(None, allowed), default=1e-12 * size)
    return max(6, math.ceil(math.log10(size / slack))) if 0 < size < math.inf else 6


def equation_pieces(design: Design, coef: Floats, digits: int) -> list[str]:
    """The equation in pieces that may be joined by spaces or broken into lines."""
    terms = [
        (value, _factors(design, coefficient))
        for coefficient, value in zip(design.coefficients, coef.tolist(), strict=True)
        if value and not math.isnan(value)
    ]
    return [f"{spell(design.request.response)} =", *signed_sum(terms, digits)]


def definitions(design: Design) -> list[str]:
    """What the learned functions in the equation stand for."""
    learned, lines = design.encoder.learned, []
    for call, (centre, spread) in learned.standardizations.items():
        inner = call[call.index("(") + 1 : -1]
        moved = f"{inner} {'-' if centre >= 0 else '+'} {abs(centre)!r}"
        lines.append(f"{call} = {moved}" if spread == 1 else f"{call} = ({moved}) / {spread!r}")
    for variable in design.request.variables:
        if isinstance(variable, Orthogonal):
            recurrence, norms = learned.orthogonal[spell(variable.of)]
            terms = [
                (
                    as_float(multiple) / norms[variable.degree - 1],
                    _power(variable.of, k) if k else "",
                )
                for k, multiple in enumerate(recurrence.coefficients[variable.degree])
            ]
            lines.append(f"{_power(variable, 1)} = {' '.join(signed_sum(terms, ALL_DIGITS))}")
    return lines


def signed_sum(terms: Iterable[tuple[float, str]], digits: int) -> list[str]:
    """Write "2", "- 0.5 * x", ...; an empty name stands for a constant."""
    pieces: list[str] = []
    for value, name in terms:
        size = repr(abs(value)) if digits >= ALL_DIGITS else f"{abs(value):.{digits}g}"
        sign = ("- " if value < 0 else "+ ") if pieces else ("-" if value < 0 else "")
        pieces.append(sign + (size if not name else name if size == "1" else f"{size} * {name}"))
    return pieces or ["0"]


def _factors(design: Design, coefficient: Coefficient) -> str:
    _, slot, cell = coefficient
    factors = [_power(variable, power) for variable, power in slot.powers]
    for (category, _), level in zip(slot.part.coding, cell, strict=True):
        shown = spell(Literal(design.levels[category.column][level]))
        factors.append(f"({spell(Name(category.column))} == {shown})")
    return " * ".join(factors)


def _power(variable: Variable, power: int) -> str:
    if isinstance(variable, Orthogonal):
        text = variable_key(variable)
    else:
        text = spell(variable) if isinstance(variable, Name | Call) else f"({spell(variable)})"
    return text if power == 1 else f"{text}**{power}"
