"""Ridge, lasso and elastic net fits of a formula."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fitline.model.assembly import assemble, goodness_of
from fitline.model.estimate import Estimate
from fitline.model.least_squares import Fit
from fitline.model.options import FitOptions
from fitline.model.scaling import column_ranges
from fitline.model.state import Method
from fitline.model.statistics import Uncertainty
from fitline.model.study import Study
from fitline.model.training import Training
from fitline.model.wide import WideTraining
from fitline.numerics.factors import merge_triangles, triangle_of
from fitline.numerics.lasso import elastic_path, largest_alpha
from fitline.numerics.ridge import Squares, Tall, Wide
from fitline.numerics.scoring import squares_from_moments, squares_from_rows
from fitline.numerics.types import Floats
from fitline.text.display import plain_number
from fitline.text.errors import OVERFLOW, FitlineError, Note

NAMES = {"ridge": "ridge regression", "lasso": "lasso", "elasticnet": "elastic net"}
_SCALES = {
    "standard": "standardised columns",
    "minmax": "columns scaled from 0 to 1",
    "none": "the columns in their own units",
}
_REASON = "a penalty biases the coefficients on purpose"


def l1_ratio_of(options: FitOptions) -> float:
    return float({"ridge": 0, "lasso": 1}.get(options.method, options.l1_ratio or 0.5))


def penalty_scale(options: FitOptions) -> str:
    return "none" if options.unscaled else options.scale or "standard"


def describe_scale(options: FitOptions) -> str:
    return _SCALES[penalty_scale(options)]


class Penalized:
    """The training rows as a problem in the columns that the penalty acts on.

    Those are the reported columns, scaled, and not the working ones, which only span the same
    space. Arrays here leave out the intercept and follow `Design.solving_order`, in which the
    working columns are the reported ones times `_leading`, times the unit triangle `_mixing`.
    """

    def __init__(self, training: Training, options: FitOptions) -> None:
        design = training.design
        self.training, self.options = training, options
        self._intercept = design.request.intercept
        self._order = design.solving_order[int(self._intercept) :]
        if not len(self._order):
            raise FitlineError("A penalty needs a predictor to act on. Add one to the formula.")
        self._columns = np.r_[0, design.columns[self._order], design.encoder.response_column]
        self._unit = float(design.encoder.origin.scales()[-1])
        # With no intercept, the response's shift is a part of the penalised coefficients.
        shift = design.encoder.origin.shift[-1] * self._unit * (not self._intercept)
        transform = design.transform[self._order][:, self._order]
        self._leading = transform.diagonal()
        self._mixing = (transform / self._leading[:, None]).tocsr()
        self._shifted = np.isin(self._order, list(design.constant)) * shift / self._leading
        with np.errstate(all="ignore"):
            centred, self._means = self._working(centre=True)
            centred = centred.mapped(self._reported)
            self._deviations = np.sqrt(centred.squares[:-1] / centred.weight)
            plain = centred
            if not self._intercept:
                plain = self._working(centre=False)[0].mapped(self._reported)
            self._spans = self._scaling(plain)
            divisors = np.append(self._spans, 1)
            self.squares = plain.mapped(lambda columns: columns / divisors)
            if not np.isfinite(self.squares.squares).all():
                raise FitlineError(OVERFLOW)

    def largest_alpha(self) -> float:
        """A penalty that leaves nothing, or for ridge next to nothing."""
        if self.options.method == "ridge":
            return 100 * float(self.squares.squares[:-1].sum())
        return largest_alpha(self.squares, l1_ratio_of(self.options)) / self._unit

    def solve(self, alphas: Floats) -> Floats:
        """The coefficients of the scaled columns, of shape (columns, alphas)."""
        if self.options.method == "ridge":
            return self.squares.ridge(alphas)[:, 0] / self._unit
        ratio, totals = l1_ratio_of(self.options), alphas * self.squares.weight
        path, _ = elastic_path(self.squares, totals * ratio * self._unit, totals * (1 - ratio))
        return path / self._unit

    def in_formula_order(self, values: Floats) -> Floats:
        return values[np.argsort(self._order)]

    def slopes(self, scaled: Floats) -> Floats:
        """The reported coefficients but for the intercept, in the formula's order."""
        return self.in_formula_order(scaled * (self._leading / self._spans)[:, None])

    def residuals(self, scaled: Floats) -> Floats:
        """For each fit, the combination of the layout's columns that is its residual."""
        leading = scaled * self._unit / self._spans[:, None] - self._shifted[:, None]
        working = self._unmixed(leading, transposed=False)
        combinations = np.zeros((self.training.design.width, scaled.shape[1]))
        combinations[self._columns[1:-1]], combinations[self._columns[-1]] = -working, 1
        if self._intercept:
            combinations[0] = self._means[:-1] @ working - self._means[-1]
        return combinations

    def residual_squares(self, combinations: Floats) -> Floats:
        if isinstance(self.training, WideTraining):
            return ((self.training.matrix @ combinations) ** 2).sum(axis=0)
        squares = squares_from_moments(self.training.moments, combinations)
        if squares is None:
            return self.training.row_pass(partial(squares_from_rows, combinations), operator.add)
        return squares

    def column_means(self) -> Floats:
        """Of the reported columns but for the intercept, in the formula's order."""
        means = self._means[:-1]
        if self._intercept:
            means = means - self.training.design.transform[[0]].toarray()[0, self._order]
        return self.in_formula_order(self._unmixed(means, transposed=True) / self._leading)

    def column_deviations(self) -> Floats:
        return self.in_formula_order(self._deviations / np.abs(self._leading))

    def _working(self, *, centre: bool) -> tuple[Squares, Floats]:
        training, columns, size = self.training, self._columns, len(self._order)
        if not isinstance(training, WideTraining):
            sums = training.moments.matrix()[np.ix_(columns, columns)]
            triangle = partial(
                training.row_pass, partial(triangle_of, columns=columns), merge_triangles
            )
            return Tall.of(sums, size, triangle, centre=centre), sums[0, 1:] / sums[0, 0]
        roots, matrix = training.matrix[:, 0], training.matrix[:, columns[1:]]
        weight = float(roots @ roots)
        means = roots @ matrix / weight
        if centre:
            matrix -= np.outer(roots, means)
            matrix *= np.abs(matrix).max(axis=0) > 1e-13 * np.abs(means) * roots.max()
        return Wide(matrix, size, weight, roots if centre else None), means

    def _reported(self, working: Floats) -> Floats:
        columns = self._unmixed(working[:, :-1].T, transposed=True).T
        return np.column_stack([columns, working[:, -1] + columns @ self._shifted])

    def _unmixed(self, values: Floats, *, transposed: bool) -> Floats:
        if self._mixing.nnz == len(self._order):
            return values
        from scipy.sparse.linalg import spsolve_triangular

        mixing = self._mixing.T if transposed else self._mixing
        return spsolve_triangular(mixing, values, lower=transposed, unit_diagonal=True)

    def _scaling(self, plain: Squares) -> Floats:
        scale, spans = penalty_scale(self.options), self._deviations
        if scale == "none":
            return self._leading
        if scale == "minmax":
            lows, highs = column_ranges(self.training)
            spans = (highs - lows)[self._order] * self._leading
        # A constant column has no spread, so its size stands in.
        sizes = np.sqrt(plain.squares[:-1] / plain.weight)
        return np.where(spans > 0, spans, np.where(sizes > 0, sizes, 1))


def fit_penalized(study: Study, problem: Penalized, alpha: float, chosen_by: str = "") -> Fit:
    """`chosen_by` says how alpha was found, if it was not given."""
    training, options = problem.training, study.options
    design, lead = training.design, int(training.design.request.intercept)
    scaled = problem.solve(np.array([alpha]))
    residual = problem.residuals(scaled)
    working = -residual[design.columns, 0] / design.encoder.origin.scales()[-1]
    size = len(working)
    kept = np.arange(size)
    estimate = Estimate(design, kept, kept[:0], working, np.zeros((size, 0)), np.ones(size))
    # The slopes are not taken from the working coefficients, so that zeros stay exact.
    coef = np.append(estimate.coefficients()[:lead], problem.slopes(scaled)[:, 0]) + 0.0
    means, deviations = problem.column_means(), problem.column_deviations()
    state = assemble(
        replace(study, options=replace(options, scale=None)),
        training,
        estimate=estimate,
        coef=coef,
        lengths=np.append([1.0] * lead, np.hypot(means, deviations)) * problem.squares.weight**0.5,
        goodness=goodness_of(training, problem.residual_squares(residual)[0], None, exact=False),
        uncertainty=Uncertainty.undefined(size, _REASON),
        method=_method(options, alpha, chosen_by),
        notes=[Note(f"There are no standard errors or p-values: {_REASON}.", changes_fit=False)],
    )
    if options.scale is not None:
        origins = means if options.scale == "standard" else column_ranges(training)[0][lead:]
        offset = coef[:lead] + coef[lead:] @ origins
        shown = np.append(offset, problem.in_formula_order(scaled[:, 0]))
        state = replace(state, record=replace(state.record, scale=options.scale, scaled_coef=shown))
    return Fit(study, training, state)


def _method(options: FitOptions, alpha: float, chosen_by: str) -> Method:
    details: dict[str, Any] = {"alpha": float(alpha), "penalty_scale": penalty_scale(options)}
    settings = f"alpha = {plain_number(alpha, 6)}" + (f" ({chosen_by})" if chosen_by else "")
    if options.method == "elasticnet":
        details["l1_ratio"] = l1_ratio_of(options)
        settings += f" and l1_ratio = {l1_ratio_of(options):g}"
    details["settings"] = f"{settings} on {describe_scale(options)}"
    return Method(NAMES[options.method], details)
