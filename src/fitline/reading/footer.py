"""Rows at either end of a table that are not data: totals, averages and footnotes."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any

from fitline.errors import FitlineError, Note
from fitline.reading.cells import PADDING, Style, style_of
from fitline.reading.ending import FOOTER_ROWS, TOWERS_BY, Ending, Summary
from fitline.reading.options import option
from fitline.wording import quoted

_TOTAL = (
    r"(?:grand |sub-?)?totals?|totale?s|totale|totaal|sum|summe|somme|suma|gesamt\w*|insgesamt"
    "|razem|итого|всего|合计|合計|总计"
)
_MEAN = "average|avg|mean|mittelwert|durchschnitt|moyenne"
LABEL = re.compile(
    rf"(?P<group>.+ (?=total\W*$))?\W*(?:(?P<total>{_TOTAL})|(?P<mean>{_MEAN})"
    r"|(?P<statistic>median|(?:std?|standard)\.? ?dev(?:iation)?)|all|overall|min|max|count|n|sd"
    r"|std|minimum|maximum)(?:\W*|(?P<more>\W.*))(?(group)(?P<of_group>))",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(rf"\b(?:{_TOTAL}|zwischensumme|ergebnis)\b", re.IGNORECASE)
_FOOTNOTE = re.compile(r"```|# |\*|(?:source|note|quelle)s?:|\(\d+ rows?\b", re.IGNORECASE)
# Fewer values than this add up to the next one by chance too often, as 1, 2, 3, 6 do.
_CONVINCING_VALUES = 5
_WITNESSES = 3


@dataclass
class Footer:
    """How many rows to leave out, and which, counted back from the end, stay though they sum up."""

    rows: int = 0
    kept: range = range(0)
    notes: list[Note] = field(default_factory=list)


class _Row:
    """One of the last rows; `at` is -1 for the very last."""

    def __init__(self, ending: Ending, at: int) -> None:
        self.ending, self.at = ending, at
        self.label: re.Match[str] | None = None
        self.label_recurs = self.is_apart = False
        self.words: list[str] = []
        for cells in (ending.index, *ending.cells.values()):
            if cells and isinstance(cells[at], str):
                text = cells[at].strip(PADDING)
                if style_of(text) is Style.TEXT and cells is not ending.index:
                    self.words.append(text)
                label = LABEL.fullmatch(text[:100])
                if label and not (self.label and self.label.lastgroup in ("total", "mean")):
                    self.label = label
                    self.label_recurs = cells[at] in [c for c in cells[:at] if isinstance(c, str)]
        sizes = {name: ending.size(cells[at]) for name, cells in ending.cells.items()}
        self.sizes = {name: size for name, size in sizes.items() if not math.isnan(size)}

    @cached_property
    def towering(self) -> list[str]:
        """The columns in which this row is larger than all the recent rows, as a sum would be."""

        def towers(size: float, above: Sequence[Any]) -> bool:
            return not any(TOWERS_BY * self.ending.size(cell) >= size for cell in reversed(above))

        cells = self.ending.cells
        return [name for name, size in self.sizes.items() if towers(size, cells[name][: self.at])]

    @cached_property
    def witnesses(self) -> Collection[str]:
        """The columns to add up. A few, cheap to parse, are enough to confirm a label."""
        cells = self.ending.cells
        if self.label and self.label.lastgroup == "total" and len(self.towering) > _WITNESSES:
            largest = sorted(self.towering, key=self.sizes.__getitem__, reverse=True)
            return sorted(largest, key=lambda name: not str(cells[name][self.at])[-1].isdigit())[
                :_WITNESSES
            ]
        return self.sizes.keys()

    @property
    def is_remark(self) -> bool:
        """Whether it holds one piece of text and nothing else."""
        if len(self.words) != 1 or self.sizes:
            return False
        cells = (cells[self.at] for cells in self.ending.cells.values())
        return sum(isinstance(cell, str) and bool(cell.strip(PADDING)) for cell in cells) == 1

    def is_footnote(self, predicting: bool) -> bool:
        if self.ending.after_gap is None or not self.is_remark:
            return False
        if len(self.ending.cells) == 1:
            return self.words[0] == "```"
        if _FOOTNOTE.match(self.words[0]):
            return True
        # Under other labels it may be a row that lacks its numbers, which a prediction keeps.
        columns = (cells for cells in self.ending.cells.values() if cells[self.at])
        return self.ending.after_gap(self.at) and not (
            predicting and all(style_of(str(c[0]).strip(PADDING)) is Style.TEXT for c in columns)
        )

    @property
    def calls_itself(self) -> str | None:
        """The kind of summary that its label names with no other word, as no other row does."""
        kind = self.label.lastgroup if self.label and not self.label_recurs else None
        return kind if kind in ("total", "mean", "statistic") else None

    @property
    def is_suspect(self) -> bool:
        # Tables are often sorted with the largest first; a summary there has a label or a gap.
        if self.ending.is_top and not self.label and len(self.sizes) == len(self.ending.cells):
            return False
        return bool(self.sizes and (self.calls_itself or self.is_apart or self.towering))


def find_footer(ending: Ending, totals: str | None, predicting: bool) -> Footer:
    """Decide how many of the last rows to leave out; `totals` is the user's say."""
    height = min(len(next(iter(ending.cells.values()), ())), FOOTER_ROWS + 1)
    rows: list[_Row] = []
    apart = ending.set_apart()
    for at in range(-1, -height, -1):
        rows.insert(0, _Row(ending, at))
        rows[0].is_apart = at == apart
        if at <= apart and not (rows[0].label or rows[0].is_remark):
            break
    if rows and totals != "keep" and not predicting:
        _refuse_subtotals(ending, rows[0].at)
    suspects = [row for row in rows if totals != "keep" and row.is_suspect]
    found = _first_summary(rows, suspects, totals) if suspects else None
    footer = Footer()
    if found:
        row, top = found
        if predicting and totals is None:
            footer.kept = range((top or row).at, suspects[-1].at + 1)
        elif top:
            return _left_out(row, top)
        else:
            footer.notes.append(_doubt(row))
    first = next((row for row in rows if row.is_footnote(predicting)), None)
    if first and all(row.is_remark for row in rows[rows.index(first) :]):
        footer.rows = -first.at
        where = ending.name_rows(range(first.at, 0))
        footer.notes.append(Note(f"Left out {where} ({quoted(first.words[0])}) as a footnote."))
    return footer


def _first_summary(
    rows: list[_Row], suspects: list[_Row], totals: str | None
) -> tuple[_Row, _Row | None] | None:
    """A row that sums up, and the first to leave out with it; that is None if there is doubt."""
    summaries, doubted = _summarize(rows[0].ending, suspects), None
    for row in suspects:
        # The sums may leave out rows such as "Max" and "Count" just above this one.
        above = takewhile(lambda r: r.label and not r.label_recurs, reversed(rows[: row.at]))
        verdicts = {
            top: _is_summary(row, [summaries[name].at(row.at, top.at) for name in row.witnesses])
            for top in [row, *above]
        }
        top = next((top for top, certain in verdicts.items() if certain), None)
        if top or (verdicts[row] is None and totals == "drop"):
            return row, min(top or row, doubted or row, key=lambda first: first.at)
        if verdicts[row] is None:
            doubted = doubted or row
    return (doubted, None) if doubted else None


def _left_out(row: _Row, top: _Row) -> Footer:
    label = f" ({quoted(row.label[0])})" if row.label else ""
    text = (
        f"Left out {row.ending.name_rows(range(top.at, 0))}{label} as a summary of the rows "
        f"{row.ending.rest}; {option('totals', 'keep')} keeps such rows."
    )
    return Footer(-top.at, notes=[Note(text)])


def _summarize(ending: Ending, rows: list[_Row]) -> dict[str, Summary]:
    names = [name for name in ending.cells if any(name in row.witnesses for row in rows)]
    summaries = {name: Summary() for name in names}
    for columns in ending.numbers(names):
        summaries = {name: summaries[name].holding(columns[name], FOOTER_ROWS) for name in names}
    return summaries


def _is_summary(row: _Row, columns: list[Summary]) -> bool | None:
    """None where the row looks like a summary but the numbers do not prove it."""
    columns = [column for column in columns if math.isfinite(column.value)]
    exact = [column for column in columns if column.is_exact_sum()]
    convincing = sum(c.towers() and c.nonzero >= _CONVINCING_VALUES for c in exact)
    if convincing > 1 or (convincing and len(exact) == len(columns) > 1):
        return True
    most_values = max((column.count for column in columns), default=0)
    label = row.label
    if label and not label["mean"]:
        # Totals are often summed before the rows are rounded.
        sums = [column for column in columns if column.is_sum(1e-3)]
        bare = row.calls_itself == "total"
        if (bare and sums) or (label["total"] and any(column.towers() for column in sums)):
            return True
        large = not row.label_recurs and any(column.towers() for column in columns)
        if label["total"] and most_values > 1 and (bare or large):
            return None
    if row.calls_itself == "statistic" and most_values > 2:
        return None
    if row.is_apart and len(columns) > 1 and all(column.is_mean() for column in columns):
        return True
    if row.calls_itself == "mean" and 2 * sum(column.is_mean() for column in columns) > len(
        columns
    ):
        return True if len(columns) > 1 else None
    return None if convincing or (len(exact) == len(columns) > 1 and most_values > 3) else False


def _doubt(row: _Row) -> Note:
    """Refuse a row that calls itself a total; warn of one that merely adds up like one."""
    where = row.ending.name_rows(range(row.at, row.at + 1))
    remedy = f"Give {option('totals', 'drop')} to leave it out, or {option('totals', 'keep')}."
    rest = f"the rows {row.ending.rest}"
    if row.label and (row.label["total"] or row.label["statistic"]):
        why = f"totals, but its numbers are not the sums of {rest}"
        raise FitlineError(
            f"The row labelled {quoted(row.label[0])} ({where}) looks like "
            f"{why if row.label['total'] else f'a summary of {rest}'}. {remedy} "
            "Remove any subtotals yourself."
        )
    return Note(f"Kept {where}, though it may be a summary of {rest}. {remedy}")


def _refuse_subtotals(ending: Ending, footer_start: int) -> None:
    """Refuse rows within the table that are labelled as totals and add up the rows before them."""
    for labels in ending.cells.values():
        if type(labels[0]) is type(labels[-1]) is float:
            continue
        texts = [cell for cell in labels if isinstance(cell, str)]
        words = "\n".join(set(texts))
        if not any(map(str.isalpha, set(words))) or not _SUBTOTAL.search(words):
            continue
        height = len(labels)
        rows = [at for at, c in enumerate(labels) if isinstance(c, str) and _SUBTOTAL.search(c)]
        groups = [(start + 1, at) for start, at in pairwise([-1, *rows]) if at - start > 2]
        sums = [
            at
            for cells in ending.cells.values()
            for start, at in groups
            if ending.adds_up(cells[start:at], cells[at])
        ]
        inner = [at for at in [*sums, *rows] if at - height <= footer_start]
        if inner and len(sums) > 1 and 2 * len(set(sums)) >= len(groups):
            where = ending.name_rows(range(inner[0] - height, inner[0] - height + 1))
            raise FitlineError(
                f"The table has subtotals, such as {quoted(labels[inner[0]])} in {where}. Remove "
                f"those rows, or give {option('totals', 'keep')} if they are data."
            )
