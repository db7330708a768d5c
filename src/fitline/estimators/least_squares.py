"""`LinearRegression`: scikit-learn's estimator on fitline's solver."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import linear_model

from fitline.estimators.base import LinearEstimator
from fitline.estimators.parameters import check_parameters
from fitline.numerics.cluster import is_dask
from fitline.numerics.parallel import core_count, single_threaded_blas
from fitline.numerics.types import Floats
from fitline.problem.arrays.dask import DaskProblem
from fitline.problem.arrays.given import TrainingArrays
from fitline.problem.arrays.least_squares import (
    ArrayFit,
    History,
    fit_large_sparse,
    fit_more,
    fit_tall,
    fit_wide,
    try_iterating,
)
from fitline.problem.arrays.memory import ArrayProblem
from fitline.problem.arrays.validation import is_large_sparse
from fitline.problem.base import Problem
from fitline.text.errors import FitlineError

# BLAS starts no threads for so few cells, so there is nothing to hold back.
_TINY_CELLS = 4096


class LinearRegression(LinearEstimator, linear_model.LinearRegression):  # type: ignore[misc]
    """Least squares, as a drop-in replacement for scikit-learn's `LinearRegression`.

    The rank is decided on centred, scaled columns, so units do not matter. Where many solutions
    fit equally well, the shortest is returned. Results are float64 whatever the input.

    Parameters
    ----------
    fit_intercept : bool, default True
    copy_X : bool, default True
        Has no effect: X is never changed.
    tol : float, default 1e-6
        Has no effect: the solution is always as accurate as the data allow.
    n_jobs : int, optional
        The number of threads; by default one per core. It does not change the result.
    positive : bool, default False
        Keep the coefficients at zero or above. X must then be dense.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    rank_ : int
        Of the centred X. Not set for a sparse X that is solved iteratively.
    singular_ : ndarray of shape (min(n_samples, n_features),)
        Of the centred X; computed when asked for.
    route_ : str
        "fast", "refined", "careful", "wide" or "iterative": how the solution was found.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Set if X has text column names.

    Examples
    --------
    >>> from fitline import LinearRegression
    >>> LinearRegression().fit([[1], [2], [3]], [3, 5, 7]).predict([[10]])
    array([21.])
    """

    route_: str
    _history: History | None
    _singular_factor: Any
    _row_count: int

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        check_parameters(self)
        intercept = bool(self.fit_intercept)
        if is_dask(X):
            lazy = self._dask_arrays(X, y, sample_weight, intercept=intercept)
            return self._keep(self._fit_tall(lazy, lazy), flat=lazy.flat)
        data = self._training_arrays(X, y, sample_weight)
        size, width = data.X.shape
        with single_threaded_blas if size * width > _TINY_CELLS else nullcontext():
            if is_large_sparse(data.X):
                fit = fit_large_sparse(data, intercept=intercept)
            elif width > size:
                fit = fit_wide(data, intercept=intercept, positive=self.positive)
            elif quick := try_iterating(data, intercept=intercept):
                fit = quick
            else:
                problem = ArrayProblem.of(*data[:3], intercept=intercept, threads=self._threads)
                fit = self._fit_tall(problem, data)
        return self._keep(fit, flat=data.flat)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far. The result is the fit of them all, to QR's accuracy.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Returns
        -------
        self
        """
        check_parameters(self)
        first = not hasattr(self, "coef_")
        if _adds_nothing(X, sample_weight):
            return self
        data = self._training_arrays(X, y, sample_weight, reset=first)
        before = None if first else self._history
        if not first and before is None:
            raise FitlineError(
                "partial_fit cannot continue from a fit to more columns than rows, or to a large "
                "sparse matrix. Use partial_fit from the first batch."
            )
        if sparse.issparse(data.X):
            data = data._replace(X=data.X.toarray())
        with single_threaded_blas, np.errstate(all="ignore"):
            fit = fit_more(
                before,
                data,
                intercept=bool(self.fit_intercept),
                positive=self.positive,
                threads=self._threads,
            )
        return self._keep(fit, flat=data.flat)

    @property
    def singular_(self) -> Floats:
        if vars(self).get("_singular_factor") is None:
            raise AttributeError("singular_ is only available after a fit to a dense X")
        values = np.linalg.svd(self._singular_factor, compute_uv=False)
        return np.pad(values, (0, min(self._row_count, self.n_features_in_) - len(values)))

    @property
    def _threads(self) -> int | None:
        jobs: int | None = self.n_jobs
        return jobs if jobs is None or jobs > 0 else max(1, core_count() + 1 + jobs)

    def _fit_tall(self, problem: Problem, data: TrainingArrays | DaskProblem) -> ArrayFit:
        if not problem.moments.is_finite():
            data.refuse_non_finite()
        return fit_tall(problem, positive=self.positive)

    def _keep(self, fit: ArrayFit, *, flat: bool) -> Self:
        self._store(fit.slopes, fit.intercepts, flat=flat, intercept=bool(self.fit_intercept))
        self.route_, self._history = fit.route, fit.history
        self._singular_factor, self._row_count = fit.factor, fit.row_count
        if fit.factor is None:
            self.__dict__.pop("rank_", None)
        else:
            self.rank_ = len(fit.factor)
        return self


def _adds_nothing(X: Any, weights: Any) -> bool:
    """An empty batch, or one with no weight, is part of many a loop over a filtered file."""
    return getattr(X, "shape", (1,))[0] == 0 or (weights is not None and not np.any(weights))
