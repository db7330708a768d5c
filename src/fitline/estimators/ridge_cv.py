"""`RidgeCV`, with its exact leave-one-out errors."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV

from fitline.blocks import Floats
from fitline.errors import FitlineError
from fitline.estimators.penalized import (
    PenalizedEstimator,
    Ridge,
    ridge_slopes,
)
from fitline.estimators.shrinkage import Sample
from fitline.estimators.validation import check_flags, checked_alphas, is_large_sparse
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.ridge import Wide
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.sandwich import LEVERAGE_SLACK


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
    work = partial(_block_errors, combinations.T.copy(), factors.T.copy(), least)
    found = arrays.row_pass(partial(work, keep), operator.add)
    result = np.concatenate(found) if keep else np.sum(found, axis=0)
    if not np.isnan(result).any():
        return result
    errors = np.concatenate(arrays.row_pass(partial(work, True), operator.add))
    # Where a row all but decides its own fitted value, only a fit without it can tell its error.
    for row in np.flatnonzero(np.isnan(errors).any(axis=(1, 2))):
        rest = replace(sample, rows=np.delete(np.arange(len(errors)), row), known_moments=None)
        residuals = rest.residuals(rest.squares.ridge(alphas))
        errors[row] = sample.layout.rows[row : row + 1].times(residuals).reshape(errors.shape[1:])
    weights = np.ones(len(errors)) if sample.data.weights is None else sample.data.weights
    return errors if keep else np.tensordot(weights, errors**2, 1)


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
        leverage[leverage > 1 - LEVERAGE_SLACK] = np.nan
        errors = image[size:].reshape(-1, fits, len(weights)) / (1 - leverage)
        found.append(errors.transpose(2, 0, 1) if keep else errors**2 @ weights)
    return found
