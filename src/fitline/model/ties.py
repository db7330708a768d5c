"""The exact dependencies among a model's columns, told by column and not by coefficient."""

from __future__ import annotations

import numpy as np

from fitline.design.formula.printing import signed_sum
from fitline.design.formula.syntax import column_names
from fitline.problem.estimate import Estimate
from fitline.text.shortening import brief_listing
from fitline.text.wording import printable

_LONGEST_EQUATION = 120
_MOST_TOLD = 3


def _columns_of(estimate: Estimate, coefficients: list[int]) -> list[str]:
    terms, term_of = estimate.design.request.terms, estimate.design.term_of
    return column_names(*(f for at in coefficients if term_of[at] >= 0 for f in terms[term_of[at]]))


def ties_in_words(estimate: Estimate) -> str:
    """Write the first few, such as "total = a + b"."""
    ties: dict[str, None] = {}
    for place in np.argsort(estimate.aliased).tolist():
        ties[_tie(estimate, place)] = None
        if len(ties) > _MOST_TOLD:
            return "; ".join([*list(ties)[:_MOST_TOLD], "and more"])
    return "; ".join(ties)


def _tie(estimate: Estimate, place: int) -> str:
    names, own = estimate.design.names, int(estimate.aliased[place])
    dependency = estimate.dependencies[:, place]
    others = [index for index in np.flatnonzero(dependency).tolist() if index != own]
    columns = _columns_of(estimate, [*others, own])
    slopes = [names[at] for at in (*others, own) if estimate.design.term_of[at] >= 0]
    if slopes == columns and len(columns) > 1:
        pieces = signed_sum([(-dependency[index], names[index]) for index in others], 6)
        if len(equation := f"{names[own]} = {' '.join(pieces)}") <= _LONGEST_EQUATION:
            return printable(equation)
    if len(columns) > 1:
        return printable(f"{brief_listing(columns)} come only in certain combinations")
    limit = "never varies" if slopes == columns else "takes only certain values"
    return printable(f"{brief_listing(columns)} {limit}")
