"""Polars columns: the typed ones as arrays, and text as codes and counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np
import polars as pl

from fitline.data.blocks import Kind, Labels
from fitline.data.reading.census import ANY_WORD, EXAMPLES, Census, census_of, census_of_numbers
from fitline.data.reading.table import MIXED, unmixed
from fitline.data.reading.values import MICROSECONDS_PER_DAY
from fitline.data.sources.arrays import Array, floats_of, labels_of, merged
from fitline.numerics.types import Integers

# Up to this many, Python counts faster than Polars can plan a query.
_FEW_CELLS = 1000


def holds_text(column: pl.Series) -> bool:
    """Whether its kind has to be worked out from its cells."""
    return column.dtype in (pl.String, MIXED)


def typed_kind(column: pl.Series) -> Kind:
    dtype = column.dtype
    if dtype in (pl.Date, pl.Datetime):
        return Kind.DATE
    numeric = dtype.is_numeric() or dtype.is_temporal() or dtype in (pl.Boolean, pl.Null)
    return Kind.NUMBER if numeric else Kind.LABEL


def array_of(column: pl.Series) -> Array:
    """A column of numbers or dates, without a copy where that is possible."""
    dtype = column.dtype
    if dtype == pl.Float64 or dtype in (pl.Date, pl.Datetime, pl.Duration):
        return column.to_numpy()
    if dtype == pl.Time:
        return column.to_physical().to_numpy() / (1000 * MICROSECONDS_PER_DAY)
    return column.cast(pl.Float64).to_numpy()


def typed_labels(column: pl.Series) -> Labels:
    """Label numbers and dates; whole numbers stay exact, however large."""
    dtype = column.dtype
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128) and not column.has_nulls():
        return labels_of(column.to_numpy())
    if dtype.is_integer() or dtype == pl.Boolean or dtype == pl.Decimal(scale=0):
        codes, levels = factorized(column.cast(pl.String))
        return merged(codes, [level.capitalize() for level in levels])
    return labels_of(array_of(column))


def factorized(column: pl.Series) -> tuple[Integers, pl.Series]:
    """The code of each row, -1 for null, and the text of each code."""
    if isinstance(column.dtype, pl.Enum):
        return _codes_of(column), column.dtype.categories
    text = column.cast(pl.String)
    codes = _codes_of(text.cast(pl.Categorical(pl.Categories.random())))
    # Polars would list the categories one by one in Python. The last place is for code -1.
    some_row = np.zeros(codes.max(initial=-1) + 2, dtype=np.uint32)
    some_row[codes] = np.arange(len(codes), dtype=np.uint32)
    return codes, text.gather(some_row[:-1]).alias("")


def _codes_of(categorical: pl.Series) -> Integers:
    codes = categorical.to_physical().cast(pl.Int32)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def python_cells(column: pl.Series) -> list[str | float | None]:
    """The cells of a column of text or numbers; None for any other."""
    text, numbers = unmixed(column)
    if numbers is not None:
        return [t if n is None else n for t, n in zip(text.to_list(), numbers, strict=True)]
    plain = text.dtype.is_numeric() or text.dtype in (pl.String, pl.Categorical, pl.Enum)
    return text.to_list() if plain else [None] * len(text)


def census_of_series(column: pl.Series) -> Census:
    """Of any column but one of stored numbers or dates."""
    if not holds_text(column):
        return Counter({ANY_WORD: len(column) or 1})
    if column.dtype == pl.String and len(column) <= _FEW_CELLS:
        return Counter(cell for cell in column.to_list() if cell is not None)
    text, stored = unmixed(column.alias(""))
    numbers: Census = Counter()
    if stored is not None:
        text, stored = text.filter(stored.is_null()), stored.drop_nulls()
        numbers = census_of_numbers(stored.unique().bottom_k(EXAMPLES), len(stored))
    cells, counts = text.drop_nulls().value_counts(name="times").get_columns()
    return census_of(cells, counts) + numbers


def matching_cells(column: pl.Series, pattern: str) -> dict[int, str]:
    """The text that matches, by row."""
    text = unmixed(column.alias(""))[0]
    if text.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return {}
    rows = text.cast(pl.String).str.contains(pattern).arg_true()
    return dict(zip(rows, text[rows], strict=True))


def as_written(columns: Mapping[str, Array | pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({name: _written(column) for name, column in columns.items()})


def _written(column: Array | pl.Series) -> pl.Series:
    if isinstance(column, pl.Series):
        return unmixed(column)[0]
    kind = column.dtype.kind
    if kind in "mM" and np.datetime_data(column.dtype)[0] not in ("ms", "us", "ns"):
        column = column.astype(f"{kind}8[ms]")
    native = floats_of(column) if kind == "f" else column.astype(column.dtype.newbyteorder("="))
    return pl.Series(native, nan_to_null=True)
