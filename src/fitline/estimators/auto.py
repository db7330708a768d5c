"""`AutoRegression`: `fitline.fit(..., method="auto")` as a scikit-learn regressor."""

from __future__ import annotations

from collections.abc import Container
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from fitline.data.sources.objects import is_instance
from fitline.data.tables import is_pandas
from fitline.design.formula.syntax import Name, spell
from fitline.fitting import fit
from fitline.numerics.types import Floats
from fitline.problem.arrays.validation import (
    check_alignment,
    check_finite,
    check_weights,
    refusing,
)
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.habits import KnowsHabits
from fitline.text.wording import count

# Every row of X is a sample, and every number is meant.
_AS_GIVEN: dict[str, Any] = {"totals": "keep", "missing": "none"}


class AutoRegression(KnowsHabits, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A linear model that finds its own transform, curves and pairs, as `method="auto"` does.

    X may be a pandas or Polars frame with text, categories, dates and gaps, or a plain array,
    whose columns are named x0, x1 and so on.

    Parameters
    ----------
    time : str, optional
        The column of X that orders the rows. By default, its one date.
    groups : str, optional
        A column of X whose groups stay together when the model is checked. It is no predictor.

    Attributes
    ----------
    model_ : Model
        Print it to read what was chosen. It also gives intervals and forecasts, and can be saved.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from fitline import AutoRegression
    >>> X = [[x] for x in range(20)]
    >>> AutoRegression().fit(X, [3 + 2 * x for x in range(20)]).predict([[4.5]]).round(3)
    array([12.])
    """

    _AS_MODEL = "estimator.model_"
    _AS_ANALYSIS = 'fitline.analyze(formula, data, method="auto")'

    def __init__(self, *, time: str | None = None, groups: str | None = None) -> None:
        self.time = time
        self.groups = groups

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the model of one target.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            Inverse variances.
        """
        check_alignment(X, y=y, sample_weight=sample_weight)
        table = self._columns(X, reset=True)
        size = len(next(iter(table.values())))
        response = _free_name(getattr(y, "name", None), table)
        table[response], weights = _target(y, size), check_weights(sample_weight, size)
        options = {"time": self.time, "groups": self.groups, **_AS_GIVEN}
        if weights is not None:
            options["weights"] = _free_name("sample_weight", table)
            table[options["weights"]] = weights
        formula = f"{spell(Name(response))} ~ ."
        self.model_ = fit(formula, table, method="auto", label_case="keep", **options)
        self._mean = float(np.average(table[response], weights=weights))
        return self

    def predict(self, X: Any) -> Floats:
        """Predict each row. `model_.predict` also gives intervals, and a note on doubtful rows.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            A row that the model has no answer for gets the mean of y, with a warning.
        """
        check_is_fitted(self, "model_")
        table = self.model_.predict(self._columns(X, reset=False), **_AS_GIVEN)
        predicted = np.array(table["prediction"], dtype=np.float64)
        if len(lost := np.flatnonzero(~np.isfinite(predicted))):
            rows, why = count(len(lost), "row"), table["note"][int(lost[0])]
            warn_about([Note(f"Predicted the mean of y for {rows}. In row {lost[0]}, {why}.")])
            predicted[lost] = self._mean
        return predicted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _columns(self, X: Any, *, reset: bool) -> dict[str, Any]:
        """By position, under the names that they had in `fit`."""
        is_polars = is_instance(X, "polars", "DataFrame")
        with refusing():
            if not (is_polars or is_pandas(X)) or 0 in X.shape:
                X = check_array(X, dtype=None, ensure_all_finite="allow-nan", input_name="X")
            validate_data(self, X, reset=reset, skip_check_array=True)
        if is_pandas(X):
            columns = [column.array for _, column in X.items()]
        else:
            columns = X.get_columns() if is_polars else list(X.T)
        own = getattr(self, "feature_names_in_", [""] * len(columns))
        # A formula's dot would take a column with a blank name for a table's index.
        taken = set(own)
        names = [
            name if name.strip() else _free_name(f"x{at}", taken) for at, name in enumerate(own)
        ]
        return dict(zip(names, columns, strict=True))


def _target(y: Any, size: int) -> Floats:
    if y is None:
        raise FitlineError("The estimator requires y to be passed, but the target y is None.")
    with refusing():
        y = check_array(
            y, ensure_2d=False, dtype=np.float64, ensure_min_samples=2, ensure_all_finite=False
        )
        values: Floats = column_or_1d(y, warn=True)
    if len(values) != size:
        raise FitlineError(
            f"Found input variables with inconsistent numbers of samples: X has {size} rows and y "
            f"has {len(values)}."
        )
    check_finite(values[:, None], "y")
    return values


def _free_name(own: object, taken: Container[str]) -> str:
    name = own if isinstance(own, str) and own.strip() else "y"
    while name in taken:
        name += "_"
    return name
