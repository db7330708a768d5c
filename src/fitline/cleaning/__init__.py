"""`fitline.clean`: the cleaning of a fit, for people who want the table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from fitline.cleaning.account import notes_of
from fitline.cleaning.frames import CleanRows, as_pandas
from fitline.cleaning.plan import make_plan
from fitline.data.forking import check_fork
from fitline.data.output import PathLike
from fitline.data.sources import open_source
from fitline.data.sources.objects import is_instance
from fitline.data.tables import is_pandas
from fitline.data.writing import write_table
from fitline.model.options import FitOptions, read_options
from fitline.text.arguments import refuse
from fitline.text.errors import Note, warn_about

__all__ = ["clean", "write_clean"]

_STEPS = ("drop", "labels", "label_case", "impute", "outliers", "outlier_columns", "scale")


def clean(
    data: Any, target: str | None = None, *, dummies: bool | Sequence[str] = False, **options: Any
) -> Any:
    """Return a table tidied and, as far as is asked, filled, trimmed, coded and scaled.

    The steps run in the order of the options below, and learn from every row. To keep test
    rows out of what is learned, give the same options to `fitline.fit` instead.

    Parameters
    ----------
    data : path, glob, DataFrame, LazyFrame or dict of columns
    target : str, optional
        The column to be predicted. It is not filled, fenced or scaled, and nor are identifiers.
    drop : str or list of str, optional
        Columns to leave out.
    labels : dict, optional
        Names for coded categories: `{"origin": {1: "American", 2: "European"}}`.
    label_case : {"merge", "keep"}, optional
        What to do with labels that differ only in letter case.
    impute : {"median", "mean", "most_frequent"}, optional
        Fill missing values. With "median" or "mean", a category's gaps become the level
        "(missing)". Without it, rows with gaps stay as they are.
    outliers : {"iqr"}, optional
        Leave out rows beyond the 1.5 IQR fences of a numeric column.
    outlier_columns : str or list of str, optional
        Look for outliers in just these columns, which may include the target.
    dummies : bool or list of str, default False
        Replace each category, or just these columns, with a 0/1 column per level but the first.
    scale : {"minmax", "standard"}, optional
        Scale the columns of numbers.
    **options
        The file options, such as `sheet` and `missing`, as in `fitline.fit`.

    Returns
    -------
    DataFrame
        pandas, with its index, for a pandas frame; otherwise Polars.

    Warns
    -----
    FitlineWarning
        For each step, naming the columns and lines that it changed.

    Examples
    --------
    >>> import fitline
    >>> fitline.clean({"price": ["$1,200.50", "?", "$90"]})["price"].to_list()
    [1200.5, None, 90.0]
    """
    rows = _clean_rows(data, target, dummies, options)
    frames, positions = zip(*rows, strict=True)
    table = pl.concat(frames, how="vertical_relaxed")
    warn_about(_notes(rows, options))
    return as_pandas(rows, table, np.concatenate(positions), data) if is_pandas(data) else table


def write_clean(
    data: Any, output: PathLike | None, target: str | None, dummies: bool, **options: Any
) -> list[Note]:
    """Like `clean`, but write the rows as they come, and return the notes."""
    rows = _clean_rows(data, target, dummies, options)
    written = write_table((frame for frame, _ in rows), output)
    return [*_notes(rows, options), *map(Note, written)]


def _clean_rows(data: Any, target: object, dummies: Any, options: Mapping[str, Any]) -> CleanRows:
    reading = read_options(options, beside=("target", "dummies", *_STEPS))
    steps = FitOptions.of({name: options.get(name) for name in _STEPS})
    if isinstance(dummies, str):
        dummies = [dummies]
    elif isinstance(dummies, Iterable):
        dummies = list(map(str, dummies))
    elif dummies in (None, True, False):
        dummies = bool(dummies)
    else:
        refuse("dummies", "True, False or a list of columns", dummies)
    check_fork()
    source = open_source(data, reading)
    plan = source.run(lambda: make_plan(source, target, steps, dummies))
    is_frame = is_pandas(data) or is_instance(data, "polars", "DataFrame", "LazyFrame")
    return CleanRows(plan, keep_types=is_frame)


def _notes(rows: CleanRows, options: Mapping[str, Any]) -> list[Note]:
    return list(notes_of(rows.plan, rows.account, imputing=options.get("impute") is not None))
