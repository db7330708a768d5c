"""Refusals, warnings and the notes that a result carries."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

NoteKind: TypeAlias = Literal["rows", "change", "dependency", "caution", "unit", "remark"]


class FitlineError(ValueError):
    """fitline refuses the input; the message names the cause and the remedy."""


class FitlineWarning(UserWarning):
    """Something changed what was fitted, such as rows or a column left out."""


class UnusableRows(FitlineError):
    """Values that are present but cannot be used, found where only positions are known.

    The source that owns the rows catches this and raises a `FitlineError` that reads
    "<problem> in lines 5 and 13 (<values>). <remedy>". `column` is named if it cannot be read as
    the kind that was asked for, and `is_stray` says that the values are text that does not belong.
    """

    def __init__(
        self,
        problem: str,
        positions: Sequence[int],
        values: Sequence[str],
        remedy: str,
        column: str | None = None,
        is_stray: bool = False,
    ) -> None:
        # Every argument goes to the base class, so that the error survives a Dask worker.
        super().__init__(problem, positions, values, remedy, column, is_stray)
        self.problem, self.positions, self.values, self.remedy = problem, positions, values, remedy
        self.column, self.is_stray = column, is_stray


OVERFLOW = (
    "Some values are so much larger than the rest that their squares overflow. Look for a "
    "stand-in for missing values such as 1e300, or change the units."
)


@dataclass(frozen=True)
class Note:
    """One thing that the user should know about a result.

    Its kind is "rows" if it tells of rows that the cleaning left out or filled, "change" if of
    anything else that was left out or altered, "dependency" if of a coefficient that is not
    estimable, "caution" if of figures that are undefined or doubtful, "unit" if of what
    the figures count, and otherwise "remark".
    """

    text: str
    kind: NoteKind = "change"

    @property
    def changes_fit(self) -> bool:
        return self.kind in ("rows", "change", "dependency")


def warn_about(notes: Iterable[Note]) -> None:
    """Raise a `FitlineWarning`, at the caller of a public function, for each note that matters."""
    for note in notes:
        if note.changes_fit:
            warnings.warn(note.text, FitlineWarning, stacklevel=3)
