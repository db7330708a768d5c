"""The shortest least-squares solution, which scikit-learn's users expect where many fit."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import linalg

from fitline.numerics.factors import inverse_norm
from fitline.numerics.solver import Solved
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_norms

_RANK_RESOLUTION = 1e-13


def shortest(solution: Solved, scales: Floats) -> Floats:
    """Every predictor's coefficient, least in length once multiplied by `scales`."""
    kept, aliased = solution.factor.kept, solution.aliased
    if not len(aliased):
        return solution.coef.high
    coef = np.zeros((len(scales), solution.coef.high.shape[1]))
    coef[kept] = solution.coef.high
    nulls = np.zeros((len(scales), len(aliased)))
    # Rounding in a dependency would otherwise trade a huge coefficient for a wrong fit.
    shares = np.abs(solution.mix) * np.linalg.norm(solution.factor.upper, axis=0)[:, None]
    nulls[kept] = np.where(shares > 1e-13 * shares.max(axis=0, initial=0), -solution.mix, 0)
    nulls[aliased, np.arange(len(aliased))] = 1
    return coef - nulls @ _graded_solve(nulls * scales[:, None], coef * scales[:, None])


def _graded_qr(matrix: Floats) -> tuple[Floats, Floats, Any]:
    """QR that stays accurate for rows of very different sizes: largest first, and pivoted."""
    order = np.argsort(-np.abs(matrix).max(axis=1), kind="stable")
    basis, upper, pivots = linalg.qr(matrix[order], mode="economic", pivoting=True)
    return basis[np.argsort(order)], upper, pivots


def _graded_solve(matrix: Floats, right: Floats) -> Floats:
    basis, upper, pivots = _graded_qr(matrix)
    return linalg.solve_triangular(upper, basis.T @ right)[np.argsort(pivots)]


def solve_wide(
    matrix: Floats, responses: Floats, *, centred_along: Floats | None
) -> tuple[Floats, Floats]:
    """Solve with more columns than rows, never forming a columns × columns matrix.

    `centred_along` is the direction that centring removed from every column. Returns the
    coefficients and a small factor with the matrix's nonzero singular values.
    """
    if centred_along is not None:
        matrix, responses = (_without(centred_along, values) for values in (matrix, responses))
    with np.errstate(all="ignore"):
        gram = matrix @ matrix.T
    upper, failed = linalg.lapack.dpotrf(gram)
    if len(gram) and not failed and gram.diagonal().min() > 1e-250 and inverse_norm(upper) < 1e6:
        coef = matrix.T @ linalg.cho_solve((upper, False), responses)
        return coef + matrix.T @ linalg.cho_solve((upper, False), responses - matrix @ coef), upper
    # The rank is decided on columns of equal length, so that units do not matter.
    norms = row_norms(matrix.T)
    left, values, right = np.linalg.svd(matrix / np.where(norms, norms, 1), full_matrices=False)
    rank = int((values > _RANK_RESOLUTION * values.max(initial=0)).sum())
    if rank == 0:
        return np.zeros((matrix.shape[1], responses.shape[1])), np.empty((0, 0))
    targets = left[:, :rank].T @ responses / values[:rank, None]
    basis, upper, pivots = _graded_qr(right[:rank].T * norms[:, None])
    return basis @ linalg.solve_triangular(upper, targets[pivots], trans="T"), upper * values[
        pivots
    ]


def _without(direction: Floats, values: Floats) -> Floats:
    """Reflect `direction` onto the first axis and drop that row, which is then zero."""
    mirror = direction / np.linalg.norm(direction)
    mirror[0] += 1
    return values[1:] - np.outer(mirror[1:] / mirror[0], mirror @ values)
