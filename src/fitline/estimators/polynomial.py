"""`PolynomialRegression`: least squares on every power and product of the columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import prod
from typing import Any, Self

import numpy as np

from fitline.design.polynomials import Recurrence, as_float
from fitline.estimators.base import LinearEstimator
from fitline.estimators.least_squares import LinearRegression
from fitline.model.options import FitOptions
from fitline.model.powers import check_polynomial_size
from fitline.model.study import Study
from fitline.numerics.types import Floats
from fitline.problem.arrays.given import TrainingArrays
from fitline.problem.arrays.validation import check_finite

_BASIS_POINTS = 1000
_PREDICTED_CELLS = 2**20


class PolynomialRegression(LinearEstimator):
    """The fit of `PolynomialFeatures` and `LinearRegression` together, accurate at any degree.

    It fits and predicts in orthogonal polynomials, so calendar years and high degrees do no harm.
    Where many polynomials fit equally well, it takes the shortest in that basis.

    Parameters
    ----------
    degree : int or "auto", default 2
        "auto" takes the degree that `fitline.sweep_degrees` recommends.

    Attributes
    ----------
    degree_ : int
    powers_ : ndarray of shape (n_terms, n_features)
        Each term's power of each column, as in `PolynomialFeatures(include_bias=False)`.
    coef_ : ndarray of shape (n_terms,)
    intercept_ : float
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from fitline import PolynomialRegression
    >>> PolynomialRegression(2).fit([[0], [1], [2], [3]], [1, 2, 5, 10]).predict([[10]]).round(6)
    array([101.])
    """

    def __init__(self, degree: int | str = 2) -> None:
        self.degree = degree

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to one target. The parameters are those of `LinearRegression.fit`."""
        asked = FitOptions(degree="" if self.degree is None else self.degree).degree
        data = self._single_target(self._training_arrays(X, y, sample_weight))
        check_finite(data.X, "X")
        check_finite(data.Y, "y")
        degree, width = asked if isinstance(asked, int) else _recommended(data), data.X.shape[1]
        check_polynomial_size(width, degree)
        terms = [
            tuple(Counter(factors).items())
            for total in range(1, degree + 1)
            for factors in combinations_with_replacement(range(width), total)
        ]
        used = data.X if data.weights is None else data.X[data.weights > 0]
        self._bases = [_basis(column, degree) for column in used.T]
        # A column with k different values has no polynomial of degree k: a flag has no square.
        self._terms = [t for t in terms if all(k <= len(self._bases[c].drags) for c, k in t)]
        self._linear = LinearRegression().fit(self._working(data.X), data.Y[:, 0], data.weights)
        raw = self._raw_coefficients()
        self.degree_, self.intercept_ = degree, as_float(raw[()])
        self.coef_ = np.array([as_float(raw[term]) for term in terms])
        self.powers_ = np.zeros((len(terms), width), dtype=int)
        for powers, term in zip(self.powers_, terms, strict=True):
            powers[list(dict(term))] = list(dict(term).values())
        return self

    def predict(self, X: Any) -> Any:
        """Predict from the original columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        X = self._new_rows(X)
        check_finite(X, "X")
        step = _PREDICTED_CELLS // len(self.coef_)
        runs = (self._working(X[start : start + step]) for start in range(0, len(X), step))
        return np.concatenate([self._linear.predict(run) for run in runs])

    def _working(self, X: Any) -> Floats:
        columns = np.ones((max(1, len(self._terms)), len(X)))
        with np.errstate(all="ignore"):
            values = [b.values(np.asarray(x, float)) for b, x in zip(self._bases, X.T, strict=True)]
            for column, term in zip(columns, self._terms, strict=False):
                for feature, power in term:
                    column *= values[feature][power - 1]
        return columns.T

    def _raw_coefficients(self) -> dict[tuple[tuple[int, int], ...], Fraction]:
        """Summed exactly, since this is where digits would cancel."""
        totals: dict[tuple[tuple[int, int], ...], Fraction] = defaultdict(Fraction)
        totals[()] = Fraction(self._linear.intercept_)
        for term, value in zip(self._terms, self._linear.coef_.tolist(), strict=False):
            choices = [
                [(feature, *pair) for pair in enumerate(self._bases[feature].coefficients[power])]
                for feature, power in term
            ]
            for choice in product(*choices):
                lower = tuple((feature, power) for feature, power, _ in choice if power)
                totals[lower] += prod((multiple for *_, multiple in choice), start=Fraction(value))
        return totals


def _basis(column: Any, degree: int) -> Recurrence:
    distinct = np.unique(column).astype(np.float64)
    points = np.append(distinct[: -1 : 1 + len(distinct) // _BASIS_POINTS], distinct[-1])
    return Recurrence.orthogonal_on(points, min(degree, len(points) - 1))


def _recommended(data: TrainingArrays) -> int:
    from fitline.selection.degrees import sweep_study

    table = {f"x{index}": column for index, column in enumerate(data.X.T)} | {"y": data.Y[:, 0]}
    options: dict[str, Any] = {"totals": "keep"}
    if data.weights is not None:
        table["weights"], options["weights"] = data.weights, "weights"
    return Study.run("y ~ .", table, FitOptions.of(options), sweep_study).degree
