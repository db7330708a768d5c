"""What the results of choosing a model have in common."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from fitline.data.tables import keyed_table
from fitline.text import result
from fitline.text.display import UNDEFINED
from fitline.text.errors import Note


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TabularResult(result.Result):
    """A result whose main figures make one table."""

    _notes: tuple[Note, ...]
    _pandas: bool

    def table(self) -> Any:
        """The main figures: in pandas if the data was, otherwise in Polars."""
        return keyed_table(self._columns(), pandas=self._pandas)

    @abstractmethod
    def _columns(self) -> dict[str, Any]: ...


def criterion_text(value: float) -> str:
    """AIC or BIC, as a table shows it."""
    return f"{value:.1f}" if math.isfinite(value) else UNDEFINED
