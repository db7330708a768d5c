"""The rows of a source as a cleaning leaves them, as something to run reducers over."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import TypeVar, get_args

import numpy as np

from fitline.data.blocks import Block
from fitline.data.sources import Source
from fitline.design.cleaning import Cleaning, Event, Marked, RowCounts
from fitline.design.latest import latest_times
from fitline.numerics.merging import by_place
from fitline.numerics.types import Mask
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count, listing, printable

Result = TypeVar("Result")
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Dataset:
    """`chosen`, indexed by position, picks the rows that are offered to the cleaning.

    `spotless` records that the cleaning is known to change nothing, so that passes can skip it.
    """

    source: Source
    cleaning: Cleaning
    chosen: Mask | None = None
    spotless: bool = False

    def as_spotless(self) -> Dataset:
        spotless = replace(self, spotless=not self.cleaning.computes_weights)
        spotless.__dict__["sample"] = self.sample
        return spotless

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        return self.source.map(self.cleaning.wanted, self._cleaning_first(work))

    def reduce(
        self, summarize: Callable[[Block], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        return self.source.reduce(self.cleaning.wanted, self._cleaning_first(summarize), merge)

    def survey(
        self,
        summarize: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
        responses: Sequence[str] = (),
    ) -> tuple[Result, RowCounts]:
        """Like `reduce`, with the account of the rows, and the latest times of any `responses`."""
        work = partial(_surveyed, self.cleaning, self.chosen, responses, summarize)
        found, row_counts = self.source.reduce(
            self.cleaning.wanted, work, by_place(merge, operator.add)
        )
        return found, row_counts

    @cached_property
    def sample(self) -> Block:
        """Some usable rows, at least one; if there are none, the fit is refused with the cause."""
        with self.source.naming_rows():
            offered = _chosen_rows(self.source.sample(self.cleaning.wanted), self.chosen)
        block, _ = self.cleaning.apply(offered, strict=False)
        if len(block):
            return block
        block, row_counts = self.survey(_first_rows, _longer)
        if len(block):
            return block
        causes = " ".join(note.text for note in self.notes(row_counts))
        raise FitlineError(
            f"No rows are left to fit. {causes} Leave out the columns that are empty."
            if row_counts.offered
            else "The table has no rows to fit."
        )

    def notes(self, row_counts: RowCounts) -> list[Note]:
        """Say which rows were left out or changed, and why."""
        notes = []
        for (event, column), marked in self.ordered_events(row_counts):
            rows = count(marked.total, "row")
            where = self.source.name_rows(marked.positions, marked.total)
            name = printable(column or "")
            if event == "missing" and column is None:
                notes.append(
                    f"Left out {rows} with no value for {self._gaps(row_counts)}: {where}."
                )
            elif event == "zero weight":
                notes.append(f"Left out {rows} with weight zero: {where}.")
            elif event == "singleton":
                notes.append(f"Left out {rows} alone in an absorbed level (singletons): {where}.")
            elif event == "imputed" and column is not None:
                fill = self.cleaning.wanted[column].show(self.cleaning.fills[column])
                notes.append(f"Filled {name} with {fill} in {rows}: {where}.")
            elif event == "outlier" and column is not None:
                low, high = map(self.cleaning.wanted[column].show, self.cleaning.fences[column])
                notes.append(f"Left out {rows} with {name} outside {low} to {high}: {where}.")
        return [Note(text, "rows") for text in notes]

    def ordered_events(
        self, row_counts: RowCounts
    ) -> list[tuple[tuple[Event, str | None], Marked]]:
        """In an order that does not depend on which block showed each first."""
        keys = product(get_args(Event), [None, *self.cleaning.wanted]) if row_counts.events else ()
        return [(key, row_counts.events[key]) for key in keys if key in row_counts.events]

    def _gaps(self, row_counts: RowCounts) -> str:
        found = {name: row_counts.events.get(("missing", name)) for name in self.cleaning.wanted}
        gaps = {name: gap for name, gap in found.items() if gap is not None}
        if len(gaps) == 1:
            return printable(*gaps)
        return listing(
            [f"{printable(name)} ({gap.total:,})" for name, gap in gaps.items()], last="or"
        )

    def _cleaning_first(self, work: Callable[[Block], Result]) -> Callable[[Block], Result]:
        # Partials of plain functions, so that the source itself never travels to a worker.
        return partial(_cleaned, None if self.spotless else self.cleaning, self.chosen, work)


def _chosen_rows(block: Block, chosen: Mask | None) -> Block:
    return block if chosen is None else block.take(chosen[block.position_array()])


def _cleaned(
    cleaning: Cleaning | None, chosen: Mask | None, work: Callable[[Block], Result], block: Block
) -> Result:
    block = _chosen_rows(block, chosen)
    return work(block if cleaning is None else cleaning.apply(block)[0])


def _surveyed(
    cleaning: Cleaning,
    chosen: Mask | None,
    responses: Sequence[str],
    work: Callable[[Block], Result],
    block: Block,
) -> tuple[Result, RowCounts]:
    cleaned, row_counts = cleaning.apply(_chosen_rows(block, chosen))
    if responses and cleaning.time is not None:
        # Test rows and outliers are history too, so a forecast starts after them.
        row_counts = replace(row_counts, latest=latest_times(cleaning.time, responses, block))
    return work(cleaned), row_counts


def _first_rows(block: Block) -> Block:
    return block.take(np.arange(min(len(block), _SAMPLE_ROWS)))


def _longer(left: Block, right: Block) -> Block:
    return right if len(right) > len(left) else left
