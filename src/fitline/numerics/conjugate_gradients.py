"""Preconditioned conjugate gradients for several right sides, with an estimate of the error."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from fitline.numerics.types import Floats

Operator: TypeAlias = Callable[[Floats], Floats]
# The estimate of the error does not fall at every step, but never rises so far before a breakdown.
_DIVERGED = 1e4


class Approximation(NamedTuple):
    """`errors` has an estimate of the root of e'Se for each column."""

    solution: Floats
    errors: Floats


def conjugate_gradients(
    times: Operator, precondition: Operator, right: Floats, goals: Floats, most_steps: int
) -> Approximation:
    """Solve Sx = right until each column's error is within its goal, or can fall no further.

    A small residual alone proves nothing where S is ill conditioned, so it is divided by the least
    eigenvalue that the steps have revealed: the trace of the inverse of their Lanczos matrix
    bounds the reciprocal of that. If S is singular, the steps diverge once they reach rounding,
    so the best of them is kept.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction = precondition(residual)
    squares = _dots(residual, direction)
    trace, growth = np.zeros(len(goals)), np.ones(len(goals))
    active = squares > (1e-4 * goals) ** 2
    best = Approximation(solution.copy(), np.where(active, np.inf, 1e-4 * goals))
    for _ in range(most_steps):
        if not active.any():
            break
        image = times(direction)
        curvature = _dots(direction, image)
        active &= curvature > 0
        step = np.divide(squares, curvature, out=np.zeros(len(goals)), where=active)
        solution += step * direction
        residual -= step * image
        preconditioned = precondition(residual)
        before, squares = squares, _dots(residual, preconditioned)
        ratio = np.divide(squares, before, out=np.zeros(len(goals)), where=active)
        direction = preconditioned + ratio * direction
        trace += step * growth
        growth = 1 + ratio * growth
        errors = np.sqrt(np.abs(squares) * trace)
        better = active & (errors < best.errors)
        np.copyto(best.solution, solution, where=better)
        best.errors[better] = errors[better]
        active &= (errors > goals) & (errors < _DIVERGED * best.errors)
    return best


def _dots(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->j", left, right)
