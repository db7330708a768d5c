"""Polars columns of types that have a plainer equal: pandas' periods, and text held as bytes."""

from __future__ import annotations

import json
import re

import polars as pl

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_NANOSECONDS = {"h": 3600 * 10**9, "min": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}
_NAMES_BEFORE_PANDAS_2_2 = dict(zip("AHTSLUN", ["Y", *_NANOSECONDS], strict=True))


def with_plain_dtypes(data: pl.LazyFrame) -> pl.LazyFrame:
    changed = []
    for place, dtype in enumerate(data.collect_schema().dtypes()):
        if dtype == pl.Binary:
            changed.append(pl.nth(place).map_batches(_decoded, pl.String, is_elementwise=True))
        elif isinstance(dtype, pl.Extension):
            stored = pl.nth(place).ext.storage()
            if dtype.ext_name() == "pandas.period":
                stored = _period_start(stored, json.loads(dtype.ext_metadata() or "")["freq"])
            changed.append(stored.name.keep())
    return data.with_columns(changed) if changed else data


def _decoded(column: pl.Series) -> pl.Series:
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        cells = [None if c is None else c.decode(errors="backslashreplace") for c in column]
        return pl.Series(column.name, cells, pl.String)


def _period_start(number: pl.Expr, frequency: str) -> pl.Expr:
    """pandas counts periods from 1970. "Q-MAR" and "W-WED" say when the year or week ends."""
    unit, _, end = re.sub("^[0-9]+", "", frequency).partition("-")
    unit = _NAMES_BEFORE_PANDAS_2_2.get(unit, unit)
    if unit in _NANOSECONDS:
        if unit == "ns":
            return number.cast(pl.Datetime("ns"))
        return (number * (_NANOSECONDS[unit] // 1000)).cast(pl.Datetime("us"))
    if unit == "D":
        return number.cast(pl.Date)
    if unit == "B":
        return (number + (number + 3) // 5 * 2).cast(pl.Date)
    if unit == "W":
        return (7 * number - 10 + _WEEKDAYS.index(end)).cast(pl.Date)
    months = number * {"Y": 12, "Q": 3, "M": 1}[unit] + _MONTHS.index(end or "DEC") - 11
    return pl.date(1970 + months // 12, months % 12 + 1, 1)
