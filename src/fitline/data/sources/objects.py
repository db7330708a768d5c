"""Lists, NumPy arrays and pandas columns, as typed arrays or else as Polars columns."""

from __future__ import annotations

import datetime as dt
import math
import numbers
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fitline.data.blocks import number_label
from fitline.data.reading.cells import EXACT_IN_FLOAT
from fitline.data.sources.arrays import Array, floats_of, labels_of

if TYPE_CHECKING:
    import polars as pl

Stored: TypeAlias = "Array | pl.Series"
"""A column as a source keeps it. An array holds booleans, real numbers, dates or durations."""

_TYPED = "biufmM"


def is_instance(value: object, module: str, *classes: str) -> bool:
    """Check a type without importing its library: if that is not loaded, the answer is no."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, c) for c in classes))


def stored(column: Any) -> Stored:
    """Store a list, an array, a pandas extension array or a Polars column."""
    if isinstance(column, np.ndarray):
        if hasattr(column, "mask"):
            return _from_objects(column.tolist())
        return column if column.dtype.kind in _TYPED else _from_objects(column.tolist())
    if isinstance(column, list):
        return _from_objects(column)
    if is_instance(column, "polars", "Series"):
        if column.dtype.is_object():
            return _from_objects(column.to_list())
        # NumPy slices in a fraction of Polars' time, and this is a view.
        plain = column.dtype.is_float() and column.n_chunks() == 1 and not column.has_nulls()
        return column.to_numpy() if plain else column.alias("")
    return _from_pandas(column)


def _from_pandas(array: Any) -> Stored:
    pd, dtype = sys.modules["pandas"], array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categorical(array)
    if isinstance(dtype, pd.PeriodDtype):
        return np.asarray(array.to_timestamp())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return np.asarray(array.tz_convert(None))
    if dtype.kind in "iuf":
        if not array.isna().any():
            return np.asarray(array, getattr(dtype, "numpy_dtype", None))
        floats = array.to_numpy(dtype=np.float64, na_value=np.nan)
        if dtype.kind == "f" or not (np.abs(floats) >= EXACT_IN_FLOAT).any():
            return floats
    elif isinstance(dtype, pd.StringDtype) and dtype.storage == "pyarrow":
        import polars as pl

        return pl.Series(array.__arrow_array__()).cast(pl.String)
    return _from_objects(array.to_numpy(dtype=object, na_value=None).tolist())


def _from_categorical(array: Any) -> pl.Series:
    import polars as pl

    categories = array.categories
    kind = categories.dtype.kind if isinstance(categories.dtype, np.dtype) else "O"
    if kind in "iu":
        written = pl.Series(categories.to_numpy()).cast(pl.String)
        by_code = written.cast(pl.Enum(written)).extend_constant(None, 1)
    else:
        if kind in _TYPED:
            labels = labels_of(categories.to_numpy())
            texts = [labels.levels[code] for code in labels.codes]
        else:
            texts = [x if type(x) is str else _cell(x)[0] or "" for x in categories.tolist()]
        by_code = pl.Series([*texts, None], dtype=pl.Enum(list(dict.fromkeys(texts))))
    # Code -1 becomes the last entry, which is null.
    return by_code[np.minimum(array.codes.astype(np.uint32), len(categories))]


def _from_objects(values: list[Any]) -> Stored:
    types = set(map(type, values))
    if any(issubclass(t, complex | np.complexfloating | list | dict | np.ndarray) for t in types):
        import polars as pl

        # Refused when it is read, like any nested Polars column.
        return pl.Series([[str(value)] for value in values])
    if types <= {bool} or types <= {int}:
        array = np.array(values, dtype=None if values else np.float64)
        if array.dtype.kind in "bi":
            return array
    if all(issubclass(t, float | int | np.floating | np.integer | None) for t in types - {bool}):
        exact = int not in types or all(abs(v) < EXACT_IN_FLOAT for v in values if type(v) is int)
        if exact and not types & {bool, np.int64, np.uint64, np.timedelta64}:
            return np.array(values, dtype=np.float64)
    return _series(values, types)


def _series(values: list[Any], types: set[type]) -> Stored:
    if types <= {str, float, type(None)} and str in types:
        if float in types:
            values = [None if value != value else value for value in values]
        if float not in types or float not in set(map(type, values)):
            return _text(values)
    cells = [_cell(value) for value in values]
    texts, amounts = [text for text, _ in cells], [amount for _, amount in cells]
    if amounts.count(None) == len(amounts):
        return _text(texts)
    floats = np.array(amounts, dtype=np.float64)
    if amounts.count(None) == texts.count(None) and not (np.abs(floats) >= EXACT_IN_FLOAT).any():
        return floats
    import polars as pl

    from fitline.data.reading.table import mixed

    return mixed(_text(texts), pl.Series(floats, nan_to_null=True))


def _text(texts: Sequence[str | None]) -> pl.Series:
    import polars as pl

    try:
        return pl.Series(texts, dtype=pl.String)
    except (UnicodeError, TypeError):
        # Lone surrogates, as `surrogateescape` leaves them.
        return pl.Series([t and t.encode(errors="backslashreplace").decode() for t in texts])


def _cell(value: Any) -> tuple[str | None, float | None]:
    """Any object as text, and as a number if it is one."""
    if isinstance(value, str):
        return str.__str__(value), None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace"), None
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None, None
    if isinstance(value, bool | np.bool_):
        return str(value), None
    if isinstance(value, np.datetime64):
        return (None if np.isnat(value) else str(value)), None
    if isinstance(value, dt.date | dt.time):
        return value.isoformat(), None
    if isinstance(value, dt.timedelta):
        value = value / dt.timedelta(days=1)
    elif isinstance(value, np.timedelta64):
        value = floats_of(np.array([value]))[0]
    if not isinstance(value, numbers.Real | Decimal):
        return str(value), None
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if math.isnan(number):
        return None, None
    if isinstance(value, float) or not number.is_integer():
        return number_label(number), number
    return str(math.floor(value)), number
