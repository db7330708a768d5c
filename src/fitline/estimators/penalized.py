"""`Ridge`, `Lasso` and `ElasticNet`, with scikit-learn's objectives and parameters."""

from __future__ import annotations

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import linear_model

from fitline.estimators.base import LinearEstimator
from fitline.estimators.least_squares import LinearRegression
from fitline.estimators.parameters import check_parameters, checked_alphas
from fitline.numerics.lasso import duality_gap, elastic_path
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats
from fitline.problem.arrays.given import TrainingArrays
from fitline.problem.arrays.samples import ArraySample
from fitline.problem.arrays.validation import check_finite, is_large_sparse, refusing
from fitline.text.errors import FitlineError


class PenalizedEstimator(LinearEstimator):
    """A penalty in front of the scikit-learn class that has the same objective."""

    fit_intercept: bool

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Whatever `solver` says, our solvers take sparse matrices, and work in NumPy alone.
        tags.input_tags.sparse, tags.array_api_support = True, False
        return tags

    def _keep(self, sample: ArraySample, slopes: Floats) -> None:
        # Unlike its LinearRegression, scikit-learn's penalised models flatten a single target.
        self._store(
            slopes + 0.0,
            sample.intercepts(slopes),
            flat=sample.data.flat,
            intercept=self.fit_intercept,
        )
        if slopes.shape[1] == 1:
            self.coef_ = self.coef_.ravel()

    def _fit_large_sparse(self, data: TrainingArrays, **params: Any) -> Self:
        """No summary of such a matrix is small, so scikit-learn's iterative solvers fit it."""
        check_finite(data.X, "X")
        check_finite(data.Y, "y")
        names = getattr(self, "feature_names_in_", None)
        with refusing():
            super().fit(data.X, data.Y[:, 0] if data.flat else data.Y, data.weights, **params)
        if names is not None:
            # They came from a sparse frame, of which scikit-learn saw only the matrix.
            self.feature_names_in_ = names
        return self


def slopes_of(
    sample: ArraySample, l1: Floats, l2: Floats, response: int, *, positive: bool = False
) -> tuple[Floats, int]:
    """One response's slopes for each pair of penalties, and the steps that they took."""
    slopes, steps = np.empty((sample.squares.size, len(l1))), 1
    free = (l1 == 0) & (l2 == 0)
    smooth = (l1 == 0) & ~free & (not positive)
    if free.any():
        rows, data = slice(None) if sample.rows is None else sample.rows, sample.data
        plain = LinearRegression(fit_intercept=sample.whole.intercept, positive=positive)
        weights = None if data.weights is None else data.weights[rows]
        slopes[:, free] = plain.fit(data.X[rows], data.Y[rows, response], weights).coef_[:, None]
    if smooth.any():
        slopes[:, smooth] = sample.squares.ridge(l2[smooth])[:, response]
    if (rest := ~free & ~smooth).any():
        slopes[:, rest], steps = elastic_path(
            sample.squares, l1[rest], l2[rest], response=response, positive=positive
        )
    return slopes, max(steps, 1)


def ridge_slopes(sample: ArraySample, alphas: Floats, *, positive: bool = False) -> Floats:
    """Slopes of shape (columns, responses), for one alpha or for one per response."""
    if len(alphas) == 1 and alphas[0] > 0 and not positive:
        return sample.squares.ridge(alphas)[:, :, 0]
    each = enumerate(np.broadcast_to(alphas, sample.data.Y.shape[1])[:, None])
    return np.hstack([slopes_of(sample, 0 * a, a, i, positive=positive)[0] for i, a in each])


class Ridge(PenalizedEstimator, linear_model.Ridge):  # type: ignore[misc]
    """Minimise `|y - Xb|² + alpha |b|²`, as scikit-learn's `Ridge` does.

    The penalty acts on the columns as they are given.

    Parameters
    ----------
    alpha : float or array-like of shape (n_targets,), default 1.0
    fit_intercept : bool, default True
    positive : bool, default False
        Keep the coefficients at zero or above.
    copy_X, max_iter, tol, solver, random_state
        Only for a large sparse X of over 3,000 columns or more columns than rows, which
        scikit-learn solves iteratively. Any other X is solved exactly, and never changed.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    n_iter_ : ndarray of shape (n_targets,)
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from fitline import Ridge
    >>> Ridge(alpha=2).fit([[1], [2], [3]], [3, 5, 7]).coef_.round(6)
    array([1.])
    """

    # Before 1.9, scikit-learn takes an array of alphas but not a list.
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **linear_model.Ridge._parameter_constraints,
        "alpha": [Real, "array-like"],
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. The parameters are those of `LinearRegression.fit`."""
        check_parameters(self)
        alphas = checked_alphas("alpha", self.alpha)
        data = self._training_arrays(X, y, sample_weight)
        if len(alphas) not in (1, data.Y.shape[1]):
            raise FitlineError(f"There are {len(alphas)} alphas for {data.Y.shape[1]} targets.")
        if is_large_sparse(data.X):
            return self._fit_large_sparse(data)
        sample = ArraySample.of(data, intercept=self.fit_intercept)
        with single_threaded_blas:
            self._keep(sample, ridge_slopes(sample, alphas, positive=self.positive))
        self.n_iter_, self.solver_ = np.ones(data.Y.shape[1], dtype=int), "cholesky"
        return self


class SparseEstimator(PenalizedEstimator):
    """An estimator whose penalty can set coefficients to zero."""

    positive: bool

    def _fit_at(self, sample: ArraySample, alpha: float, l1_ratio: float) -> None:
        squares, found, steps, gaps = sample.squares, [], [], []
        l1, l2 = alpha * squares.weight * np.array([[l1_ratio], [1 - l1_ratio]])
        for response in range(sample.data.Y.shape[1]):
            slopes, taken = slopes_of(sample, l1, l2, response, positive=self.positive)
            gap = duality_gap(squares, slopes[:, 0], l1[0], l2[0], response, positive=self.positive)
            found.append(slopes)
            steps.append(taken)
            gaps.append(gap / squares.weight)
        self._keep(sample, np.hstack(found))
        self.n_iter_ = steps[0] if len(steps) == 1 else steps
        self.dual_gap_ = gaps[0] if len(gaps) == 1 else np.array(gaps)


class ElasticNet(SparseEstimator, linear_model.ElasticNet):  # type: ignore[misc]
    """Minimise `|y - Xb|²/2n + alpha (l1_ratio |b|₁ + (1 - l1_ratio) |b|²/2)`.

    As in scikit-learn's `ElasticNet`, the penalty acts on the columns as they are given.

    Parameters
    ----------
    alpha : float, default 1.0
    l1_ratio : float, default 0.5
    fit_intercept : bool, default True
    positive : bool, default False
        Keep the coefficients at zero or above.
    precompute, max_iter, copy_X, tol, warm_start, random_state, selection
        Only for a large sparse X of over 3,000 columns or more columns than rows, which
        scikit-learn solves iteratively. Any other X is solved exactly, and never changed.

    Attributes
    ----------
    coef_, sparse_coef_ : array of shape (n_features,) or (n_targets, n_features)
    intercept_, dual_gap_ : float or ndarray of shape (n_targets,)
    n_iter_ : int or list of int
    n_features_in_, feature_names_in_
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Fit the model.

        Parameters
        ----------
        X, y, sample_weight
            As in `LinearRegression.fit`.
        check_input : bool, default True
            Has no effect: the input is always checked, which takes no pass of its own.

        Returns
        -------
        self
        """
        check_parameters(self)
        data = self._training_arrays(X, y, sample_weight)
        if is_large_sparse(data.X):
            return self._fit_large_sparse(data)
        with single_threaded_blas:
            self._fit_at(
                ArraySample.of(data, intercept=self.fit_intercept), self.alpha, self.l1_ratio
            )
        return self


class Lasso(ElasticNet, linear_model.Lasso):  # type: ignore[misc]
    """Minimise `|y - Xb|²/2n + alpha |b|₁`, as scikit-learn's `Lasso` does.

    The parameters and attributes are those of `ElasticNet`, without `l1_ratio`.

    Examples
    --------
    >>> from fitline import Lasso
    >>> Lasso(alpha=1).fit([[1, 0], [2, 1], [3, 0]], [3, 5, 7]).coef_.round(6)
    array([0.5, 0. ])
    """
