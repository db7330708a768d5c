"""`Ridge`, `Lasso` and `ElasticNet`, with scikit-learn's objectives and parameters."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from fitline.blocks import Floats
from fitline.errors import FitlineError
from fitline.estimators.base import LinearEstimator, TrainingArrays
from fitline.estimators.least_squares import LinearRegression
from fitline.estimators.shrinkage import Sample
from fitline.estimators.validation import (
    check_finite,
    check_flags,
    check_number,
    checked_alphas,
    is_large_sparse,
)
from fitline.numerics.lasso import duality_gap, elastic_path
from fitline.numerics.parallel import single_threaded_blas


class PenalizedEstimator(LinearEstimator):
    fit_intercept: bool

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags

    def _keep(self, sample: Sample, slopes: Floats) -> None:
        # Unlike its LinearRegression, scikit-learn's penalised models flatten a single target.
        self._store(
            slopes + 0.0,
            sample.intercepts(slopes),
            flat=sample.data.flat,
            intercept=self.fit_intercept,
        )
        if slopes.shape[1] == 1:
            self.coef_ = self.coef_.ravel()

    def _fit_large_sparse(self, name: str, data: TrainingArrays) -> None:
        """No summary of such a matrix is small, so scikit-learn's iterative solvers fit it."""
        from sklearn import linear_model

        check_finite(data.X, "X")
        check_finite(data.Y, "y")
        peer = getattr(linear_model, name)(**self.get_params())
        peer.fit(data.X, data.Y[:, 0] if data.flat else data.Y, sample_weight=data.weights)
        self.__dict__.update({key: value for key, value in vars(peer).items() if key.endswith("_")})


def slopes_of(
    sample: Sample, l1: Floats, l2: Floats, response: int, *, positive: bool = False
) -> tuple[Floats, int]:
    """One response's slopes for each pair of penalties, and the steps that they took."""
    slopes, steps = np.empty((sample.squares.size, len(l1))), 1
    free = (l1 == 0) & (l2 == 0)
    smooth = (l1 == 0) & ~free & (not positive)
    if free.any():
        rows, data = slice(None) if sample.rows is None else sample.rows, sample.data
        plain = LinearRegression(fit_intercept=sample.layout.intercept, positive=positive)
        weights = None if data.weights is None else data.weights[rows]
        slopes[:, free] = plain.fit(data.X[rows], data.Y[rows, response], weights).coef_[:, None]
    if smooth.any():
        slopes[:, smooth] = sample.squares.ridge(l2[smooth])[:, response]
    if (rest := ~free & ~smooth).any():
        slopes[:, rest], steps = elastic_path(
            sample.squares, l1[rest], l2[rest], response=response, positive=positive
        )
    return slopes, max(steps, 1)


def ridge_slopes(sample: Sample, alphas: Floats, *, positive: bool = False) -> Floats:
    """Slopes of shape (columns, responses), for one alpha or for one per response."""
    if len(alphas) == 1 and alphas[0] > 0 and not positive:
        return sample.squares.ridge(alphas)[:, :, 0]
    each = enumerate(np.broadcast_to(alphas, sample.data.Y.shape[1])[:, None])
    return np.hstack([slopes_of(sample, 0 * a, a, i, positive=positive)[0] for i, a in each])


class Ridge(PenalizedEstimator):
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

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.solver = solver
        self.positive = positive
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. The parameters are those of `LinearRegression.fit`."""
        check_flags(self, "fit_intercept", "positive")
        alphas, data = (
            checked_alphas("alpha", self.alpha),
            self._training_arrays(X, y, sample_weight),
        )
        if len(alphas) not in (1, data.Y.shape[1]):
            raise FitlineError(f"There are {len(alphas)} alphas for {data.Y.shape[1]} targets.")
        if is_large_sparse(data.X):
            self._fit_large_sparse("Ridge", data)
            return self
        sample = Sample.of(data, intercept=self.fit_intercept)
        with single_threaded_blas:
            self._keep(sample, ridge_slopes(sample, alphas, positive=self.positive))
        self.n_iter_, self.solver_ = np.ones(data.Y.shape[1], dtype=int), "cholesky"
        return self


class SparseEstimator(PenalizedEstimator):
    """An estimator whose penalty can set coefficients to zero."""

    positive: bool

    @property
    def sparse_coef_(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array(np.atleast_2d(self.coef_))

    def _fit_at(self, sample: Sample, alpha: float, l1_ratio: float) -> None:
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


class ElasticNet(SparseEstimator):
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

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: Any = False,
        max_iter: int = 1000,
        copy_X: bool = True,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.copy_X = copy_X
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. The parameters are those of `LinearRegression.fit`."""
        check_flags(self, "fit_intercept", "positive")
        check_number("alpha", self.alpha)
        check_number("l1_ratio", self.l1_ratio, 1)
        data = self._training_arrays(X, y, sample_weight)
        if is_large_sparse(data.X):
            self._fit_large_sparse("Lasso" if isinstance(self, Lasso) else "ElasticNet", data)
            return self
        with single_threaded_blas:
            self._fit_at(Sample.of(data, intercept=self.fit_intercept), self.alpha, self.l1_ratio)
        return self


class Lasso(ElasticNet):
    """Minimise `|y - Xb|²/2n + alpha |b|₁`, as scikit-learn's `Lasso` does.

    The parameters and attributes are those of `ElasticNet`, without `l1_ratio`.

    Examples
    --------
    >>> from fitline import Lasso
    >>> Lasso(alpha=1).fit([[1, 0], [2, 1], [3, 0]], [3, 5, 7]).coef_.round(6)
    array([0.5, 0. ])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: Any = False,
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        super().__init__(
            alpha,
            l1_ratio=1.0,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            copy_X=copy_X,
            tol=tol,
            warm_start=warm_start,
            positive=positive,
            random_state=random_state,
            selection=selection,
        )
