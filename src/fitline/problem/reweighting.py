"""Iteratively reweighted least squares, for any rule that turns residuals into weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from fitline.numerics.factors import EPSILON
from fitline.numerics.moments import moments_of
from fitline.numerics.quantiles import quantiles
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Solved
from fitline.numerics.types import Floats
from fitline.problem.base import Reweighted
from fitline.problem.estimate import Estimate
from fitline.problem.goodness import Goodness
from fitline.problem.projection import Projection

_NORMAL_MAD = 0.6745
_TOLERANCE = 1e-10
_MOST_STEPS = 2000
# Up to this many cells, the rows are kept between steps and not read again.
_KEPT_CELLS = 2**24


class Rule(Protocol):
    def __call__(self, sizes: Floats, scale: float, /) -> Floats:
        """Each row's weight, from 0 to 1, given the size of its residual and their scale."""


class Converged(NamedTuple):
    """`scale` is the MAD estimate of the residuals' deviation, in the response's units."""

    estimate: Estimate
    goodness: Goodness
    scale: float
    scale_is_rounding: bool
    steps: int
    n_downweighted: int


class Reweighting:
    """Works on rows in memory if they are few enough, and otherwise in passes."""

    def __init__(self, start: Projection, rule: Rule) -> None:
        self._start, self._problem, self._rule = start, start.problem, rule
        whole = start.problem.layout
        kept = whole.predictors[start.solved.factor.kept]
        self._layout = replace(whole, predictors=kept, inference=False)

    def converge(self) -> Converged | None:
        """None if the weights do not settle, or leave some coefficient with no rows."""
        problem, solved = self._problem, self._start.solved
        upper, coef = solved.factor.upper, solved.coef.high[:, 0]
        root_count, root_weight = problem.row_count**0.5, problem.total_weight**0.5
        norms = np.linalg.norm(upper, axis=0) / root_count
        offset = (
            abs(problem.design.response_shift * problem.design.response_scale)
            * root_weight
            / root_count
        )
        # Where most responses are equal, the coefficients and the scale shrink to zero together.
        sample = problem.encoding()(problem.dataset.sample).times(self._residual(0 * coef))
        apart = np.abs(sample[np.isfinite(sample) & (sample != 0)])
        typical = float(np.median(apart)) * root_weight / root_count if len(apart) else 0.0
        previous = np.inf
        for steps in range(1, _MOST_STEPS + 1):
            size = float(norms @ np.abs(coef))
            rounding = max(EPSILON * (64 * max(size, typical) + offset), 1e-150)
            solved, scale = self._step(coef, rounding)
            if len(solved.aliased):
                break
            moved = float(np.linalg.norm(upper @ (solved.coef.high[:, 0] - coef))) / root_count
            coef = solved.coef.high[:, 0]
            stalled = previous <= moved <= 10 * max(solved.error, EPSILON) * size
            if moved <= _TOLERANCE * scale or stalled:
                noise = (scale <= rounding) & (norms * np.abs(coef) <= 16 * rounding)
                return self._outcome(np.where(noise, 0, coef), scale, scale <= rounding, steps)
            previous = moved
        return None

    @cached_property
    def _kept_rows(self) -> list[Rows] | None:
        problem = self._problem
        if problem.row_count * (len(problem.design.encoder.slots.all) + 2) > _KEPT_CELLS:
            return None
        return problem.reduce(lambda rows: [rows])

    def _residual(self, coef: Floats) -> Floats:
        combination = np.zeros(self._problem.design.width)
        combination[self._layout.predictors], combination[self._layout.responses] = -coef, 1
        return combination

    def _step(self, coef: Floats, least_scale: float) -> tuple[Solved, float]:
        """The scale of these coefficients' residuals, and the fit under the weights it gives."""
        sizes_of, rule, kept = _sizing(self._residual(coef)), self._rule, self._kept_rows
        if kept is None:
            median = self._median_in_passes(sizes_of)
        else:
            sizes = [sizes_of(rows) for rows in kept]
            median = _median(np.concatenate(sizes))
        scale = max(median / _NORMAL_MAD, least_scale)

        def weights(rows: Rows, sizes: Floats) -> Floats:
            return rule(sizes, scale) if rows.weights is None else rule(sizes, scale) * rows.weights

        moments = None
        if kept is not None:
            weighted = map(Rows.weighted, kept, map(weights, kept, sizes))
            first, *rest = map(moments_of, weighted)
            moments = sum(rest, first)
        problem = Reweighted(
            self._problem, self._layout, lambda rows: weights(rows, sizes_of(rows)), moments
        )
        return problem.solve(), scale

    def _median_in_passes(self, sizes_of: Callable[[Rows], Floats]) -> float:
        found = quantiles(
            lambda summarize, merge: self._problem.reduce(
                lambda rows: summarize([sizes_of(rows)]), merge
            ),
            [0.5],
        )
        return float(found[0][0])

    def _outcome(self, coef: Floats, scale: float, is_rounding: bool, steps: int) -> Converged:
        problem, sizes_of, rule = self._problem, _sizing(self._residual(coef)), self._rule

        def totals(rows: Rows) -> Floats:
            sizes = sizes_of(rows)
            return np.array([sizes @ sizes, np.count_nonzero(rule(sizes, scale) < 1)])

        rss, downweighted = problem.reduce(totals)
        return Converged(
            replace(self._start.estimate, working=coef / problem.design.response_scale),
            problem.goodness(float(rss), exact=bool(self._start.solved.exact[0])),
            scale / problem.design.response_scale,
            is_rounding,
            steps,
            int(downweighted),
        )


def _sizing(residual: Floats) -> Callable[[Rows], Floats]:
    def sizes_of(rows: Rows) -> Floats:
        sizes = np.abs(rows.times(residual))
        return sizes if rows.weights is None else sizes * np.sqrt(rows.weights)

    return sizes_of


def _median(values: Floats) -> float:
    """Reorders the values. One partition and a maximum is far faster than `np.median`."""
    half = len(values) // 2
    values.partition(half)
    return float(values[half] if len(values) % 2 else (values[:half].max() + values[half]) / 2)
