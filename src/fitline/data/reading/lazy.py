"""A Polars LazyFrame, streamed in runs of rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

import polars as pl

from fitline.data.reading.dtypes import with_plain_dtypes
from fitline.data.reading.files import File
from fitline.data.reading.table import NO_NUMBERS, RawTable, RowRun
from fitline.text.errors import FitlineError
from fitline.text.wording import printable

_HEAD_ROWS = 2_000
_ROWS_PER_RUN = 100_000
_CELLS_PER_RUN = 4_000_000


@contextmanager
def explaining(file: File | None) -> Iterator[None]:
    """Turn the errors of reading a file, or with None a LazyFrame, into refusals."""
    try:
        yield
    except FitlineError:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        if file:
            file.check_unchanged()
        reason = printable(str(error).strip().partition("\n")[0])
        what = file.name if file else "the LazyFrame"
        raise FitlineError(f"Polars cannot read {what}: {reason}") from None


def batches(query: pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
    """Stream a query. Polars calls this method unstable, so nothing else uses it."""
    return iter(query.collect_batches(chunk_size=rows))


class LazyTable(RawTable):
    def __init__(self, data: pl.LazyFrame, rows: int = 0) -> None:
        """`rows`, where it is known, tells the first pass how far it has come."""
        self._rows = rows
        with explaining(self.file):
            self._given = with_plain_dtypes(data)
            super().__init__(self._given.collect_schema().names())

    @cached_property
    def _query(self) -> pl.LazyFrame:
        names = zip(self._given.collect_schema(), self.names, strict=True)
        return self._given.rename({old: new for old, new in names if old != new})

    def _collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        with explaining(self.file):
            return query.collect(engine="streaming")

    def head(self) -> RowRun:
        frame = self._collect(self._query.head(_HEAD_ROWS))
        return RowRun(frame, range(len(frame)), float(len(frame) < _HEAD_ROWS), frame.tail)

    def _rows_above(self, stop: int, rows: int) -> pl.DataFrame:
        # The streaming engine finds a slice from the top without holding the rows above it.
        return self._collect(self._query.slice(stop - rows, rows))

    def runs(
        self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS, decimal: str = ""
    ) -> Iterator[RowRun]:
        query = self._query.select(pl.selectors.by_name(names or self.names[:1]))
        size = min(_ROWS_PER_RUN, _CELLS_PER_RUN // max(len(names), 1) + 1)
        start = 0
        with explaining(self.file):
            for frame in batches(query, size):
                if self.file:
                    self.file.check_unchanged()
                rows = range(start, start + len(frame))
                start = rows.stop
                tail = partial(self._rows_above, rows.stop)
                yield RowRun(frame, rows, start / self._rows if self._rows else 0.0, tail)
        self._rows = start
