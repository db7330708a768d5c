"""Least squares on arrays. Of many solutions that fit equally well, it gives the shortest."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitline.numerics.factors import merge_triangles
from fitline.numerics.iterative import SparseSystem, steps_worth_trying
from fitline.numerics.minimum_norm import shortest, solve_wide
from fitline.numerics.rows import Origin
from fitline.numerics.solver import Layout, Solved, solve_triangle
from fitline.numerics.types import Floats
from fitline.problem.arrays.given import TrainingArrays
from fitline.problem.arrays.memory import ArrayProblem, column_scales, in_own_units
from fitline.problem.arrays.validation import MOST_DENSIFIED_CELLS, check_finite
from fitline.problem.base import Problem
from fitline.text.errors import FitlineError

_FEWEST_STEPS = 10


@dataclass(frozen=True)
class History:
    """What more rows need of earlier ones: R of `layout.columns`, their weight and their number."""

    layout: Layout
    triangle: Floats
    total_weight: float
    row_count: int


class ArrayFit(NamedTuple):
    """`factor` has the cross-products of the centred X; with `history`, more rows can be added."""

    slopes: Floats
    intercepts: Floats
    route: str
    row_count: int
    factor: Floats | None = None
    history: History | None = None


def fit_tall(problem: Problem, *, positive: bool) -> ArrayFit:
    solved, layout = problem.solve(), problem.layout
    history = History(layout, solved.factor.projected, problem.total_weight, problem.moments.count)
    return _fit_from(solved, history, positive=positive)


def fit_more(
    before: History | None,
    data: TrainingArrays,
    *,
    intercept: bool,
    positive: bool,
    threads: int | None,
) -> ArrayFit:
    """The fit of some dense rows together with all earlier ones, to QR's accuracy."""
    origin = None if before is None else _origin_to_continue(before.layout, data, intercept)
    problem = ArrayProblem.of(*data[:3], intercept=intercept, threads=threads, origin=origin)
    triangle, rows = problem.triangle(), len(data.Y)
    weight = float(rows if data.weights is None else data.weights.sum())
    if before is not None:
        triangle = merge_triangles(before.triangle, triangle)
        weight, rows = weight + before.total_weight, rows + before.row_count
    if not np.isfinite(np.linalg.norm(triangle)):
        data.refuse_non_finite()
    solved = solve_triangle(problem.layout, triangle, weight)
    return _fit_from(solved, History(problem.layout, triangle, weight, rows), positive=positive)


def fit_wide(data: TrainingArrays, *, intercept: bool, positive: bool) -> ArrayFit:
    X, Y, x_means, y_means = data.centred(intercept=intercept)
    root = np.ones(len(X)) if data.weights is None else np.sqrt(data.weights)
    slopes, factor = solve_wide(X, Y, centred_along=root if intercept else None)
    if positive:
        slopes = _non_negative(X, Y)
    return ArrayFit(slopes, y_means - x_means @ slopes, "wide", len(X), factor)


@np.errstate(all="ignore")
def fit_large_sparse(data: TrainingArrays, *, intercept: bool) -> ArrayFit:
    system = SparseSystem(data.X, data.weights, intercept=intercept)
    if fit := _iterated(system, data, intercept, 1000 + 4 * min(data.X.shape)):
        return fit
    raise FitlineError(
        "The sparse matrix is too ill-conditioned for an iterative solution at this size. "
        "Use Ridge, or fewer columns."
    )


@np.errstate(all="ignore")
def try_iterating(data: TrainingArrays, *, intercept: bool) -> ArrayFit | None:
    """For a sparse matrix whose cross-products would be slow, if a few steps solve it."""
    if isinstance(data.X, np.ndarray) or math.prod(data.X.shape) <= MOST_DENSIFIED_CELLS:
        return None
    steps = steps_worth_trying(data.X) // data.Y.shape[1]
    if steps < _FEWEST_STEPS:
        return None
    system = SparseSystem(data.X, data.weights, intercept=intercept)
    return _iterated(system, data, intercept, steps) if system.is_even else None


def _iterated(
    system: SparseSystem, data: TrainingArrays, intercept: bool, steps: int
) -> ArrayFit | None:
    if not np.isfinite(system.means).all():
        check_finite(data.X, "X")
    check_finite(data.Y, "y")
    y_means = np.average(data.Y, axis=0, weights=data.weights) * intercept
    slopes = np.empty((data.X.shape[1], data.Y.shape[1]))
    for index, response in enumerate((data.Y - y_means).T):
        if (found := system.solve(response, steps)) is None:
            return None
        slopes[:, index] = found
    return ArrayFit(slopes, y_means - system.means @ slopes, "iterative", len(data.Y))


def _origin_to_continue(layout: Layout, data: TrainingArrays, intercept: bool) -> Origin:
    if len(layout.responses) != data.Y.shape[1] or (layout.predictors[0] == 0) != intercept:
        raise FitlineError("Every batch must have the same targets and the same fit_intercept.")
    # A fit to sparse rows left their columns unshifted.
    origin = layout.origin
    extra = (0, data.X.shape[1] + data.Y.shape[1] - len(origin.shift))
    scale = None if origin.scale is None else np.pad(origin.scale, extra, constant_values=1)
    return Origin(np.pad(origin.shift, extra), scale)


def _fit_from(solved: Solved, history: History, *, positive: bool) -> ArrayFit:
    layout = history.layout
    lead, size = int(layout.predictors[0] == 0), len(layout.predictors)
    factor, effects = solved.factor.projected[:, :size], solved.factor.projected[:, size:]
    working, centred = solved.coef.high, factor[lead:, lead:]
    if len(solved.aliased):
        working = shortest(solved, np.append(np.zeros(lead), column_scales(layout)))
    if positive and (working[lead:] < 0).any():
        slopes = _non_negative(centred, effects[lead:])
        offsets = (effects[:lead] - factor[:lead, lead:] @ slopes) / factor[:lead, :1]
        working = np.concatenate([offsets, slopes])
    if layout.origin.scale is not None:
        centred = centred / column_scales(layout)
    slopes, intercepts = in_own_units(layout, working)
    return ArrayFit(slopes, intercepts, solved.route, history.row_count, centred, history)


def _non_negative(matrix: Floats, responses: Floats) -> Floats:
    """On columns of equal length, since the solver's tolerances are absolute."""
    from scipy.optimize import nnls

    norms = np.linalg.norm(matrix, axis=0)
    norms[norms == 0] = 1
    steps = 30 * len(norms)
    found = [nnls(matrix / norms, response, maxiter=steps)[0] for response in responses.T]
    return np.column_stack(found) / norms[:, None]
