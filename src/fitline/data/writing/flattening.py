"""Columns that no cell can hold, as text."""

from __future__ import annotations

import polars as pl


def is_odd(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype in (pl.Binary, pl.Object)


def flattened(column: pl.Series) -> pl.Series:
    texts = [None if value is None else str(value) for value in column.to_list()]
    return pl.Series(column.name, texts, pl.String)
