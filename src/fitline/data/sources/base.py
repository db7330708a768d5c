"""What every source of rows offers, and the passes that run over it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar

from fitline.data.blocks import Block, Kind
from fitline.data.reading.names import match_name
from fitline.numerics.parallel import merge_pairwise
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError, Note, UnusableRows
from fitline.text.wording import MOST_LISTED, listing, most_listed, named_rows, nearest, quoted

if TYPE_CHECKING:
    import polars as pl

Result = TypeVar("Result")
Wanted: TypeAlias = Mapping[str, Kind]
"""The columns to read, by the source's own names, and the kind to read each as."""


class RefusedRows(FitlineError):
    """An `UnusableRows` whose rows have been named."""

    column: str | None = None
    is_stray = False


class Source(ABC):
    """A table that can be read block by block, any number of times.

    Attributes
    ----------
    kinds : mapping of str to Kind
        Each column, in order, and what it holds.
    row_noun : str
        What `row_ids` counts: "line" in a file, "row" elsewhere.
    on_progress : callable or None
        Set it to be told, on the caller's thread, the fraction of the current pass that is done.
    """

    kinds: Mapping[str, Kind]
    row_noun: str = "row"
    in_memory: bool = False
    on_progress: Callable[[float], None] | None = None

    @abstractmethod
    def map(self, wanted: Wanted, work: Callable[[Block], Result]) -> Iterator[Result]:
        """One pass: yield `work(block)` for each block, in order. There is at least one."""

    @abstractmethod
    def sample(self, wanted: Wanted) -> Block:
        """About a thousand rows at little cost: evenly spread if in memory, else the first."""

    @abstractmethod
    def row_count(self) -> int:
        """The number of data rows. It may cost a pass; from then on, their order must hold."""

    @abstractmethod
    def row_ids(self, positions: Integers | Sequence[int]) -> Sequence[Any]:
        """What the user calls these rows: a file's lines, a frame's index labels or positions."""

    @abstractmethod
    def originals(self) -> Iterator[pl.DataFrame]:
        """Every column as the user wrote it, in runs of rows, to pass through to an output."""

    def run(self, job: Callable[[], Result]) -> Result:
        """Do a job that has no effect but its result, in as few passes as can be.

        How a table is read depends on all of it, which takes a pass to learn. Within a job, its
        own passes serve for that, and it starts again if they show the first rows to have misled.
        """
        return job()

    def glimpse(self, used: Wanted) -> tuple[Block, Mapping[str, Kind]]:
        """A sample of every column, and what each seems to hold; a faulty cell is only missing."""
        return self.sample({**self.kinds, **used}), self.kinds

    def lengthen_blocks(self) -> None:
        """Ask for long blocks, where a pass pays for each of many labels in each block."""
        return

    def keep_labels(self) -> None:
        """Ask for text in memory to be coded only once, where many passes read many labels."""
        return

    def notes(self) -> list[Note]:
        """What reading left out or decided; complete once a pass has ended."""
        return []

    def kept_totals(self) -> Sequence[int]:
        """In a table for prediction, the positions of rows that look like totals."""
        return ()

    def frame_rows(self, positions: Integers) -> Integers:
        """Where these rows lie in the user's frame, which may also have totals."""
        return positions

    def report_progress(self, fraction: float) -> None:
        if self.on_progress is not None:
            self.on_progress(fraction)

    def conventions(self) -> dict[str, str]:
        """The table's `decimal`, `date_order` and units, as a hint for `open_source`."""
        return {}

    def column(self, name: str) -> str:
        """The source's own name for the column that the user calls `name`."""
        found = name if name in self.kinds else match_name(name, self.kinds)
        if found is None:
            self._refuse_name(name)
        return found

    def _refuse_name(self, name: str) -> NoReturn:
        guess = nearest(name, self.kinds)
        suggestion = "" if guess is None else f" Did you mean {quoted(guess)}?"
        columns = listing([quoted(column) for column in self.kinds])
        raise FitlineError(
            f"There is no column {quoted(name)}.{suggestion} The columns are {columns}."
        )

    def table(self, columns: Mapping[str, Any], positions: Integers | None = None) -> Any:
        """Make a per-row result table of the user's own kind, for all rows or for `positions`."""
        import polars as pl

        return pl.DataFrame(dict(columns), nan_to_null=True)

    def reduce(
        self,
        wanted: Wanted,
        summarize: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        """One pass: summarize each block and merge the summaries, earlier rows on the left."""
        return merge_pairwise(self.map(wanted, summarize), merge)

    def name_rows(self, positions: Integers | Sequence[int], total: int | None = None) -> str:
        """Write "lines 4, 7 and 11"; `positions` may be just the first of `total` rows."""
        total = len(positions) if total is None else total
        ids = self.row_ids(positions[: most_listed(total)])
        return named_rows(self.row_noun, list(ids), total)

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Turn the positions in an `UnusableRows` into the lines or labels that the user knows."""
        try:
            yield
        except UnusableRows as rows:
            values = f" ({', '.join(rows.values[:MOST_LISTED])})" if rows.values else ""
            where = self.name_rows(rows.positions)
            refusal = RefusedRows(f"{rows.problem} in {where}{values}. {rows.remedy}")
            refusal.column, refusal.is_stray = rows.column, rows.is_stray
            raise refusal from None
