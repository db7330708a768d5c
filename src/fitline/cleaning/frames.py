"""Cleaned blocks as typed Polars frames, and those as a pandas frame."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from fitline.cleaning.account import Account, cleaned
from fitline.cleaning.plan import Plan, dummy_name
from fitline.data.blocks import Block, Kind, Labels
from fitline.data.reading.values import MICROSECONDS_PER_DAY
from fitline.data.tables import text_series
from fitline.numerics.types import Floats, Integers

_CHUNK_CELLS = 1 << 24


class CleanRows:
    """Runs of clean rows, with their positions. `account` is complete once all have been taken.

    Unless `keep_types`, floats and times that are all whole become integers and dates.
    """

    account: Account

    def __init__(self, plan: Plan, *, keep_types: bool) -> None:
        self.plan, cleaning = plan, plan.dataset.cleaning
        recoded = {n for n, kind in cleaning.wanted.items() if kind == Kind.CODE}
        if "missing" in plan.dataset.source.conventions():
            # A stored column still holds its codes for a missing value.
            recoded.update(plan.gaps)
        self._recast = {
            *recoded,
            *cleaning.names,
            *cleaning.spellings,
            *plan.scalings,
            *plan.dummies,
        }
        self.typed = {
            name
            for name, dtype in plan.written.dtypes.items()
            if dtype != pl.String
            and name not in self._recast
            and (keep_types or name not in plan.whole or not _may_be_finer(dtype))
        }
        """The columns that already have the right type."""

    def __iter__(self) -> Iterator[tuple[pl.DataFrame, Integers]]:
        plan, source, cleaning = self.plan, self.plan.dataset.source, self.plan.dataset.cleaning
        rebuilt = {name for name in cleaning.fills if plan.written.dtypes[name] != pl.Datetime}
        originals = _Originals(source.originals(), [*self.typed - rebuilt | plan.written.verbatim])
        for index, (block, account) in enumerate(
            source.map(cleaning.wanted, partial(cleaned, cleaning))
        ):
            self.account = self.account + account if index else account
            positions = block.position_array()
            given = originals.take(positions, self.account.row_counts.offered)
            # Many dummies make a run of rows far wider than it was read.
            step = max(1, _CHUNK_CELLS // (1 + sum(map(len, plan.dummies.values()))))
            for start in range(0, len(block) or 1, step):
                cut = slice(start, start + step)
                part = Block({n: c[cut] for n, c in block.columns.items()}, positions[cut])
                columns = [c for n in plan.names for c in self._columns(n, part, given[cut])]
                yield pl.DataFrame(columns), positions[cut]

    def _columns(self, name: str, block: Block, given: pl.DataFrame) -> list[pl.Series]:
        plan, fills = self.plan, self.plan.dataset.cleaning.fills
        if name in plan.written.verbatim:
            return [plan.written.copied(given[name])]
        if name in plan.dummies:
            labels = text_series(block.labels(name))
            levels = plan.dummies[name][1:]
            return [(labels == v).cast(pl.Int8).alias(dummy_name(name, v)) for v in levels]
        if name not in self.typed:
            return [self._series(name, block).alias(name)]
        if name not in fills:
            return [given[name]]
        filled, dtype = self._series(name, block).alias(name), plan.written.dtypes[name]
        if dtype == pl.Datetime:
            # Only the fill goes through days, which are coarser than nanoseconds.
            return [given[name].fill_null(filled.cast(pl.Datetime("us")).cast(dtype))]
        if isinstance(dtype, pl.Enum) and fills[name] not in dtype.categories:
            dtype = pl.Enum([*dtype.categories, str(fills[name])])
        exact = name in plan.whole or not (dtype.is_integer() or dtype.is_decimal())
        return [filled.cast(dtype) if exact else filled]

    def _series(self, name: str, block: Block) -> pl.Series:
        plan, column = self.plan, block.columns[name]
        if isinstance(column, Labels):
            return text_series(column)
        if name in plan.scalings:
            origin, span = plan.scalings[name]
            return pl.Series((column - origin) / span, nan_to_null=True)
        is_date = plan.dataset.cleaning.wanted[name] == Kind.DATE
        if name not in plan.whole:
            return _times(column) if is_date else pl.Series(column, nan_to_null=True)
        whole = pl.Series(column, nan_to_null=True).cast(pl.Int64)
        if is_date:
            return whole.cast(pl.Date)
        return whole.cast(pl.Boolean) if name in plan.written.truths else whole


def _may_be_finer(dtype: pl.DataType) -> bool:
    """Whether a type is merely what a spreadsheet or a list stores whole numbers or days as."""
    return dtype == pl.Float64 or (isinstance(dtype, pl.Datetime) and dtype.time_zone is None)


def _times(days: Floats) -> pl.Series:
    whole = np.floor(days)
    midnight, since = (
        pl.Series(part, nan_to_null=True).cast(pl.Int64)
        for part in (whole, np.rint((days - whole) * MICROSECONDS_PER_DAY))
    )
    return (midnight * int(MICROSECONDS_PER_DAY) + since).cast(pl.Datetime("us"))


class _Originals:
    """Some columns as stored, taken in step with the blocks however each stream is cut."""

    def __init__(self, runs: Iterator[pl.DataFrame], names: list[str]) -> None:
        self._runs = (pl.DataFrame([run[name] for name in names]) for run in runs)
        self._held, self._start = next(self._runs) if names else pl.DataFrame(), 0

    def take(self, positions: Integers, stop: int) -> pl.DataFrame:
        """The rows at `positions`; all before `stop` are then let go."""
        if not self._held.width:
            return self._held
        while self._start + len(self._held) < stop:
            self._held = pl.concat([self._held, next(self._runs)], how="vertical_relaxed")
        rows, self._held = self._held[: stop - self._start], self._held[stop - self._start :]
        offsets, self._start = positions - self._start, stop
        return rows if len(offsets) == len(rows) else rows[offsets]


def as_pandas(rows: CleanRows, frame: pl.DataFrame, positions: Integers, data: Any) -> Any:
    """Columns keep their labels, and those that were not changed keep their dtypes."""
    import pandas as pd

    source, cleaning = rows.plan.dataset.source, rows.plan.dataset.cleaning
    positions = source.frame_rows(positions)
    places = {name: place for place, name in enumerate(source.kinds)}
    columns = {}
    for column in frame:
        name, array = column.name, None
        if name in rows.plan.names and name not in rows.plan.dummies:
            given = data.iloc[:, places[name]]
            if name in rows.typed and name not in cleaning.fills:
                array = given.array.take(positions)
            elif name in rows.typed and isinstance(column.dtype, pl.Enum):
                codes = column.to_physical().to_numpy()
                added = column.dtype.categories[len(given.cat.categories) :].to_list()
                dtype = given.cat.add_categories(added).dtype if added else given.dtype
                array = pd.Categorical.from_codes(codes, dtype=dtype)
            elif name in rows.typed or (column.dtype == pl.Boolean and given.dtype.kind == "b"):
                array = _like(given, _pandas_array(column))
            name = given.name if str(given.name) == name else name
        columns[name] = _pandas_array(column) if array is None else array
    return pd.DataFrame(columns, index=data.index[positions])


def _pandas_array(column: pl.Series) -> Any:
    """Polars' own conversion needs pyarrow."""
    import pandas as pd

    column = column.alias("")
    if column.has_nulls() and (column.dtype.is_integer() or column.dtype == pl.Boolean):
        masked = pd.arrays.BooleanArray if column.dtype == pl.Boolean else pd.arrays.IntegerArray
        return masked(
            column.fill_null(strategy="zero").to_numpy(writable=True),
            column.is_null().to_numpy(writable=True),
        )
    return column.to_numpy()


def _like(given: Any, filled: Any) -> Any:
    """A filled column in its former dtype, unless a fraction was put among integers."""
    import pandas as pd

    dtype = given.dtype
    if dtype == filled.dtype:
        return filled
    if isinstance(dtype, pd.DatetimeTZDtype):
        return pd.DatetimeIndex(filled, tz="UTC").tz_convert(dtype.tz).array
    keeps = dtype.kind in "fb" or (dtype.kind in "iu" and not (filled % 1).any())
    return pd.Series(filled).astype(dtype).array if keeps else filled
