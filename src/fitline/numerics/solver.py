"""Least squares from a summary, going back to the rows only as far as accuracy demands."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol, TypeVar

import numpy as np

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
from fitline.numerics.refinement import plain_residuals_of, residuals_of
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats, Integers, Mask

Summary = TypeVar("Summary")
Route = Literal["fast", "refined", "careful"]

# The relative error of one cross-product, summed in tiles and then pairwise.
SUM_ERROR = 4 * EPSILON
# The relative error that is accepted rather than make another pass over a large table.
TOLERANCE = 1e-10
# Below this many cells, extra passes cost nothing that anyone would notice.
_SMALL_CELLS = 20_000
# Past this many operations, QR of sparse columns is kept for real need.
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
class Layout:
    """Regress the `responses` on the `predictors`, both given as columns of `Rows`.

    Of predictors that depend on each other, the later is left out. Without `inference`, only
    the coefficients need be accurate, and not the residual sum of squares. Columns that were
    computed inexactly have `errors`: for each column of the rows, the norm of what may be noise.
    """

    predictors: Integers
    responses: Integers
    origin: Origin
    inference: bool = True
    errors: Floats | None = None

    @property
    def columns(self) -> Integers:
        return np.concatenate([self.predictors, self.responses])

    def raw_norms(self, norms: Floats, total_weight: float) -> Floats:
        """The norms of `columns` before the shift, which is what their rounding goes by."""
        if self.errors is not None:
            # The size of a column whose rounding would be as large.
            return norms + self.errors[self.columns] * 2 / EPSILON
        return norms + self.offsets(self.columns.max() + 1)[self.columns] * np.sqrt(total_weight)

    def offsets(self, width: int) -> Floats:
        """The size of the shift of each column of the rows."""
        offsets = np.zeros(max(width, 1 + len(self.origin.shift)))
        offsets[1 : 1 + len(self.origin.shift)] = np.abs(self.origin.shift * self.origin.scales())
        return offsets


@dataclass(frozen=True)
class Solved:
    """A least-squares fit in shifted coordinates. Indices count within `Layout.columns`.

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
        Cross-products; those with refinement; or QR, refined unless it is accurate enough.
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


def solve(layout: Layout, moments: Moments, row_pass: RowPass) -> Solved:
    """Solve by the cheapest route whose estimated error is within the tolerance."""
    columns = layout.columns
    gram = moments.matrix().take(columns, axis=0).take(columns, axis=1)
    norms = np.sqrt(gram.diagonal())
    raw_norms = layout.raw_norms(norms, moments.dense[0, 0])
    small = moments.count * len(columns) <= _SMALL_CELLS
    attempt = _Attempt(layout, row_pass, norms, raw_norms, moments.count, small)
    solution = attempt.by_cross_products(gram, qr_is_costly=qr_is_costly(moments, len(columns)))
    solution = solution or attempt.by_qr(moments.dense[0, 0])
    return replace(solution, exact=attempt.is_exact(solution)) if layout.inference else solution


@dataclass(frozen=True)
class _Attempt:
    """`norms` and `raw_norms` are those of `layout.columns`, after and before the shift."""

    layout: Layout
    row_pass: RowPass
    norms: Floats
    raw_norms: Floats
    count: int
    small: bool

    @property
    def size(self) -> int:
        return len(self.layout.predictors)

    def by_cross_products(self, gram: Floats, *, qr_is_costly: bool) -> Solved | None:
        """None where the columns need QR."""
        factor = cholesky_factor(gram, self.size)
        kept, error = factor.kept, SUM_ERROR * inverse_norm(factor.upper)
        if error > (1e-12 if self.small else 1e-7 if qr_is_costly else TOLERANCE):
            return None
        # A kept column that varies by little more than its own rounding may yet be dependent.
        if (factor.upper.diagonal() <= 1e3 * EPSILON * self.raw_norms[kept]).any():
            return None
        solution = solution_from(factor, self.size, gram.diagonal()[self.size :], "fast", error)
        suspects = solution.aliased[self.norms[solution.aliased] > 0]
        rss_error = SUM_ERROR * self._cancellation(solution) ** 2
        if self.layout.inference:
            # Reported coefficients can be far smaller than the working ones that cancel to give
            # them, so where refinement is free it is always done.
            accurate, error = not self.small and rss_error <= TOLERANCE, max(error, rss_error)
        else:
            # So can an intercept in a near-perfect fit.
            accurate = not self.small or (error <= 1e-13 and rss_error <= TOLERANCE)
        if accurate and error <= TOLERANCE and not len(suspects):
            return replace(solution, error=error)

        solution, leftover = self._refined(solution, suspects, precise=self.small)
        if not self.small and self._needs_precise_residuals(solution):
            solution, leftover = self._refined(solution, suspects, precise=True)
        mix = solution.mix[:, np.isin(solution.aliased, suspects)]
        confirmed = is_dependent(leftover, mix, self.norms, self.raw_norms, suspects, kept)
        # Only earlier columns may explain a suspect; its pivot may have hidden a real part.
        later = (kept[:, None] > suspects) * np.abs(mix) * self.norms[kept, None]
        if not confirmed.all() or (later > 1e-13 * self.norms[suspects]).any():
            return None
        return replace(solution, route="refined")

    def by_qr(self, total_weight: float) -> Solved:
        summarize = partial(triangle_of, columns=self.layout.columns)
        triangle = self.row_pass(summarize, merge_triangles)
        solution = solve_triangle(self.layout, triangle, total_weight)
        rss_error = SUM_ERROR * self._cancellation(solution) * self.layout.inference
        if self.small or max(solution.error, rss_error) > TOLERANCE:
            return self._refined(solution, np.arange(0), precise=True)[0]
        return solution

    def is_exact(self, solution: Solved) -> Mask:
        used = self.raw_norms[solution.factor.kept] @ np.abs(solution.coef.high)
        own = slice(self.size, None)
        return is_rounding_noise(np.sqrt(solution.rss), self.norms[own], self.raw_norms[own] + used)

    def _cancellation(self, solution: Solved) -> float:
        """How many times longer than the residuals are the terms whose difference they are."""
        squares = self.norms**2
        terms = squares[self.size :] + squares[solution.factor.kept] @ solution.coef.high**2
        return math.sqrt((terms / np.maximum(solution.rss, 1e-40 * terms + 1e-300)).max())

    def _needs_precise_residuals(self, solution: Solved) -> bool:
        """Each float64 residual has its own rounding error, which averages out over the rows."""
        error = EPSILON * self._cancellation(solution) / math.sqrt(self.count)
        return self.layout.inference and error > TOLERANCE and not self.is_exact(solution).all()

    def _refined(
        self, solution: Solved, suspects: Integers, *, precise: bool
    ) -> tuple[Solved, Floats]:
        """Correct a solution by its residuals; each pass multiplies its error by `solution.error`.

        The `suspects` ride along as further responses; their residuals' norms come back too.
        """
        layout, upper, responses = self.layout, solution.factor.upper, len(solution.rss)
        kept = layout.predictors[solution.factor.kept]
        suspected = np.isin(solution.aliased, suspects)
        targets = np.concatenate([self.size + np.arange(responses), suspects])
        start = np.concatenate([solution.coef.high, solution.mix[:, suspected]], axis=1)
        coef, previous = Double(start, 0 * start), np.inf
        goal = 1e-27 if self.small else SUM_ERROR * min(1, TOLERANCE / solution.error)
        step = residuals_of if precise else plain_residuals_of
        for _ in range(_MOST_STEPS):
            summarize = partial(step, kept=kept, targets=layout.columns[targets], coef=coef)
            residuals = self.row_pass(summarize, operator.add, precise=precise)
            change = solve_upper(upper, residuals.gradient.high[kept], transposed=True)
            coef = coef + solve_upper(upper, change)
            gained = np.einsum("ij,ij->j", change, change)
            rss = np.maximum(residuals.squares - gained, 0)
            # An error is judged beside the terms of the fit, which may be far larger than y.
            sizes = self.norms[targets] + self.norms[solution.factor.kept] @ np.abs(coef.high)
            moved = float((np.sqrt(gained) / np.maximum(sizes, 1e-300)).max())
            if moved * solution.error <= goal or moved > previous / 4:
                break
            previous = moved
        mix = solution.mix.copy()
        mix[:, suspected] = coef.high[:, responses:]
        refined = replace(solution, coef=coef[:, :responses], rss=rss[:responses], mix=mix)
        return refined, np.sqrt(rss[responses:])


def qr_is_costly(moments: Moments, width: int) -> bool:
    """QR treats every level as a dense column."""
    return moments.cross is not None and moments.count * width**2 > _COSTLY_QR


def solve_triangle(layout: Layout, triangle: Floats, total_weight: float) -> Solved:
    """Solve from R of `layout.columns`, with no refinement."""
    size, norms = len(layout.predictors), np.linalg.norm(triangle, axis=0)
    factor = qr_factor(triangle, size, layout.raw_norms(norms, total_weight))
    error = SUM_ERROR * math.sqrt(inverse_norm(factor.upper))
    return solution_from(factor, size, norms[size:] ** 2, "careful", error)


def solution_from(
    factor: Factor, size: int, response_squares: Floats, route: Route, error: float = math.nan
) -> Solved:
    """Back-substitute, for a factor of `size` predictors followed by the responses."""
    effects = factor.projected[:, size:]
    coef = solve_upper(factor.upper, effects)
    rss = np.maximum(response_squares - np.einsum("ij,ij->j", effects, effects), 0)
    if factor.leftover is not None:
        rss = factor.leftover**2
    aliased, mix = factor.kept[:0], factor.upper[:, :0]
    if len(factor.kept) < size:
        aliased = np.setdiff1d(np.arange(size), factor.kept)
        mix = solve_upper(factor.upper, factor.projected[:, aliased])
    exact = np.zeros(len(rss), dtype=bool)
    return Solved(factor, Double(coef, 0 * coef), rss, aliased, mix, route, error, exact)
