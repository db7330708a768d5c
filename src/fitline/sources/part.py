"""One table of a stream: its rows without their footer, and the line of each."""

from __future__ import annotations

import math
import zlib
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fitline.blocks import Floats, Integers
from fitline.errors import FitlineError, Note
from fitline.reading.footer import ENDING_ROWS, Ending, Footer, find_footer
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
    def __init__(self, table: Table, spelling: Spelling, totals: str | None) -> None:
        self.table, self._spelling, self._totals = table, spelling, totals
        self.lines = LineIndex()
        self._footer: Footer | None = None
        self._short_notes: list[Note] = []
        self._is_counted = False
        self.name = table.file.name if table.file else ""

    def notes(self) -> list[Note]:
        return [*self.table.notes, *self._short_notes, *(self._footer or Footer()).notes]

    def runs(self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS) -> Iterator[Run]:
        start, short, short_count = 0, list[int](), 0
        decimal = self._spelling.known_decimal() if numeric else ""
        for run in self._without_footer(self.table.runs(names, numeric, decimal)):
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

    def _without_footer(self, runs: Iterator[Run]) -> Iterator[Run]:
        """Hold back enough rows to recognise the footer when the table ends."""
        held: deque[Run] = deque()
        for run in filter(len, runs):
            held.append(run)
            while sum(map(len, held)) - len(held[0]) >= ENDING_ROWS:
                yield held.popleft()
        if self._footer is None:
            self._footer = self._find_footer(list(held)) if held else Footer()
        left = sum(map(len, held)) - self._footer.rows
        for run in held:
            if left > 0:
                yield run if left >= len(run) else run.first(left)
            left -= len(run)

    def _find_footer(self, runs: list[Run]) -> Footer:
        lines = [int(line) for run in runs for line in run.lines[-ENDING_ROWS:]][-ENDING_ROWS:]
        last_rows = self.table.ending(runs, len(lines))
        ending = Ending(
            {column.name: python_cells(column) for column in last_rows.get_columns()},
            self._numbers,
            lambda rows: self._name_lines([lines[row] for row in rows], len(rows)),
            self._spelling.known_decimal,
            after_gap=lambda row: lines[row] > lines[row - 1] + 1,
        )
        return find_footer(ending, self._totals)

    def _numbers(self, names: Sequence[str]) -> Iterator[dict[str, Floats]]:
        spelling = self._spelling
        for run in self.table.runs(names, spelling.bare_numbers(names), spelling.known_decimal()):
            yield {name: numbers_in(name, run.frame[name], spelling) for name in names}
