"""Dask input to the estimators: its column names, its score, and bringing it into memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fitline.estimators.scoring import r_squared
from fitline.numerics.cluster import compute, tasks
from fitline.numerics.types import Floats
from fitline.problem.arrays.dask import aligned, in_step


def in_memory(X: Any, y: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Dask input in memory, for the estimators that need it there; computed as one."""
    values, y, kept = compute(in_step(X, y, weights))
    return _named_as(X, values), y, weights if kept is None else kept


def columns_only(X: Any) -> Any:
    """Something with the columns of a Dask array or frame and none of its rows."""
    return _named_as(X, np.empty((0, X.shape[-1])))


def _named_as(X: Any, values: Floats) -> Any:
    """The values with the column names of X, if it is a frame."""
    if not hasattr(X, "columns"):
        return values
    import pandas as pd

    return pd.DataFrame(values, columns=X.columns)


def explained_share(predict: Callable[[Any], Any], X: Any, y: Any, weights: Any) -> float:
    """R², averaged over the targets as scikit-learn's `score` does."""
    X, *others = in_step(X, y, weights)
    X, y, *rest = aligned(X, [values for values in others if values is not None])
    chunks = [list(array.to_delayed().ravel()) for array in (X, y, *rest)]
    parts = compute(tasks(partial(_score_sums, predict), *chunks))
    weight, means, spreads, errors = map(np.array, zip(*filter(None, parts), strict=True))
    between = weight @ (means - _mean(means, weight)) ** 2
    return float(np.mean(r_squared(errors.sum(axis=0), spreads.sum(axis=0) + between)))


def _score_sums(predict: Callable[[Any], Any], X: Any, y: Any, weights: Any = None) -> Any:
    weights = np.ones(len(X)) if weights is None else weights
    if not weights.sum():
        return None
    y = y.reshape(len(X), -1)
    mean, errors = _mean(y, weights), y - predict(X).reshape(y.shape)
    return weights.sum(), mean, weights @ (y - mean) ** 2, weights @ errors**2


def _mean(values: Floats, weights: Floats) -> Floats:
    """Taken about one of the rows, so that a constant is its own mean exactly."""
    origin = values[weights.argmax()].astype(np.float64)
    return origin + weights @ (values - origin) / weights.sum()
