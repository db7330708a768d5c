"""Least squares from a summary, going back to the rows only as far as accuracy demands."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol, TypeVar

import numpy as np

from fitline.blocks import Floats, Integers, Mask
from fitline.numerics.extended import Double
from fitline.numerics.factors import (
    EPSILON,
    Factor,
    cholesky_factor,
    inverse_norm,
    is_dependent,
    is_rounding_noise,
    merge_triangles,
    qr_factor,
    solve_upper,
    triangle_of,
)
from fitline.numerics.moments import Moments
from fitline.numerics.refinement import residuals_of
from fitline.numerics.rows import Origin, Rows

Summary = TypeVar("Summary")
Route = Literal["fast", "refined", "careful"]

# The relative error of one cross-product, summed in tiles and then pairwise.
_SUM_ERROR = 4 * EPSILON
# Below this many cells, extra passes cost nothing that anyone would notice.
_SMALL_CELLS = 20_000
# QR treats levels as dense columns. Past this many operations it is kept for real need.
_COSTLY_QR = 2e10
_MOST_STEPS = 8


class RowPass(Protocol):
    """Runs a reducer over all the rows; with `precise`, computed columns carry their low parts."""

    def __call__(
        self,
        summarize: Callable[[Rows], Summary],
        merge: Callable[[Summary, Summary], Summary],
        *,
        precise: bool = False,
    ) -> Summary: ...


@dataclass(frozen=True)
class Problem:
    """Regress the `responses` on the `predictors`, both given as columns of `Rows`.

    Of predictors that depend on each other, the later is left out. Without `inference`, only
    the coefficients need be accurate, and not the residual sum of squares.
    """

    predictors: Integers
    responses: Integers
    origin: Origin
    inference: bool = True

    @property
    def columns(self) -> Integers:
        return np.concatenate([self.predictors, self.responses])

    def raw_lengths(self, lengths: Floats, total_weight: float) -> Floats:
        """The lengths of `columns` before the shift, which is what their rounding goes by."""
        offsets = np.zeros(max(self.columns.max(), len(self.origin.shift)) + 1)
        offsets[1 : 1 + len(self.origin.shift)] = self.origin.shift * self.origin.scales()
        return lengths + np.abs(offsets[self.columns]) * np.sqrt(total_weight)


@dataclass(frozen=True)
class Solution:
    """A least-squares fit in shifted coordinates. Indices count within `Problem.columns`.

    Attributes
    ----------
    factor : Factor
    coef : Double of shape (rank, responses)
    rss : array of shape (responses,)
    aliased : array of int
        The predictors left out.
    mix : array of shape (rank, aliased)
        Each of them as a combination of the kept predictors.
    route : {"fast", "refined", "careful"}
        Cross-products; those with refinement; or QR with refinement.
    error : float
        The estimated relative error of the least accurate result.
    exact : array of bool of shape (responses,)
        Whether the residuals are only rounding. Set where the problem asks for inference.
    """

    factor: Factor
    coef: Double
    rss: Floats
    aliased: Integers
    mix: Floats
    route: Route
    error: float
    exact: Mask


def solve(problem: Problem, moments: Moments, row_pass: RowPass) -> Solution:
    """Solve by the cheapest route whose estimated error is within the tolerance."""
    columns, size = problem.columns, len(problem.predictors)
    gram = moments.matrix().take(columns, axis=0).take(columns, axis=1)
    squares = gram.diagonal()
    small = moments.count * len(columns) <= _SMALL_CELLS
    factor = cholesky_factor(gram, size)
    solution = solution_from(factor, size, squares[size:], "fast")

    factor_error = _SUM_ERROR * inverse_norm(factor.upper)
    # The residual sum of squares is a difference of terms of this size.
    terms = squares[size:] + squares[factor.kept] @ solution.coef.high**2
    rss_error = _SUM_ERROR * float((terms / np.maximum(solution.rss, 1e-30 * terms + 1e-300)).max())
    if problem.inference:
        # Reported coefficients can be far smaller than the working ones that cancel to give them,
        # so where refinement is free it is always done.
        error, tolerance = max(factor_error, rss_error), 0.0 if small else 1e-10
    else:
        # In a near-perfect fit an intercept can be far smaller than what cancels to give it.
        error, tolerance = max(factor_error, rss_error / 1000 * small), 1e-13 if small else 1e-10
    lengths = np.sqrt(squares)
    raw_lengths = problem.raw_lengths(lengths, moments.dense[0, 0])
    suspects = solution.aliased[squares[solution.aliased] > 0]
    # A kept column that varies by little more than its own rounding may yet be dependent.
    clear = (factor.upper.diagonal() > 1e3 * EPSILON * raw_lengths[factor.kept]).all()
    clear &= factor_error * (raw_lengths[factor.kept] / lengths[factor.kept]).max(initial=1) < 1

    refine = partial(_refine, problem, row_pass, goal=1e-27 if small else 1e-19)
    costly = moments.cross is not None and moments.count * size**2 > _COSTLY_QR
    if clear and error <= tolerance and not len(suspects):
        solution = replace(solution, error=error)
    elif clear and factor_error <= (1e-12 if small else 1e-7 if costly else 1e-10):
        solution, leftover = refine(solution, suspects, factor_error, lengths)
        mix = solution.mix[:, np.isin(solution.aliased, suspects)]
        clear = is_dependent(leftover, mix, lengths, raw_lengths, suspects, factor.kept).all()
        # Only earlier columns may explain a suspect; its pivot may have hidden a real part.
        later = (factor.kept[:, None] > suspects) * np.abs(mix) * lengths[factor.kept, None]
        clear &= (later <= 1e-13 * lengths[suspects]).all()
        solution = replace(solution, route="refined")
    else:
        clear = np.False_
    if not clear:
        triangle = row_pass(partial(triangle_of, columns=columns), merge_triangles)
        factor = qr_factor(triangle, size, raw_lengths)
        solution = solution_from(factor, size, squares[size:], "careful")
        rate = _SUM_ERROR * np.sqrt(inverse_norm(factor.upper))
        solution, _ = refine(solution, np.arange(0), rate, lengths)
    if not problem.inference:
        return solution
    raw_size = raw_lengths[size:] + raw_lengths[factor.kept] @ np.abs(solution.coef.high)
    exact = is_rounding_noise(np.sqrt(solution.rss), lengths[size:], raw_size)
    return replace(solution, exact=exact)


def solution_from(factor: Factor, size: int, response_squares: Floats, route: Route) -> Solution:
    """Back-substitute, for a factor of `size` predictors followed by the responses."""
    effects = factor.projected[:, size:]
    coef = solve_upper(factor.upper, effects)
    rss = np.maximum(response_squares - np.einsum("ij,ij->j", effects, effects), 0)
    aliased, mix = factor.kept[:0], factor.upper[:, :0]
    if len(factor.kept) < size:
        aliased = np.setdiff1d(np.arange(size), factor.kept)
        mix = solve_upper(factor.upper, factor.projected[:, aliased])
    exact = np.zeros(len(rss), dtype=bool)
    return Solution(factor, Double(coef, 0 * coef), rss, aliased, mix, route, np.nan, exact)


def _refine(
    problem: Problem,
    row_pass: RowPass,
    solution: Solution,
    suspects: Integers,
    rate: float,
    lengths: Floats,
    goal: float,
) -> tuple[Solution, Floats]:
    """Correct the solution by extended-precision residuals; each pass shrinks its error by `rate`.

    The `suspects` ride along as further responses; the lengths of their residuals come back too.
    """
    factor, responses = solution.factor, len(problem.responses)
    kept = problem.predictors[factor.kept]
    suspected = np.isin(solution.aliased, suspects)
    targets = np.concatenate([len(problem.predictors) + np.arange(responses), suspects])
    start = np.concatenate([solution.coef.high, solution.mix[:, suspected]], axis=1)
    coef, previous = Double(start, 0 * start), np.inf
    for _ in range(_MOST_STEPS):
        step = partial(residuals_of, kept=kept, targets=problem.columns[targets], coef=coef)
        residuals = row_pass(step, operator.add, precise=True)
        change = solve_upper(factor.upper, residuals.gradient.high[kept], transposed=True)
        coef = coef + solve_upper(factor.upper, change)
        gained = np.einsum("ij,ij->j", change, change)
        rss = np.maximum(residuals.squares - gained, 0)
        moved = float((np.sqrt(gained) / np.maximum(lengths[targets], 1e-300)).max())
        if moved * rate <= goal or moved > previous / 4:
            break
        previous = moved
    mix = solution.mix.copy()
    mix[:, suspected] = coef.high[:, responses:]
    refined = replace(solution, coef=coef[:, :responses], rss=rss[:responses], mix=mix, error=rate)
    return refined, np.sqrt(rss[responses:])
