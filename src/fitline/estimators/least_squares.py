"""`LinearRegression`: scikit-learn's estimator on fitline's solver."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import linear_model

from fitline.estimators.base import LinearEstimator, TrainingArrays
from fitline.estimators.dask import DaskProblem
from fitline.estimators.parameters import check_parameters
from fitline.estimators.validation import check_finite, is_large_sparse
from fitline.numerics.cluster import is_dask
from fitline.numerics.factors import merge_triangles
from fitline.numerics.minimum_norm import shortest, solve_iteratively, solve_wide
from fitline.numerics.parallel import core_count, single_threaded_blas
from fitline.numerics.rows import Origin
from fitline.numerics.solver import Layout, Solved, solve_triangle
from fitline.numerics.types import Floats
from fitline.problem.arrays import ArrayProblem, column_scales, in_own_units
from fitline.problem.base import Problem
from fitline.text.errors import FitlineError

# BLAS starts no threads for so few cells, so there is nothing to hold back.
_TINY_CELLS = 4096


@dataclass(frozen=True)
class _History:
    """What `partial_fit` needs of earlier rows: R of `layout.columns`, and their total weight."""

    layout: Layout
    triangle: Floats
    total_weight: float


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
    _history: _History | None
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
        if is_dask(X):
            problem = self._dask_arrays(X, y, sample_weight, intercept=self.fit_intercept)
            self._fit_tall(problem, problem)
            return self
        data = self._training_arrays(X, y, sample_weight)
        size, width = data.X.shape
        with single_threaded_blas if size * width > _TINY_CELLS else nullcontext():
            if is_large_sparse(data.X):
                self._fit_iteratively(data)
            elif width > size:
                self._fit_wide(data)
            else:
                self._fit_tall(self._arrays(data), data)
        return self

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
        if before is not None and (
            len(before.layout.responses) != data.Y.shape[1]
            or (before.layout.predictors[0] == 0) != self.fit_intercept
        ):
            raise FitlineError("Every batch must have the same targets and the same fit_intercept.")
        if sparse.issparse(data.X):
            data = data._replace(X=data.X.toarray())
        origin = None if before is None else before.layout.origin
        if origin is not None:
            # A fit to sparse rows left their columns unshifted.
            extra = (0, data.X.shape[1] + data.Y.shape[1] - len(origin.shift))
            scale = None if origin.scale is None else np.pad(origin.scale, extra, constant_values=1)
            origin = Origin(np.pad(origin.shift, extra), scale)
        problem = self._arrays(data, origin)
        layout = problem.layout
        with single_threaded_blas, np.errstate(all="ignore"):
            triangle = problem.triangle()
            weight = float(len(data.Y) if data.weights is None else data.weights.sum())
            if before is not None:
                triangle = merge_triangles(before.triangle, triangle)
                weight += before.total_weight
            if not np.isfinite(np.linalg.norm(triangle)):
                data.refuse_non_finite()
            self._finish(layout, solve_triangle(layout, triangle, weight), flat=data.flat)
        self._history = _History(layout, triangle, weight)
        self._row_count = len(data.Y) + (0 if first else self._row_count)
        return self

    @property
    def singular_(self) -> Floats:
        if vars(self).get("_singular_factor") is None:
            raise AttributeError("singular_ is only available after a fit to a dense X")
        values = np.linalg.svd(self._singular_factor, compute_uv=False)
        return np.pad(values, (0, min(self._row_count, self.n_features_in_) - len(values)))

    def _arrays(self, data: TrainingArrays, origin: Origin | None = None) -> ArrayProblem:
        jobs, intercept = self.n_jobs, bool(self.fit_intercept)
        threads = jobs if jobs is None or jobs > 0 else max(1, core_count() + 1 + jobs)
        return ArrayProblem.of(*data[:3], intercept=intercept, threads=threads, origin=origin)

    def _fit_tall(self, problem: Problem, data: TrainingArrays | DaskProblem) -> None:
        moments = problem.moments
        if not moments.is_finite():
            data.refuse_non_finite()
        self._row_count = moments.count
        solution = problem.solve()
        self._finish(problem.layout, solution, flat=data.flat)
        self._history = _History(problem.layout, solution.factor.projected, problem.total_weight)

    def _finish(self, layout: Layout, solution: Solved, *, flat: bool) -> None:
        lead, size = int(self.fit_intercept), len(layout.predictors)
        factor, effects = solution.factor.projected[:, :size], solution.factor.projected[:, size:]
        working, centred = solution.coef.high, factor[lead:, lead:]
        if len(solution.aliased):
            working = shortest(solution, np.append([0.0] * lead, column_scales(layout)))
        if self.positive and (working[lead:] < 0).any():
            slopes = _non_negative(centred, effects[lead:])
            offsets = (effects[:lead] - factor[:lead, lead:] @ slopes) / factor[:lead, :1]
            working = np.concatenate([offsets, slopes])
        self._store(*in_own_units(layout, working), flat=flat, intercept=bool(lead))
        self.rank_, self.route_ = len(centred), solution.route
        self._singular_factor = (
            centred if layout.origin.scale is None else centred / column_scales(layout)
        )

    def _fit_wide(self, data: TrainingArrays) -> None:
        X, Y, x_means, y_means = data.centred(intercept=self.fit_intercept)
        root = np.ones(len(X)) if data.weights is None else np.sqrt(data.weights)
        slopes, factor = solve_wide(X, Y, centred_along=root if self.fit_intercept else None)
        if self.positive:
            slopes = _non_negative(X, Y)
        self._store(
            slopes, y_means - x_means @ slopes, flat=data.flat, intercept=self.fit_intercept
        )
        self.rank_, self.route_, self._history = len(factor), "wide", None
        self._singular_factor, self._row_count = factor, len(X)

    def _fit_iteratively(self, data: TrainingArrays) -> None:
        check_finite(data.X, "X")
        check_finite(data.Y, "y")
        weights = np.ones(len(data.Y)) if data.weights is None else data.weights
        shares, root = weights / weights.sum() * self.fit_intercept, np.sqrt(weights)
        x_means, y_means = shares @ data.X, shares @ data.Y
        targets = (data.Y - y_means).T * root
        slopes = np.column_stack([solve_iteratively(data.X, y, root, x_means) for y in targets])
        self._store(
            slopes, y_means - x_means @ slopes, flat=data.flat, intercept=self.fit_intercept
        )
        self.__dict__.pop("rank_", None)
        self.route_, self._history, self._singular_factor = "iterative", None, None


def _adds_nothing(X: Any, weights: Any) -> bool:
    """An empty batch, or one with no weight, is part of many a loop over a filtered file."""
    return getattr(X, "shape", (1,))[0] == 0 or (weights is not None and not np.any(weights))


def _non_negative(matrix: Floats, responses: Floats) -> Floats:
    """On columns of equal length, since the solver's tolerances are absolute."""
    from scipy.optimize import nnls

    lengths = np.linalg.norm(matrix, axis=0)
    lengths[lengths == 0] = 1
    steps = 30 * len(lengths)
    found = [nnls(matrix / lengths, response, maxiter=steps)[0] for response in responses.T]
    return np.column_stack(found) / lengths[:, None]
