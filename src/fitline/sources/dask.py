"""Partitions on Dask workers: those of a Dask frame, or the files of a glob."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from fitline.blocks import Block, Integers, Labels, Mask
from fitline.errors import FitlineError, Note, UnusableRows
from fitline.numerics.cluster import compute, connect, merged, tasks
from fitline.numerics.parallel import merge_pairwise
from fitline.reading.files import File, find_files
from fitline.reading.hint import Hint
from fitline.reading.options import ReadOptions
from fitline.sources.base import Source, Wanted
from fitline.sources.columns import SAMPLE_ROWS
from fitline.sources.order import RowOrder

if TYPE_CHECKING:
    import polars as pl

Result = TypeVar("Result")
Opener: TypeAlias = Callable[[Any, ReadOptions, Hint], Source]

# Until a pass has counted the rows, partition i numbers its own from i times this.
_UNCOUNTED_STRIDE = 1 << 40
_PARTITIONS_AT_ONCE = 16
_LATE_CELLS = 100


class _Outcome(NamedTuple):
    """A result with what reading found: each partition's row count, and its notes."""

    result: Any
    counts: tuple[int, ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class _Reader:
    """Opens a partition on a worker, as any table is opened."""

    open: Opener
    options: ReadOptions
    hint: Hint
    names_files: bool
    undeclared: frozenset[str]
    """Categoricals for which each partition finds its own categories."""

    def settled(self, block: Block) -> Block:
        """Categories that merely came out sorted declare no order between partitions."""
        columns = dict(block.columns)
        for name in self.undeclared.intersection(columns):
            column = columns[name]
            if isinstance(column, Labels) and list(column.levels) == sorted(column.levels):
                columns[name] = replace(column, declared=False)
        return Block(columns, block.positions)

    def source(self, partition: Any, is_last: bool) -> Source:
        # Each file may end in totals, but of a frame only the last partition can.
        keep = not (isinstance(partition, str) or is_last)
        options = replace(self.options, totals="keep") if keep else self.options
        return self.open(partition, options, self.hint)

    def run(
        self,
        wanted: Wanted,
        work: Callable[[Block], Any],
        gather: Callable[[Iterator[Any]], Any],
        partition: Any,
        start: int,
        is_last: bool,
    ) -> _Outcome:
        source = self.source(partition, is_last)
        names = {name: source.column(name) for name in wanted}

        def results() -> Iterator[Any]:
            for load in source.loaders({names[name]: kind for name, kind in wanted.items()}):
                try:
                    block = load()
                except UnusableRows as rows:
                    moved = [start + position for position in rows.positions]
                    stray_in = next((n for n, own in names.items() if own == rows.stray_in), None)
                    raise UnusableRows(
                        rows.problem, moved, rows.values, rows.remedy, stray_in
                    ) from None
                first = start + (block.positions[0] if len(block) else 0)
                columns = {name: block.columns[own] for name, own in names.items()}
                yield work(self.settled(Block(columns, range(first, first + len(block)))))

        result = gather(results())
        prefix = f"{os.path.basename(partition)}: " if self.names_files else ""
        notes = tuple(replace(note, text=prefix + note.text) for note in source.notes())
        return _Outcome(result, (source.row_count(),), notes)


class DaskSource(Source):
    """The reducers run on the workers. Only summaries and a sample of first rows come back."""

    def __init__(self, data: Any, options: ReadOptions, hint: Hint, open_table: Opener) -> None:
        scheduler, options = options.scheduler, replace(options, scheduler=None)
        self._files: list[File] = []
        self._counts: tuple[int, ...] | None = None
        self._notes: tuple[Note, ...] = ()
        self._order = RowOrder("call persist()")
        undeclared: frozenset[str] = frozenset()
        if isinstance(data, str | os.PathLike):
            if os.fspath(data) == "-":
                raise FitlineError("Workers cannot read standard input. Name a file.")
            self._files = find_files(os.fspath(data))
        self._client = None if scheduler is None else connect(scheduler, self)
        if self._files:
            self._partitions = [os.path.abspath(file.path) for file in self._files]
            self._local = self._first = open_table(data, options, hint)
        else:
            self._partitions = data.to_delayed()
            head, keep = self._head(), replace(options, totals="keep")
            self._local = open_table(head, keep, hint)
            hint = hint._replace(conventions={**hint.conventions, **self._local.conventions()})
            self._first = open_table(head[:SAMPLE_ROWS], keep, hint)
            categorical = (name for name, dtype in data.dtypes.items() if dtype == "category")
            undeclared = frozenset(str(name) for name in categorical if not data[name].cat.known)
        self.kinds, self.row_noun = self._local.kinds, self._local.row_noun
        hint = hint._replace(conventions={**hint.conventions, **self._local.conventions()})
        self._reader = _Reader(open_table, options, hint, len(self._files) > 1, undeclared)

    def _head(self) -> Any:
        """The first rows, then some of each column that they leave blank."""
        start, head = 0, None
        while start < len(self._partitions) and (head is None or _says_too_little(head)):
            chosen = self._partitions[start : min(2 * start + 1, start + _PARTITIONS_AT_ONCE)]
            start += len(chosen)
            for rows in compute(tasks(_first_rows, chosen), self._client):
                if head is None or head.empty:
                    head = rows
                elif len(rows) and (len(head) < SAMPLE_ROWS or (_blank(head) > _blank(rows)).any()):
                    head = _joined(head, rows)
        return head

    def _tasks(
        self, wanted: Wanted, work: Callable[[Block], Any], gather: Callable[[Iterator[Any]], Any]
    ) -> list[Any]:
        self._check_unchanged()
        size = len(self._partitions)
        starts = [0, *accumulate(self._counts or [_UNCOUNTED_STRIDE] * size)][:-1]
        run = partial(self._reader.run, dict(wanted), work, gather)
        return tasks(run, self._partitions, starts, [False] * (size - 1) + [True])

    def _finish(self, counts: tuple[int, ...], notes: tuple[Note, ...]) -> None:
        self._check_unchanged()
        if self._counts not in (None, counts):
            raise FitlineError("The table has other rows on each pass. Persist it first.")
        self._counts, self._notes = counts, tuple(dict.fromkeys(self._notes + notes))

    def _check_unchanged(self) -> None:
        for file in self._files:
            file.check_unchanged()

    def reduce(
        self,
        wanted: Wanted,
        summarize: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        return self._order.reduce(self._reduce, wanted, summarize, merge)

    def map(self, wanted: Wanted, work: Callable[[Block], Result]) -> Iterator[Result]:
        return self._order.map(self._map, wanted, work)

    def _reduce(
        self,
        wanted: Wanted,
        summarize: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        parts = self._tasks(wanted, summarize, partial(merge_pairwise, merge=merge))
        total = merged(parts, partial(_merge_outcomes, merge))
        with self.naming_rows():
            (outcome,) = compute([total], self._client, tasks(len, parts), self.on_progress)
        self._finish(outcome.counts, outcome.notes)
        return outcome.result

    def _map(self, wanted: Wanted, work: Callable[[Block], Result]) -> Iterator[Result]:
        parts, read = self._tasks(wanted, work, list), _Outcome(None, (), ())
        for start in range(0, len(parts), _PARTITIONS_AT_ONCE):
            with self.naming_rows():
                outcomes = compute(parts[start : start + _PARTITIONS_AT_ONCE], self._client)
            for results, counts, notes in outcomes:
                read = _Outcome(None, read.counts + counts, read.notes + notes)
                yield from results
            self.report_progress(len(read.counts) / len(parts))
        self._finish(read.counts, read.notes)

    def loaders(self, wanted: Wanted) -> Iterator[Callable[[], Block]]:
        return (partial(_itself, block) for block in self.map(wanted, _itself))

    def sample(self, wanted: Wanted) -> Block:
        return self._reader.settled(self._first.sample(wanted))

    def row_count(self) -> int:
        self._order.matters = not self._files
        return sum(self._partition_sizes())

    def _partition_sizes(self) -> tuple[int, ...]:
        if self._counts is None:
            self._reduce({}, len, max)
        return self._counts or ()

    def row_ids(self, positions: Integers | Sequence[int]) -> Sequence[Any]:
        at = np.asarray(positions, dtype=np.int64)
        if (at >= _UNCOUNTED_STRIDE).any():
            starts = np.cumsum([0, *self._partition_sizes()])
            at = starts[at // _UNCOUNTED_STRIDE] + at % _UNCOUNTED_STRIDE
        return self._local.row_ids(at) if self._files else at.tolist()

    def originals(self) -> Iterator[pl.DataFrame]:
        if self._files:
            yield from self._local.originals()
            return
        for index, partition in enumerate(self._partitions, start=1):
            (frame,) = compute([partition], self._client)
            yield from self._reader.source(frame, index == len(self._partitions)).originals()

    def notes(self) -> list[Note]:
        return list(self._notes)

    def conventions(self) -> dict[str, str]:
        return self._local.conventions()


def _itself(value: Result) -> Result:
    return value


def _first_rows(frame: Any) -> Any:
    rows = np.arange(len(frame)) < SAMPLE_ROWS
    for place in np.flatnonzero(_blank(frame.head(SAMPLE_ROWS))):
        rows[np.flatnonzero(frame.iloc[:, place].notna())[:_LATE_CELLS]] = True
    return frame.iloc[np.flatnonzero(rows)]


def _blank(frame: Any) -> Mask:
    """The columns of text with no cell to tell their kind by."""
    is_text = [dtype.kind in "OU" for dtype in frame.dtypes]
    return frame.isna().all().to_numpy(bool) & np.array(is_text, bool)


def _says_too_little(head: Any) -> bool:
    return len(head) < SAMPLE_ROWS or bool(_blank(head).any())


def _joined(head: Any, rows: Any) -> Any:
    """pandas would turn categoricals that differ in their categories into plain columns."""
    from dask.dataframe.dispatch import concat

    return concat([head, rows], ignore_order=True)


def _merge_outcomes(merge: Callable[[Any, Any], Any], left: _Outcome, right: _Outcome) -> _Outcome:
    return _Outcome(
        merge(left.result, right.result), left.counts + right.counts, left.notes + right.notes
    )
