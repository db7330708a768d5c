"""Writing a table, run by run, to a file or standard output: all of it or none."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from fitline.errors import FitlineError
from fitline.output import PathLike, atomic_path
from fitline.wording import printable, quoted

EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
# A spreadsheet would run such a cell as a formula. Signed numbers and amounts are harmless.
_FORMULA = r"^[\t\r ]*(?:[=@].|[+\-].*[A-Za-z].*[(!|])"


def side_by_side(
    left: Iterator[pl.DataFrame], right: Iterator[pl.DataFrame], notes: list[str]
) -> Iterator[pl.DataFrame]:
    """Join two streams of the same rows, however each is cut. A clash renames the left column."""
    held, renames = next(right), None
    for frame in left:
        while len(held) < len(frame):
            held = pl.concat([held, next(right)])
        if renames is None:
            renames = {name: name for name in frame.columns if name in held.columns}
            for name in renames:
                while renames[name] in frame.columns:
                    renames[name] += "_input"
                notes.append(f"The input's column {quoted(name)} is now {quoted(renames[name])}.")
        yield frame.rename(renames).hstack(held.head(len(frame)))
        held = held.slice(len(frame))
    if len(held) or any(len(frame) for frame in right):
        raise FitlineError("The table changed while it was being read. Run the command again.")


def write_table(
    frames: Iterator[pl.DataFrame], path: PathLike | None, *, json: bool = False
) -> None:
    """The suffix chooses the format. With no path, CSV goes to standard output once complete."""
    if path is None:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder) / "table"
            write_table(frames, scratch, json=json)
            with scratch.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
        sys.stdout.flush()
        return
    suffix = Path(path).suffix.lower()
    if suffix in (".gz", ".xls", ".ods", ".html", ".zip"):
        raise FitlineError(
            f"Cannot write {printable(str(path))}: use .csv, .tsv, .parquet, .xlsx or .json."
        )
    with atomic_path(path) as scratch:
        if json or suffix == ".json":
            _write_json(frames, scratch)
        elif suffix == ".parquet":
            _write_parquet(frames, scratch)
        elif suffix == ".xlsx":
            _write_workbook(frames, scratch)
        else:
            with scratch.open("wb") as file:
                for index, frame in enumerate(frames):
                    separator = "\t" if suffix == ".tsv" else ","
                    _inert(frame).write_csv(file, separator=separator, include_header=index == 0)


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run; flatten what CSV cannot hold.

    Whole numbers lose their ".0", and whole seconds their ".000000".
    """
    for name, dtype in frame.schema.items():
        if _is_odd(dtype) or dtype == pl.Duration:
            frame = frame.with_columns(_flattened(frame[name]))
        if frame.schema[name] in (pl.String, pl.Categorical, pl.Enum):
            frame = frame.with_columns(_inert_text(frame[name].cast(pl.String)))
        elif dtype == pl.Datetime:
            zone = "%:z" if getattr(dtype, "time_zone", None) else ""
            frame = frame.with_columns(frame[name].dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}"))
        elif dtype.is_float() and (frame[name] == frame[name].floor()).any():
            frame = frame.with_columns(frame[name].cast(pl.String).str.strip_suffix(".0"))
    return frame.rename(
        dict(zip(frame.columns, _inert_text(pl.Series(frame.columns)), strict=True))
    )


def _is_odd(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype in (pl.Binary, pl.Object)


def _flattened(column: pl.Series) -> pl.Series:
    texts = [None if value is None else str(value) for value in column.to_list()]
    return pl.Series(column.name, texts, pl.String)


def _inert_text(texts: pl.Series) -> pl.Series:
    risky = texts.str.contains(_FORMULA)
    return ("'" + texts).zip_with(risky, texts).alias(texts.name) if risky.any() else texts


def _write_json(frames: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for index, frame in enumerate(frame for frame in frames if len(frame)):
            file.write(",\n" * (index > 0) + frame.write_json()[1:-1])
        file.write("]\n")


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for index, frame in enumerate(frames):
            parts.append(Path(folder) / f"{index}.arrow")
            frame.write_ipc(parts[-1])
        runs = [pl.scan_ipc(part) for part in parts]
        pl.concat(runs, how="vertical_relaxed").sink_parquet(path)


def _write_workbook(frames: Iterator[pl.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook

    settings = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with Workbook(path, settings) as book:
        sheet, line = book.add_worksheet(), 0
        # XlsxWriter would take "{=...}" for an array formula whatever the settings say.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.add_write_handler(date, lambda sheet, *cell: sheet.write_datetime(*cell[:3], day))
        sheet.add_write_handler(int, _write_integer)
        for frame in frames:
            if not line:
                # Excel shows a date that its column is too narrow for as ####.
                for place, dtype in enumerate(frame.dtypes):
                    if dtype.is_temporal():
                        sheet.set_column(place, place, 11 if dtype == pl.Date else 19)
            frame = frame.with_columns(
                _flattened(frame[name]) for name, dtype in frame.schema.items() if _is_odd(dtype)
            )
            rows: Any = frame.iter_rows() if line else [frame.columns, *frame.iter_rows()]
            if line + len(frame) + (line == 0) > EXCEL_ROWS or frame.width > _EXCEL_COLUMNS:
                raise FitlineError(
                    "The table is larger than an Excel sheet. Write .csv or .parquet."
                )
            for row in rows:
                sheet.write_row(line, 0, row)
                line += 1


def _write_integer(sheet: Any, line: int, place: int, value: int, *_: object) -> Any:
    """Excel keeps 15 digits of a number, so a longer one goes in as text."""
    return sheet.write_string(line, place, str(value)) if abs(value) >= 10**15 else None
