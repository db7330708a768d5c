"""A table as a source: one reading of it, decided on the whole, whatever container holds it.

The first rows give a guess. The first pass over a column also gathers evidence, and the reading
is revised until a pass bears it out. Outside `run` that pass is an extra one; within, it is the
job's own, so a tidy table is read once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from fitline.data.blocks import Block, Kind, joined_blocks
from fitline.data.reading.hint import Hint
from fitline.data.reading.names import refuse_repeated
from fitline.data.reading.options import ReadOptions
from fitline.data.sources.base import Result, Source, Wanted
from fitline.data.sources.container import Container
from fitline.data.sources.data_rows import DataRows
from fitline.data.sources.evidence import Evidence, Questions
from fitline.data.sources.objects import is_instance
from fitline.data.sources.order import RowOrder
from fitline.data.sources.parsing import Parsed
from fitline.data.sources.passes import Passes
from fitline.data.sources.selecting import Selection, merge_examined
from fitline.data.sources.spelled import SpelledColumns
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError, Note

if TYPE_CHECKING:
    import polars as pl


class _Misled(Exception):
    """The job has used a reading that no longer holds."""


class _Kinds(Mapping[str, Kind]):
    """Works out a column's kind when it is asked for, since most never are."""

    def __init__(self, names: Sequence[str], find: Callable[[str], Kind]) -> None:
        self._names, self._find = dict.fromkeys(names), find

    def __getitem__(self, name: str) -> Kind:
        if name not in self._names:
            raise KeyError(name)
        return self._find(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class TableSource(Source):
    def __init__(self, container: Container, options: ReadOptions, hint: Hint) -> None:
        self._container, self._options, progress = container, options, self.report_progress
        self._passes = Passes(container, progress)
        self._columns = SpelledColumns(container, options, hint, progress)
        self._rows = DataRows(
            container, self._columns, self._passes, options.totals, hint.predicting, progress
        )
        self._order = RowOrder(container.order_remedy)
        self._in_job = self._are_rows_checked = self._are_rows_fixed = False
        self._asked: dict[str, Kind] = {}
        self._read: dict[str, Kind] = {}
        self._checked: set[tuple[str, Kind]] = set()
        self.kinds = _Kinds(container.names, self._kind)
        self.row_noun, self.in_memory = container.row_noun, container.in_memory

    def run(self, job: Callable[[], Result]) -> Result:
        if self._in_job:
            return job()
        self._in_job = True
        try:
            while True:
                try:
                    result = job()
                    if not self._settle(self._read):
                        self._fix()
                        return result
                except _Misled:
                    pass
                except FitlineError:
                    # A refusal too may rest on the first rows alone.
                    if not self._settle_after_refusal():
                        raise
                self._asked, self._read = {}, {}
        finally:
            self._in_job = False

    def _settle_after_refusal(self) -> bool:
        asked = self._asked | self._read
        return bool(asked) and not self._rows.refusal and self._settle(asked)

    def _kind(self, name: str) -> Kind:
        if self._in_job:
            self._asked.setdefault(name, self._columns.kind(name))
        elif not self._is_known(name):
            # One pass for all columns, since whoever asks for one will ask for the next.
            unknown = [other for other in self.kinds if not self._is_known(other)]
            self._settle({n: self._columns.kind(n) for n in unknown})
        return self._columns.kind(name)

    def _is_known(self, name: str) -> bool:
        is_checked = any((name, kind) in self._checked for kind in Kind)
        return is_checked or self._columns.typed(name) is not None

    def _is_settled(self, wanted: Wanted) -> bool:
        return self._are_rows_checked and self._checked.issuperset(wanted.items())

    def _settle(self, wanted: Wanted) -> bool:
        """Make passes for evidence alone until one changes nothing; say whether any did."""
        changed = self._columns.use(wanted)
        while not self._is_settled(wanted):
            questions = self._questions(wanted)
            examine = partial(self._selection.examine, questions, None)
            parser, merge = self._columns.parser(wanted), partial(merge_examined, None)
            changed |= self._revise(questions, self._passes.reduce(parser, examine, merge)[0])
        return changed

    def _questions(self, wanted: Wanted) -> Questions:
        numeric = [name for name, kind in wanted.items() if kind is Kind.NUMBER]
        extremes = list(filter(self._columns.seeks_sentinels, numeric))
        if self._are_rows_fixed:
            return Questions(wanted, extremes, {}, seeks_header=False)
        return Questions(wanted, extremes, self._rows.bounds(wanted), self._rows.seeks_header)

    def _revise(self, questions: Questions, evidence: Evidence) -> bool:
        """Extremes and sums tell nothing until the cells and the margins are read rightly."""
        changed = self._columns.revise(evidence)
        if not self._are_rows_fixed:
            changed |= self._rows.revise(evidence)
            changed = changed or self._rows.search_on_alarm(evidence)
        changed = changed or self._columns.revise_extremes(evidence.extremes)
        if changed and len(self._rows.left_out):
            self._order.matters = bool(self._container.order_remedy)
        if not changed:
            self._container.notes((), set(self._rows.left_out.tolist()))
            self._are_rows_checked = True
            self._checked.update(questions.wanted.items())
        return changed

    def _fix(self) -> None:
        self._are_rows_fixed = True
        self._columns.fix(self._read)

    def _prepare(self, wanted: Wanted) -> None:
        """Outside a job, nothing that is handed out can be taken back."""
        refuse_repeated(wanted, {} if self._options.duplicates else self._container.repeated)
        self._container.check(wanted)
        if not self._in_job:
            self._settle(wanted)
            self._fix()
        elif self._columns.use(wanted):
            raise _Misled

    @property
    def _selection(self) -> Selection:
        return Selection(self._rows.left_out, self._rows.flagged)

    def map(self, wanted: Wanted, work: Callable[[Block], Result]) -> Iterator[Result]:
        self._read.update(wanted)
        self._prepare(wanted)
        return self._order.map(self._map, wanted, work)

    def reduce(
        self,
        wanted: Wanted,
        summarize: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        self._read.update(wanted)
        self._prepare(wanted)
        return self._order.reduce(self._reduce, wanted, summarize, merge)

    def _map(self, wanted: Wanted, work: Callable[[Block], Result]) -> Iterator[Result]:
        parser, selection = self._columns.parser(wanted), self._selection
        with self.naming_rows():
            if self._is_settled(wanted) or not self._in_job:
                yield from self._passes.map(parser, partial(selection.work_on, work))
                return
            questions, evidence = self._questions(wanted), Evidence()
            for more, results in self._passes.map(
                parser, partial(selection.examine, questions, work)
            ):
                evidence = evidence.merged(more)
                if not evidence.faulty:
                    yield from results
            if self._revise(questions, evidence) or evidence.faulty:
                raise _Misled

    def _reduce(
        self,
        wanted: Wanted,
        summarize: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        parser, selection = self._columns.parser(wanted), self._selection
        with self.naming_rows():
            if self._is_settled(wanted) or not self._in_job:
                return self._passes.reduce(parser, partial(selection.work_on, summarize), merge)
            questions = self._questions(wanted)
            examine = partial(selection.examine, questions, summarize)
            evidence, results = self._passes.reduce(parser, examine, partial(merge_examined, merge))
        if self._revise(questions, evidence) or evidence.faulty:
            raise _Misled
        return results[0]

    def sample(self, wanted: Wanted) -> Block:
        self._prepare(wanted)
        with self.naming_rows():
            return joined_blocks([self._selection.usable(part) for part in self._sampled(wanted)])

    def glimpse(self, used: Wanted) -> tuple[Block, Mapping[str, Kind]]:
        kinds = {name: self._columns.kind(name) for name in self.kinds}
        parts = self._sampled({**kinds, **used})
        return joined_blocks(list(map(self._selection.block, parts))), kinds

    def _sampled(self, wanted: Wanted) -> list[Parsed]:
        spread = self._container.spread(list(wanted))
        return (
            self._columns.head(wanted) if spread is None else [self._columns.parser(wanted)(spread)]
        )

    def row_count(self) -> int:
        self._prepare({})
        self._order.matters = bool(self._container.order_remedy)
        return self._container.size() - len(self._rows.left_out)

    def frame_rows(self, positions: Integers) -> Integers:
        left_out = self._rows.left_out
        return positions + np.searchsorted(left_out - np.arange(len(left_out)), positions, "right")

    def row_ids(self, positions: Integers | Sequence[int]) -> Sequence[Any]:
        return self._container.row_ids(self.frame_rows(np.asarray(positions, dtype=np.int64)))

    def originals(self) -> Iterator[pl.DataFrame]:
        self._prepare({})
        self._container.check(self._container.names)
        if self._order.matters and self._order.witnesses:
            # A pass of its own shows whether the order still holds.
            self.reduce({}, len, max)
        start, left_out = 0, self._rows.left_out
        for frame in self._container.originals():
            rows = np.arange(start, start + len(frame))
            start += len(frame)
            yield frame.filter(~np.isin(rows, left_out)) if len(left_out) else frame

    def lengthen_blocks(self) -> None:
        self._container.long_chunks = True

    def keep_labels(self) -> None:
        self._columns.keeps_labels = True

    def notes(self) -> list[Note]:
        layout = self._container.notes(self._read, set(self._rows.left_out.tolist()))
        return [*layout, *self._rows.notes, *self._columns.notes(self._read)]

    def kept_totals(self) -> Sequence[int]:
        return self._selection.positions(self._rows.flagged).tolist()

    def conventions(self) -> dict[str, str]:
        return self._columns.conventions(self._read)

    def _refuse_name(self, name: str) -> NoReturn:
        self._container.check_name(name)
        super()._refuse_name(name)

    def table(self, columns: Mapping[str, Any], positions: Integers | None = None) -> Any:
        index = self._container.pandas_index()
        if index is None:
            return super().table(columns, positions)
        import pandas as pd

        plain = {
            name: column.to_numpy() if is_instance(column, "polars", "Series") else column
            for name, column in columns.items()
        }
        if len(self._rows.left_out):
            index = index.delete(self._rows.left_out)
        return pd.DataFrame(plain, index=index if positions is None else index[positions])
