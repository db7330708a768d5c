"""One file of a stream: its rows, the line of each, and what its two ends look like."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from fitline.data.reading.margins import END_ROWS, MARGIN_ROWS, End, Section, section_of
from fitline.data.reading.records import WHITESPACE
from fitline.data.reading.table import RawTable, RowRun
from fitline.data.sources.container import ReadRequest
from fitline.data.sources.line_index import LineIndex
from fitline.data.sources.series import python_cells
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import MOST_LISTED, named_rows

_SHORT_ROWS_KEPT = 1000


class Outline(NamedTuple):
    """What one pass learns of a file. `short` maps rows with too few fields to their lines.

    Of very many such rows it has the first and the last, and `more_short` counts the others.
    `comments` counts the lines that are no rows, and `first_comments` has the first few.
    """

    section: Section
    short: Mapping[int, int]
    more_short: int
    comments: int
    first_comments: Sequence[int]


class StreamPart:
    """In a table for prediction, empty rows keep their place."""

    def __init__(self, table: RawTable, predicting: bool) -> None:
        self.table, self._predicting = table, predicting
        self.name = table.file.name if table.file else ""
        self.lines = LineIndex()
        self.outline: Outline | None = None
        self._head: RowRun | None = None

    def head(self) -> RowRun:
        if self._head is None:
            head = self.table.head()
            self._head = _with_empty_rows(head, head.blank_lines) if self._predicting else head
        return self._head

    def runs(self, request: ReadRequest) -> Iterator[RowRun]:
        size, short, more_short = 0, list[tuple[int, int]](), 0
        blank, last_runs = np.empty(0, np.int64), deque[RowRun]()
        comments, first_comments = 0, list[int]()
        for run in self.table.runs(*request):
            comments += len(run.comment_lines)
            first_comments += run.comment_lines[: MOST_LISTED - len(first_comments)]
            if self._predicting:
                blank = np.concatenate([blank, np.asarray(run.blank_lines, np.int64)])
            if not len(run):
                continue
            last_runs.append(run)
            while sum(map(len, last_runs)) - len(last_runs[0]) >= END_ROWS:
                last_runs.popleft()
            if len(blank):
                run = _with_empty_rows(run, blank)
                blank = blank[blank > run.lines[-1]]
            if run.short_lines:
                rows = size + np.searchsorted(run.lines, run.short_lines)
                short += zip(rows.tolist(), run.short_lines, strict=True)
                more_short += len(short[_SHORT_ROWS_KEPT:-MARGIN_ROWS])
                del short[_SHORT_ROWS_KEPT:-MARGIN_ROWS]
            self.lines.add(size, run.lines)
            size += len(run)
            yield run
        if self.outline is None:
            self.outline = Outline(
                self._section(last_runs, size), dict(short), more_short, comments, first_comments
            )

    def _section(self, last_runs: Sequence[RowRun], size: int) -> Section:
        head = self.head()
        first = _end(head.cut(0, END_ROWS))
        if len(head) == size:
            last = first if size <= END_ROWS else _end(head.cut(size - END_ROWS, size))
            return section_of(first, last, size)
        lines = np.concatenate([run.lines[-END_ROWS:] for run in last_runs])[-END_ROWS:]
        frame = pl.concat([run.tail(min(len(run), END_ROWS)) for run in last_runs]).tail(END_ROWS)
        tail = replace(head, frame=frame, lines=lines)
        if self._predicting:
            in_place = self.lines[np.arange(max(size - END_ROWS, 0), size)]
            tail = _with_empty_rows(tail, np.setdiff1d(in_place, lines))
        return section_of(first, _end(tail), size)

    def index_rows(self, enough: float = math.inf) -> None:
        """Read on until the lines of all rows, or of `enough` of them, are known."""
        size = math.inf if self.outline is None else len(self.outline.section.rows)
        if self.lines.rows < min(enough, size):
            for _ in self.runs(ReadRequest([])):
                if self.lines.rows >= enough:
                    break

    def notes(self, left_out: Collection[int]) -> list[Note]:
        """Rows that are left out, counted from the top of this file, may well be short."""
        notes, outline = list(self.table.notes), self.outline
        if outline is None:
            return notes
        if outline.comments:
            where = self._name(outline.first_comments, outline.comments)
            notes.append(Note(f"Left out {where} as a comment or a rule."))
        lines = [line for row, line in outline.short.items() if row not in left_out]
        if not lines:
            return notes
        where = self._name(lines, len(lines) + outline.more_short)
        if self.table.separator == WHITESPACE:
            raise FitlineError(
                f"In {self.name}, there are too few fields in {where}, and spaces do not show "
                "which are missing. Write NA for a missing value."
            )
        text = f"There are too few fields in {where}; the last columns were taken as missing."
        return [*notes, Note(text)]

    def _name(self, lines: Sequence[int], total: int) -> str:
        return named_rows(self.table.row_noun, lines[:MOST_LISTED], total)


def _with_empty_rows(run: RowRun, blank: Iterable[int] | Integers) -> RowRun:
    """Put back those of the empty rows that come before the run's last."""
    empty = np.asarray(blank, np.int64)
    empty = empty[empty < run.lines[-1]] if len(run) else empty[:0]
    if not len(empty):
        return run
    lines = np.concatenate([run.lines, empty])
    order = np.argsort(lines)
    frame = pl.concat([run.frame, run.frame.clear(len(empty))])[order]
    return replace(run, frame=frame, lines=lines[order])


def _end(run: RowRun) -> End:
    cells = {column.name: python_cells(column) for column in run.frame.get_columns()}
    return End(cells, gaps=(np.flatnonzero(np.diff(run.lines) > 1) + 1).tolist())
