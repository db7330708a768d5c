"""The fitted equation as text, with enough digits to reproduce the fit."""

from __future__ import annotations

import math

import numpy as np

from fitline.design.absorbed import spelled
from fitline.design.design import Coefficient, Design
from fitline.design.factors import variable_key
from fitline.design.formula.printing import as_factor, raised, signed_sum
from fitline.design.formula.syntax import Literal, Name, spell
from fitline.design.transforms import transform_for
from fitline.design.transforms.base import Basis, BasisColumn, Variable
from fitline.numerics.types import Floats
from fitline.problem.goodness import Goodness


def digits_needed(coef: Floats, norms: Floats, goodness: Goodness) -> int:
    """Digits that keep rounding within a millionth of the spread and a thousandth of the error.

    `norms` are those of the reported columns. More than 17 means that no printed form will do.
    """
    size = float(np.nansum(np.abs(coef) * norms))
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
    terms += [(1, as_factor(offset)) for offset in design.request.offsets]
    terms += [(1, f"effect[{spelled(crossing)}]") for crossing in design.request.absorbed]
    return [f"{spell(design.request.response)} =", *signed_sum(terms, digits)]


def definitions(design: Design) -> list[str]:
    """What the learned functions in the equation stand for."""
    constants, lines = design.learned.constants, {}
    for name, variable in design.request.learned_variables.items():
        if isinstance(variable, BasisColumn):
            call, key = variable.call, variable.key
        else:
            call, key = variable, name
        transform = transform_for(call)
        shown = key if isinstance(transform, Basis) and transform.defined_as_a_whole else name
        if transform.reads_rows(call) and shown not in lines:
            lines[shown] = f"{shown} = {transform.definition(variable, constants[key])}"
    return list(lines.values())


def _factors(design: Design, coefficient: Coefficient) -> str:
    _, slot, cell = coefficient
    factors = [_power(variable, power) for variable, power in slot.powers]
    for (category, _), level in zip(slot.part.coding, cell, strict=True):
        shown = spell(Literal(design.levels[category.column][level]))
        factors.append(f"({as_factor(category.computed or Name(category.column))} == {shown})")
    return " * ".join(factors)


def _power(variable: Variable, power: int) -> str:
    text = variable_key(variable) if isinstance(variable, BasisColumn) else as_factor(variable)
    return raised(text, power)
