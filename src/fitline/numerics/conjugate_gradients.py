"""Preconditioned conjugate gradients for several right sides, with an estimate of the error."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from fitline.numerics.types import Floats

Operator: TypeAlias = Callable[[Floats], Floats]


def conjugate_gradients(
    times: Operator, precondition: Operator, right: Floats, goals: Floats, most_steps: int
) -> Floats | None:
    """Solve Sx = right until each column's error, the root of e'Se, is within its goal.

    None if that takes more steps. A small residual alone proves nothing where S is ill
    conditioned, so it is divided by the least eigenvalue that the steps have revealed: the trace
    of the inverse of their Lanczos matrix bounds the reciprocal of that.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction = precondition(residual)
    squares = _dots(residual, direction)
    trace, growth = np.zeros(len(goals)), np.ones(len(goals))
    active = squares > (1e-4 * goals) ** 2
    for _ in range(most_steps):
        if not active.any():
            break
        image = times(direction)
        curvature = _dots(direction, image)
        if not (curvature[active] > 0).all():
            return None
        step = np.divide(squares, curvature, out=np.zeros(len(goals)), where=active)
        solution += step * direction
        residual -= step * image
        preconditioned = precondition(residual)
        before, squares = squares, _dots(residual, preconditioned)
        ratio = np.divide(squares, before, out=np.zeros(len(goals)), where=active)
        direction = preconditioned + ratio * direction
        trace += step * growth
        growth = 1 + ratio * growth
        active &= ~(squares * trace <= goals**2)
    return None if active.any() else solution


def _dots(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->j", left, right)
