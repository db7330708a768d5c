"""Least squares at every degree of a polynomial. They are nested, so one factor fits them all."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fitline.numerics.factors import Factor, qr_factor
from fitline.numerics.solver import solution_from
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem


def fits_by_degree(problem: FormulaProblem, top: int) -> tuple[list[Estimate], Floats]:
    """The fit of each degree up to `top`, and its training RMSE."""
    design = problem.design
    powers = [max(1, sum(k for _, k in c.slot.powers)) for c in design.coefficients]
    places = np.argsort(np.array(powers)[design.solving_order], kind="stable")
    order, size = design.solving_order[places], len(places)
    layout = replace(problem.layout, predictors=design.columns[order])
    triangle = _triangle(problem.triangle()[:, np.append(places, size)])
    norms, weight = np.linalg.norm(triangle, axis=0), problem.total_weight
    factor = qr_factor(triangle, size, layout.raw_norms(norms, weight))
    sizes = np.empty(size)
    sizes[order] = norms[:-1] / np.sqrt(weight)
    fits, ranks = [], []
    for width in np.searchsorted(np.sort(powers), np.arange(1, top + 1), side="right").tolist():
        rank = int(np.searchsorted(factor.kept, width))
        projected = factor.projected[:rank, np.append(np.arange(width), size)]
        leading = Factor(factor.kept[:rank], factor.upper[:rank, :rank], projected)
        solution = solution_from(leading, width, norms[-1:] ** 2, "careful")
        working = solution.coef.high[:, 0] / problem.design.response_scale
        kept, aliased = order[leading.kept], order[solution.aliased]
        fits.append(Estimate(design, kept, aliased, working, solution.mix, sizes))
        ranks.append(rank)
    # Summed from the top degree down, the errors neither cancel nor ever rise with the degree.
    columns = _triangle(triangle[:, np.append(factor.kept, size)])
    left = np.append(np.cumsum(columns[::-1, -1] ** 2)[::-1], 0)
    return fits, problem.rmse(left[ranks])


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))
