"""`RidgeCV`, with its exact leave-one-out errors."""

from __future__ import annotations

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import linear_model
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, LeaveOneOut

from fitline.estimators.parameters import check_parameters, checked_alphas
from fitline.estimators.penalized import PenalizedEstimator, Ridge, ridge_slopes
from fitline.estimators.routing import Metadata, is_routing, route
from fitline.estimators.scoring import r_squared
from fitline.estimators.splitting import split
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats
from fitline.problem.arrays.leave_one_out import left_out_errors
from fitline.problem.arrays.samples import ArraySample
from fitline.problem.arrays.validation import is_large_sparse
from fitline.text.errors import FitlineError

_UNDEFINED_SCORE = (
    "The score is undefined for every alpha, as R² is where a fold has only one row. Use cv=None "
    'for exact leave-one-out, or scoring="neg_mean_squared_error".'
)


class RidgeCV(PenalizedEstimator, linear_model.RidgeCV):  # type: ignore[misc]
    """Ridge regression with the alpha that cross-validates best, as scikit-learn's `RidgeCV`.

    Parameters
    ----------
    alphas : array-like, default (0.1, 1.0, 10.0)
    fit_intercept : bool, default True
    scoring : str or callable, optional
        By default the negative mean squared error for leave-one-out, and R² with `cv`.
    cv : int, splitter or iterable, optional
        By default, exact leave-one-out. A fold of one row has no R², so it needs `scoring`.
    gcv_mode : str, optional
        Has no effect on the result.
    store_cv_results, alpha_per_target : bool, default False
        For leave-one-out only.

    Attributes
    ----------
    alpha_, best_score_ : float or ndarray of shape (n_targets,)
    cv_results_ : ndarray of shape (n_samples, n_alphas) or (n_samples, n_targets, n_alphas)
        If asked for: each row's squared error or, with `scoring`, its prediction.
    coef_, intercept_, n_features_in_, feature_names_in_
    """

    best_score_: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Fit the model.

        Parameters
        ----------
        X, y, sample_weight
            As in `LinearRegression.fit`.
        **params
            For the splitter or scorer, such as `groups`, if scikit-learn's metadata routing is on.

        Returns
        -------
        self
        """
        check_parameters(self)
        alphas = self._checked_alphas()
        data = self._training_arrays(X, y, sample_weight)
        if len(data.Y) < 2:
            raise FitlineError("Cross-validation needs more than 1 sample.")
        metadata = route(self, data.weights, params)
        if is_large_sparse(data.X):
            self._fit_large_sparse(data, **params)
            _check_scores(self.best_score_)
            return self
        sample = ArraySample.of(data, intercept=self.fit_intercept)
        with single_threaded_blas:
            if self.cv is None:
                scores = self._leave_one_out(sample, alphas, metadata)
            elif self.scoring is None and alphas.all():
                sample, scores = self._in_folds(sample, alphas, metadata)
            else:
                scores = self._grid_search(sample, alphas, metadata)
            _check_scores(scores)
            best = np.nan_to_num(scores, nan=-np.inf).argmax(axis=1)
            self._keep(sample, ridge_slopes(sample, alphas[best]))
        chosen = np.array([alphas[best], scores[np.arange(len(best)), best]])
        self.alpha_, self.best_score_ = chosen if len(best) > 1 else chosen[:, 0].tolist()
        return self

    def _checked_alphas(self) -> Floats:
        """The alphas, once the parameters are known to agree with each other."""
        alphas = checked_alphas("alphas", self.alphas)
        if self.cv is None and not alphas.all():
            raise FitlineError("Leave-one-out needs alphas above 0. Take out the 0, or set cv.")
        if self.cv is not None and (self.store_cv_results or self.alpha_per_target):
            raise FitlineError("store_cv_results and alpha_per_target need cv=None.")
        # The scores would tell as much, but only after a fit for every row.
        if self.scoring is None and type(self.cv) is LeaveOneOut:
            raise FitlineError(_UNDEFINED_SCORE)
        return alphas

    def _leave_one_out(self, sample: ArraySample, alphas: Floats, metadata: Metadata) -> Floats:
        """Scores with a column for each alpha, in one row or in one per target."""
        data, keep = sample.data, self.store_cv_results or self.scoring is not None
        errors = left_out_errors(sample, alphas, keep=keep)
        if keep:
            weights = np.ones(len(errors)) if data.weights is None else data.weights
            results = errors**2 * weights[:, None, None]
            errors, predictions = results.sum(axis=0), data.Y[:, :, None] - errors
        if self.store_cv_results:
            results = results if self.scoring is None else predictions
            self.cv_results_ = results[:, 0] if data.flat else results
        if self.scoring is None:
            scores = -errors / len(data.Y)
            return scores if self.alpha_per_target else scores.mean(axis=0, keepdims=True)
        scorer = partial(check_scoring(self, self.scoring), _Echo(), **metadata.scorer)
        targets: Any = (
            range(data.Y.shape[1]) if self.alpha_per_target or data.flat else [slice(None)]
        )
        return np.array(
            [
                [scorer(predictions[:, t, a], data.Y[:, t]) for a in range(len(alphas))]
                for t in targets
            ]
        )

    def _in_folds(
        self, sample: ArraySample, alphas: Floats, metadata: Metadata
    ) -> tuple[ArraySample, Floats]:
        """The whole sample, and each alpha's mean R², with every alpha solved at once."""
        whole, folds = split(sample, self.cv, metadata.splitter)
        scores = []
        for train, test in folds:
            if len(test.arrays.rows) < 2:
                raise FitlineError(_UNDEFINED_SCORE)
            errors = test.mean_squares(train.residuals(train.squares.ridge(alphas)))
            errors, spread = errors.reshape(-1, len(alphas)), test.response_variances()[:, None]
            scores.append(r_squared(errors, spread))
        return whole, np.mean(scores, axis=(0, 1))[None]

    def _grid_search(self, sample: ArraySample, alphas: Floats, metadata: Metadata) -> Floats:
        """Each alpha's mean score, from a fit for each alpha and fold."""
        data, ridge = sample.data, Ridge(fit_intercept=self.fit_intercept)
        if is_routing():
            ridge.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = GridSearchCV(
            ridge, {"alpha": alphas}, cv=self.cv, scoring=self.scoring, refit=False
        )
        search.fit(data.X, data.Y[:, 0] if data.flat else data.Y, **metadata.given)
        return search.cv_results_["mean_test_score"][None]


def _check_scores(scores: Floats) -> None:
    """With no score to go by, the first alpha would win."""
    if np.isnan(scores).all():
        raise FitlineError(_UNDEFINED_SCORE)


class _Echo(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Lets a scorer score predictions that are already made."""

    def predict(self, predictions: Floats) -> Floats:
        return predictions
