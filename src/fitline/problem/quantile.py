"""What the rows show about a quantile fit: its loss, and the sandwich of its coefficients."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fitline.numerics.factors import EPSILON, invert_upper
from fitline.numerics.merging import by_place
from fitline.numerics.moments import Moments, moments_of
from fitline.numerics.pinball import pinball
from fitline.numerics.rows import Origin, Rows, Tile
from fitline.numerics.solver import Layout
from fitline.numerics.types import Floats, Integers
from fitline.problem.base import Problem, Reweighted, Summary
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.goodness import Goodness
from fitline.problem.projection import Projection
from fitline.problem.quantile_search import Optimum, quantile_fits


class Balance(NamedTuple):
    """Losses are weighted means, in the response's units, and shares are of the weight."""

    goodness: Goodness
    loss: float
    constant_loss: float
    share_below: float
    share_on: float
    rows_on: int


class DensitySandwich(NamedTuple):
    """The covariance of the working coefficients over tau (1 - tau), as `root @ root.T`.

    `unknown` holds unit rows, in orthonormal coordinates: directions with no density to go by.
    `crossed` counts the rows where the upper fit lies below the lower.
    """

    root: Floats
    unknown: Floats
    crossed: int


@dataclass(frozen=True)
class QuantileProblem:
    """Least squares, `start`, decides which columns are kept."""

    start: Projection

    def fits(self, taus: list[float]) -> list[Optimum]:
        return quantile_fits(self.start.problem, self.start.solved, taus)

    def estimate(self, fit: Optimum) -> Estimate:
        working = fit.coef / self.start.problem.design.response_scale
        return replace(self.start.estimate, working=working)

    def balance(self, fit: Optimum, tau: float) -> Balance:
        problem = self.start.problem
        level = _ResponseAlone(problem).quantile(tau)
        residual, rounding = self.estimate(fit).residual(), self._in_rows(fit.error)
        rounding[problem.layout.responses] = 4 * EPSILON

        def totals(rows: Rows) -> Floats:
            errors, noise = _product_and_rounding(rows, residual, rounding)
            on = np.abs(errors) <= noise
            errors[on] = 0
            weights = np.ones(len(rows)) if rows.weights is None else rows.weights
            about_level = _response_of(rows).times(np.array([-level, 1]))
            terms = pinball(errors, tau), pinball(about_level, tau), errors < 0, on, errors**2
            return np.array([*(weights @ term for term in terms), np.count_nonzero(on)])

        *sums, rss, rows_on = problem.reduce(totals).tolist()
        loss, constant_loss, below, on = (total / problem.total_weight for total in sums)
        goodness = problem.goodness(rss, exact=bool(self.start.solved.exact[0]) or not rss)
        scale = problem.design.response_scale
        return Balance(goodness, loss / scale, constant_loss / scale, below, on, int(rows_on))

    def sandwich(self, lower: Optimum, upper: Optimum, width: float) -> DensitySandwich:
        """Hendricks and Koenker's sandwich, from the fits of two quantiles `width` apart.

        It is inv(H) J inv(H), with J = X'W²X and H = X'WFX. F holds each row's density, which is
        the width over the gap between the two fits at that row.
        """
        problem, whole = self.start.problem, self.start.problem.layout
        layout = replace(whole, predictors=self._columns, inference=False)
        gaps = partial(
            _product_and_rounding,
            combination=self._in_rows(upper.coef - lower.coef),
            rounding=self._in_rows(upper.error + lower.error),
        )

        def densities(rows: Rows, gap: Floats, noise: Floats) -> Floats:
            density = np.divide(width, gap, out=np.zeros(len(gap)), where=gap > noise)
            return density if rows.weights is None else density * rows.weights

        def sums(rows: Rows) -> tuple[Moments, int]:
            gap, noise = gaps(rows)
            weighted = rows.weighted(densities(rows, gap, noise))
            return moments_of(weighted), int(np.count_nonzero(gap < -noise))

        moments, crossed = problem.reduce(sums, by_place(operator.add))
        size = len(self._columns)
        if not moments.dense[0, 0]:
            return DensitySandwich(np.zeros((size, size)), np.eye(size), crossed)
        bread = Reweighted(problem, layout, lambda r: densities(r, *gaps(r)), moments).solve()
        inverse = np.zeros((size, len(bread.factor.kept)))
        inverse[bread.factor.kept] = invert_upper(bread.factor.upper)
        nulls = np.eye(size)[:, bread.aliased]
        nulls[bread.factor.kept] = -bread.mix
        unknown = np.linalg.qr(self.start.upper @ nulls)[0]
        half = self._meat(layout, unknown) @ inverse @ inverse.T
        root = np.asarray(np.linalg.qr(half, mode="r")).T / problem.design.response_scale
        return DensitySandwich(root, unknown.T, crossed)

    def _meat(self, layout: Layout, unknown: Floats) -> Floats:
        """A root of J. Rows along an unknown direction only settle that, so they are left out."""
        problem = self.start.problem
        if problem.dataset.cleaning.weights is None and not unknown.size:
            return self.start.upper
        directions = self._in_rows(self.start.inverse @ unknown)
        least = 1e-8 / problem.total_weight**0.5

        def squared_weights(rows: Rows) -> Floats:
            known = (np.abs(rows.times(directions)) <= least).all(axis=1)
            return known * (1.0 if rows.weights is None else rows.weights**2)

        return Reweighted(problem, layout, squared_weights).solve().factor.projected[:, :-1]

    @cached_property
    def _columns(self) -> Integers:
        return self.start.problem.layout.predictors[self.start.solved.factor.kept]

    def _in_rows(self, values: Floats) -> Floats:
        return self.start.estimate.in_layout(values)


@dataclass(frozen=True)
class _ResponseAlone(Problem):
    """The response of a formula, on a constant."""

    whole: FormulaProblem

    @cached_property
    def layout(self) -> Layout:
        origin = _last(self.whole.layout.origin)
        return Layout(np.array([0]), np.array([1]), origin, inference=False)

    @cached_property
    def moments(self) -> Moments:
        whole, both = self.whole.moments, [0, *self.whole.layout.responses]
        return Moments(whole.count, whole.dense[np.ix_(both, both)])

    def reduce(
        self,
        summarize: Callable[[Rows], Summary],
        merge: Callable[[Summary, Summary], Summary] = operator.add,
        *,
        precise: bool = False,
    ) -> Summary:
        return self.whole.reduce(lambda rows: summarize(_response_of(rows)), merge)

    def quantile(self, tau: float) -> float:
        if self.whole.dataset.cleaning.weights is not None:
            return float(quantile_fits(self, self.solve(), [tau])[0].coef[0])
        # With equal weights it is an order statistic, which is quicker to find.
        size, response = self.moments.count, np.array([0.0, 1.0])
        share = (math.ceil(tau * size) - 1) / max(size - 1, 1)
        return self.quantile_of(lambda rows: rows.times(response), share)


def _last(origin: Origin) -> Origin:
    return Origin(origin.shift[-1:], None if origin.scale is None else origin.scale[-1:])


def _response_of(rows: Rows) -> Rows:
    return Rows(rows.columns[-1:], _last(rows.origin), weights=rows.weights)


def _product_and_rounding(
    rows: Rows, combination: Floats, rounding: Floats
) -> tuple[Floats, Floats]:
    """Given a bound on the rounding of each coefficient of the combination."""
    product, noise = np.empty(len(rows)), np.empty(len(rows))
    for tile in rows.tiles():
        product[tile.span] = tile.times(combination)
        tail = None if tile.tail is None else abs(tile.tail)
        noise[tile.span] = Tile(tile.span, np.abs(tile.head, out=tile.head), tail).times(rounding)
    return product, noise
