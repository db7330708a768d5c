"""Files and LazyFrames, read anew for each pass."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from fitline.data.reading.margins import Section
from fitline.data.reading.names import match_name
from fitline.data.reading.options import ReadOptions, option
from fitline.data.reading.table import RawTable, RowRun
from fitline.data.sources.container import HEAD_ROWS, Chunk, Container, ReadRequest
from fitline.data.sources.part import Outline, StreamPart
from fitline.data.sources.series import as_written
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import listing, quoted


class Stream(Container):
    """The rows of one table, or of several end to end.

    Each must have the first one's columns. Those that only later ones have are missing elsewhere.
    `names` are those of the whole, where this is one file of a glob that a worker reads.
    """

    is_streamed = True

    def __init__(
        self,
        tables: Sequence[RawTable],
        options: ReadOptions,
        predicting: bool,
        names: Sequence[str] = (),
    ) -> None:
        first = tables[0]
        for table in tables[1:]:
            _refuse_mixed_dialects(first, table, options)
        self.names = _shared_names(tables, names)
        self.repeated = {own: name for table in tables for own, name in table.repeated.items()}
        self.row_noun, self.separator = first.row_noun, first.separator
        self.hides_percents = any(table.hides_percents for table in tables)
        self.order_remedy = "" if first.file else "call collect()"
        self.parts = [StreamPart(table, predicting) for table in tables]

    def _chunk(self, part: StreamPart, run: RowRun, names: Sequence[str], start: int) -> Chunk:
        folders = _folder_columns(part.table)
        columns = {}
        for name in names:
            if name in folders:
                columns[name] = pl.repeat(folders[name], len(run), dtype=pl.String, eager=True)
            elif (column := run.frame.get_column(name, default=None)) is not None:
                columns[name] = column
            else:
                columns[name] = self._no_cells(name).clear(len(run))
        return Chunk(columns, range(start, start + len(run)))

    def _no_cells(self, name: str) -> pl.Series:
        """An empty column of the type that it has in the first file that has it."""
        owners = (part for part in self.parts if name in part.table.names)
        return next(
            (part.head().frame[name] for part in owners), pl.Series(dtype=pl.String)
        ).clear()

    @cached_property
    def _heads(self) -> list[tuple[StreamPart, RowRun]]:
        heads, needed = [], HEAD_ROWS
        for part in self.parts:
            run = part.head()
            if len(run):
                heads.append((part, run.cut(0, needed)))
                needed -= len(run)
            if needed <= 0 or run.done < 1:
                break
        return heads or [(self.parts[0], self.parts[0].head())]

    def head(self, names: Sequence[str]) -> list[Chunk]:
        starts = accumulate((len(run) for _, run in self._heads), initial=0)
        heads = zip(self._heads, starts, strict=False)
        return [self._chunk(part, run, names, start) for (part, run), start in heads]

    def chunks(self, request: ReadRequest) -> Iterator[Chunk]:
        sizes = [part.table.file.size if part.table.file else 1 for part in self.parts]
        start = before = 0
        for part, size in zip(self.parts, sizes, strict=True):
            own = set(part.table.names)
            for run in part.runs(request._replace(names=[n for n in request.names if n in own])):
                chunk = self._chunk(part, run, request.names, start)
                yield chunk._replace(done=(before + run.done * size) / sum(sizes))
                start += len(run)
            before += size
        if not start:
            yield from self.head(request.names)

    def outlines(self) -> list[Outline]:
        for part in self.parts:
            if part.outline is None:
                part.index_rows()
        return [part.outline for part in self.parts if part.outline]

    def size(self) -> int:
        return sum(len(outline.section.rows) for outline in self.outlines())

    def sections(self) -> list[Section]:
        sections = [outline.section for outline in self.outlines()]
        starts = accumulate((len(section.rows) for section in sections), initial=0)
        return [section.moved(start) for section, start in zip(sections, starts, strict=False)]

    def row_ids(self, rows: Integers) -> Sequence[Any]:
        at = np.array(rows, dtype=np.int64)
        ids = np.empty(len(at), object)
        for part in self.parts:
            if not (at >= 0).any():
                break
            part.index_rows(int(at.max()) + 1)
            here = (at >= 0) & (at < part.lines.rows)
            lines = part.lines[at[here]].tolist()
            ids[here] = [f"{n} of {part.name}" for n in lines] if len(self.parts) > 1 else lines
            at -= part.lines.rows
        return ids.tolist()

    def originals(self) -> Iterator[pl.DataFrame]:
        return (as_written(chunk.columns) for chunk in self.chunks(ReadRequest(self.names)))

    def check(self, names: Collection[str]) -> None:
        asked = set(names)
        required = [name for name in self.parts[0].table.names if name in asked]
        for part in self.parts:
            if part.table.file:
                part.table.file.check_unchanged()
            part.table.require(required)

    def notes(self, names: Collection[str], left_out: Collection[int]) -> list[Note]:
        notes = []
        for part, section in zip(self.parts, self.sections(), strict=True):
            own = part.notes({row - section.rows.start for row in left_out if row in section.rows})
            has = {*part.table.names, *_folder_columns(part.table)}
            if lacking := [quoted(name) for name in names if name not in has]:
                own.append(Note(f"It has no column {listing(lacking, last='or')}: that is empty."))
            prefix = f"{part.name}: " if len(self.parts) > 1 else ""
            notes += [replace(note, text=prefix + note.text) for note in own]
        return notes


def _shared_names(tables: Sequence[RawTable], known: Sequence[str]) -> list[str]:
    """Each column keeps its first name, where files differ only in letter case or padding."""
    names = dict.fromkeys(known)
    for table in tables:
        unmatched = names.keys() - set(table.names)
        table.names = [n if n in names else match_name(n, unmatched) or n for n in table.names]
        names |= dict.fromkeys([*table.names, *_folder_columns(table)])
    return list(names)


def _folder_columns(table: RawTable) -> Mapping[str, str | None]:
    folders = table.file.partition if table.file else {}
    return {key: value for key, value in folders.items() if key not in table.names}


def _refuse_mixed_dialects(first: RawTable, other: RawTable, options: ReadOptions) -> None:
    marks = {first.separator, other.separator}
    if {";"} < marks and all(marks) and first.file and other.file and not options.decimal:
        raise FitlineError(
            f"Only one of {first.file.name} and {other.file.name} has semicolons, so their "
            "decimal marks may differ. Save them alike, or name the mark that both use: "
            f"{option('decimal', '.')} or {option('decimal', ',')}."
        )
