"""What a delimited file, a sheet, a Parquet file and a LazyFrame have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from fitline.data.reading.files import File
from fitline.data.reading.names import distinct_names
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import quoted

NO_NUMBERS: Mapping[str, str] = {}
MIXED = pl.Struct({"as written": pl.String, "as stored": pl.Float64})
"""A column of text in which some cells are stored as numbers, and so need no parsing."""


def mixed(text: pl.Series, numbers: pl.Series) -> pl.Series:
    fields = dict(zip((field.name for field in MIXED.fields), (text, numbers), strict=True))
    return pl.DataFrame(fields).to_struct(text.name)


def unmixed(column: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """The column as written, and its stored numbers if it is `MIXED`."""
    if column.dtype != MIXED:
        return column, None
    text, numbers = column.struct.unnest().get_columns()
    return text.alias(column.name), numbers


@dataclass(frozen=True)
class RowRun:
    """Consecutive rows of some columns, and the fraction of the table that is done after them.

    `tail` reads every column of so many of its last rows.
    """

    frame: pl.DataFrame
    lines: range | Integers
    done: float
    tail: Callable[[int], pl.DataFrame]
    short_lines: Sequence[int] = ()
    """Lines with fewer fields than the header."""
    blank_lines: range | Integers = range(0)
    """The empty rows, which are not in `frame`."""
    comment_lines: Sequence[int] = ()
    """Comments and rules among the rows, which are not in `frame` either."""

    def __len__(self) -> int:
        return len(self.lines)

    def cut(self, start: int, stop: int) -> RowRun:
        lines = self.lines[start:stop]
        short = [line for line in self.short_lines if len(lines) and lines[0] <= line <= lines[-1]]
        return replace(self, frame=self.frame[start:stop], lines=lines, short_lines=short)


class RawTable(ABC):
    row_noun = "row"
    separator = ""
    file: File | None = None
    notes: Sequence[Note] = ()
    hides_percents = False
    """Whether some cells may be shown as 12% but stored as 0.12."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.repeated = distinct_names(names)

    def require(self, names: Sequence[str]) -> None:
        if lacking := set(names).difference(self.names):
            raise FitlineError(
                f"{self.file.name if self.file else 'The table'} has no column "
                f"{quoted(min(lacking))}, which the first file has."
            )

    @abstractmethod
    def runs(
        self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS, decimal: str = ""
    ) -> Iterator[RowRun]:
        """Read the named columns, and perhaps others.

        Text columns in `numeric`, which gives each one's marker for missing, may come as floats.
        """

    @abstractmethod
    def head(self) -> RowRun:
        """Every column of the first rows."""
