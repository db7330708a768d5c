"""What holds a table: it hands out cells as they are stored, and decides nothing about them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from fitline.data.blocks import Labels
from fitline.data.reading.margins import Section
from fitline.data.sources.objects import Stored
from fitline.numerics.parallel import map_in_order, merge_pairwise
from fitline.numerics.types import Integers
from fitline.text.errors import Note

if TYPE_CHECKING:
    import polars as pl

Result = TypeVar("Result")
Progress: TypeAlias = Callable[[float], None]
HEAD_ROWS = 1000


class Chunk(NamedTuple):
    """Some rows of some columns, and the fraction of the table that is done after them.

    `rows` count from 0, and take in totals and whatever else may yet be left out.
    `labels` has those of the columns that need no reading to be categories.
    """

    columns: Mapping[str, Stored]
    rows: range
    done: float = 1.0
    labels: Mapping[str, Labels] = {}


class ReadRequest(NamedTuple):
    """The columns to read. Text in `numeric` may come as floats, parsed with `decimal`.

    `numeric` gives each column's marker for a missing value. With no `decimal`, only whole
    numbers are parsed.
    """

    names: Sequence[str]
    numeric: Mapping[str, str] = {}
    decimal: str = ""


class Container(ABC):
    """A frame, some files, or the partitions of either on a cluster.

    Attributes
    ----------
    repeated
        For each column that shares its name, that name.
    is_streamed
        Whether each pass reads the rows anew, in this process.
    hides_percents
        Whether some cells may be shown as 12% but stored as 0.12.
    long_chunks
        Whether to prefer long chunks, where there is a choice.
    order_remedy
        If the rows may come in another order on each pass, how to prevent that.
    """

    names: Sequence[str]
    repeated: Mapping[str, str] = {}
    row_noun = "row"
    separator = ""
    in_memory = is_streamed = hides_percents = long_chunks = False
    order_remedy = ""

    @abstractmethod
    def head(self, names: Sequence[str]) -> list[Chunk]:
        """The first `HEAD_ROWS` rows or so, at little cost. There is at least one chunk."""

    @abstractmethod
    def chunks(self, request: ReadRequest) -> Iterator[Chunk]:
        """All rows, in order. There is at least one chunk."""

    @abstractmethod
    def size(self) -> int:
        """The number of rows; it may cost a pass."""

    @abstractmethod
    def sections(self) -> Sequence[Section]:
        """The margins of each file, or of the whole; they may cost a pass."""

    @abstractmethod
    def row_ids(self, rows: Integers) -> Sequence[Any]:
        """What the user calls these rows."""

    @abstractmethod
    def originals(self) -> Iterator[pl.DataFrame]:
        """Every column as the user wrote it, in runs of rows. There is at least one."""

    def spread(self, names: Sequence[str]) -> Chunk | None:
        """About as many rows as the head, from all over the table, if that is cheap."""
        return None

    def whole_text(self, name: str) -> Stored | None:
        """All of a column, if it is text in memory."""
        return None

    def map(
        self, request: ReadRequest, work: Callable[[Chunk], Result], progress: Progress
    ) -> Iterator[Result]:
        def reported() -> Iterator[Chunk]:
            for chunk in self.chunks(request):
                yield chunk
                progress(chunk.done)
            progress(1.0)

        return map_in_order(work, reported())

    def reduce(
        self,
        request: ReadRequest,
        summarize: Callable[[Chunk], Result],
        merge: Callable[[Result, Result], Result],
        progress: Progress,
    ) -> Result:
        return merge_pairwise(self.map(request, summarize, progress), merge)

    def check(self, names: Collection[str]) -> None:
        """Refuse to read these columns if a file lacks one, or has changed."""
        return

    def check_name(self, name: str) -> None:
        """Say so if a name that is no column's belongs to something else."""
        return

    def notes(self, names: Collection[str], left_out: Collection[int]) -> list[Note]:
        """What there is to say of the layout, given the columns read and the rows left out."""
        return []

    def pandas_index(self) -> Any:
        return None
