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
from fitline.numerics.quantiles import Bracket, Tallied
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
_BRACKETED_ROWS = 100
_REMEMBERED, _NEAR, _MANY_ROWS = 3, 0.05, 5000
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
        first_rows = problem.encoding()(problem.dataset.sample)
        sample = first_rows.times(self._residual(0 * coef))
        apart = np.abs(sample[np.isfinite(sample) & (sample != 0)])
        typical = float(np.median(apart)) * root_weight / root_count if len(apart) else 0.0
        median = _median(_sizing(self._residual(coef))(first_rows))
        previous, history = np.inf, list[tuple[Floats, Floats]]()
        for steps in range(1, _MOST_STEPS + 1):
            size = float(norms @ np.abs(coef))
            rounding = max(EPSILON * (64 * max(size, typical) + offset), 1e-150)
            solved, used, median = self._step(coef, rounding, median, previous)
            scale = max(median / _NORMAL_MAD, rounding)
            if len(solved.aliased):
                break
            change = np.append(upper @ (solved.coef.high[:, 0] - coef) / root_count, scale - used)
            coef, moved = solved.coef.high[:, 0], float(np.linalg.norm(change))
            stalled = previous <= moved <= 10 * max(solved.error, EPSILON) * size
            if moved <= _TOLERANCE * scale or stalled:
                noise = (scale <= rounding) & (norms * np.abs(coef) <= 16 * rounding)
                return self._outcome(np.where(noise, 0, coef), scale, scale <= rounding, steps)
            # Only with many rows, and near the end, do the steps follow a pattern.
            is_smooth = problem.row_count >= _MANY_ROWS and moved < min(previous, _NEAR * scale)
            history = history[-_REMEMBERED:] if is_smooth else []
            history.append((np.append(coef, median), change))
            ahead, previous = _extrapolated(history), moved
            coef, median = ahead[:-1], float(ahead[-1])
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

    def _step(
        self, coef: Floats, least_scale: float, median: float, moved: float
    ) -> tuple[Solved, float, float]:
        """The reweighted fit, the scale of its weights, and these coefficients' median residual.

        Rows that are not kept are weighed by the last step's `median`, so that one pass will do.
        The steps end at the same place. `moved` is how far the fit has moved since.
        """
        sizes_of, kept = _sizing(self._residual(coef)), self._kept_rows
        if kept is not None:
            sizes = [sizes_of(rows) for rows in kept]
            median = _median(np.concatenate(sizes))
        scale = max(median / _NORMAL_MAD, least_scale)
        weigh = _weighing(self._rule, scale)
        if kept is not None:
            first, *rest = map(moments_of, map(Rows.weighted, kept, map(weigh, kept, sizes)))
            moments = sum(rest, first)
        else:
            # The bracket must hold some rows, however little the fit has moved.
            reach = 2 * moved + scale * _BRACKETED_ROWS / self._problem.row_count
            moments, median = self._pass(sizes_of, weigh, Bracket(median - reach, median + reach))
        problem = Reweighted(
            self._problem, self._layout, lambda rows: weigh(rows, sizes_of(rows)), moments
        )
        return problem.solve(), scale, median

    def _pass(self, sizes_of: Sizing, weigh: Weighing, bracket: Bracket) -> tuple[Moments, float]:
        def summarize(rows: Rows) -> tuple[Moments, Tallied]:
            sizes = sizes_of(rows)
            return moments_of(rows.weighted(weigh(rows, sizes))), bracket.tally(sizes)

        moments, near = self._problem.reduce(summarize, by_place(operator.add, bracket.merge))
        median = bracket.median(near, moments.count)
        return moments, self._problem.quantile_of(sizes_of, 0.5) if median is None else median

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


def _extrapolated(history: list[tuple[Floats, Floats]]) -> Floats:
    """Anderson's mixture of some steps' ends: that for which their changes would cancel."""
    ends, changes = map(np.array, zip(*history, strict=True))
    shares = np.linalg.lstsq(np.diff(changes, axis=0).T, changes[-1], rcond=1e-8)[0]
    return ends[-1] - shares @ np.diff(ends, axis=0)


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
