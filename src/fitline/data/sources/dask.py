"""Partitions on Dask workers: those of a Dask frame, or the files of a glob."""

from __future__ import annotations

import copy
import os
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fitline.data.reading.files import File, find_files
from fitline.data.reading.formats import open_table
from fitline.data.reading.margins import END_ROWS, End, Section, section_of
from fitline.data.reading.options import ReadOptions
from fitline.data.sources.container import (
    HEAD_ROWS,
    Chunk,
    Container,
    Progress,
    ReadRequest,
    Result,
)
from fitline.data.sources.frames import from_pandas
from fitline.data.sources.memory import Memory
from fitline.data.sources.part import Outline
from fitline.data.sources.stream import Stream
from fitline.numerics.cluster import compute, connect, merged, tasks
from fitline.numerics.merging import by_place
from fitline.numerics.parallel import merge_pairwise
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError, Note

if TYPE_CHECKING:
    import polars as pl

# Until a pass has counted the rows, partition i numbers its own from i times this.
_UNCOUNTED_STRIDE = 1 << 40
_PARTITIONS_AT_ONCE = 16


class _Layout(NamedTuple):
    """Of some partitions: their sizes, and each file's outline or the two ends of a frame."""

    sizes: tuple[int, ...]
    outlines: tuple[Outline, ...] = ()
    ends: tuple[End, End] | None = None

    def then(self, later: _Layout) -> _Layout:
        ends = None
        if self.ends and later.ends:
            first = _joined(self.ends[0], later.ends[0], slice(END_ROWS))
            ends = first, _joined(self.ends[1], later.ends[1], slice(-END_ROWS, None))
        return _Layout(self.sizes + later.sizes, self.outlines + later.outlines, ends)


def _joined(upper: End, lower: End, cut: slice) -> End:
    cells = {name: [*cells, *lower.cells[name]][cut] for name, cells in upper.cells.items()}
    return End(cells, [*upper.labels, *lower.labels][cut])


class _Partitioned(Container):
    """The work runs on the workers. Only its results, and the table's two ends, come back."""

    _partitions: Sequence[Any]
    _open: Callable[[Any], Memory | Stream]

    def __init__(self, scheduler: str | None) -> None:
        self._client = None if scheduler is None else connect(scheduler, self)
        self._layout: _Layout | None = None

    @abstractmethod
    def _take_layout(self, layout: _Layout) -> None:
        """Keep what the first pass has found."""

    def _tasks(
        self, request: ReadRequest, work: Callable[[Chunk], Any], gather: Callable[[Any], Any]
    ) -> list[Any]:
        self.check(())
        known = self._layout
        sizes = known.sizes if known else [_UNCOUNTED_STRIDE] * len(self._partitions)
        run = partial(_run, self._open, request, work, gather, known is None)
        return tasks(run, self._partitions, [0, *accumulate(sizes)][:-1])

    def _finish(self, layout: _Layout) -> None:
        self.check(())
        if self._layout is None:
            self._layout = layout
            self._take_layout(layout)
        elif self._layout.sizes != layout.sizes:
            raise FitlineError("The table has other rows on each pass. Persist it first.")

    def reduce(
        self,
        request: ReadRequest,
        summarize: Callable[[Chunk], Result],
        merge: Callable[[Result, Result], Result],
        progress: Progress | None,
    ) -> Result:
        parts = self._tasks(request, summarize, partial(merge_pairwise, merge=merge))
        total = merged(parts, by_place(merge, _Layout.then))
        ((result, layout),) = compute([total], self._client, tasks(len, parts), progress)
        self._finish(layout)
        return result

    def map(
        self, request: ReadRequest, work: Callable[[Chunk], Result], progress: Progress
    ) -> Iterator[Result]:
        parts, read = self._tasks(request, work, list), None
        for start in range(0, len(parts), _PARTITIONS_AT_ONCE):
            for results, layout in compute(parts[start:][:_PARTITIONS_AT_ONCE], self._client):
                read = layout if read is None else read.then(layout)
                yield from results
            progress(min((start + _PARTITIONS_AT_ONCE) / len(parts), 1.0))
        assert read is not None
        self._finish(read)

    def chunks(self, request: ReadRequest) -> Iterator[Chunk]:
        return self.map(request, copy.copy, lambda _: None)

    def _sizes(self) -> tuple[int, ...]:
        if self._layout is None:
            self.reduce(ReadRequest([]), len, max, None)
        assert self._layout is not None
        return self._layout.sizes

    def size(self) -> int:
        return sum(self._sizes())

    def _counted(self, rows: Integers) -> Integers:
        at = np.asarray(rows, dtype=np.int64)
        if not (at >= _UNCOUNTED_STRIDE).any():
            return at
        return np.cumsum([0, *self._sizes()])[at // _UNCOUNTED_STRIDE] + at % _UNCOUNTED_STRIDE


class DaskFrame(_Partitioned):
    order_remedy = "call persist()"

    def __init__(self, frame: Any, scheduler: str | None) -> None:
        super().__init__(scheduler)
        self._partitions = frame.to_delayed()
        categorical = (name for name, dtype in frame.dtypes.items() if dtype == "category")
        self._open = partial(_open_frame, [n for n in categorical if not frame[n].cat.known])
        self._heads = self._first_partitions()
        self.names, self.repeated = self._heads[0].names, self._heads[0].repeated

    def _first_partitions(self) -> list[Container]:
        heads, start, needed = list[Container](), 0, HEAD_ROWS
        while needed and start < len(self._partitions):
            chosen = self._partitions[start : min(2 * start + 1, start + _PARTITIONS_AT_ONCE)]
            start += len(chosen)
            for rows in compute(tasks(_first_rows, chosen), self._client):
                heads.append(self._open(rows.iloc[:needed]))
                needed -= heads[-1].size()
        return [head for head in heads if head.size()] or heads[:1]

    def head(self, names: Sequence[str]) -> list[Chunk]:
        starts = accumulate((head.size() for head in self._heads), initial=0)
        heads = zip(self._heads, starts, strict=False)
        return [_moved(head.head(names)[0], start) for head, start in heads]

    def _take_layout(self, layout: _Layout) -> None:
        assert layout.ends is not None
        self._section = section_of(*layout.ends, sum(layout.sizes))

    def sections(self) -> list[Section]:
        self._sizes()
        return [self._section]

    def row_ids(self, rows: Integers) -> Sequence[Any]:
        return self._counted(rows).tolist()

    def originals(self) -> Iterator[pl.DataFrame]:
        for partition in self._partitions:
            yield from self._open(*compute([partition], self._client)).originals()


class DaskFiles(_Partitioned):
    """Each file is one task. What takes no pass is done here, as for any glob."""

    def __init__(self, pattern: str, options: ReadOptions, predicting: bool) -> None:
        if pattern == "-":
            raise FitlineError("Workers cannot read standard input. Name a file.")
        files = find_files(pattern)
        super().__init__(options.scheduler)
        local = self._local = Stream([open_table(f, options) for f in files], options, predicting)
        self.names, self.repeated, self.row_noun = local.names, local.repeated, local.row_noun
        self.separator, self.hides_percents = local.separator, local.hides_percents
        self._partitions = [copy.copy(file) for file in files]
        for file in self._partitions:
            file.path = os.path.abspath(file.path)
        self._open = partial(_open_file, options, predicting, local.names)

    def _take_layout(self, layout: _Layout) -> None:
        for part, outline in zip(self._local.parts, layout.outlines, strict=True):
            part.outline = outline

    def head(self, names: Sequence[str]) -> list[Chunk]:
        return self._local.head(names)

    def sections(self) -> list[Section]:
        self._sizes()
        return self._local.sections()

    def row_ids(self, rows: Integers) -> Sequence[Any]:
        return self._local.row_ids(self._counted(rows))

    def originals(self) -> Iterator[pl.DataFrame]:
        return self._local.originals()

    def check(self, names: Collection[str]) -> None:
        self._local.check(names)

    def notes(self, names: Collection[str], left_out: Collection[int]) -> list[Note]:
        self._sizes()
        return self._local.notes(names, left_out)


def _open_frame(undeclared: Sequence[Any], frame: Any) -> Memory:
    """Where each partition finds its own categories, those that came out sorted have no order."""
    given = from_pandas(frame)
    for place, name in enumerate(frame.columns):
        if name in undeclared and given.columns[place].categories.is_monotonic_increasing:
            given.columns[place] = _without_order(given.columns[place])
    return Memory(given)


def _without_order(categorical: Any) -> Any:
    import polars as pl

    from fitline.data.sources.objects import stored

    column = stored(categorical)
    assert isinstance(column, pl.Series)
    return column.cast(pl.String).cast(pl.Categorical)


def _open_file(options: ReadOptions, predicting: bool, names: Sequence[str], file: File) -> Stream:
    return Stream([open_table(file, options)], options, predicting, names)


def _first_rows(frame: Any) -> Any:
    return frame.iloc[:HEAD_ROWS]


def _moved(chunk: Chunk, start: int) -> Chunk:
    return chunk._replace(rows=range(start + chunk.rows.start, start + chunk.rows.stop))


def _run(
    open_partition: Callable[[Any], Memory | Stream],
    request: ReadRequest,
    work: Callable[[Chunk], Any],
    gather: Callable[[Iterator[Any]], Any],
    is_first_pass: bool,
    partition: Any,
    start: int,
) -> tuple[Any, _Layout]:
    container = open_partition(partition)
    result = gather(work(_moved(chunk, start)) for chunk in container.chunks(request))
    sizes = (container.size(),)
    if not is_first_pass:
        return result, _Layout(sizes)
    if isinstance(container, Stream):
        return result, _Layout(sizes, outlines=tuple(container.outlines()))
    return result, _Layout(sizes, ends=container.ends())
