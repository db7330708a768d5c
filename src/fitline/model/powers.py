"""The option `degree`: every power and product of a formula's numeric predictors."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement

from fitline.design.factors import Numeric
from fitline.design.formula.syntax import MOST_COLUMNS, Call, Literal, Node, Power
from fitline.design.formula.terms import Term
from fitline.design.request import Request
from fitline.design.transforms.base import BasisColumn
from fitline.text.errors import FitlineError
from fitline.text.wording import count, quoted


def curved_predictors(request: Request) -> list[Node]:
    """The predictors that a degree raises: the numeric ones that stand as terms by themselves."""
    for part in request.parts:
        for monomial in part.monomials():
            in_basis = any(isinstance(variable, BasisColumn) for variable, _ in monomial)
            if in_basis or sum(power for _, power in monomial) > 1:
                raise FitlineError(
                    f"The term {quoted(request.term_label(part.term))} is already a power or a "
                    "product, and a degree adds those itself. List the predictors plainly."
                )
    alone = [term[0] for term in request.terms if len(term) == 1]
    nodes = [node for node in alone if isinstance(request.factors[node], Numeric)]
    if not nodes:
        raise FitlineError("A degree needs a numeric predictor to raise, and the formula has none.")
    return nodes


def polynomial_size(predictors: int, degree: int) -> int:
    """The number of powers and products, without the constant."""
    return math.comb(predictors + degree, degree) - 1


def check_polynomial_size(predictors: int, degree: int) -> None:
    if (size := polynomial_size(predictors, degree)) > MOST_COLUMNS:
        raise FitlineError(
            f"Degree {degree} in {count(predictors, 'predictor')} makes {count(size, 'term')}, "
            f"past the limit of {MOST_COLUMNS:,}. Use a lower degree or fewer predictors."
        )


def polynomial_request(request: Request, degree: int) -> Request:
    nodes = curved_predictors(request)
    check_polynomial_size(len(nodes), degree)
    added = [
        _term(Counter(factors))
        for total in range(2, degree + 1)
        for factors in combinations_with_replacement(nodes, total)
    ]
    return replace(request, terms=tuple(sorted([*request.terms, *added], key=len)))


def _term(powers: Counter[Node]) -> Term:
    return tuple(n if k == 1 else Call("I", (Power(n, Literal(k)),)) for n, k in powers.items())
