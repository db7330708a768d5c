"""Files and LazyFrames, read anew for each pass unless they are small enough to keep."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, chain
from typing import Any

import numpy as np
import polars as pl

from fitline.blocks import Block, Integers, Kind
from fitline.errors import FitlineError, Note
from fitline.reading.ending import FOOTER_ROWS
from fitline.reading.hint import Hint
from fitline.reading.names import refuse_repeated
from fitline.reading.options import ReadOptions, option
from fitline.reading.spelling import Cells, Spelling
from fitline.reading.table import NO_NUMBERS, Run, Table
from fitline.sources.base import Result, Source, Wanted
from fitline.sources.columns import SAMPLE_ROWS, Kinds, glance_size, kind_of, read_block
from fitline.sources.order import RowOrder, Sums, checksums
from fitline.sources.part import Part
from fitline.sources.series import as_written, holds_text, matching_cells, sample_cells
from fitline.wording import quoted

KEPT_BYTES = 64 << 20
"""A pass whose blocks take no more than this is kept for the next."""


@dataclass
class _KeptPass:
    wanted: Wanted
    blocks: dict[int, Block] = field(default_factory=dict)
    size: int | None = None

    def serves(self, wanted: Wanted) -> bool:
        return len(self.blocks) == self.size and wanted.items() <= self.wanted.items()


class StreamSource(Source):
    """The rows of one table, or of several that have the first one's columns."""

    def __init__(self, tables: Sequence[Table], options: ReadOptions, hint: Hint) -> None:
        first = tables[0]
        for table in tables[1:]:
            table.adopt_names(first)
            marks = {first.separator, table.separator}
            if {";"} < marks and all(marks) and first.file and table.file and not options.decimal:
                raise FitlineError(
                    f"Only one of {first.file.name} and {table.file.name} has semicolons, so "
                    "their decimal marks may differ. Save them alike, or name the mark that both "
                    f"use: {option('decimal', '.')} or {option('decimal', ',')}."
                )
        self._names = first.names
        head = first.head()
        self._head = head.frame
        for table in tables[1:]:
            if self._head.is_empty() and set(table.names) >= set(first.names):
                self._head = table.head().frame
        self._texts = {c.name: c for c in self._head.get_columns() if holds_text(c)}
        self._options = options
        self._spelling = Spelling(self, options, hint, first.separator)
        self._parts = [
            Part(table, self._spelling, options.totals, head if table is first else None)
            for table in tables
        ]
        self._read = self._spelling.used
        self._kept = _KeptPass({})
        self._order = RowOrder("call collect()")
        self.row_noun = first.row_noun
        self.kinds = Kinds(first.names, lambda n: kind_of(n, self._head[n], self._spelling))

    def text_names(self) -> list[str]:
        return [name for name in self._names if name in self._texts]

    def glance(self, name: str) -> Cells:
        if name not in self._texts:
            return []
        return sample_cells(self._texts[name], glance_size(len(self._names)))

    def search(
        self, names: Sequence[str], pattern: str, distinct: bool = False
    ) -> Iterator[tuple[str, Cells]]:
        for part in self._parts:
            if shared := [name for name in names if name in part.table.names]:
                runs = (
                    run.frame.select(pl.selectors.by_name(shared))
                    for run in part.table.runs(shared)
                )
                yield from matching_cells((frame.to_dict() for frame in runs), pattern, distinct)

    def _prepare(self, wanted: Wanted) -> None:
        for part in self._parts:
            if part.table.file:
                part.table.file.check_unchanged()
            refuse_repeated(wanted, {} if self._options.duplicates else part.table.repeated)
        for name in wanted if any(part.table.hides_percents for part in self._parts) else ():
            if (
                self._spelling.hint.about("unit", name) == "%"
                and not self._spelling.glanced(name).unit
            ):
                raise FitlineError(
                    f"In training, column {quoted(name)} was in '%', with 12% read as 12, but a "
                    "workbook stores 12% as 0.12. Save the sheet as CSV."
                )
        self._read.update(wanted)

    def _runs(self, names: Sequence[str], numeric: Mapping[str, str] = NO_NUMBERS) -> Iterator[Run]:
        """The rows of every table, with the fraction done of all of them."""
        sizes = [part.table.file.size if part.table.file else 1 for part in self._parts]
        before, total = 0, sum(sizes)
        for part, size in zip(self._parts, sizes, strict=True):
            part.table.require(names)
            for run in part.runs(names, numeric):
                yield replace(run, done=(before + run.done * size) / total)
            before += size

    def _numeric(self, wanted: Wanted) -> Mapping[str, str]:
        bare = self._spelling.bare_numbers(n for n, kind in wanted.items() if kind is Kind.NUMBER)
        # Any search for the decimal mark is better made here, where Ctrl-C can stop it.
        marked = [name for name in bare if self._spelling.glanced(name).votes]
        doubted = {name for name in marked if self._spelling.decimal(name) == (",", ".,")}
        return {name: marker for name, marker in bare.items() if name not in doubted}

    def _block(self, frame: pl.DataFrame, wanted: Wanted, start: int) -> Block:
        return read_block(frame.to_dict(), wanted, range(start, start + len(frame)), self._spelling)

    def map(self, wanted: Wanted, work: Callable[[Block], Result]) -> Iterator[Result]:
        return self._order.map(super().map, wanted, work)

    def loaders(self, wanted: Wanted) -> Iterator[Callable[[], Block]]:
        self._prepare(wanted)
        if self._kept.serves(wanted):
            for _, block in sorted(self._kept.blocks.items()):
                yield partial(
                    Block, {name: block.columns[name] for name in wanted}, block.positions
                )
        else:
            yield from self._fresh_loaders(wanted)
        self.report_progress(1.0)

    def _fresh_loaders(self, wanted: Wanted) -> Iterator[Callable[[], Block]]:
        kept: _KeptPass | None = _KeptPass(dict(wanted))

        def load(frame: pl.DataFrame, start: int) -> Block:
            block = self._block(frame, wanted, start)
            if keeping := kept:
                keeping.blocks[start] = block
            return block

        start = blocks = 0
        for run in self._runs(list(wanted), self._numeric(wanted)):
            if 8 * len(wanted) * (start + len(run)) > KEPT_BYTES * (run.done or 1):
                kept = None
            yield partial(load, run.frame, start)
            start, blocks = start + len(run), blocks + 1
            self.report_progress(run.done)
        if not blocks:
            yield partial(load, self._head.clear(), 0)
        elif kept and wanted:
            kept.size, self._kept = blocks, kept

    def sample(self, wanted: Wanted) -> Block:
        self._prepare(wanted)
        frame = self._head
        if len(frame) >= SAMPLE_ROWS + 2 * FOOTER_ROWS:
            frame = frame.slice(self._parts[0].top_rows())
        else:
            frame = next((run.frame for run in self._runs(list(wanted))), frame.clear())
        with self.naming_rows():
            return self._block(frame.head(SAMPLE_ROWS), wanted, 0)

    def row_count(self) -> int:
        self._order.matters = self._parts[0].table.file is None
        for part in self._parts:
            part.index_rows()
        return sum(part.lines.rows for part in self._parts)

    def row_ids(self, positions: Integers | Sequence[int]) -> Sequence[Any]:
        at = np.array(positions, dtype=np.int64)
        ids = np.empty(len(at), object)
        for part in self._parts:
            if not (at >= 0).any():
                break
            part.index_rows(int(at.max()) + 1)
            here = (at >= 0) & (at < part.lines.rows)
            lines = part.lines[at[here]].tolist()
            ids[here] = [f"{n} of {part.name}" for n in lines] if len(self._parts) > 1 else lines
            at -= part.lines.rows
        return ids.tolist()

    def originals(self) -> Iterator[pl.DataFrame]:
        self._prepare({})
        frames = (run.frame for run in self._runs(self._names))
        first = next(frames, self._head.clear())
        witnesses = self._order.witnesses if self._order.matters else {}
        sums, start = Sums(), 0
        for frame in chain([first], frames):
            if witnesses:
                sums.update(checksums(self._block(frame, witnesses, start), witnesses))
                start += len(frame)
                if start == self.row_count():
                    self._order.check(sums)
            yield as_written({name: frame[name] for name in self._names})

    def notes(self) -> list[Note]:
        several = len(self._parts) > 1
        notes = [
            replace(note, text=f"{part.name}: {note.text}") if several else note
            for part in self._parts
            for note in part.notes()
        ]
        return notes + self._spelling.notes(self._read)

    def conventions(self) -> dict[str, str]:
        return self._spelling.conventions(self._read or self._names)

    def kept_totals(self) -> list[int]:
        starts = accumulate((part.lines.rows for part in self._parts), initial=0)
        return [
            start + at
            for part, start in zip(self._parts, starts, strict=False)
            for at in part.kept_totals
        ]
