"""Iteratively reweighted least squares, for any rule that turns residuals into weights."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from fitline.numerics.factors import EPSILON
from fitline.numerics.merging import by_place
from fitline.numerics.moments import Moments, moments_of
from fitline.numerics.quantiles import Bracket, Tallied, quantiles
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Solved
from fitline.numerics.types import Floats
from fitline.problem.base import Reweighted
from fitline.problem.estimate import Estimate
from fitline.problem.goodness import Goodness
from fitline.problem.projection import Projection

Sizing: TypeAlias = Callable[[Rows], Floats]
Weighing: TypeAlias = Callable[[Rows, Floats], Floats]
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
        previous, median = np.inf, None
        for steps in range(1, _MOST_STEPS + 1):
            size = float(norms @ np.abs(coef))
            rounding = max(EPSILON * (64 * max(size, typical) + offset), 1e-150)
            if self._kept_rows is None:
                solved, median = self._step_in_one_pass(coef, rounding, median, previous)
            else:
                solved, median = self._step_in_memory(self._kept_rows, coef, rounding)
            scale = max(median / _NORMAL_MAD, rounding)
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

    def _step_in_memory(
        self, kept: list[Rows], coef: Floats, least_scale: float
    ) -> tuple[Solved, float]:
        """The fit under the weights that these coefficients give, and their median residual."""
        sizes_of = _sizing(self._residual(coef))
        sizes = [sizes_of(rows) for rows in kept]
        median = _median(np.concatenate(sizes))
        weigh = _weighing(self._rule, max(median / _NORMAL_MAD, least_scale))
        first, *rest = map(moments_of, map(Rows.weighted, kept, map(weigh, kept, sizes)))
        return self._solved(sizes_of, weigh, sum(rest, first)), median

    def _step_in_one_pass(
        self, coef: Floats, least_scale: float, median: float | None, moved: float
    ) -> tuple[Solved, float]:
        """As in memory, but weighing by the last step's `median` while finding this one's.

        The steps end at the same place. `moved` is how far the fit has moved since.
        """
        sizes_of = _sizing(self._residual(coef))
        if median is None:
            median, moved = self._median_in_passes(sizes_of), 0.0
        weigh = _weighing(self._rule, max(median / _NORMAL_MAD, least_scale))
        reach = 2 * moved + least_scale
        bracket = Bracket(median - reach, median + reach)

        def summarize(rows: Rows) -> tuple[Moments, Tallied]:
            sizes = sizes_of(rows)
            return moments_of(rows.weighted(weigh(rows, sizes))), bracket.tally(sizes)

        moments, near = self._problem.reduce(summarize, by_place(operator.add, bracket.merge))
        found = bracket.median(near, moments.count) if moved else median
        if found is None:
            found = self._median_in_passes(sizes_of)
        return self._solved(sizes_of, weigh, moments), found

    def _solved(self, sizes_of: Sizing, weigh: Weighing, moments: Moments) -> Solved:
        return Reweighted(
            self._problem, self._layout, lambda rows: weigh(rows, sizes_of(rows)), moments
        ).solve()

    def _median_in_passes(self, sizes_of: Sizing) -> float:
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


def _sizing(residual: Floats) -> Sizing:
    def sizes_of(rows: Rows) -> Floats:
        sizes = np.abs(rows.times(residual))
        return sizes if rows.weights is None else sizes * np.sqrt(rows.weights)

    return sizes_of


def _weighing(rule: Rule, scale: float) -> Weighing:
    def weigh(rows: Rows, sizes: Floats) -> Floats:
        return rule(sizes, scale) if rows.weights is None else rule(sizes, scale) * rows.weights

    return weigh


def _median(values: Floats) -> float:
    """Reorders the values. One partition and a maximum is far faster than `np.median`."""
    half = len(values) // 2
    values.partition(half)
    return float(values[half] if len(values) % 2 else (values[:half].max() + values[half]) / 2)
