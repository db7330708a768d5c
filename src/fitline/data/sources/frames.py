"""Taking frames and dicts apart into named columns of one length."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from fitline.data.sources.objects import is_instance
from fitline.text.errors import FitlineError
from fitline.text.wording import count, quoted


class Columns(NamedTuple):
    names: list[str]
    columns: list[Any]
    pandas_index: Any = None


def _name(key: object) -> str:
    return "_".join(filter(None, map(str, key))) if isinstance(key, tuple) else str(key)


def _values(series: Any) -> Any:
    """The array behind a pandas Series or Index."""
    return series.values if isinstance(series.dtype, np.dtype) else series.array


def from_pandas(frame: Any) -> Columns:
    items = list(frame.items())
    return Columns([_name(key) for key, _ in items], [_values(s) for _, s in items], frame.index)


def from_polars(frame: Any) -> Columns:
    return Columns(frame.columns, frame.get_columns())


def from_series(series: Any) -> Columns:
    """One row if its index is made of names, as that of `frame.iloc[0]` is; else one column."""
    index = getattr(series, "index", ())
    if len(index) and all(isinstance(key, str) for key in index):
        return from_pandas(series.to_frame().T)
    return from_mapping({series.name: series})


def from_records(rows: Sequence[Mapping[Any, Any]]) -> Columns:
    keys = dict.fromkeys(key for row in rows for key in row)
    return from_mapping({key: [row.get(key) for row in rows] for key in keys})


def _is_single(value: Any) -> bool:
    if hasattr(value, "__array__"):
        return getattr(value, "shape", None) == ()
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def from_mapping(data: Mapping[Any, Any]) -> Columns:
    """A single value stands for every row."""
    names = [_name(key) for key in data]
    if len(data) > 1 and any(is_instance(v, "dask.dataframe", "Series") for v in data.values()):
        raise FitlineError(
            "Dask series are computed apart, and their rows may pair up wrongly. Pass the Dask "
            "frame that holds them."
        )
    full = {key: _column(_name(key), v) for key, v in data.items() if not _is_single(v)}
    first = next(iter(full), None)
    height = len(full[first]) if full else 1
    columns = [full[key] if key in full else _repeated(v, height) for key, v in data.items()]
    for name, column in zip(names, columns, strict=True):
        if len(column) != height:
            raise FitlineError(
                f"The columns differ in length: {quoted(_name(first))} has "
                f"{count(height, 'value')} and {quoted(name)} has {len(column):,}."
            )
    indexes = [
        (name, column.index)
        for name, column in zip(names, data.values(), strict=True)
        if is_instance(column, "pandas", "Series")
    ]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise FitlineError(
                f"The indexes of {quoted(indexes[0][0])} and {quoted(name)} differ, so it is "
                "unclear which rows belong together. Put them in one DataFrame to pair them by "
                "label, or use .to_numpy() to pair them by position."
            )
    return Columns(names, columns, indexes[0][1] if indexes else None)


def _repeated(value: Any, height: int) -> Any:
    return np.repeat(value, height) if isinstance(value, np.ndarray) else [value] * height


def _column(name: str, given: Any) -> Any:
    if isinstance(given, list) or is_instance(given, "polars", "Series"):
        return given
    if is_instance(given, "pandas", "Series", "Index"):
        return _values(given)
    if is_instance(given, "pandas.api.extensions", "ExtensionArray"):
        return given
    if hasattr(given, "__array__"):
        array = given if is_instance(given, "numpy.ma", "MaskedArray") else np.asarray(given)
        if array.ndim == 1 or array.shape[1:] == (1,):
            return array.reshape(-1)
        found = f"an array of shape {array.shape}"
    elif not isinstance(given, Set | Mapping):
        return list(given)
    else:
        found = f"one {type(given).__name__}"
    raise FitlineError(
        f"Column {quoted(name)} must be a sequence with a value per row, not {found}."
    )
