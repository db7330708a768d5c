"""What the results of choosing a model have in common."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from fitline.data.tables import keyed_table
from fitline.text.display import Bullets, Heading, Section, Shown, json_ready
from fitline.text.errors import Note


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Shown):
    _notes: tuple[Note, ...]
    _pandas: bool

    @property
    def notes(self) -> list[str]:
        """What was left out or changed, and how to read the figures."""
        return [note.text for note in self._notes]

    def table(self) -> Any:
        """The main figures: in pandas if the data was, otherwise in Polars."""
        return keyed_table(self._columns(), pandas=self._pandas)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, with None where a figure is undefined."""
        return json_ready(self._public() | {"notes": self.notes})

    def sections(self) -> list[Section]:
        return self.body() + ([Heading("Notes"), Bullets(self.notes)] if self._notes else [])

    @abstractmethod
    def body(self) -> list[Section]:
        """Everything that is printed but the notes."""

    @abstractmethod
    def _columns(self) -> dict[str, Any]: ...

    def _public(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}
