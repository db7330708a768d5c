"""What every result has: a printed form, notes, and its figures as plain data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import Field, fields
from typing import Any, ClassVar

from fitline.text.display import Section, as_html, json_ready, styled_lines, titled_list
from fitline.text.errors import Note


class Result(ABC):
    """The base of a frozen dataclass that declares its figures and `_notes`, and writes `body`.

    Give the dataclass `repr=False`, or its own `repr` takes the place of the printed form.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _notes: Sequence[Note]

    _DERIVED: ClassVar[tuple[str, ...]] = ()
    """The properties that `to_dict` puts before the fields."""
    _OMITTED: ClassVar[tuple[str, ...]] = ()
    """The public fields that `to_dict` leaves out."""

    @property
    def notes(self) -> list[str]:
        """What was left out or changed, and how to read the figures."""
        return [note.text for note in self._notes]

    @abstractmethod
    def body(self) -> list[Section]:
        """Everything that is printed but the notes, which a command sends to standard error."""

    def sections(self) -> list[Section]:
        return [*self.body(), *titled_list("Notes", self.notes)]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, with None where a figure is undefined."""
        return json_ready(self._public() | {"notes": self.notes})

    def __str__(self) -> str:
        return "\n".join(line for line, _ in styled_lines(self.sections()))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<div class="fitline">{"".join(map(as_html, self.sections()))}</div>'

    def _public(self) -> dict[str, Any]:
        """What `to_dict` holds besides the notes."""
        declared = [field.name for field in fields(self) if not field.name.startswith("_")]
        names = [name for name in (*self._DERIVED, *declared) if name not in self._OMITTED]
        return {name: getattr(self, name) for name in names}
