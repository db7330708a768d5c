"""`poly(x, 3)`: polynomials that are orthonormal on the training rows, as in R, or raw powers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from fitline.design.formula.printing import ALL_DIGITS, as_factor, raised, signed_sum
from fitline.design.formula.syntax import Call, Literal, Power, label, spell
from fitline.design.formula.terms import check_degree
from fitline.design.polynomials import Recurrence, as_float
from fitline.design.transforms.base import (
    SPREAD,
    Basis,
    BasisColumn,
    Constants,
    Learning,
    Pass,
    Variable,
)
from fitline.numerics.factors import merge_triangles, triangle_of
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError
from fitline.text.wording import count, quoted


class Poly(Basis):
    fixed_span = True

    def columns(self, call: Call) -> Mapping[str, Variable]:
        degree, raw = _options(call)
        name, argument, degrees = label(call), call.arguments[0], range(1, degree + 1)
        if raw:
            # formulaic counts raw columns from 0 and orthogonal ones from 1.
            return {f"{name}[{k - 1}]": Power(argument, Literal(k)) for k in degrees}
        # poly(x, 2) is the start of poly(x, 3), so the key leaves the degree out.
        key = f"poly({spell(argument)})"
        return {f"{name}[{k}]": BasisColumn(key, k, call, degree=k) for k in degrees}

    def learn(self, call: Call, sample: Floats) -> Learning:
        """Find a basis that is nearly orthogonal, then correct it by its QR on all the rows."""
        degree, _ = _options(call)
        spread = yield SPREAD
        if len(spread) <= degree:
            raise FitlineError(
                f"poly({spell(call.arguments[0])}, {degree}) needs more than {degree} different "
                f"values, and the rows have {count(len(spread), 'value')}. Use a lower degree."
            )
        trial = Recurrence.orthogonal_on(spread, degree)

        def triangle_of_trial(values: Floats) -> Floats:
            rows = Rows(trial.values(values), Origin(np.zeros(degree)))
            return triangle_of(rows, np.arange(rows.width))

        triangle = yield Pass(triangle_of_trial, merge_triangles)
        recurrence, norms = trial.orthogonalized(triangle)
        return recurrence.to_saved() | {"norms": list(norms)}

    def apply(self, values: Any, constants: Constants) -> list[Any]:
        columns = Recurrence.from_saved(constants).values(values)
        return [column / norm for column, norm in zip(columns, constants["norms"], strict=True)]

    def definition(self, variable: BasisColumn, constants: Constants) -> str:
        multiples = Recurrence.from_saved(constants).coefficients[variable.number]
        norm, x = constants["norms"][variable.number - 1], as_factor(variable.argument)
        terms = [
            (as_float(multiple) / norm, raised(x, power) if power else "")
            for power, multiple in enumerate(multiples)
        ]
        return " ".join(signed_sum(terms, ALL_DIGITS))


def _options(call: Call) -> tuple[int, bool]:
    """The degree, and whether the powers are raw."""
    options = dict(zip(("degree",), call.arguments[1:], strict=False)) | dict(call.keywords)
    given = len(call.arguments) - 1 + len(call.keywords)
    degree, raw = options.get("degree", Literal(1)), options.get("raw", Literal(False))
    if not (
        call.arguments
        and given == len(options.keys() & {"degree", "raw"})
        and isinstance(degree, Literal)
        and isinstance(raw, Literal)
        and type(degree.value) is int
        and degree.value >= 1
        and isinstance(raw.value, bool)
    ):
        raise FitlineError(
            f"Cannot read {quoted(label(call))}. Write poly(x, 3) or poly(x, 3, raw=True), "
            "with a whole degree from 1."
        )
    check_degree(degree.value, label(call))
    return degree.value, raw.value
