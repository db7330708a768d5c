"""CSV and TSV in which no cell is a formula."""

from __future__ import annotations

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import polars as pl

from fitline.data.writing.flattening import flattened, is_odd

# Some spreadsheets take the full-width signs too.
_STARTS_FORMULA = r"(?s)^\s*[=@+\-＝＠＋－]."
# What follows a sign is a formula unless it is known not to be: any word may be a defined name.
_SIGNED_VALUE = r"""(?x) ^\s* [+\-] \s* (?:
    \p{Sc}? \s* [.,]? \d [\d.,'’\s]* (?: [eE] [+\-]? \d+ )?     # -$1,200.50 or +3e-5
    (?: [%‰] | [\p{L}\p{Sc}°] [\p{L}\p{No}°/·.]* )?             # and its unit
  | \d+ (?: :\d\d ){1,2} (?: \.\d+ )?                           # -1:30:00
  | (?i: inf | infinity | nan )
  | [+\-/\s]*                                                   # -- or +/-
) \s*$"""


def write_delimited(frames: Iterable[pl.DataFrame], file: BinaryIO, separator: str) -> None:
    for index, frame in enumerate(frames):
        names = _inert(pl.Series(frame.columns, dtype=pl.String))
        columns = dict(zip(names, map(_as_written, frame), strict=True))
        pl.DataFrame(columns).write_csv(file, separator=separator, include_header=index == 0)


def _as_written(column: pl.Series) -> pl.Series:
    """Whole numbers lose their ".0", and whole seconds their ".000000"."""
    dtype = column.dtype
    if dtype == pl.Duration:
        return flattened(column)
    if is_odd(dtype):
        return _inert(flattened(column))
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return _inert(column.cast(pl.String))
    if isinstance(dtype, pl.Datetime):
        zone = "%:z" if dtype.time_zone else ""
        return column.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")
    if dtype.is_float() and (np.trunc(values := column.to_numpy()) == values).any():
        return column.cast(pl.String).str.strip_suffix(".0")
    return column


def _inert(texts: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run."""
    risky = texts.str.contains(_STARTS_FORMULA)
    if not risky.any():
        return texts
    # Most signed cells are plain numbers, and a cast finds those far faster than the pattern.
    risky &= texts.cast(pl.Float64, strict=False).is_null()
    if not risky.any():
        return texts
    return ("'" + texts).zip_with(risky & ~texts.str.contains(_SIGNED_VALUE), texts)
