"""Checks of the estimators' input."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from numbers import Number
from typing import Any

import numpy as np
from scipy import sparse

from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError

# Sparse input with more columns than this stays sparse, unless it is small when dense.
_MOST_SPARSE_COLUMNS = 3000
MOST_DENSIFIED_CELLS = 2**22


def is_large_sparse(matrix: Any) -> bool:
    """Whether neither the dense matrix nor its cross-products would be small."""
    size, width = matrix.shape
    large = size * width > MOST_DENSIFIED_CELLS and width > min(size, _MOST_SPARSE_COLUMNS)
    return bool(sparse.issparse(matrix) and large)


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


def is_ready(values: Any, dimensions: tuple[int, ...]) -> bool:
    return (
        type(values) is np.ndarray
        and values.ndim in dimensions
        and values.dtype.kind in "fiub"
        and values.itemsize <= 8
        and values.size > 0
    )


def as_numeric(values: Any) -> Any:
    return values if is_ready(values, (1, 2)) else np.asarray(values, dtype=np.float64)


@contextmanager
def refusing() -> Iterator[None]:
    """scikit-learn's complaints about values become fitline's own, which are ValueErrors too."""
    try:
        yield
    except ValueError as error:
        raise FitlineError(str(error)) from error


def check_alignment(X: Any, **others: Any) -> None:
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


def check_weights(given: Any, size: int, *, may_be_zero: bool = False) -> Floats | None:
    if given is None:
        return None
    with refusing():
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
    if most == 0 and not may_be_zero:
        raise FitlineError("Sample weights must contain at least one non-zero number.")
    return weights
