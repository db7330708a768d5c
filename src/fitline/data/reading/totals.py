"""Judging which rows sum up others: totals and means at the ends, and subtotals anywhere."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fitline.data.reading.lookout import TOWERS_BY
from fitline.data.reading.margins import MARGIN_ROWS, Mark, Role, Section
from fitline.data.reading.sums import ROUNDING, find_totals, without_gaps
from fitline.numerics.types import Floats, Integers

# Fewer values than this add up to the next one by chance too often, as 1, 2, 3, 6 do.
_CONVINCING_VALUES = 5
_MANY_VALUES = 20
_MOST_TIERS = 6


class ColumnFigures(NamedTuple):
    """Figures of each column over some rows."""

    total: Floats
    present: Integers
    nonzero: Integers
    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: Floats) -> ColumnFigures:
        figures = []
        for column in values:
            present = column[np.isfinite(column)]
            with np.errstate(over="ignore", invalid="ignore"):
                total = present.sum()
            ends = present.min(initial=math.inf), present.max(initial=-math.inf)
            figures.append((total, len(present), np.count_nonzero(present), *ends))
        return cls(*map(np.array, zip(*figures, strict=True)))

    def merged(self, other: ColumnFigures) -> ColumnFigures:
        return ColumnFigures(
            self.total + other.total,
            self.present + other.present,
            self.nonzero + other.nonzero,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )


class Ledger(NamedTuple):
    """Some numeric columns of a table, one to each row of `values`, at the table's `rows`.

    Other rows may be known only by their sums, each under the first row of its stretch.
    `labels` holds the words with which rows call themselves totals.
    """

    rows: Integers
    values: Floats
    stretches: Mapping[int, ColumnFigures]
    labels: Mapping[int, str]

    @classmethod
    def of_margins(cls, rows: Integers, values: Floats) -> Ledger:
        """Keep only the rows of a block that may lie in a margin."""
        if len(rows) <= 2 * MARGIN_ROWS:
            return cls(rows, values, {}, {})
        kept = np.r_[:MARGIN_ROWS, -MARGIN_ROWS:0]
        middle = ColumnFigures.of(values[:, MARGIN_ROWS:-MARGIN_ROWS])
        return cls(rows[kept], values[:, kept], {int(rows[MARGIN_ROWS]): middle}, {})

    @classmethod
    def joined(cls, parts: Sequence[Ledger]) -> Ledger:
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.hstack([part.values for part in parts]),
            {row: sums for part in parts for row, sums in part.stretches.items()},
            {row: text for part in parts for row, text in part.labels.items()},
        )

    def without(self, rows: Sequence[int] | Integers) -> Ledger:
        if not len(rows):
            return self
        kept = ~np.isin(self.rows, rows)
        return self._replace(rows=self.rows[kept], values=self.values[:, kept])

    def between(self, rows: range) -> Floats:
        return self.values[:, slice(*np.searchsorted(self.rows, [rows.start, rows.stop]))]

    def sums(self, rows: range) -> ColumnFigures:
        sums = ColumnFigures.of(self.between(rows))
        for first, stretch in self.stretches.items():
            if first in rows:
                sums = sums.merged(stretch)
        return sums


class SummaryRows(NamedTuple):
    """The rows that stand or fall with `mark`, which sums up `rest` or may do."""

    rows: range
    mark: Mark
    rest: str
    is_proved: bool


@dataclass
class Verdict:
    summaries: list[SummaryRows] = field(default_factory=list)
    subtotals: list[int] = field(default_factory=list)

    @property
    def proved_rows(self) -> list[int]:
        return [row for summary in self.summaries if summary.is_proved for row in summary.rows]


def judge_margins(ledger: Ledger, sections: Sequence[Section]) -> list[SummaryRows]:
    """A file of a glob may end with its own totals, and the last file with those of all."""
    found: dict[tuple[int, bool], SummaryRows] = {}
    if len(sections) > 1:
        whole = Section(range(sections[-1].rows.stop), sections[0].top, sections[-1].bottom)
        sections = [*sections, whole]
    for section in sections:
        for is_top in (False, True):
            end = (section.rows.start if is_top else section.rows.stop, is_top)
            if end in found and found[end].is_proved:
                continue
            if summary := _summary_at(ledger, section, is_top):
                found[end] = summary
                ledger = ledger.without(summary.rows) if summary.is_proved else ledger
    return list(found.values())


def judge_all(ledger: Ledger, sections: Sequence[Section]) -> Verdict:
    """Totals of subtotals add up only once those are gone, so each tier takes a round."""
    verdict = Verdict(judge_margins(ledger, sections))
    for _ in range(_MOST_TIERS):
        rest = ledger.without([*verdict.proved_rows, *verdict.subtotals])
        found = list(_totals_in(rest))
        summary = _as_grand_total(rest, sections, *found[0]) if len(found) == 1 else None
        if not found:
            summary = total_among_the_rest(rest)
        if summary:
            proved = [each for each in verdict.summaries if each.is_proved]
            return Verdict([*proved, summary], verdict.subtotals)
        if not found:
            break
        subtotals = sorted([*verdict.subtotals, *(row for row, _ in found)])
        verdict = Verdict(judge_margins(ledger.without(subtotals), sections), subtotals)
    return verdict


def _totals_in(ledger: Ledger) -> Iterator[tuple[int, range]]:
    """Each total's row, and the rows that it sums. Empty rows do not break a run."""
    values = without_gaps(ledger.values)
    filled = values.any(axis=0)
    rows = ledger.rows[filled]
    labelled = np.flatnonzero(np.isin(rows, list(ledger.labels))).tolist()
    for match in find_totals(values[:, filled], {at: ledger.labels[rows[at]] for at in labelled}):
        yield int(rows[match.row]), range(rows[match.start], rows[match.stop - 1] + 1)


def _as_grand_total(
    ledger: Ledger, sections: Sequence[Section], row: int, run: range
) -> SummaryRows | None:
    """The row as the summary of a section, if it sums all its other rows."""
    whole = range(sections[-1].rows.stop)
    for rows in (whole, *(section.rows for section in sections if row in section.rows)):
        filled = np.nan_to_num(ledger.between(rows)).any(axis=0).sum()
        summed = np.nan_to_num(ledger.between(run)).any(axis=0).sum()
        if run.start in rows and run[-1] in rows and summed == filled - 1:
            return _total_of_the_others(ledger, row)
    return None


def _total_of_the_others(ledger: Ledger, row: int) -> SummaryRows:
    mark = Mark(row, Role.PLAIN, ledger.labels.get(row, ""))
    return SummaryRows(range(row, row + 1), mark, "the other rows", is_proved=True)


def total_among_the_rest(ledger: Ledger) -> SummaryRows | None:
    """The sum of all other rows, sorted in among them as World is among countries."""
    values = without_gaps(ledger.values)
    with np.errstate(all="ignore"):
        halves = np.abs(values.sum(axis=1, keepdims=True) / values - 2) <= 2 * ROUNDING
    for at in np.flatnonzero(halves.any(axis=0))[:_MANY_VALUES]:
        row = int(ledger.rows[at])
        total, rest = _total_of_the_others(ledger, row), ledger.without([row])
        if _sums_up(total.mark, ledger.values[:, at], ColumnFigures.of(rest.values)):
            return total
    return None


def _summary_at(ledger: Ledger, section: Section, is_top: bool) -> SummaryRows | None:
    """The innermost row of a margin that sums up the section; all further out goes with it."""
    margin, rows = section.top if is_top else section.bottom, section.rows

    def split(first: Mark) -> tuple[range, range]:
        if is_top:
            return range(first.row + 1, rows.stop), range(rows.start, first.row + 1)
        return range(rows.start, first.row), range(first.row, rows.stop)

    doubted, rest = None, "the rows below" if is_top else "the rows above"
    for place, mark in enumerate(margin):
        values = ledger.between(range(mark.row, mark.row + 1))
        if not mark.is_suspect or not values.size:
            continue
        # The sums may leave out rows such as "Max" and "Count" just before this one.
        for first in reversed(margin[: place + 1]):
            if first is not mark and first.role is Role.PLAIN:
                break
            body, outer = split(first)
            proof = _sums_up(mark, values[:, 0], ledger.sums(body))
            if proof:
                outer = max(outer, doubted.rows if doubted else outer, key=len)
                return SummaryRows(outer, mark, rest, is_proved=True)
            if proof is None and first is mark and doubted is None:
                doubted = SummaryRows(outer, mark, rest, is_proved=False)
    return doubted


def _sums_up(mark: Mark, values: Floats, rest: ColumnFigures) -> bool | None:
    """None where the row looks like a summary of the rest, but the numbers do not prove it."""
    present = np.isfinite(values)
    columns, most_values = present.sum(), rest.present[present].max(initial=0)
    with np.errstate(all="ignore"):
        miss = np.where(rest.nonzero > 1, np.abs(values / rest.total - 1), np.inf)
        is_whole = (values % 1 == 0) & (rest.total % 1 == 0)
        is_mean = np.abs(values - rest.total / rest.present) < (rest.high - rest.low) / 200
    is_sum, is_exact = miss <= ROUNDING, miss <= np.where(is_whole, 0, 1e-6)
    largest = np.maximum(-rest.low, rest.high)
    towers = np.abs(values) > TOWERS_BY * largest
    means = (is_mean & (rest.present > 2)).sum()
    convincing = (is_exact & towers & (rest.nonzero >= _CONVINCING_VALUES)).sum()
    all_exact = is_exact.sum() == columns > 1
    # One of many shares may well be half of all, but hardly to four digits or in two columns.
    # In a series that doubles, the largest is always the sum of the others.
    of_many = is_sum & (np.abs(values) / 2.5 > largest) & (rest.nonzero >= _MANY_VALUES)
    has_digits = any(float(f"{value:.3g}") != value for value in values[of_many & is_exact])

    if convincing > 1 or (convincing and all_exact) or has_digits or of_many.sum() > 1:
        return True
    if mark.role is Role.TOTAL and most_values > 1:
        return True if is_sum.any() else None
    if mark.role is Role.MAYBE_TOTAL and (is_sum & towers).any():
        return True
    if mark.role is Role.MAYBE_TOTAL and towers.any() and most_values > 1:
        return None
    if mark.role is Role.STATISTIC and most_values > 2:
        return None
    if mark.is_apart and means == columns > 1:
        return True
    if mark.role is Role.MEAN and 2 * means > columns:
        return True if columns > 1 else None
    return None if convincing or (all_exact and most_values > 3) else False
