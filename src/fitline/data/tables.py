"""Small result tables, in the data frame library that the user came with."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from fitline.data.blocks import Labels


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def keyed_table(columns: Mapping[str, Any], *, pandas: bool) -> Any:
    """A table whose first column names its rows; in pandas that column is the index."""
    table = plain_table(columns, pandas=pandas)
    return table.set_index(next(iter(columns))) if is_pandas(table) else table


def square_table(names: Sequence[str], matrix: Any, *, pandas: bool) -> Any:
    """A symmetric matrix. It has no column of names, so that NumPy can still take it for one."""
    table = plain_table(dict(zip(names, matrix, strict=True)), pandas=pandas)
    return table.set_axis(table.columns.rename("term")) if is_pandas(table) else table


def plain_table(columns: Mapping[str, Any], *, pandas: bool) -> Any:
    # A model fitted on pandas may be loaded where pandas is not installed.
    if pandas and importlib.util.find_spec("pandas"):
        import pandas as pd

        return pd.DataFrame(dict(columns))
    import polars as pl

    # `fill_nan` would wait for Polars' threads, which a forked child may not have.
    typed = pl.DataFrame(dict(columns), strict=False)
    arrays = {c.name: c.to_numpy() if c.dtype.is_float() else c for c in typed}
    return pl.DataFrame(arrays, nan_to_null=True)


def text_series(labels: Labels) -> Any:
    """Labels as a Polars column of text."""
    import polars as pl

    return pl.Series([*labels.levels, None], dtype=pl.String).gather(labels.codes)
