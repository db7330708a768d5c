"""What the cells as written show that their values do not: codes, truth values, clock times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fitline.data.blocks import Kind
from fitline.data.reading.cells import EXACT_IN_FLOAT, PADDING
from fitline.data.reading.values import is_marker
from fitline.data.sources import Source
from fitline.model.learned_cleaning import named_like_identifier

# As a number, such a cell would lose its leading zeros or its last digits.
_FRAGILE = r"^\s*(?:0[0-9]+|[-+]?[0-9]{16,})\s*$"
_FIRST_ROWS = 100
_TRUTHS = ("true", "false")


@dataclass
class Written:
    """How each column is stored.

    Attributes
    ----------
    verbatim
        Columns to copy rather than read: codes, clock times, and types that are no statistic.
    integers
        Those of them that are text which 64-bit integers hold exactly.
    truths
        Columns of true and false.
    """

    dtypes: dict[str, pl.DataType] = field(default_factory=dict)
    verbatim: set[str] = field(default_factory=set)
    integers: set[str] = field(default_factory=set)
    truths: set[str] = field(default_factory=set)

    def copied(self, column: pl.Series) -> pl.Series:
        if column.dtype != pl.String:
            return column
        text = _tidied(column)
        return text.cast(pl.Int64) if column.name in self.integers else text


def study_writing(source: Source, names: Sequence[str]) -> Written:
    """Look at every row: the one zero-padded code may be in the last."""
    written, numbers = Written(), [n for n in names if source.kinds[n] == Kind.NUMBER]
    codes = set(filter(named_like_identifier, numbers))
    firsts: dict[str, str] = {}
    for frame in source.originals():
        columns = frame.to_dict()
        written.dtypes = written.dtypes or {name: columns[name].dtype for name in names}
        texts = {name: columns[name] for name in numbers if columns[name].dtype == pl.String}
        codes.update(_first_where(texts, lambda cells: cells.str.contains(_FRAGILE)))
        for rows in (_FIRST_ROWS, frame.height):
            unseen = {name: texts[name].head(rows) for name in texts if name not in firsts}
            firsts |= _first_where(unseen, lambda cells: ~is_marker(cells))
        for name in numbers:
            if columns[name].dtype.is_integer() and _is_huge(columns[name].alias("")):
                written.verbatim.add(name)
    written.truths |= {n for n, cell in firsts.items() if cell.strip(PADDING).lower() in _TRUTHS}
    written.verbatim |= {name for name, cell in firsts.items() if ":" in cell}
    for name, dtype in written.dtypes.items():
        if dtype == pl.Boolean:
            written.truths.add(name)
        elif dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Time, pl.Duration):
            written.verbatim.add(name)
    if codes := {name for name in codes if written.dtypes[name] == pl.String}:
        _settle_codes(source, codes, written)
    return written


def _settle_codes(source: Source, codes: set[str], written: Written) -> None:
    """A column with decimals is a padded quantity after all."""
    integers = set(codes)
    for frame in source.originals():
        for name in list(codes):
            text = _tidied(frame[name].cast(pl.String))
            if text.str.contains("^[-+]?[0-9]*[.,][0-9]+$").any():
                codes.remove(name)
            elif text.ne_missing(text.cast(pl.Int64, strict=False).cast(pl.String)).any():
                integers.discard(name)
    written.verbatim |= codes
    written.integers = integers & codes


def _is_huge(integers: pl.Series) -> bool:
    return (integers.cast(pl.Float64).abs() >= EXACT_IN_FLOAT).any()


def _tidied(text: pl.Series) -> pl.Series:
    return text.str.strip_chars(PADDING).set(is_marker(text), None)


def _first_where(
    columns: dict[str, pl.Series], holds: Callable[[pl.Series], pl.Series]
) -> dict[str, str]:
    """The first cell for which something holds, of each column that has one.

    A question to Polars costs as much as a thousand cells, so it is put to all columns at once.
    """
    if not columns:
        return {}
    cells, names = pl.concat(columns.values(), rechunk=True).alias(""), list(columns)
    found = holds(cells).arg_true().to_numpy()
    owners, first = np.unique(found // max(len(cells) // len(names), 1), return_index=True)
    return dict(zip(map(names.__getitem__, owners), cells.gather(found[first]), strict=True))
