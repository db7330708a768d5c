"""Which rows of a table are data: not totals, footnotes or a header that comes again."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NoReturn

import numpy as np

from fitline.data.blocks import Kind
from fitline.data.reading.cells import PLAIN_NUMBER
from fitline.data.reading.lookout import bound_of
from fitline.data.reading.margins import Mark, Role, Section, footnote_in
from fitline.data.reading.options import option
from fitline.data.reading.sums import find_totals, matching_runs, proved, without_gaps
from fitline.data.reading.totals import (
    Ledger,
    SummaryRows,
    Verdict,
    judge_all,
    judge_margins,
    total_among_the_rest,
)
from fitline.data.sources import surveys
from fitline.data.sources.container import HEAD_ROWS, Container, Progress
from fitline.data.sources.evidence import Evidence
from fitline.data.sources.parsing import Parser
from fitline.data.sources.passes import Passes
from fitline.data.sources.spelled import SpelledColumns
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count, most_listed, named_rows, quoted

# A few columns prove a total as well as all would.
_WITNESSES, _WATCHED = 8, 4
_MANY_ROWS = 100_000
_DROP, _KEEP = option("totals", "drop"), option("totals", "keep")


class DataRows:
    """`totals` is the user's say. Each method that revises says whether it changed the rows.

    Attributes
    ----------
    left_out
        The container's rows that are not data, in order.
    flagged
        In a table for prediction, the rows that stay though they look like totals.
    """

    def __init__(
        self,
        container: Container,
        columns: SpelledColumns,
        passes: Passes,
        totals: str | None,
        predicting: bool,
        progress: Progress,
    ) -> None:
        self._container, self._columns, self._passes = container, columns, passes
        self._totals, self._predicting, self._progress = totals, predicting, progress
        self.left_out: Integers = np.empty(0, np.int64)
        self.flagged: Integers = np.empty(0, np.int64)
        self.notes: list[Note] = []
        self._used: list[str] = []
        self._are_margins_judged = False
        self.refusal = ""
        self._is_searched = totals == "keep"
        # A row of 0, 1, 2 under the names 0, 1, 2 is data.
        self.seeks_header = not all(map(PLAIN_NUMBER.fullmatch, container.names))

    def bounds(self, wanted: Mapping[str, Kind]) -> dict[str, float]:
        """The columns that a pass is to watch for totals, and how large a value stands out."""
        numeric = [name for name, kind in wanted.items() if kind is Kind.NUMBER]
        self._used += [name for name in numeric if name not in self._used]
        if self._is_searched or not numeric:
            return {}
        head = self._head(numeric[:_WITNESSES])
        # Years and running numbers rise steadily, and nobody adds them up.
        rises = (np.diff(head.values) >= 0).all(axis=1)
        chosen = np.argsort(rises, kind="stable")[: min(max((~rises).sum(), 2), _WATCHED)]
        return {numeric[at]: bound_of(head.values[at]) for at in chosen}

    def _parser_of(self, names: Iterable[str]) -> Parser:
        return self._columns.parser(dict.fromkeys(names, Kind.NUMBER))

    def _head(self, names: Sequence[str]) -> Ledger:
        parts = self._columns.head(dict.fromkeys(names, Kind.NUMBER))
        return Ledger.joined(list(map(surveys.ledger_of, parts)))

    def _witnesses(self, first: Iterable[str] = ()) -> list[str]:
        """Some columns of numbers: those named `first`, those in use, and then any."""
        names = dict.fromkeys([*first, *self._used, *self._container.names])
        numeric = (name for name in names if self._columns.kind(name) is Kind.NUMBER)
        return list(islice(numeric, _WITNESSES))

    @cached_property
    def _sections(self) -> Sequence[Section]:
        return self._container.sections()

    def revise(self, evidence: Evidence) -> bool:
        """Look at the margins once, and for a repeated header if there is cause."""
        if self.refusal:
            raise FitlineError(self.refusal)
        before = len(self.left_out) + len(self.flagged)
        if evidence.has_header and self.seeks_header:
            self.seeks_header = False
            if rows := surveys.find_headers(self._container, self._progress):
                self._leave_out(rows, f"Left out {self._name(rows)}, where the header comes again.")
        if not self._are_margins_judged:
            self._are_margins_judged = True
            if not self._is_searched:
                self._judge_margins()
            self._leave_out_footnotes()
        return len(self.left_out) + len(self.flagged) > before

    def search_on_alarm(self, evidence: Evidence) -> bool:
        before = len(self.left_out) + len(self.flagged)
        if evidence.lookout and not self._is_searched:
            # A total of all the other rows may stand anywhere among them.
            outweighs = evidence.lookout.worth > max(self._container.size(), HEAD_ROWS) / 2
            if evidence.lookout.alarm or outweighs:
                self._search()
        return len(self.left_out) + len(self.flagged) > before

    def _leave_out_footnotes(self) -> None:
        # The predictions for a frame are put beside it, so it keeps every row.
        if self._predicting and (self._container.in_memory or self._container.order_remedy):
            return
        for section in self._sections:
            rows, text = footnote_in(section, self._predicting)
            if rows and rows[-1] not in self.left_out:
                self._leave_out(
                    rows, f"Left out {self._name(rows)} ({quoted(text)}) as a footnote."
                )

    def _marks(self) -> list[Mark]:
        return [mark for section in self._sections for mark in (*section.top, *section.bottom)]

    def _suspects(self) -> list[Mark]:
        return [mark for mark in self._marks() if mark.is_suspect]

    def _judge_margins(self) -> None:
        """Totals at the ends take only the sums of the columns. Anything else takes a search."""
        suspects, is_doubted = self._suspects(), False
        if suspects and (names := self._suspects_columns(suspects)):
            if self._container.size() > _MANY_ROWS:
                # The columns in use may have been kept, which saves reading them again.
                towering = {name for mark in suspects for name in mark.towering}
                if len(towering.intersection(self._used)) >= min(2, len(towering)):
                    names = [name for name in names if name in self._used] or names
                names = names[:_WATCHED]
            work = partial(surveys.margins_of, self.left_out)
            parts = self._passes.reduce(self._parser_of(names), work, operator.add)
            summaries = judge_margins(Ledger.joined(parts), self._sections)
            self._follow(Verdict([summary for summary in summaries if summary.is_proved]))
            is_doubted = not all(summary.is_proved for summary in summaries)
        unexplained = (mark for mark in suspects if mark.row not in self._settled_rows())
        is_doubted = is_doubted or any(mark.may_be_subtotal for mark in unexplained)
        if is_doubted or self._head_has_totals():
            self._search()

    def _suspects_columns(self, suspects: Sequence[Mark]) -> list[str]:
        """The columns in which they tower come first."""
        towering = [name for mark in suspects for name in mark.towering]
        return self._witnesses(sorted(towering, key=lambda name: name not in self._used))

    def _settled_rows(self) -> Integers:
        return np.union1d(self.left_out, self.flagged)

    def _head_has_totals(self) -> bool:
        # A sum takes two rows beside its own, and one row at a time is often predicted.
        if self._container.size() < 3:
            return False
        names = self._witnesses()
        if not names:
            return False
        head = self._head(names).without(self._settled_rows())
        if self._container.size() > HEAD_ROWS:
            # Totals that come later are few enough to stand out.
            head = head.without(head.rows[HEAD_ROWS * 2 // 5 :])
        elif total_among_the_rest(head):
            return True
        values = without_gaps(head.values)
        filled = values.any(axis=0)
        matches = matching_runs(values[:, filled], np.arange(filled.sum()), np.zeros(len(values)))
        if not proved(matches, dict.fromkeys((match.row for match in matches), "")):
            return False
        # They would be totals if they said so, which is worth a closer look.
        chunks = self._container.head(self._container.names)
        labels = {row: text for c in chunks for row, text in surveys.total_labels(c).items()}
        places = {at: labels[row] for at, row in enumerate(head.rows[filled]) if row in labels}
        return bool(find_totals(values[:, filled], places))

    def _search(self) -> None:
        """Hold a few whole columns in memory, and look at every row."""
        self._is_searched = True
        names = self._suspects_columns(self._suspects())
        if self._container.size() > _MANY_ROWS:
            names = names[:_WATCHED]
        if not names:
            return
        parser = self._parser_of(names)
        labels = [n for n in self._container.names if self._columns.kind(n) is not Kind.NUMBER]
        request = parser.request()._replace(names=[*names, *labels])
        work = partial(surveys.labelled_ledger, parser)
        parts = self._container.reduce(request, work, operator.add, self._progress)
        self._follow(judge_all(Ledger.joined(parts).without(self._settled_rows()), self._sections))

    def _follow(self, verdict: Verdict) -> None:
        if self._predicting and self._totals is None:
            rows = [row for summary in verdict.summaries for row in self._with_numbers(summary)]
            self.flagged = np.union1d(self.flagged, [*rows, *verdict.subtotals]).astype(np.int64)
            return
        if verdict.subtotals:
            self._drop_subtotals(verdict.subtotals)
        for summary in verdict.summaries:
            if summary.is_proved or self._totals == "drop":
                label = f" ({quoted(summary.mark.text)})" if summary.mark.text else ""
                self._leave_out(
                    summary.rows,
                    f"Left out {self._name(summary.rows)}{label} as a summary of "
                    f"{summary.rest}; {_KEEP} keeps such rows.",
                )
            else:
                self._doubt(summary)

    def _with_numbers(self, summary: SummaryRows) -> list[int]:
        numeric = [mark.row for mark in self._marks() if mark.numeric and mark.row in summary.rows]
        return [summary.mark.row, *numeric]

    def _drop_subtotals(self, rows: Sequence[int]) -> None:
        if self._totals != "drop":
            self._refuse(
                f"The table has subtotals in {self._name(rows)}: each holds the sums of the rows "
                f"beside it. Give {_DROP} to leave them out, or {_KEEP} if they are data."
            )
        self._leave_out(rows, f"Left out {count(len(rows), 'subtotal')}: {self._name(rows)}.")

    def _doubt(self, summary: SummaryRows) -> None:
        """Refuse a row that calls itself a total; warn of one that merely adds up like one."""
        mark, rest = summary.mark, summary.rest
        where, remedy = self._name([mark.row]), f"Give {_DROP} to leave it out, or {_KEEP}."
        if mark.role in (Role.TOTAL, Role.MAYBE_TOTAL):
            looks = f"totals, but its numbers are not the sums of {rest}"
        elif mark.role is Role.STATISTIC:
            looks = f"a summary of {rest}"
        else:
            self.notes.append(Note(f"Kept {where}, though it may be a summary of {rest}. {remedy}"))
            return
        self._refuse(f"The row labelled {quoted(mark.text)} ({where}) looks like {looks}. {remedy}")

    def _refuse(self, why: str) -> NoReturn:
        self.refusal = why
        raise FitlineError(why)

    def _leave_out(self, rows: Sequence[int], why: str) -> None:
        self.left_out = np.union1d(self.left_out, np.asarray(rows, np.int64))
        self.notes.append(Note(why))

    def _name(self, rows: Sequence[int]) -> str:
        ids = self._container.row_ids(np.asarray(rows[: most_listed(len(rows))], np.int64))
        return named_rows(self._container.row_noun, list(ids), len(rows))
