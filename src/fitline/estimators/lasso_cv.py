"""`LassoCV`."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import linear_model

from fitline.estimators.parameters import check_parameters, checked_alphas
from fitline.estimators.penalized import SparseEstimator, slopes_of
from fitline.estimators.routing import route
from fitline.estimators.splitting import split
from fitline.numerics.lasso import largest_alpha
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats
from fitline.problem.arrays.samples import ArraySample
from fitline.problem.arrays.validation import is_large_sparse

_DEFAULT_ALPHAS = 100


class LassoCV(SparseEstimator, linear_model.LassoCV):  # type: ignore[misc]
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Fit the model to one target.

        Parameters
        ----------
        X, y, sample_weight
            As in `LinearRegression.fit`.
        **params
            For the splitter, such as `groups`, if scikit-learn's metadata routing is on.

        Returns
        -------
        self
        """
        check_parameters(self)
        data = self._single_target(self._training_arrays(X, y, sample_weight))
        metadata = route(self, data.weights, params)
        if is_large_sparse(data.X):
            return self._fit_large_sparse(data, **params)
        sample = ArraySample.of(data, intercept=self.fit_intercept)
        with single_threaded_blas:
            whole, folds = split(sample, self.cv, metadata.splitter)
            alphas, errors = self._grid(whole), []
            for train, test in folds:
                l1 = alphas * train.squares.weight
                slopes, _ = slopes_of(train, l1, 0 * l1, 0, positive=self.positive)
                errors.append(test.mean_squares(train.residuals(slopes[:, None])))
            self.alphas_, self.mse_path_ = alphas, np.squeeze(np.transpose(errors))
            self.alpha_ = alphas[np.mean(errors, axis=0).argmin()]
            self._fit_at(whole, self.alpha_, 1.0)
        return self

    def _grid(self, whole: ArraySample) -> Floats:
        asked = self._asked_alphas()
        if not isinstance(asked, Integral):
            return np.sort(checked_alphas("alphas", asked))[::-1]
        largest = largest_alpha(whole.squares, 1.0, positive=self.positive)
        if not largest:
            return np.full(int(asked), np.finfo(np.float64).resolution)
        return np.geomspace(largest, largest * self.eps, int(asked))

    def _asked_alphas(self) -> Any:
        """Before scikit-learn 1.9, `alphas` may be a placeholder, and `n_alphas` the count."""
        if self.alphas is not None and not isinstance(self.alphas, str):
            return self.alphas
        return self.n_alphas if isinstance(self.n_alphas, Integral) else _DEFAULT_ALPHAS
