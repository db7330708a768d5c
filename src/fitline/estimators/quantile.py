"""`QuantileRegressor`, with scikit-learn's objective and parameters."""

from __future__ import annotations

from typing import Any, Self

from sklearn import linear_model

from fitline.estimators.parameters import check_parameters
from fitline.estimators.penalized import PenalizedEstimator
from fitline.problem.arrays.quantile import fit_quantile

# Each step of our solver factors a square matrix of this side.
_MOST_COLUMNS = 1000


class QuantileRegressor(PenalizedEstimator, linear_model.QuantileRegressor):  # type: ignore[misc]
    """Minimise the mean pinball loss plus `alpha |b|₁`, as scikit-learn's class does.

    The optimum is exact. Where there are many, it may be another than scikit-learn's.

    Parameters
    ----------
    quantile : float, default 0.5
    alpha : float, default 1.0
        As in scikit-learn, the default is a strong penalty. Plain quantile regression is 0.
    fit_intercept : bool, default True
    solver, solver_options
        Only for an X of over 1,000 columns, which scikit-learn solves.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        With no penalty, a column that earlier ones determine gets zero.
    intercept_ : float
    n_iter_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> from fitline import QuantileRegressor
    >>> QuantileRegressor(alpha=0).fit([[1], [2], [3], [4], [5]], [3, 5, 70, 9, 11]).coef_
    array([2.])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. The parameters are those of `LinearRegression.fit`, for one target."""
        check_parameters(self)
        data = self._single_target(self._training_arrays(X, y, sample_weight))
        if data.X.shape[1] > _MOST_COLUMNS:
            return self._fit_large_sparse(data)
        found = fit_quantile(data, self.quantile, self.alpha, intercept=self.fit_intercept)
        self._store(*found, flat=True, intercept=self.fit_intercept)
        self.n_iter_ = 1
        return self
