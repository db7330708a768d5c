"""A fit on the working columns, and its translation to the coefficients that are reported."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from fitline.design.design import ONE, Design
from fitline.design.polynomials import as_float
from fitline.numerics.factors import EPSILON
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Solved
from fitline.numerics.types import Floats, Integers, Mask
from fitline.numerics.variance import row_norms

# A part of a dependency below this share of it is rounding.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Estimate:
    """Working coefficients, which predict without cancellation whatever the data's origin.

    Attributes
    ----------
    kept, aliased : array of int
        The coefficients that were and were not estimated, by index.
    working : array of shape (rank,)
        They predict the response less its shift, in its own units.
    mix : array of shape (rank, aliased)
        Each aliased working column in the kept ones.
    sizes : array of shape (coefficients,)
        The root mean square of each working column.
    """

    design: Design
    kept: Integers
    aliased: Integers
    working: Floats
    mix: Floats
    sizes: Floats

    @classmethod
    def of(cls, design: Design, solved: Solved, total_weight: float) -> Estimate:
        order = design.solving_order
        kept, aliased = order[solved.factor.kept], order[solved.aliased]
        sizes = np.empty(len(order))
        norms = row_norms(solved.factor.projected.T[: len(order)])
        sizes[order] = norms / np.sqrt(total_weight)
        shares = np.abs(solved.mix) * sizes[kept, None]
        mix = np.where(shares > 1e-12 * shares.max(axis=0, initial=0), solved.mix, 0.0)
        working = solved.coef.high[:, 0] / design.response_scale
        return cls(design, kept, aliased, working, mix, sizes)

    @classmethod
    def of_residual(cls, design: Design, residual: Floats) -> Estimate:
        """The fit with this residual, in which every coefficient counts as estimated."""
        size = len(design.names)
        return cls(
            design,
            kept=np.arange(size),
            aliased=np.arange(0),
            working=-residual[design.columns] / design.response_scale,
            mix=np.zeros((size, 0)),
            sizes=np.ones(size),
        )

    @property
    def level(self) -> float:
        """What a prediction adds to the product of a row of `Design.matrix` and `working`."""
        return self.design.response_shift

    def in_layout(self, working: Floats) -> Floats:
        """Spread rows that belong to the kept columns over the encoder's layout."""
        spread = np.zeros((self.design.width, *working.shape[1:]))
        spread[self.design.columns[self.kept]] = working
        return spread

    def unshifted(self, constant: Floats) -> Floats:
        """The working coefficients of the response itself, given those of a column of ones."""
        return self.working + self.design.response_shift * constant

    def with_aliased(self, matrix: Floats) -> Floats:
        """Write combinations of the kept coefficients as estimable ones of all of them."""
        whole = np.empty((len(matrix), len(self.sizes)))
        whole[:, self.kept], whole[:, self.aliased] = matrix, matrix @ self.mix
        return whole

    def predict(self, rows: Rows) -> Floats:
        fitted = rows.times(self._layout_coef)
        fitted += rows.origin.shift[-1]
        return fitted

    def estimable(self, matrix: Rows | Floats, absorbed: Floats | float = 0.0) -> Mask:
        """Whether each row obeys the dependencies of the training rows, and so has an answer.

        `absorbed` is the part of the rows' `probes` that their effects account for.
        """
        if not len(self.aliased):
            return np.ones(len(matrix), dtype=bool)
        return np.abs(self.probed(matrix) - absorbed).max(axis=1) <= 1

    def probed(self, matrix: Rows | Floats) -> Floats:
        return self.design.times(matrix, self.probes)

    def residual(self, unit: float | None = None) -> Floats:
        """The combination of the layout's columns that is the residual.

        It is in multiples of `unit` or, by default, scaled as the response's column is.
        """
        scale = self.design.response_scale
        combination = self.in_layout(-self.working * scale)
        combination[self.design.encoder.response_column] = 1
        return combination if unit is None else combination / (scale * unit)

    def coefficients(self, low: Floats | None = None) -> Floats:
        """The reported coefficients, summed exactly: this is where digits would cancel."""
        design = self.design
        shift = design.response_shift
        terms: list[list[tuple[Fraction, float]]] = [[] for _ in design.names]
        for place, multiple in design.constant.items():
            terms[place].append((multiple, shift))
        parts = [self.working] if low is None else [self.working, low]
        for part in parts:
            for index, value in zip(self.kept.tolist(), part.tolist(), strict=True):
                if not value:
                    continue
                for place, multiple in design.expansion[index].items():
                    terms[place].append((multiple, value))
        values = np.array([_exact_sum(products) for products in terms])
        return self._without_aliased(values[:, None])[:, 0]

    def reported(self, working: Floats) -> Floats:
        """Translate each column of a matrix over the kept columns; aliased rows are NaN."""
        spread = working
        if not np.array_equal(self.kept, np.arange(len(self.sizes))):
            spread = np.zeros((len(self.sizes), working.shape[1]))
            spread[self.kept] = working
        return self._without_aliased(self.design.expanded(spread))

    @cached_property
    def dependencies(self) -> Floats:
        """For each aliased coefficient, a combination of reported columns that is zero."""
        found = self.design.expanded(self._nulls)
        summed = self.design.expanded(np.abs(self._nulls), magnitudes=True)
        found[np.abs(found) <= 1e-12 * summed] = 0
        return np.asarray(np.linalg.solve(found[self.aliased].T, found.T).T, dtype=np.float64)

    @cached_property
    def _layout_coef(self) -> Floats:
        return self.in_layout(self.working)

    @cached_property
    def _nulls(self) -> Floats:
        nulls = np.zeros((len(self.sizes), len(self.aliased)))
        nulls[self.kept] = -self.mix
        nulls[self.aliased, np.arange(len(self.aliased))] = 1
        return nulls

    @cached_property
    def probes(self) -> Floats:
        """Two fixed random blends of the dependencies, each in units of its own rounding."""
        design, magnitudes = self.design, np.abs(self._nulls)
        shifts = np.zeros(design.width)
        origin = design.encoder.origin
        shifts[1 : 1 + len(origin.shift)] = np.abs(origin.shift) * origin.scales()
        slack = (_NEGLIGIBLE * self.sizes + 100 * EPSILON * shifts[design.columns]) @ magnitudes
        blends = np.random.default_rng(0).uniform(0.5, 1, (len(slack), 2)) / len(slack)
        probes = np.zeros((design.width, 2))
        probes[design.columns] = self._nulls / np.maximum(slack, 1e-150) @ blends
        return probes

    def _without_aliased(self, reported: Floats) -> Floats:
        """A shift can put weight on an aliased column; hand it to the columns that equal it."""
        if len(self.aliased):
            if reported[self.aliased].any():
                reported = reported - self.dependencies @ reported[self.aliased]
            reported[self.aliased] = np.nan
        return reported


def _exact_sum(products: list[tuple[Fraction, float]]) -> float:
    if all(multiple is ONE for multiple, _ in products):
        return math.fsum(value for _, value in products)
    return as_float(sum((multiple * Fraction(value) for multiple, value in products), Fraction()))


def reported_factor(design: Design, projected: Floats) -> Floats:
    """Turn `Factor.projected` into a matrix with the cross-products of the reported columns."""
    factor = projected.T[np.argsort(design.solving_order)]
    for index in design.solving_order.tolist():
        if design.expansion[index] != {index: ONE}:
            combination = {other: float(value) for other, value in design.expansion[index].items()}
            leading = combination.pop(index)
            factor[index] -= np.array(list(combination.values())) @ factor[list(combination)]
            factor[index] /= leading
    return factor.T
