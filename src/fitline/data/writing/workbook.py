"""A table as one sheet, with a note on whatever Excel cannot hold as it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, TypeAlias

import polars as pl

from fitline.data.output import PathLike, scratch_folder
from fitline.data.writing import excel
from fitline.data.writing.flattening import flattened, is_odd
from fitline.data.writing.spooling import spool
from fitline.text.wording import count, listing, quoted

_Cell: TypeAlias = tuple[float | str | None, Any]
"""A value and its format."""

_MICROSECONDS_PER_DAY = 86_400_000_000
_YEAR_10000 = 2_932_897
_ROWS_AT_ONCE = 4096


def write_workbook(frames: Iterable[pl.DataFrame], path: PathLike) -> list[str]:
    """Returns the notes. The rows are counted first, since a full sheet takes minutes to write."""
    with scratch_folder() as folder:
        parts = spool(_fitting_a_sheet(frames), folder)
        with excel.new_workbook(path) as book:
            sheet = _Sheet(book)
            for part in parts:
                with part.open("rb") as file:
                    sheet.add(pl.read_ipc(file))
    return sheet.notes()


def _fitting_a_sheet(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    rows = 0
    for frame in frames:
        rows += len(frame)
        excel.check_sheet_size(rows, frame.width, "Write .csv or .parquet.")
        yield pl.DataFrame([flattened(c) if is_odd(c.dtype) else c for c in frame])


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._grid, self._rows = book.add_worksheet(), 0
        self._date = book.add_format({"num_format": excel.DATE_FORMAT})
        self._moment = book.add_format({"num_format": excel.MOMENT_FORMAT})
        self._clock = book.add_format({"num_format": "hh:mm:ss"})
        self._elapsed = book.add_format({"num_format": "[h]:mm:ss"})
        self._days = book.add_format({"num_format": '0.0##### "days"'})
        self._cut_short = Counter[str]()
        self._dates_as_text = Counter[str]()
        self._zoned: list[str] = []

    def add(self, frame: pl.DataFrame) -> None:
        if not self._rows:
            self._start(frame.schema)
        names = frame.columns
        for run in frame.iter_slices(_ROWS_AT_ONCE):
            for row in zip(*map(self._cells, run), strict=True):
                self._add_row(names, row)

    def notes(self) -> list[str]:
        notes = [
            f"Cut short {count(cells, 'cell')} of {quoted(name)}: Excel holds "
            f"{excel.LONGEST_TEXT:,} characters in a cell. To keep them whole, write .csv or "
            ".parquet."
            for name, cells in self._cut_short.items()
        ]
        notes += [
            f"Wrote {count(cells, 'date')} of {quoted(name)} as text: Excel's dates run from "
            "March 1900 to the year 9999."
            for name, cells in self._dates_as_text.items()
        ]
        if self._zoned:
            names = listing([quoted(name) for name in self._zoned])
            notes.append(f"Wrote the times of {names} in UTC, since Excel has no time zones.")
        return notes

    def _start(self, schema: pl.Schema) -> None:
        for place, (name, dtype) in enumerate(schema.items()):
            if dtype.is_temporal():
                # Excel shows a date that its column is too narrow for as ####.
                self._grid.set_column(place, place, 11 if dtype == pl.Date else 19)
            if isinstance(dtype, pl.Datetime) and dtype.time_zone not in (None, "UTC"):
                self._zoned.append(name)
        self._add_row(schema.names(), [(name, None) for name in schema])

    def _add_row(self, names: list[str], cells: Iterable[_Cell]) -> None:
        for place, (value, look) in enumerate(cells):
            if isinstance(value, str):
                if excel.write_text(self._grid, self._rows, place, value):
                    self._cut_short[names[place]] += 1
            elif isinstance(value, bool):
                self._grid.write_boolean(self._rows, place, value)
            elif value is not None:
                self._grid.write_number(self._rows, place, excel.Exact(value), look)
        self._rows += 1

    def _cells(self, column: pl.Series) -> list[_Cell]:
        dtype = column.dtype
        if dtype in (pl.Date, pl.Datetime):
            return self._dates(column)
        if dtype == pl.Time:
            return [(days, self._clock) for days in _in_days(column.cast(pl.Duration("us")))]
        if dtype == pl.Duration:
            # Excel shows a negative time as ####.
            return [
                (days, self._days if days and days < 0 else self._elapsed)
                for days in _in_days(column)
            ]
        if dtype.is_integer() or dtype.is_decimal():
            return [(_with_every_digit(value), None) for value in column.to_list()]
        return [(value, None) for value in column.to_list()]

    def _dates(self, column: pl.Series) -> list[_Cell]:
        if column.dtype == pl.Date:
            look, layout = self._date, "%Y-%m-%d"
        else:
            look, layout = self._moment, "%Y-%m-%d %H:%M:%S%.f"
        # What Polars stores is UTC, whatever zone it shows.
        stored = column.dt.epoch("us")
        texts = stored.cast(pl.Datetime("us")).dt.to_string(layout)
        cells: list[_Cell] = []
        for days, text in zip(_in_days(stored.cast(pl.Duration("us"))), texts, strict=True):
            if days is None:
                cells.append((None, None))
            elif excel.FIRST_DAY <= days < _YEAR_10000:
                cells.append((days + excel.EPOCH, look))
            else:
                cells.append((text, None))
                self._dates_as_text[column.name] += 1
        return cells


def _in_days(durations: pl.Series) -> list[float | None]:
    spans = durations.dt.total_microseconds().to_list()
    return [None if span is None else span / _MICROSECONDS_PER_DAY for span in spans]


def _with_every_digit(value: int | Decimal | None) -> float | str | None:
    """Excel keeps 15 digits of a number, so a longer one goes in as text."""
    if value is None:
        return None
    if -(10**15) < value < 10**15 and (isinstance(value, int) or Decimal(f"{value:.15g}") == value):
        return float(value)
    return str(value)
