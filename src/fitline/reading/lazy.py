"""A Polars LazyFrame or a Parquet file, streamed by Polars."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

import polars as pl

from fitline.errors import FitlineError
from fitline.reading.files import File
from fitline.reading.table import NO_NUMBERS, Run, Table
from fitline.wording import printable

_HEAD_ROWS = 2_000
_ROWS_PER_RUN = 100_000
_CELLS_PER_RUN = 4_000_000


class LazyTable(Table):
    def __init__(self, data: pl.LazyFrame | File) -> None:
        self._rows = 0
        self.file = data if isinstance(data, File) else None
        with self._explaining():
            if isinstance(data, File):
                keys = data.partition
                data = pl.scan_parquet(data.path, glob=False, hive_partitioning=False)
                own = data.collect_schema()
                data = data.with_columns(
                    pl.lit(value, pl.String).alias(key)
                    for key, value in keys.items()
                    if key not in own
                )
                self._rows = data.select(pl.len()).collect().item()
            self._given = data
            super().__init__(data.collect_schema().names())

    @cached_property
    def _query(self) -> pl.LazyFrame:
        names = zip(self._given.collect_schema(), self.names, strict=True)
        return self._given.rename({old: new for old, new in names if old != new})

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            if self.file:
                self.file.check_unchanged()
            reason = printable(str(error).strip().partition("\n")[0])
            what = self.file.name if self.file else "the LazyFrame"
            raise FitlineError(f"Polars cannot read {what}: {reason}") from None

    def _collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        with self._explaining():
            return query.collect(engine="streaming")

    def head(self) -> Run:
        frame = self._collect(self._query.head(_HEAD_ROWS))
        return Run(frame, range(len(frame)), 0.0, frame.clone)

    def ending(self, last_runs: Sequence[Run], rows: int) -> pl.DataFrame:
        # The streaming engine finds a slice from the top without holding the rows above it.
        return self._collect(self._query.slice(int(last_runs[-1].lines[-1]) + 1 - rows, rows))

    def runs(
        self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS, decimal: str = ""
    ) -> Iterator[Run]:
        query = self._query.select(pl.selectors.by_name(names or self.names[:1]))
        size = min(_ROWS_PER_RUN, _CELLS_PER_RUN // max(len(names), 1) + 1)
        start = 0
        with self._explaining():
            for frame in query.collect_batches(chunk_size=size):
                if self.file:
                    self.file.check_unchanged()
                rows = range(start, start + len(frame))
                start = rows.stop
                all_columns = partial(self._collect, self._query.slice(rows.start, len(rows)))
                yield Run(frame, rows, start / self._rows if self._rows else 0.0, all_columns)
        self._rows = start
