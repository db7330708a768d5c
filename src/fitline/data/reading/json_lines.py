"""JSON Lines: one object in each line, whose keys are the columns."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from fitline.data.reading.head import MOST_COLUMNS
from fitline.data.reading.options import option
from fitline.data.reading.records import with_plain_line_ends
from fitline.data.reading.stored import column_of, dtype_for, types_in
from fitline.data.reading.table import NO_NUMBERS, RawTable, RowRun
from fitline.data.reading.text import Text
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

PIECE_BYTES = 1 << 20
# Python writes a missing number as NaN, which is not JSON.
_DECODER = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else float(word))


class JsonLinesTable(RawTable):
    """Any line may bring a new key or another type, so opening reads them all."""

    row_noun = "line"

    def __init__(self, text: Text) -> None:
        self._text, self.file, self.notes = text, text.file, text.notes
        types: defaultdict[str, set[type]] = defaultdict(set)
        for objects, lines, _ in self._pieces():
            cells = defaultdict(list)
            for row in self._parse(objects, lines):
                for key, cell in row.items():
                    cells[key].append(cell)
            for key, column in cells.items():
                types[key] |= types_in(column)
            if len(types) > MOST_COLUMNS:
                raise FitlineError(
                    f"{text.file.name} has more than {MOST_COLUMNS:,} columns, the limit."
                )
        if not types:
            raise FitlineError(f"{text.file.name} is empty: its objects have no keys.")
        self._dtypes = {key: dtype_for(found) for key, found in types.items()}
        # Polars' parser is many times faster, but has its own ideas about any other column.
        self._plain = {k for k, found in types.items() if found <= {int, float} or found == {str}}
        super().__init__(list(types))

    def head(self) -> RowRun:
        return next(self.runs(self.names))

    def runs(
        self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS, decimal: str = ""
    ) -> Iterator[RowRun]:
        for objects, lines, done in self._pieces():
            frame = self._frame(objects, lines, names or self.names[:1])
            yield RowRun(frame, lines, done, partial(self._tail, objects, lines))

    def _tail(self, objects: list[bytes], lines: Integers, rows: int) -> pl.DataFrame:
        return self._frame(objects[-rows:], lines[-rows:], self.names)

    def _pieces(self) -> Iterator[tuple[list[bytes], Integers, float]]:
        """The lines that are not empty, and their numbers."""
        first = 1
        for parts, done in self._text.pieces(PIECE_BYTES):
            lines = with_plain_line_ends(b"".join(parts)).split(b"\n")[:-1]
            if filled := [at for at, line in enumerate(lines) if line.strip()]:
                yield [lines[at] for at in filled], np.add(filled, first), done
            first += len(lines)

    def _frame(self, objects: list[bytes], lines: Integers, names: Sequence[str]) -> pl.DataFrame:
        keys = dict(zip(self.names, self._dtypes, strict=True))
        schema = {keys[name]: self._dtypes[keys[name]] for name in names}
        if self._plain.issuperset(schema):
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_ndjson(b"\n".join(objects), schema=schema)
                frame.columns = names
                return frame
        rows = self._parse(objects, lines)
        columns = [column_of([row.get(key) for row in rows], schema[key]) for key in schema]
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    def _parse(self, objects: list[bytes], lines: Integers) -> list[dict[str, Any]]:
        rows = []
        for written, line in zip(objects, lines.tolist(), strict=True):
            try:
                row = _DECODER.decode(written.decode())
                if b"\\ud" in written.lower():
                    json.dumps(row, ensure_ascii=False).encode()  # Half a character is no text.
            except UnicodeDecodeError:
                raise self._text.undecodable() from None
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise FitlineError(
                    f"In {self._text.file.name}, line {line} is not a JSON object "
                    f"({quoted(written.decode().strip())}). JSON is read as JSON Lines, with one "
                    f"object in each line. Mend it, or give {option('skip', line)}."
                )
            rows.append(row)
        return rows
