"""`RidgeCV` and `LassoCV`, with scikit-learn's defaults and attributes."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV
from sklearn.utils.validation import column_or_1d

from fitline.blocks import Floats
from fitline.errors import FitlineError
from fitline.estimators.penalized import (
    PenalizedEstimator,
    Ridge,
    SparseEstimator,
    ridge_slopes,
    slopes_of,
)
from fitline.estimators.shrinkage import (
    Sample,
    check_flags,
    check_number,
    checked_alphas,
    is_large_sparse,
)
from fitline.numerics.lasso import largest_alpha
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.ridge import Wide
from fitline.numerics.rows import Origin, Rows


class RidgeCV(PenalizedEstimator):
    """Ridge regression with the alpha that cross-validates best, as scikit-learn's `RidgeCV`.

    Parameters
    ----------
    alphas : array-like, default (0.1, 1.0, 10.0)
    fit_intercept : bool, default True
    scoring : str or callable, optional
        By default the negative mean squared error for leave-one-out, and R² with `cv`.
    cv : int, splitter or iterable, optional
        By default, exact leave-one-out.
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

    def __init__(
        self,
        alphas: Any = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        scoring: Any = None,
        cv: Any = None,
        gcv_mode: str | None = None,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
    ) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.scoring = scoring
        self.cv = cv
        self.gcv_mode = gcv_mode
        self.store_cv_results = store_cv_results
        self.alpha_per_target = alpha_per_target

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. The parameters are those of `LinearRegression.fit`."""
        check_flags(self, "fit_intercept", "store_cv_results", "alpha_per_target")
        alphas = checked_alphas("alphas", self.alphas)
        if self.cv is None and not alphas.all():
            raise FitlineError("Leave-one-out needs alphas above 0. Take out the 0, or set cv.")
        if self.cv is not None and (self.store_cv_results or self.alpha_per_target):
            raise FitlineError("store_cv_results and alpha_per_target need cv=None.")
        data = self._training_arrays(X, y, sample_weight)
        if len(data.Y) < 2:
            raise FitlineError("Cross-validation needs more than 1 sample.")
        if is_large_sparse(data.X):
            self._fit_large_sparse("RidgeCV", data)
            return self
        sample = Sample.of(data, intercept=self.fit_intercept)
        with single_threaded_blas:
            if self.cv is None:
                scores = self._leave_one_out(sample, alphas)
            else:
                sample, scores = self._in_folds(sample, alphas)
            best = np.nan_to_num(scores, nan=-np.inf).argmax(axis=1)
            self._keep(sample, ridge_slopes(sample, alphas[best]))
        chosen = np.array([alphas[best], scores[np.arange(len(best)), best]])
        self.alpha_, self.best_score_ = chosen if len(best) > 1 else chosen[:, 0].tolist()
        return self

    def _leave_one_out(self, sample: Sample, alphas: Floats) -> Floats:
        """Scores with a column for each alpha, in one row or in one per target."""
        data, keep = sample.data, self.store_cv_results or self.scoring is not None
        errors = _left_out_errors(sample, alphas, keep=keep)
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
        extra = {} if data.weights is None else {"sample_weight": data.weights}
        scorer = partial(check_scoring(self, self.scoring), _Echo(), **extra)
        targets: Any = (
            range(data.Y.shape[1]) if self.alpha_per_target or data.flat else [slice(None)]
        )
        return np.array(
            [
                [scorer(predictions[:, t, a], data.Y[:, t]) for a in range(len(alphas))]
                for t in targets
            ]
        )

    def _in_folds(self, sample: Sample, alphas: Floats) -> tuple[Sample, Floats]:
        data = sample.data
        if self.scoring is not None or not alphas.all():
            ridge = Ridge(fit_intercept=self.fit_intercept)
            search = GridSearchCV(
                ridge, {"alpha": alphas}, cv=self.cv, scoring=self.scoring, refit=False
            )
            extra = {} if data.weights is None else {"sample_weight": data.weights}
            search.fit(data.X, data.Y[:, 0] if data.flat else data.Y, **extra)
            return sample, search.cv_results_["mean_test_score"][None]
        whole, folds = sample.folds(self.cv)
        shares = []
        for train, test in folds:
            errors = test.mean_squares(train.residuals(train.squares.ridge(alphas)))
            errors, spread = errors.reshape(-1, len(alphas)), test.response_variances()[:, None]
            # As in scikit-learn, R² of a constant is 1 if it is met exactly and otherwise 0.
            shares.append(np.where(spread > 0, errors / np.where(spread, spread, 1), errors > 0))
        return whole, 1 - np.mean(shares, axis=(0, 1))[None]


class _Echo(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Lets a scorer score predictions that are already made."""

    def predict(self, predictions: Floats) -> Floats:
        return predictions


def _left_out_errors(sample: Sample, alphas: Floats, *, keep: bool) -> Floats:
    """Errors of shape (rows, targets, alphas); unless `keep`, their weighted squares summed."""
    squares, means = sample.problem
    basis, factors = squares.spectrum(alphas)
    if isinstance(squares, Wide):
        errors = squares.duals(basis, factors) / (basis**2 @ factors)[:, None]
        if not keep:
            return (errors**2).sum(axis=0)
        weights = np.ones(len(errors)) if sample.data.weights is None else sample.data.weights
        fitted = sample.arrays.rows.times(sample.residuals(squares.ridge(alphas)))
        roots = np.sqrt(np.where(weights, weights, 1))[:, None, None]
        return np.where(weights[:, None, None], errors / roots, fitted.reshape(errors.shape))
    slopes = np.tensordot(basis, (basis.T @ squares.targets)[:, :, None] * factors[:, None], 1)
    combinations = np.zeros((sample.layout.rows.width, len(basis)))
    combinations[-len(basis) :], combinations[0] = basis, -means[: len(basis)] @ basis
    combinations = np.hstack([combinations, sample.residuals(slopes)])
    least = sample.layout.intercept / squares.weight
    # With the origin at the means, the coordinates need no constant, which saves a sweep.
    arrays, old = sample.arrays, sample.arrays.rows.origin.shift
    shift = old + np.roll(means, len(means) - len(basis))[: len(old)]
    combinations[0] += (shift - old) @ combinations[1 : 1 + len(old)]
    arrays = replace(arrays, rows=replace(arrays.rows, origin=Origin(shift)))
    combinations[0, : len(basis)] *= np.abs(combinations[0, : len(basis)]) ** 2 > 1e-24 * least
    work = partial(_block_errors, combinations.T.copy(), factors.T.copy(), least, keep)
    found = arrays.row_pass(work, operator.add)
    return np.concatenate(found) if keep else np.sum(found, axis=0)


def _block_errors(
    combinations: Floats, factors: Floats, least: float, keep: bool, rows: Rows
) -> list[Floats]:
    """`combinations` give the coordinates that `factors` turn into leverage, then the residuals."""
    (fits, size), found = factors.shape, []
    for tile in rows.tiles(2 * len(combinations)):
        split = len(tile.head)
        if isinstance(tile.tail, np.ndarray):
            # Adding in place saves a temporary as large as the tile.
            image = combinations[:, split:] @ tile.tail.T
            if combinations[:size, 0].any():
                image[:size] += combinations[:size, :1]
            image[size:] += combinations[size:, :split] @ tile.head
        else:
            image = combinations @ tile.head if tile.tail is None else tile.times(combinations.T).T
        weights = np.ones(image.shape[1]) if rows.weights is None else rows.weights[tile.span]
        leverage = (factors @ np.square(image[:size], out=image[:size]) + least) * weights
        errors = image[size:].reshape(-1, fits, len(weights)) / (1 - leverage)
        found.append(errors.transpose(2, 0, 1) if keep else errors**2 @ weights)
    return found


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
