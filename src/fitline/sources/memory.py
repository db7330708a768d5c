"""Columns that are already in memory: a dict, a Polars frame or a pandas frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fitline.blocks import Block, Floats, Integers
from fitline.errors import FitlineError, Note
from fitline.reading.ending import ENDING_ROWS, Ending
from fitline.reading.footer import Footer, find_footer
from fitline.reading.hint import Hint
from fitline.reading.names import distinct_names, match_name, refuse_repeated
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
from fitline.wording import listing, quoted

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
        hint: Hint,
    ) -> None:
        names, repeated = distinct_names(names)
        self._repeated = {} if options.duplicates else repeated
        self._given = dict(zip(names, columns, strict=True))
        self._stored: dict[str, Stored] = {}
        self._index, self._options = index, options
        self._height = len(columns[0])
        self._spelling = Spelling(self, options, hint)
        self._read = self._spelling.used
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

    def search(
        self, names: Sequence[str], pattern: str, distinct: bool = False
    ) -> Iterator[tuple[str, Cells]]:
        from fitline.sources.series import matching_cells

        return matching_cells([{name: self._column(name) for name in names}], pattern, distinct)

    def column(self, name: str) -> str:
        levels = [] if self._index is None or name in self._given else self._index.names
        if match_name(name, map(str, filter(None, levels))) and not match_name(name, self._given):
            raise FitlineError(
                f"{quoted(name)} is the frame's index, not a column. Call reset_index() first."
            )
        return super().column(name)

    def _ending(self, rows: range) -> Ending:
        def numbers(names: Sequence[str]) -> Iterator[dict[str, Floats]]:
            yield {name: numbers_in(name, self._column(name), self._spelling) for name in names}

        cut = slice(rows.start, rows.stop)
        labelled = self._index is not None and self._index.dtype.kind == "O"
        return Ending(
            {name: _cells(column[cut]) for name, column in self._given.items()},
            numbers,
            lambda back: (
                f"row{'s' * (len(back) > 1)} {listing(self._ids([rows[n] for n in back]))}"
            ),
            self._spelling.known_decimal,
            index=self._index[cut].tolist() if labelled else (),
        )

    @cached_property
    def _ends(self) -> tuple[Footer, Footer]:
        """What is not data at the top, and at the bottom."""
        rows, rule = range(self._height), (self._options.totals, self._spelling.hint.predicting)
        last = self._ending(rows[-ENDING_ROWS:])
        first = last if len(rows) <= ENDING_ROWS else self._ending(rows[:ENDING_ROWS])
        return find_footer(first.upside_down(), *rule), find_footer(last, *rule)

    @cached_property
    def _rows(self) -> slice:
        top, bottom = self._ends
        return slice(top.rows, max(self._height - bottom.rows, top.rows))

    def _loader(self, wanted: Wanted) -> Callable[[range], Block]:
        refuse_repeated(wanted, self._repeated)
        self._read.update(wanted)
        columns, top = {name: self._column(name) for name in wanted}, self._rows.start

        def load(rows: range) -> Block:
            cut = slice(top + rows.start, top + rows.stop, rows.step)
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
        return self._rows.stop - self._rows.start

    def row_ids(self, positions: Integers | Sequence[int]) -> Sequence[Any]:
        return self._ids(np.asarray(positions, dtype=np.intp) + self._rows.start)

    def _ids(self, rows: Integers | Sequence[int]) -> list[Any]:
        at = np.asarray(rows)
        return (at if self._index is None else self._index[at]).tolist()

    def originals(self) -> Iterator[pl.DataFrame]:
        from fitline.sources.series import as_written

        yield as_written({name: self._column(name) for name in self._given})[self._rows]

    def notes(self) -> list[Note]:
        return [note for end in self._ends for note in end.notes] + self._spelling.notes(self._read)

    def rows_above(self) -> int:
        return self._ends[0].rows

    def kept_totals(self) -> list[int]:
        top, bottom = self._ends
        return [-1 - at for at in top.kept] + [self._height + at for at in bottom.kept]

    def conventions(self) -> dict[str, str]:
        # Unwanted text is not worth converting for the sake of a hint.
        reads_text = any(is_text(self._column(name)) for name in self._read or self._given)
        return self._spelling.conventions(self._read or self._given) if reads_text else {}

    def table(self, columns: Mapping[str, Any], positions: Integers | None = None) -> Any:
        if self._index is None:
            return super().table(columns, positions)
        import pandas as pd

        plain = {
            name: column.to_numpy() if is_instance(column, "polars", "Series") else column
            for name, column in columns.items()
        }
        rows = (
            self._rows if positions is None else np.asarray(positions, np.intp) + self._rows.start
        )
        return pd.DataFrame(plain, index=self._index[rows])


def _cells(part: Any) -> Sequence[Any]:
    if isinstance(part, list):
        return part
    if is_instance(part, "polars", "Series"):
        from fitline.sources.series import python_cells

        return python_cells(part)
    return [None] * len(part) if part.dtype.kind in "mM" else part.tolist()
