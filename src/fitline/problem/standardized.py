"""The coefficients that the same fit has when its columns are standardised before they multiply."""

from __future__ import annotations

import math
from collections.abc import Hashable
from fractions import Fraction
from itertools import product
from typing import TypeAlias

import numpy as np

from fitline.design.design import Coefficient
from fitline.numerics.types import Floats
from fitline.problem.columns import column_means_and_deviations
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.goodness import Goodness

Product: TypeAlias = frozenset[tuple[Hashable, int]]
"""Numeric variables and indicators of levels, each with its power."""


def standardized_coefficients(
    problem: FormulaProblem, estimate: Estimate, coef: Floats, goodness: Goodness
) -> Floats:
    """In deviations of the response. With x = mean + deviation z, each product is multiplied out.

    A product whose lower terms are not all in the model counts as a column of its own, since
    centring its factors would make another model.
    """
    means, deviations = column_means_and_deviations(problem)
    products = [_product_of(coefficient) for coefficient in problem.design.coefficients]
    places = {factors: place for place, factors in enumerate(products)}
    exact = _exact_coefficients(estimate, coef)
    centred, spreads = list(exact), deviations.copy()
    for place, factors in enumerate(products):
        lower = _lower_products(factors)
        if not lower or not all(each in places for each in lower):
            continue
        alone = {factor: places[frozenset({(factor, 1)})] for factor, _ in factors}
        degree = sum(power for _, power in factors)
        # Deviations divide by n - 1, as R's scale() has them. The response's cancels one of these.
        spreads[place] = (goodness.n_obs / max(goodness.n_obs - 1, 1)) ** ((degree - 1) / 2)
        spreads[place] *= math.prod(deviations[alone[factor]] ** k for factor, k in factors)
        for each in lower:
            multiple, kept = exact[place], dict(each)
            for factor, power in factors:
                left = kept.get(factor, 0)
                multiple *= math.comb(power, left) * Fraction(means[alone[factor]]) ** (
                    power - left
                )
            centred[places[each]] += multiple
    scaled = np.where(np.isnan(coef), np.nan, np.array(centred, dtype=np.float64)) * spreads
    return scaled * math.sqrt(goodness.total_weight) / (goodness.centered or np.nan)


def _product_of(coefficient: Coefficient) -> Product:
    slot = coefficient.slot
    levels = zip((category for category, _ in slot.part.coding), coefficient.cell, strict=True)
    return frozenset([*slot.powers, *((level, 1) for level in levels)])


def _lower_products(factors: Product) -> list[Product]:
    """Those that centring the factors brings in, but for the constant."""
    choices = product(*([(factor, k) for k in range(power + 1)] for factor, power in factors))
    lower = (frozenset((factor, k) for factor, k in choice if k) for choice in choices)
    return [each for each in lower if each and each != factors]


def _exact_coefficients(estimate: Estimate, coef: Floats) -> list[Fraction]:
    """Far from the origin, rounded coefficients would cancel to nothing as they are centred."""
    design = estimate.design
    if len(estimate.aliased) or not design.request.intercept:
        return [Fraction(value) for value in np.nan_to_num(coef).tolist()]
    exact = [Fraction()] * len(coef)
    for index, value in zip(estimate.kept.tolist(), estimate.working.tolist(), strict=True):
        for place, multiple in design.expansion[index].items():
            exact[place] += multiple * Fraction(value)
    return [value if rounded else Fraction() for value, rounded in zip(exact, coef, strict=True)]
