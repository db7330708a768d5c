"""What the estimators share: taking input with no copy and no extra scan, and predicting."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from fitline.estimators.dask import columns_only, explained_share, in_memory
from fitline.numerics.cluster import is_dask
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats
from fitline.problem.arrays.dask import DaskProblem, by_rows
from fitline.problem.arrays.given import TrainingArrays
from fitline.problem.arrays.validation import (
    as_numeric,
    check_alignment,
    check_finite,
    check_weights,
    is_ready,
    refusing,
)
from fitline.text.errors import FitlineError
from fitline.text.habits import KnowsHabits


class LinearEstimator(KnowsHabits, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """What the linear estimators share: their input, and predicting from `coef_`.

    It comes before scikit-learn's class among an estimator's bases, so that these methods win.
    """

    coef_: Any
    intercept_: Any

    _AS_MODEL = "fitline.fit(formula, data)"
    _OWN_ADVICE: ClassVar = {
        **dict.fromkeys(["coef_", "intercept_"]),
        **dict.fromkeys(["coef", "coefs", "coefficients", "params"], "estimator.coef_"),
        **dict.fromkeys(["r_squared", "rsquared", "r2"], "estimator.score(X, y)"),
        **dict.fromkeys(["fitted", "fittedvalues", "fitted_values"], "estimator.predict(X)"),
        **dict.fromkeys(["resid", "residuals"], "y - estimator.predict(X)"),
        "intercept": "estimator.intercept_",
    }

    def predict(self, X: Any) -> Any:
        """Predict with the fitted coefficients.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
            A Dask array if X is one, or is a Dask frame.
        """
        if is_dask(X):
            return self._predict_lazily(X)
        X, coef = self._new_rows(X), np.asarray(self.coef_, dtype=np.float64).T
        with np.errstate(all="ignore"):
            if sparse.issparse(X) or X.dtype == np.float64 or X.size < 2**16:
                predicted = np.dot(X, coef) if isinstance(X, np.ndarray) else X @ coef
            else:
                # Widening tile by tile saves a float64 copy of the whole.
                blank = Rows([np.broadcast_to(0.0, len(X))], Origin(np.zeros(len(coef) + 1)), X)
                predicted = blank.times(np.concatenate([np.zeros((2, *coef.shape[1:])), coef]))
            predicted += self.intercept_
            if not np.isfinite(predicted.sum()):
                check_finite(X, "X")
        return predicted

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictions, as in scikit-learn; for Dask input it is summed on the workers."""
        if not is_dask(X):
            return float(super().score(X, y, sample_weight))
        return explained_share(self._chunk_predictor(X), X, y, sample_weight)

    def _single_target(self, data: TrainingArrays) -> TrainingArrays:
        """For an estimator of one target; a y of one column is flattened, with a warning."""
        if data.Y.shape[1] > 1:
            name = type(self).__name__
            raise FitlineError(f"{name} fits one target. Fit each column of y by itself.")
        if not data.flat:
            column_or_1d(data.Y, warn=True)
        return data._replace(flat=True)

    def _predict_lazily(self, X: Any) -> Any:
        predict = self._chunk_predictor(X)
        X, targets = by_rows(X), np.shape(self.coef_)[:-1]
        layout = {"chunks": (X.chunks[0], targets)} if targets else {"drop_axis": 1}
        return X.map_blocks(predict, meta=np.empty((0,) * (1 + len(targets))), **layout)

    def _chunk_predictor(self, X: Any) -> Callable[[Any], Any]:
        check_is_fitted(self, "coef_")
        validate_data(self, columns_only(X), reset=False, skip_check_array=True)
        # A later fit must not change what is computed afterwards, and chunks have no names.
        frozen = copy.deepcopy(self)
        frozen.__dict__.pop("feature_names_in_", None)
        return partial(_predict_chunk, frozen)

    def _dask_arrays(self, X: Any, y: Any, weights: Any, *, intercept: bool) -> DaskProblem:
        arrays = DaskProblem.of(X, y, weights, intercept=intercept)
        validate_data(self, columns_only(X), skip_check_array=True)
        return arrays

    def _training_arrays(
        self, X: Any, y: Any, weights: Any, *, reset: bool = True
    ) -> TrainingArrays:
        if reset and is_ready(X, (2,)) and is_ready(y, (1, 2)):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            if is_dask(X) and y is not None:
                X, y, weights = in_memory(X, y, weights)
            check_alignment(X, y=y, sample_weight=weights)
            X = self._validated(X, reset=reset)
            if y is None:
                raise FitlineError(
                    "The estimator requires y to be passed, but the target y is None."
                )
            with refusing():
                y = as_numeric(
                    check_array(y, ensure_2d=False, ensure_all_finite=False, input_name="y")
                )
        if X.shape[0] != len(y):
            raise FitlineError(
                f"Found input variables with inconsistent numbers of samples: X has {X.shape[0]} "
                f"rows and y has {len(y)}."
            )
        return TrainingArrays(X, y.reshape(len(y), -1), check_weights(weights, len(y)), y.ndim == 1)

    def _new_rows(self, X: Any) -> Any:
        state = vars(self)
        if "coef_" not in state:
            check_is_fitted(self, "coef_")
        plain = is_ready(X, (2,)) and "feature_names_in_" not in state
        return X if plain and X.shape[1] == state.get("n_features_in_") else self._validated(X)

    def _validated(self, X: Any, *, reset: bool = False) -> Any:
        formats = "csr" if self.__sklearn_tags__().input_tags.sparse else False
        with refusing():
            X = validate_data(self, X, reset=reset, accept_sparse=formats, ensure_all_finite=False)
            if not sparse.issparse(X):
                return as_numeric(X)
        X = sparse.csr_array(X, dtype=np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        return X

    def _store(self, slopes: Floats, intercepts: Floats, *, flat: bool, intercept: bool) -> None:
        self.coef_ = slopes[:, 0].copy() if flat else slopes.T.copy()
        self.intercept_ = (intercepts[0] if flat else intercepts) if intercept else 0.0


def _predict_chunk(estimator: LinearEstimator, chunk: Any) -> Any:
    return estimator.predict(chunk) if len(chunk) else np.empty((0, *estimator.coef_.shape[:-1]))
