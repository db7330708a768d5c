"""Tables of every kind, as sources of row blocks."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fitline.data.forking import check_fork
from fitline.data.reading.hint import Hint
from fitline.data.reading.options import ReadOptions
from fitline.data.sources import frames
from fitline.data.sources.base import Source
from fitline.data.sources.container import Container
from fitline.data.sources.memory import Memory
from fitline.data.sources.objects import is_instance
from fitline.data.sources.table import TableSource
from fitline.text.errors import FitlineError

__all__ = ["Source", "open_sequences", "open_source"]

_DEFAULTS = ReadOptions()


def open_source(
    data: Any, options: ReadOptions | None = None, hint: Mapping[str, str] | None = None
) -> Source:
    """Open a path, a glob, "-" for standard input, a frame or a dict of columns.

    `hint` is the training table's `conventions()`, and marks `data` as a table for prediction.
    It settles what `data` leaves ambiguous, other units are refused, and empty rows and totals
    keep their place.
    """
    if isinstance(data, Source):
        return data
    check_fork(data)
    options, predicting = options or _DEFAULTS, hint is not None
    return TableSource(_container(data, options, predicting), options, Hint(hint or {}, predicting))


def open_sequences(
    columns: Mapping[str, Any],
    options: ReadOptions | None = None,
    hint: Mapping[str, str] | None = None,
) -> Source:
    """Open plain sequences, which are no table that someone has added totals to."""
    options = options or _DEFAULTS
    return open_source(columns, replace(options, totals=options.totals or "keep"), hint)


def _container(data: Any, options: ReadOptions, predicting: bool) -> Container:
    if isinstance(data, str | os.PathLike):
        return _files(os.fsdecode(data), options, predicting)
    if options.skip:
        raise FitlineError("skip names lines of a file. Take the rows out of this frame yourself.")
    if is_instance(data, "dask.dataframe", "DataFrame"):
        from fitline.data.sources.dask import DaskFrame

        return DaskFrame(data, options.scheduler)
    if options.scheduler:
        raise FitlineError("A scheduler needs files or a Dask frame. Leave it out for this table.")
    if is_instance(data, "polars", "LazyFrame"):
        from fitline.data.reading.lazy import LazyTable
        from fitline.data.sources.stream import Stream

        return Stream([LazyTable(data)], options, predicting)
    return Memory(_columns(data))


def _files(pattern: str, options: ReadOptions, predicting: bool) -> Container:
    if options.scheduler:
        from fitline.data.sources.dask import DaskFiles

        return DaskFiles(pattern, options, predicting)
    from fitline.data.reading.files import find_files
    from fitline.data.reading.formats import open_table
    from fitline.data.sources.stream import Stream

    return Stream([open_table(file, options) for file in find_files(pattern)], options, predicting)


def _columns(data: Any) -> frames.Columns:
    if isinstance(data, Mapping):
        return frames.from_mapping(data)
    if is_instance(data, "pandas", "DataFrame"):
        return frames.from_pandas(data)
    if is_instance(data, "polars", "DataFrame"):
        return frames.from_polars(data)
    if is_instance(data, "pandas", "Series") or is_instance(data, "polars", "Series"):
        return frames.from_series(data)
    if isinstance(data, list | tuple) and data and all(isinstance(r, Mapping) for r in data):
        return frames.from_records(data)
    raise FitlineError(
        "The data must be a path, a pandas or Polars frame, or a dict of columns such as "
        f'{{"x": [1, 2, 3], "y": [2, 4, 5]}}, not {type(data).__name__}.'
    )
