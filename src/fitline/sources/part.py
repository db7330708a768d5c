"""One table of a stream: its rows without their footer, and the line of each."""

from __future__ import annotations

import math
import zlib
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fitline.blocks import Floats, Integers
from fitline.errors import FitlineError, Note
from fitline.reading.ending import ENDING_ROWS, Ending
from fitline.reading.footer import Footer, find_footer
from fitline.reading.records import WHITESPACE
from fitline.reading.spelling import Spelling
from fitline.reading.table import NO_NUMBERS, Run, Table
from fitline.sources.columns import numbers_in
from fitline.sources.series import python_cells
from fitline.wording import MOST_LISTED, listing


class LineIndex:
    """The line of each row so far. Steps from line to line compress to almost nothing."""

    def __init__(self) -> None:
        self.rows = 0
        self._starts: list[int] = []
        self._lines: list[range | bytes] = []

    def add(self, start: int, lines: range | Integers) -> None:
        lines = lines[self.rows - start :]
        if len(lines):
            self._starts.append(self.rows)
            self.rows += len(lines)
            if lines[-1] - lines[0] == len(lines) - 1:
                self._lines.append(range(lines[0], lines[-1] + 1))
            else:
                self._lines.append(zlib.compress(np.diff(lines, prepend=0).astype("i8").data, 1))

    def __getitem__(self, positions: Integers) -> Integers:
        found = np.empty(len(positions), np.int64)
        if len(positions):
            first, last = (bisect_right(self._starts, int(f(positions))) for f in (np.min, np.max))
            for start, lines in zip(
                self._starts[first - 1 : last], self._lines[first - 1 :], strict=False
            ):
                here = positions >= start
                if isinstance(lines, range):
                    found[here] = positions[here] - start + lines.start
                else:
                    steps = np.frombuffer(zlib.decompress(lines), np.int64)
                    found[here] = np.cumsum(steps).take(positions[here] - start, mode="clip")
        return found


class Part:
    def __init__(
        self, table: Table, spelling: Spelling, totals: str | None, head: Run | None
    ) -> None:
        self._head = head
        self.table, self._spelling, self._totals = table, spelling, totals
        self.lines = LineIndex()
        self.kept_totals: list[int] = []
        self._top: Footer | None = None
        self._footer: Footer | None = None
        self._total_lines: list[int] = []
        self._short_notes: list[Note] = []
        self._is_counted = False
        self.name = table.file.name if table.file else ""

    def notes(self) -> list[Note]:
        ends = [note for end in (self._top, self._footer) if end for note in end.notes]
        return [*self.table.notes, *self._short_notes, *ends]

    def runs(self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS) -> Iterator[Run]:
        start, short, short_count = 0, list[int](), 0
        decimal = self._spelling.known_decimal() if numeric else ""
        runs = self.table.runs(names, numeric, decimal)
        for run in self._in_place(runs) if self._spelling.hint.predicting else self._data(runs):
            if self._total_lines and start >= self.lines.rows:
                self.kept_totals += (
                    start + np.flatnonzero(np.isin(run.lines, self._total_lines))
                ).tolist()
            self.lines.add(start, run.lines)
            start += len(run)
            short += run.short_lines[: MOST_LISTED - len(short)]
            short_count += len(run.short_lines)
            if short and self.table.separator == WHITESPACE:
                raise FitlineError(
                    f"In {self.name}, there are too few fields in "
                    f"{self._name_lines(short, short_count)}, and spaces do not show which are "
                    "missing. Write NA for a missing value."
                )
            yield run
        if short:
            where = self._name_lines(short, short_count)
            text = f"There are too few fields in {where}; the last columns were taken as missing."
            self._short_notes = [Note(text)]
        self._is_counted = True

    def index_rows(self, enough: float = math.inf) -> None:
        """Read on until the lines of all rows, or of `enough` of them, are known."""
        if not self._is_counted and self.lines.rows < enough:
            for _ in self.runs([]):
                if self.lines.rows >= enough:
                    break

    def _name_lines(self, lines: Sequence[int], total: int) -> str:
        return f"{self.table.row_noun}{'' if total == 1 else 's'} {listing(lines, total)}"

    def top_rows(self) -> int:
        """How many of the first rows are totals."""
        if self._top is None:
            first = self._head or self.table.head()
            lines = list(map(int, first.lines[:ENDING_ROWS]))
            self._top = self._find_footer(
                self._ending(first.frame.head(len(lines)), lines).upside_down()
            )
            self._total_lines += [lines[-1 - at] for at in self._top.kept]
        return self._top.rows

    def _in_place(self, runs: Iterator[Run]) -> Iterator[Run]:
        """The data, with the empty rows between them put back."""
        blank = np.empty(0, np.int64)

        def watched() -> Iterator[Run]:
            nonlocal blank
            for run in runs:
                blank = np.concatenate([blank, np.asarray(run.blank_lines, np.int64)])
                yield run

        for run in self._data(watched()):
            within, blank = np.split(blank, [np.searchsorted(blank, run.lines[-1])])
            if len(within):
                lines = np.concatenate([run.lines, within])
                order = np.argsort(lines)
                frame = pl.concat([run.frame, run.frame.clear(len(within))])[order]
                run = replace(run, frame=frame, lines=lines[order])
            yield run

    def _data(self, runs: Iterator[Run]) -> Iterator[Run]:
        """Hold back enough rows to recognise the footer when the table ends."""
        held: deque[Run] = deque()
        skip = self.top_rows()
        for run in runs:
            run, skip = run.cut(skip, len(run)) if skip else run, max(skip - len(run), 0)
            if len(run):
                held.append(run)
                while sum(map(len, held)) - len(held[0]) >= ENDING_ROWS:
                    yield held.popleft()
        if self._footer is None and held:
            lines = [int(line) for run in held for line in run.lines[-ENDING_ROWS:]][-ENDING_ROWS:]
            self._footer = self._find_footer(
                self._ending(self.table.ending(held, len(lines)), lines)
            )
            self._total_lines += [lines[at] for at in self._footer.kept]
        left = sum(map(len, held)) - (self._footer or Footer()).rows
        for run in held:
            if left > 0:
                yield run if left >= len(run) else run.cut(0, left)
            left -= len(run)

    def _find_footer(self, ending: Ending) -> Footer:
        return find_footer(ending, self._totals, self._spelling.hint.predicting)

    def _ending(self, rows: pl.DataFrame, lines: Sequence[int]) -> Ending:
        return Ending(
            {column.name: python_cells(column) for column in rows.get_columns()},
            self._numbers,
            lambda back: self._name_lines([lines[row] for row in back], len(back)),
            self._spelling.known_decimal,
            after_gap=lambda row: lines[row] > lines[row - 1] + 1,
        )

    def _numbers(self, names: Sequence[str]) -> Iterator[dict[str, Floats]]:
        spelling = self._spelling
        for run in self.table.runs(names, spelling.bare_numbers(names), spelling.known_decimal()):
            yield {name: numbers_in(name, run.frame[name], spelling) for name in names}
