"""Checking the estimators' input as scikit-learn does, but with no copy and no extra scan."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from numbers import Number
from typing import Any, NamedTuple, NoReturn

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from fitline.blocks import Floats
from fitline.errors import OVERFLOW, FitlineError
from fitline.numerics.rows import Origin, Rows


class TrainingArrays(NamedTuple):
    """X is dense or CSR, of any real type; Y is 2-D, and `flat` says whether y was 1-D."""

    X: Any
    Y: Any
    weights: Floats | None
    flat: bool

    def refuse_non_finite(self) -> NoReturn:
        """Explain sums that came out NaN or infinite."""
        check_finite(self.X, "X")
        check_finite(self.Y, "y")
        raise FitlineError(OVERFLOW)

    def centred(self, *, intercept: bool) -> tuple[Floats, Floats, Floats, Floats]:
        """Dense copies of X and Y, centred and times the root of the weights, and their means."""
        found = []
        for values in (self.X.toarray() if sparse.issparse(self.X) else self.X, self.Y):
            # Taking off one row first keeps the mean exact where the values are far from zero.
            first = values[0 if self.weights is None else self.weights.argmax()] * float(intercept)
            with np.errstate(all="ignore"):
                moved = np.subtract(values, first, dtype=np.float64)
                mean = np.average(moved, axis=0, weights=self.weights)
            if not np.isfinite(mean).all():
                self.refuse_non_finite()
            moved -= mean * intercept
            if self.weights is not None:
                moved *= np.sqrt(self.weights)[:, None]
            found.append((moved, first + mean * intercept))
        return found[0][0], found[1][0], found[0][1], found[1][1]


class LinearEstimator(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """What the linear estimators share: their input, and predicting from `coef_`."""

    coef_: Any
    intercept_: Any

    def predict(self, X: Any) -> Any:
        """Predict with the fitted coefficients.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
        """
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

    def _training_arrays(
        self, X: Any, y: Any, weights: Any, *, reset: bool = True
    ) -> TrainingArrays:
        if reset and _is_ready(X, (2,)) and _is_ready(y, (1, 2)):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            _check_alignment(X, y=y, sample_weight=weights)
            X = self._validated(X, reset=reset)
            if y is None:
                raise FitlineError(
                    "The estimator requires y to be passed, but the target y is None."
                )
            with _refusing():
                y = _numeric(
                    check_array(y, ensure_2d=False, ensure_all_finite=False, input_name="y")
                )
        if X.shape[0] != len(y):
            raise FitlineError(
                f"Found input variables with inconsistent numbers of samples: X has {X.shape[0]} "
                f"rows and y has {len(y)}."
            )
        return TrainingArrays(X, y.reshape(len(y), -1), _weights(weights, len(y)), y.ndim == 1)

    def _new_rows(self, X: Any) -> Any:
        state = vars(self)
        if "coef_" not in state:
            check_is_fitted(self, "coef_")
        plain = _is_ready(X, (2,)) and "feature_names_in_" not in state
        return X if plain and X.shape[1] == state.get("n_features_in_") else self._validated(X)

    def _validated(self, X: Any, *, reset: bool = False) -> Any:
        formats = "csr" if self.__sklearn_tags__().input_tags.sparse else False
        with _refusing():
            X = validate_data(self, X, reset=reset, accept_sparse=formats, ensure_all_finite=False)
            if not sparse.issparse(X):
                return _numeric(X)
        X = sparse.csr_array(X, dtype=np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        return X

    def _store(self, slopes: Floats, intercepts: Floats, *, flat: bool, intercept: bool) -> None:
        self.coef_ = slopes[:, 0].copy() if flat else slopes.T.copy()
        self.intercept_ = (intercepts[0] if flat else intercepts) if intercept else 0.0


def check_finite(values: Any, name: str) -> None:
    entries = values.tocoo() if sparse.issparse(values) else None
    bad = ~np.isfinite(values if entries is None else entries.data)
    if not bad.any():
        return
    first = int(bad.argmax())
    if entries is None:
        row, column = divmod(first, values.shape[1])
    else:
        row, column = entries.row[first], entries.col[first]
    what = "NaN" if np.isnan(values[row, column]) else "infinity"
    raise FitlineError(
        f"Input {name} contains {what}, first in row {row}, column {column}. Remove or impute it; "
        "fitline.fit leaves out incomplete rows by itself."
    )


def _is_ready(values: Any, dimensions: tuple[int, ...]) -> bool:
    return (
        type(values) is np.ndarray
        and values.ndim in dimensions
        and values.dtype.kind in "fiub"
        and values.itemsize <= 8
        and values.size > 0
    )


def _numeric(values: Any) -> Any:
    return values if _is_ready(values, (1, 2)) else np.asarray(values, dtype=np.float64)


@contextmanager
def _refusing() -> Iterator[None]:
    """scikit-learn's complaints about values become fitline's own, which are ValueErrors too."""
    try:
        yield
    except ValueError as error:
        raise FitlineError(str(error)) from error


def _check_alignment(X: Any, **others: Any) -> None:
    """Rows pair by position, which is surely a mistake where pandas labels say otherwise."""
    labelled = {"X": X, **others}
    indexes = {n: v.index for n, v in labelled.items() if hasattr(getattr(v, "index", 0), "equals")}
    for (first, index), (name, other) in pairwise(indexes.items()):
        same_labels = len(other) == len(index) and not other.equals(index)
        if same_labels and other.isin(index).all() and index.isin(other).all():
            raise FitlineError(
                f"{name} has the index labels of {first} in another order. Pass "
                f"{name}.loc[{first}.index] to pair rows by label, or {name}.to_numpy() to pair "
                "them by position."
            )


def _weights(given: Any, size: int) -> Floats | None:
    if given is None:
        return None
    with _refusing():
        weights = np.asarray(np.full(size, given) if isinstance(given, Number) else given, float)
    if weights.shape != (size,):
        raise FitlineError(f"sample_weight has shape {weights.shape}; expected ({size},).")
    least, most = weights.min(), weights.max()
    if not (least >= 0 and most < np.inf):
        row = int(np.argmin((weights >= 0) & (weights < np.inf)))
        raise FitlineError(
            f"Negative values, NaN and infinity are not allowed in sample_weight, and row {row} "
            f"has {weights[row]:g}."
        )
    if most == 0:
        raise FitlineError("Sample weights must contain at least one non-zero number.")
    return weights
