"""Writing a table, run by run, to a file or standard output: all of it or none."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl

from fitline.data.output import (
    PathLike,
    atomic_path,
    check_output,
    copy_into,
    scratch_folder,
    standard_output,
)
from fitline.data.writing.delimited import write_delimited
from fitline.data.writing.flattening import flattened
from fitline.data.writing.spooling import spool
from fitline.data.writing.workbook import write_workbook
from fitline.text.errors import FitlineError
from fitline.text.wording import printable, quoted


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
) -> list[str]:
    """The suffix chooses the format. With no path, CSV goes to standard output once complete.

    Returns notes on whatever the format could not hold as it is.
    """
    if path is None:
        _print_table(frames, ".json" if json else ".csv")
        return []
    suffix = Path(path).suffix.lower()
    if suffix in (".gz", ".xls", ".ods", ".html", ".zip"):
        raise FitlineError(
            f"Cannot write {printable(str(path))}: use .csv, .tsv, .parquet, .xlsx or .json."
        )
    check_output(path)
    if json:
        suffix = ".json"
    if suffix == ".xlsx":
        return write_workbook(frames, path)
    if suffix == ".parquet":
        _write_parquet(frames, path)
    else:
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            _write_text(frames, file, suffix)
    return []


def _print_table(frames: Iterator[pl.DataFrame], suffix: str) -> None:
    with scratch_folder() as folder:
        with (folder / "table").open("wb") as file:
            _write_text(frames, file, suffix)
        with standard_output():
            copy_into(folder / "table", sys.stdout.buffer)


def _write_text(frames: Iterator[pl.DataFrame], file: BinaryIO, suffix: str) -> None:
    if suffix == ".json":
        _write_json(frames, file)
    else:
        write_delimited(frames, file, "\t" if suffix == ".tsv" else ",")


def _write_json(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    file.write(b"[")
    for index, frame in enumerate(frame for frame in frames if len(frame)):
        if index:
            file.write(b",\n")
        # Polars panics at binary values.
        columns = [flattened(c) if c.dtype in (pl.Binary, pl.Object) else c for c in frame]
        file.write(pl.DataFrame(columns).write_json()[1:-1].encode())
    file.write(b"]\n")


def _write_parquet(frames: Iterator[pl.DataFrame], path: PathLike) -> None:
    with scratch_folder() as folder:
        runs = [pl.scan_ipc(part) for part in spool(frames, folder)]
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            try:
                pl.concat(runs, how="vertical_relaxed").sink_parquet(file)
            except pl.exceptions.ComputeError as error:
                # Polars reports a full disk as a fault in the file's format.
                _, found, reason = str(error).partition("IO error: ")
                if found:
                    raise OSError(reason) from error
                raise
