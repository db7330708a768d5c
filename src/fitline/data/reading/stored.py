"""Cells that each have a type of their own, as in a sheet or in JSON, made into a column."""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Sequence, Set
from typing import Any

import polars as pl

from fitline.data.reading.cells import EXACT_IN_FLOAT
from fitline.data.reading.table import MIXED, mixed

_DAY = dt.timedelta(days=1)


def types_in(cells: Sequence[Any]) -> set[type]:
    """The union of these over any parts of a column gives the `dtype_for` all of it."""
    types = set(map(type, cells)) - {type(None)}
    # Such an integer is an identifier, whose every digit counts.
    if int in types and any(type(c) is int and abs(c) >= EXACT_IN_FLOAT for c in cells):
        types.add(str)
    return types


def dtype_for(types: Set[type]) -> pl.DataType:
    if types.isdisjoint({int, float, dt.timedelta}):
        return pl.String()
    if types == {int}:
        return pl.Int64()
    return pl.Float64() if types <= {int, float} else MIXED


def column_of(cells: Sequence[Any], dtype: pl.DataType) -> pl.Series:
    """Durations count in days. Beside plain numbers they stay text, and so are refused."""
    if dtype.is_numeric():
        return pl.Series(cells, dtype=dtype)
    text = pl.Series([c if type(c) is str else written(c) for c in cells], dtype=pl.String)
    if dtype == pl.String:
        return text
    numbers = [c if type(c) in (int, float) else None for c in cells]
    if not any(numbers):
        numbers = [
            c / _DAY if type(c) is dt.timedelta else n for c, n in zip(cells, numbers, strict=True)
        ]
    return mixed(text, pl.Series(numbers, dtype=pl.Float64, strict=False))


def written(cell: Any) -> str | None:
    """The cell as a text file would have it."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, dt.datetime):
        return cell.isoformat(" ", "milliseconds").removesuffix(".000").removesuffix(" 00:00:00")
    if isinstance(cell, dt.date):
        return cell.isoformat()
    if isinstance(cell, dt.timedelta):
        minutes, milliseconds = divmod(round(abs(cell).total_seconds() * 1000), 60_000)
        clock = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
        return ("-" if cell.days < 0 else "") + clock.removesuffix(".000")
    return json.dumps(cell, ensure_ascii=False)
