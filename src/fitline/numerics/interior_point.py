"""The Frisch-Newton interior point method for quantile regression (Portnoy and Koenker, 1997).

It solves the dual, to maximise y'a subject to X'a = (1 - tau) X'1 and a + s = 1 with a, s >= 0, by
Mehrotra's predictor and corrector. The residual is w - z, and at the optimum a z = s w = 0.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from fitline.numerics.pinball import Program, scaled_rows
from fitline.numerics.types import Floats

_MOST_STEPS = 100
_TO_BOUNDARY = 0.9995
_SETTLED, _FEWEST_FREE = 0.01, 30
# In typical residuals: the jitter that orders the ties, and a gap small enough to show that order.
_JITTER, _GAP = 1e-6, 1e-8


class _Point(NamedTuple):
    a: Floats
    s: Floats
    z: Floats
    w: Floats

    @property
    def gap(self) -> float:
        return float(self.a @ self.z + self.s @ self.w)


class _Step(NamedTuple):
    a: Floats
    z: Floats
    w: Floats


def nearness(program: Program, tau: float, start: Floats) -> Floats:
    """A score for each row, highest for those through which the optimum passes.

    It need not be right: the simplex only starts from it.
    """
    X, residuals = program.X, program.y - program.X @ start
    sizes = np.abs(residuals[residuals != 0])
    typical = np.partition(sizes, len(sizes) // 2)[len(sizes) // 2] if len(sizes) else 1.0
    jitter = program.jitter / np.median(np.abs(program.jitter[:: 1 + len(program) // 99]))
    target = (1 - tau) * (np.ones(len(program)) @ X)
    rows, scores = np.arange(len(program)), np.zeros(len(program))
    with np.errstate(all="ignore"):
        point = _central(residuals / typical + _JITTER * jitter, mu=3)
        for _ in range(_MOST_STEPS):
            moved = _advanced(X, target, point)
            if moved is None:
                break
            point = moved
            scores[rows] = 1 / (point.z / point.a + point.w / point.s)
            if point.gap < _GAP or _shows_vertex(point, X.shape[1]):
                break
            # Rows that have all but reached a bound stay there, and cost nothing more.
            is_free = point.a * point.s > _SETTLED
            if _FEWEST_FREE * X.shape[1] < np.count_nonzero(is_free) < len(rows) / 2:
                target = target - np.where(is_free, 0, point.a.round()) @ X
                free = np.flatnonzero(is_free)
                X, rows, point = X[free], rows[free], _Point(*(part[free] for part in point))
    return scores


def _shows_vertex(point: _Point, size: int) -> bool:
    """Whether the dual has left its bounds for no more rows than a vertex has."""
    return point.gap < 1e-2 and int(np.count_nonzero(point.a * point.s > _SETTLED)) <= size


def _central(residuals: Floats, mu: float) -> _Point:
    """The point with these residuals and a z = s w = mu. Far rows start at their bounds."""
    half = np.abs(residuals) / 2
    least = mu + mu * mu / (np.sqrt(mu * mu + half * half) + half)
    z, w = least + np.maximum(-residuals, 0), least + np.maximum(residuals, 0)
    return _Point(mu / z, mu / w, z, w)


def _advanced(X: Any, target: Floats, point: _Point) -> _Point | None:
    """None where arithmetic can go no further."""
    a, s, z, w = point
    za, ws = z / a, w / s
    weights = 1 / (za + ws)
    gram = X.T @ scaled_rows(X, weights)
    gram = gram.toarray() if sparse.issparse(gram) else gram
    # A flat optimum makes this singular in the limit.
    gram[np.diag_indices(len(gram))] *= 1 + 1e-13
    factor, failed = lapack.dpotrf(gram)
    if failed:
        return None

    def newton(z_change: Floats, w_change: Floats) -> _Step:
        """Given what z and w would change by if a did not."""
        pull = weights * (z_change - w_change)
        coef = lapack.dpotrs(factor, (a + pull) @ X - target)[0]
        da = pull - weights * (X @ coef)
        return _Step(da, z_change - za * da, w_change + ws * da)

    affine = newton(-z, -w)
    gap = point.gap
    mu = (_moved(point, affine).gap / gap) ** 3 * gap / (2 * len(a))
    step = newton((mu - affine.a * affine.z) / a - z, (mu + affine.a * affine.w) / s - w)
    moved = _moved(point, step)
    return moved if np.isfinite(moved.gap) else None


def _moved(point: _Point, step: _Step) -> _Point:
    a, s, z, w = point
    primal = _TO_BOUNDARY / max(_TO_BOUNDARY, -(step.a / a).min(), (step.a / s).max())
    dual = _TO_BOUNDARY / max(_TO_BOUNDARY, -(step.z / z).min(), -(step.w / w).min())
    da = primal * step.a
    return _Point(a + da, s - da, z + dual * step.z, w + dual * step.w)
