"""Columns that are already in memory: a dict, a Polars frame or a pandas frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fitline.data.blocks import Labels
from fitline.data.reading.margins import END_ROWS, End, Section, section_of
from fitline.data.reading.names import distinct_names, match_name
from fitline.data.sources.container import HEAD_ROWS, Chunk, Container, ReadRequest
from fitline.data.sources.frames import Columns
from fitline.data.sources.objects import Stored, is_instance, stored
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

if TYPE_CHECKING:
    import polars as pl

_USUAL_ROWS, _FEWEST_ROWS = 1 << 17, 1 << 10
_FEWEST_CELLS, _MOST_CELLS = 1 << 19, 1 << 22


class Memory(Container):
    in_memory = True

    def __init__(self, given: Columns) -> None:
        if not given.names:
            raise FitlineError("The table has no columns.")
        self.names, self.repeated = distinct_names(given.names)
        self._given = dict(zip(self.names, given.columns, strict=True))
        self._stored: dict[str, Stored] = {}
        self._labels: dict[str, Labels] = {}
        self._index, self._rows = given.pandas_index, range(len(given.columns[0]))

    def _chunk(self, names: Sequence[str], rows: range) -> Chunk:
        for name in names:
            if name not in self._stored:
                self._store(name)
        cut = slice(rows.start, rows.stop, rows.step)
        done = rows.stop / (len(self._rows) or 1)
        labels = {name: self._labels[name][cut] for name in names if name in self._labels}
        return Chunk({name: self._stored[name][cut] for name in names}, rows, done, labels)

    def _store(self, name: str) -> None:
        column = self._stored[name] = stored(self._given[name])
        if not isinstance(column, np.ndarray):
            from fitline.data.sources.text import declared_labels

            # Polars copies all of an Enum's levels for each question to a block of it.
            if labels := declared_labels(column):
                self._labels[name] = labels

    def head(self, names: Sequence[str]) -> list[Chunk]:
        return [self._chunk(names, self._rows[:HEAD_ROWS])]

    def spread(self, names: Sequence[str]) -> Chunk | None:
        if len(self._rows) <= HEAD_ROWS:
            return None
        # An odd step cannot keep in time with rows that alternate.
        return self._chunk(names, self._rows[:: len(self._rows) // HEAD_ROWS | 1])

    def whole_text(self, name: str) -> Stored | None:
        column = self._chunk([name], self._rows).columns[name]
        if isinstance(column, np.ndarray):
            return None
        from fitline.data.sources.series import holds_text

        return column if holds_text(column) else None

    def chunks(self, request: ReadRequest) -> Iterator[Chunk]:
        width = max(len(request.names), 2)
        cells = min(max(_USUAL_ROWS * width, _FEWEST_CELLS), _MOST_CELLS)
        size = max(cells // width, _FEWEST_ROWS)
        if self.long_chunks:
            # An even number of equal chunks keeps two cores busy to the end.
            pairs = -(-self.size() * width // (4 * _MOST_CELLS)) or 1
            size = max(size, -(-self.size() // (2 * pairs)))
        for start in range(0, len(self._rows) or 1, size):
            yield self._chunk(request.names, self._rows[start : start + size])

    def size(self) -> int:
        return len(self._rows)

    def ends(self) -> tuple[End, End]:
        last = self._end(slice(-END_ROWS, None))
        return last if self.size() <= END_ROWS else self._end(slice(END_ROWS)), last

    def _end(self, cut: slice) -> End:
        is_labelled = self._index is not None and self._index.dtype.kind == "O"
        cells = {name: _cells(self._quickest(name)[cut]) for name in self.names}
        return End(cells, self._index[cut].tolist() if is_labelled else ())

    def _quickest(self, name: str) -> Any:
        """The column as it was given or, if it is stored as floats already, as NumPy's."""
        column = self._stored.get(name)
        is_float = isinstance(column, np.ndarray) and column.dtype.kind == "f"
        return column if is_float else self._given[name]

    def sections(self) -> list[Section]:
        return [section_of(*self.ends(), self.size())]

    def row_ids(self, rows: Integers) -> Sequence[Any]:
        return (rows if self._index is None else self._index[rows]).tolist()

    def originals(self) -> Iterator[pl.DataFrame]:
        from fitline.data.sources.series import as_written

        yield as_written(self._chunk(self.names, self._rows).columns)

    def check_name(self, name: str) -> None:
        levels = [] if self._index is None else self._index.names
        if match_name(name, map(str, filter(None, levels))):
            raise FitlineError(
                f"{quoted(name)} is the frame's index, not a column. Call reset_index() first."
            )

    def pandas_index(self) -> Any:
        return self._index


def _cells(part: Any) -> Sequence[Any]:
    if isinstance(part, list):
        return part
    if not isinstance(part, np.ndarray) and is_instance(part, "polars", "Series"):
        from fitline.data.sources.series import python_cells

        return python_cells(part)
    return [None] * len(part) if part.dtype.kind in "mM" else part.tolist()
