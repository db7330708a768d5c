"""Columns that are already in memory: a dict, a Polars frame or a pandas frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fitline.blocks import Block, Floats, Integers
from fitline.errors import Note
from fitline.reading.footer import ENDING_ROWS, Ending, Footer, find_footer
from fitline.reading.names import distinct_names, refuse_repeated
from fitline.reading.options import ReadOptions
from fitline.reading.spelling import Cells, Spelling
from fitline.sources.base import Source, Wanted
from fitline.sources.columns import (
    SAMPLE_ROWS,
    Kinds,
    glance_size,
    is_text,
    kind_of,
    numbers_in,
    read_block,
)
from fitline.sources.objects import Stored, is_instance, stored

if TYPE_CHECKING:
    import polars as pl

_MOST_BLOCK_ROWS, _FEWEST_BLOCK_ROWS = 1 << 17, 1 << 10
_BLOCK_CELLS = 1 << 22


class MemorySource(Source):
    """`columns` are of one length, and `index` is pandas' if the rows have one."""

    def __init__(
        self,
        names: Sequence[str],
        columns: Sequence[Any],
        index: Any,
        options: ReadOptions,
        hint: Mapping[str, str],
    ) -> None:
        names, repeated = distinct_names(names)
        self._repeated = {} if options.duplicates else repeated
        self._given = dict(zip(names, columns, strict=True))
        self._stored: dict[str, Stored] = {}
        self._index, self._options = index, options
        self._height = len(columns[0])
        self._spelling = Spelling(self, options, hint)
        self._read: set[str] = set()
        self.kinds = Kinds(names, lambda name: kind_of(name, self._column(name), self._spelling))

    def _column(self, name: str) -> Stored:
        if name not in self._stored:
            self._stored[name] = stored(self._given[name])
        return self._stored[name]

    def text_names(self) -> list[str]:
        return [name for name in self._given if is_text(self._column(name))]

    def glance(self, name: str) -> Cells:
        from fitline.sources.series import sample_cells

        column = self._column(name)
        assert not isinstance(column, np.ndarray)
        return sample_cells(column, glance_size(len(self._given)))

    def search(self, names: Sequence[str], pattern: str) -> Iterator[tuple[str, Cells]]:
        from fitline.sources.series import matching_cells

        return matching_cells([{name: self._column(name) for name in names}], pattern)

    @cached_property
    def _footer(self) -> Footer:
        def numbers(names: Sequence[str]) -> Iterator[dict[str, Floats]]:
            yield {name: numbers_in(name, self._column(name), self._spelling) for name in names}

        labelled = self._index is not None and self._index.dtype.kind == "O"
        ending = Ending(
            {name: _last_cells(column) for name, column in self._given.items()},
            numbers,
            lambda rows: self.name_rows([self._height + row for row in rows]),
            self._spelling.known_decimal,
            index=self._index[-ENDING_ROWS:].tolist() if labelled else (),
        )
        return find_footer(ending, self._options.totals)

    def _loader(self, wanted: Wanted) -> Callable[[range], Block]:
        refuse_repeated(wanted, self._repeated)
        self._read.update(wanted)
        columns = {name: self._column(name) for name in wanted}

        def load(rows: range) -> Block:
            cut = slice(rows.start, rows.stop, rows.step)
            parts = {name: column[cut] for name, column in columns.items()}
            return read_block(parts, wanted, rows, self._spelling)

        return load

    def loaders(self, wanted: Wanted) -> Iterator[Callable[[], Block]]:
        load, rows = self._loader(wanted), range(self.row_count())
        size = min(max(_BLOCK_CELLS // max(len(wanted), 1), _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)
        starts = range(0, len(rows) or 1, size)
        for number, start in enumerate(starts, 1):
            yield partial(load, rows[start : start + size])
            self.report_progress(number / len(starts))

    def sample(self, wanted: Wanted) -> Block:
        rows = self.row_count()
        # An odd step cannot keep in time with rows that alternate.
        with self.naming_rows():
            return self._loader(wanted)(range(0, rows, rows // SAMPLE_ROWS | 1))

    def row_count(self) -> int:
        return self._height - self._footer.rows

    def row_ids(self, positions: Integers | Sequence[int]) -> Sequence[Any]:
        at = np.asarray(positions, dtype=np.intp)
        return (at if self._index is None else self._index[at]).tolist()

    def originals(self) -> Iterator[pl.DataFrame]:
        from fitline.sources.series import as_written

        yield as_written({name: self._column(name) for name in self._given}).head(self.row_count())

    def notes(self) -> list[Note]:
        return [*self._footer.notes, *self._spelling.notes(self._read)]

    def conventions(self) -> dict[str, str]:
        # Unwanted text is not worth converting for the sake of a hint.
        reads_text = any(is_text(self._column(name)) for name in self._read or self._given)
        return self._spelling.conventions() if reads_text else {}

    def table(self, columns: Mapping[str, Any], positions: Integers | None = None) -> Any:
        if self._index is None:
            return super().table(columns, positions)
        import pandas as pd

        plain = {
            name: column.to_numpy() if is_instance(column, "polars", "Series") else column
            for name, column in columns.items()
        }
        rows = slice(self.row_count()) if positions is None else positions
        return pd.DataFrame(plain, index=self._index[rows])


def _last_cells(column: Any) -> Sequence[Any]:
    last = column[-ENDING_ROWS:]
    if isinstance(last, list):
        return last
    if is_instance(last, "polars", "Series"):
        from fitline.sources.series import python_cells

        return python_cells(last)
    return [None] * len(last) if last.dtype.kind in "mM" else last.tolist()
