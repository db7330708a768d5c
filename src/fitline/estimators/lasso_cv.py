"""`LassoCV`."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from fitline.blocks import Floats
from fitline.errors import FitlineError
from fitline.estimators.penalized import (
    SparseEstimator,
    slopes_of,
)
from fitline.estimators.shrinkage import Sample
from fitline.estimators.validation import check_flags, check_number, checked_alphas, is_large_sparse
from fitline.numerics.lasso import largest_alpha
from fitline.numerics.parallel import single_threaded_blas


class LassoCV(SparseEstimator):
    """The lasso with the alpha that cross-validates best, as scikit-learn's `LassoCV`.

    Parameters
    ----------
    eps : float, default 1e-3
        The ratio of the weakest alpha to the strongest.
    alphas : int or array-like, default 100
        How many to try, or which.
    fit_intercept : bool, default True
    cv : int, splitter or iterable, optional
        By default five consecutive folds.
    positive : bool, default False
    precompute, max_iter, tol, copy_X, verbose, n_jobs, random_state, selection
        Only for a large sparse X, as in `ElasticNet`.

    Attributes
    ----------
    alpha_ : float
    alphas_ : ndarray of shape (n_alphas,)
    mse_path_ : ndarray of shape (n_alphas, n_folds)
    coef_, intercept_, dual_gap_, n_iter_, n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: Any = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        cv: Any = None,
        verbose: bool | int = False,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.eps = eps
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.tol = tol
        self.copy_X = copy_X
        self.cv = cv
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.positive = positive
        self.random_state = random_state
        self.selection = selection

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to one target. The parameters are those of `LinearRegression.fit`."""
        check_flags(self, "fit_intercept", "positive")
        check_number("eps", self.eps)
        if not self.eps or (isinstance(self.alphas, Integral) and self.alphas < 1):
            raise FitlineError("eps must be above 0, and alphas at least 1.")
        data = self._training_arrays(X, y, sample_weight)
        if data.Y.shape[1] > 1:
            raise FitlineError("LassoCV fits one target. Fit each column of y by itself.")
        if not data.flat:
            data = data._replace(Y=column_or_1d(data.Y, warn=True)[:, None], flat=True)
        if is_large_sparse(data.X):
            self._fit_large_sparse("LassoCV", data)
            return self
        with single_threaded_blas:
            whole, folds = Sample.of(data, intercept=self.fit_intercept).folds(self.cv)
            alphas, errors = self._grid(whole), []
            for train, test in folds:
                l1 = alphas * train.squares.weight
                slopes, _ = slopes_of(train, l1, 0 * l1, 0, positive=self.positive)
                errors.append(test.mean_squares(train.residuals(slopes[:, None])))
            self.alphas_, self.mse_path_ = alphas, np.squeeze(np.transpose(errors))
            self.alpha_ = alphas[np.mean(errors, axis=0).argmin()]
            self._fit_at(whole, self.alpha_, 1.0)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _grid(self, whole: Sample) -> Floats:
        if not isinstance(self.alphas, Integral):
            return np.sort(checked_alphas("alphas", self.alphas))[::-1]
        largest = largest_alpha(whole.squares, 1.0, positive=self.positive)
        if not largest:
            return np.full(int(self.alphas), np.finfo(np.float64).resolution)
        return np.geomspace(largest, largest * self.eps, int(self.alphas))
