"""A formula's problem in the columns that a penalty acts on."""

from __future__ import annotations

import numpy as np

from fitline.numerics.lasso import elastic_path, largest_alpha
from fitline.numerics.ridge import Squares, Tall
from fitline.numerics.types import Floats
from fitline.problem.columns import column_ranges
from fitline.problem.formula import FormulaProblem
from fitline.text.errors import OVERFLOW, FitlineError

# Shares of a column's sum of squares. Variation below the first has lost digits in the
# cross-products; below the second it is only rounding, even in the rows.
_CANCELLED, _ROUNDING = 1e-6, 1e-26


class Penalized:
    """The training rows as a problem in the columns that the penalty acts on.

    Those are the reported columns, scaled, and not the working ones, which only span the same
    space. Arrays here leave out the intercept and follow `Design.solving_order`, in which the
    working columns are the reported ones times `_leading`, times the unit triangle `_mixing`.
    """

    def __init__(self, problem: FormulaProblem, scale: str) -> None:
        design = problem.design
        self.problem = problem
        self._intercept = design.request.intercept
        self._order = design.solving_order[int(self._intercept) :]
        if not len(self._order):
            raise FitlineError("A penalty needs a predictor to act on. Add one to the formula.")
        self._columns = np.r_[0, design.columns[self._order], design.encoder.response_column]
        self._unit = problem.design.response_scale
        # With no intercept, the response's shift is a part of the penalised coefficients.
        shift = 0.0 if self._intercept else problem.design.response_shift * self._unit
        transform = design.transform[self._order][:, self._order]
        self._leading = transform.diagonal()
        self._mixing = (transform / self._leading[:, None]).tocsr()
        self._shifted = np.isin(self._order, list(design.constant)) * shift / self._leading
        with np.errstate(all="ignore"):
            centred, self._means = self._working(centre=True)
            centred = centred.mapped(self._reported)
            plain = centred
            if not self._intercept:
                plain = self._working(centre=False)[0].mapped(self._reported)
            self._deviations = np.sqrt(self._variation(centred, plain) / centred.weight)
            self._spans = self._scaling(plain, scale)
            divisors = np.append(self._spans, 1)
            self.squares = plain.mapped(lambda columns: columns / divisors)
            if not np.isfinite(self.squares.squares).all():
                raise FitlineError(OVERFLOW)

    def largest_l1_alpha(self, l1_ratio: float) -> float:
        """The weakest elastic net that leaves nothing."""
        return largest_alpha(self.squares, l1_ratio) / self._unit

    def ridge(self, alphas: Floats) -> Floats:
        """The coefficients of the scaled columns, of shape (columns, alphas)."""
        return self.squares.ridge(alphas)[:, 0] / self._unit

    def elastic_net(self, alphas: Floats, l1_ratio: float) -> Floats:
        """As `ridge`, but these alphas weigh against the mean squared error, not the sum."""
        totals = alphas * self.squares.weight
        l1, l2 = totals * l1_ratio * self._unit, totals * (1 - l1_ratio)
        return elastic_path(self.squares, l1, l2)[0] / self._unit

    def in_formula_order(self, values: Floats) -> Floats:
        return values[np.argsort(self._order)]

    def slopes(self, scaled: Floats) -> Floats:
        """The reported coefficients but for the intercept, in the formula's order."""
        return self.in_formula_order(scaled * (self._leading / self._spans)[:, None])

    def residuals(self, scaled: Floats) -> Floats:
        """For each fit, the combination of the layout's columns that is its residual."""
        leading = scaled * self._unit / self._spans[:, None] - self._shifted[:, None]
        working = self._unmixed(leading, transposed=False)
        combinations = np.zeros((self.problem.design.width, scaled.shape[1]))
        combinations[self._columns[1:-1]], combinations[self._columns[-1]] = -working, 1
        if self._intercept:
            combinations[0] = self._means[:-1] @ working - self._means[-1]
        return combinations

    def intercepts(self, slopes: Floats) -> Floats:
        """For slopes of shape (columns, fits)."""
        if not self._intercept:
            return np.zeros(slopes.shape[1])
        return self.problem.response_mean - self.column_means() @ slopes

    def column_norms(self) -> Floats:
        """Of all the reported columns."""
        sizes = np.hypot(self.column_means(), self.column_deviations())
        return (np.append(1.0, sizes) if self._intercept else sizes) * self.squares.weight**0.5

    def column_means(self) -> Floats:
        """Of the reported columns but for the intercept, in the formula's order."""
        means = self._means[:-1]
        if self._intercept:
            means = means - self.problem.design.transform[[0]].toarray()[0, self._order]
        return self.in_formula_order(self._unmixed(means, transposed=True) / self._leading)

    def column_deviations(self) -> Floats:
        return self.in_formula_order(self._deviations / np.abs(self._leading))

    def _working(self, *, centre: bool) -> tuple[Squares, Floats]:
        return self.problem.squares_of(self._columns[1:], len(self._order), centre=centre)

    def _reported(self, working: Floats) -> Floats:
        columns = self._unmixed(working[:, :-1].T, transposed=True).T
        return np.column_stack([columns, working[:, -1] + columns @ self._shifted])

    def _unmixed(self, values: Floats, *, transposed: bool) -> Floats:
        if self._mixing.nnz == len(self._order):
            return values
        from scipy.sparse.linalg import spsolve_triangular

        mixing = self._mixing.T if transposed else self._mixing
        return spsolve_triangular(mixing, values, lower=transposed, unit_diagonal=True)

    def _variation(self, centred: Squares, plain: Squares) -> Floats:
        """Each column's sum of squares about its mean.

        Where categories stand for the intercept, a column's shift is spread over them, and its
        variation is what is left when theirs cancel.
        """
        variation, sizes = centred.squares[:-1], plain.squares[:-1]
        if self._intercept or not self.problem.design.spans_constant:
            return variation
        if isinstance(centred, Tall) and (variation < _CANCELLED * sizes).any():
            variation = (centred.root()[:, :-1] ** 2).sum(axis=0)
        return np.where(variation > _ROUNDING * sizes, variation, 0)

    def _scaling(self, plain: Squares, scale: str) -> Floats:
        spans = self._deviations
        if scale == "none":
            return self._leading
        if scale == "minmax":
            lows, highs = column_ranges(self.problem)
            spans = (highs - lows)[self._order] * self._leading
        # A constant column has no spread, so its size stands in.
        sizes = np.sqrt(plain.squares[:-1] / plain.weight)
        return np.where(spans > 0, spans, np.where(sizes > 0, sizes, 1))
