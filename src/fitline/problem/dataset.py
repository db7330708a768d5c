"""The rows of a source that pass a screen, as something to run reducers over."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import TypeVar, get_args

import numpy as np

from fitline.data.blocks import Block
from fitline.data.sources import Source
from fitline.design.cleaning import Event, Marked, Screen, Tally
from fitline.numerics.types import Mask
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count, listing, printable

Result = TypeVar("Result")
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Dataset:
    """`chosen`, indexed by position, picks the rows that are offered to the screen.

    `spotless` records that the screen is known to change nothing, so that passes can skip it.
    """

    source: Source
    screen: Screen
    chosen: Mask | None = None
    spotless: bool = False

    def as_spotless(self) -> Dataset:
        spotless = replace(self, spotless=True)
        spotless.__dict__["sample"] = self.sample
        return spotless

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        return self.source.map(self.screen.wanted, self._screening(work))

    def reduce(
        self, summarize: Callable[[Block], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        return self.source.reduce(self.screen.wanted, self._screening(summarize), merge)

    def survey(
        self, summarize: Callable[[Block], Result], merge: Callable[[Result, Result], Result]
    ) -> tuple[Result, Tally]:
        """Like `reduce`, with the account of the rows."""
        work = partial(_surveyed, self.screen, self.chosen, summarize)
        return self.source.reduce(self.screen.wanted, work, partial(_merge_surveys, merge))

    @cached_property
    def sample(self) -> Block:
        """Some usable rows, at least one; if there are none, the fit is refused with the cause."""
        with self.source.naming_rows():
            offered = _chosen_rows(self.source.sample(self.screen.wanted), self.chosen)
        block, _ = self.screen.apply(offered, strict=False)
        if len(block):
            return block
        block, tally = self.survey(_first_rows, _longer)
        if len(block):
            return block
        causes = " ".join(note.text for note in self.notes(tally))
        raise FitlineError(
            f"No rows are left to fit. {causes} Leave out the columns that are empty."
            if tally.offered
            else "The table has no rows to fit."
        )

    def notes(self, tally: Tally) -> list[Note]:
        """Say which rows were left out or changed, and why."""
        notes = []
        for (event, column), marked in self.ordered_events(tally):
            rows = count(marked.total, "row")
            where = self.source.name_rows(marked.positions, marked.total)
            name = printable(column or "")
            if event == "missing" and column is None:
                notes.append(f"Left out {rows} with no value for {self._gaps(tally)}: {where}.")
            elif event == "zero weight":
                notes.append(f"Left out {rows} with weight zero: {where}.")
            elif event == "imputed" and column is not None:
                fill = self.screen.wanted[column].show(self.screen.fills[column])
                notes.append(f"Filled {name} with {fill} in {rows}: {where}.")
            elif event == "outlier" and column is not None:
                low, high = map(self.screen.wanted[column].show, self.screen.fences[column])
                notes.append(f"Left out {rows} with {name} outside {low} to {high}: {where}.")
        return [Note(text) for text in notes]

    def ordered_events(self, tally: Tally) -> list[tuple[tuple[Event, str | None], Marked]]:
        """In an order that does not depend on which block showed each first."""
        keys = product(get_args(Event), [None, *self.screen.wanted]) if tally.events else ()
        return [(key, tally.events[key]) for key in keys if key in tally.events]

    def _gaps(self, tally: Tally) -> str:
        found = {name: tally.events.get(("missing", name)) for name in self.screen.wanted}
        gaps = {name: gap for name, gap in found.items() if gap is not None}
        if len(gaps) == 1:
            return printable(*gaps)
        return listing(
            [f"{printable(name)} ({gap.total:,})" for name, gap in gaps.items()], last="or"
        )

    def _screening(self, work: Callable[[Block], Result]) -> Callable[[Block], Result]:
        # Partials of plain functions, so that the source itself never travels to a worker.
        return partial(_screened, None if self.spotless else self.screen, self.chosen, work)


def _chosen_rows(block: Block, chosen: Mask | None) -> Block:
    return block if chosen is None else block.take(chosen[block.position_array()])


def _screened(
    screen: Screen | None, chosen: Mask | None, work: Callable[[Block], Result], block: Block
) -> Result:
    block = _chosen_rows(block, chosen)
    return work(block if screen is None else screen.apply(block)[0])


def _surveyed(
    screen: Screen, chosen: Mask | None, work: Callable[[Block], Result], block: Block
) -> tuple[Result, Tally]:
    block, tally = screen.apply(_chosen_rows(block, chosen))
    return work(block), tally


def _merge_surveys(
    merge: Callable[[Result, Result], Result],
    left: tuple[Result, Tally],
    right: tuple[Result, Tally],
) -> tuple[Result, Tally]:
    return merge(left[0], right[0]), left[1] + right[1]


def _first_rows(block: Block) -> Block:
    return block.take(np.arange(min(len(block), _SAMPLE_ROWS)))


def _longer(left: Block, right: Block) -> Block:
    return right if len(right) > len(left) else left
