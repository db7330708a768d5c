"""Tables of every kind, as sources of row blocks."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from fitline.errors import FitlineError
from fitline.reading.hint import Hint
from fitline.reading.options import ReadOptions
from fitline.sources import frames
from fitline.sources.base import Source
from fitline.sources.memory import MemorySource
from fitline.sources.objects import is_instance

__all__ = ["Source", "open_source"]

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
    return _open(data, options or _DEFAULTS, Hint(hint or {}, predicting=hint is not None))


def _open(data: Any, options: ReadOptions, hint: Hint) -> Source:
    is_file = isinstance(data, str | os.PathLike)
    if is_instance(data, "dask.dataframe", "DataFrame") or (is_file and options.scheduler):
        from fitline.sources.dask import DaskSource

        return DaskSource(data, options, hint, _open)
    if options.scheduler:
        raise FitlineError("A scheduler needs files or a Dask frame. Leave it out for this table.")
    if is_file:
        return _open_files(os.fsdecode(data), options, hint)
    if isinstance(data, Mapping):
        columns = frames.from_mapping(data)
    elif is_instance(data, "pandas", "DataFrame"):
        columns = frames.from_pandas(data)
    elif is_instance(data, "polars", "DataFrame"):
        columns = frames.from_polars(data)
    elif is_instance(data, "pandas", "Series") or is_instance(data, "polars", "Series"):
        columns = frames.from_series(data)
    elif isinstance(data, list | tuple) and data and all(isinstance(r, Mapping) for r in data):
        columns = frames.from_records(data)
    elif is_instance(data, "polars", "LazyFrame"):
        from fitline.reading.lazy import LazyTable
        from fitline.sources.stream import StreamSource

        return StreamSource([LazyTable(data)], options, hint)
    else:
        raise FitlineError(
            "The data must be a path, a pandas or Polars frame, or a dict of columns such as "
            f'{{"x": [1, 2, 3], "y": [2, 4, 5]}}, not {type(data).__name__}.'
        )
    if not columns.names:
        raise FitlineError("The table has no columns.")
    return MemorySource(*columns, options, hint)


def _open_files(pattern: str, options: ReadOptions, hint: Hint) -> Source:
    from fitline.reading.files import find_files
    from fitline.reading.formats import open_table
    from fitline.sources.stream import StreamSource

    return StreamSource([open_table(file, options) for file in find_files(pattern)], options, hint)
