"""What one table's reading passes on to another's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from fitline.data.reading.names import match_name


class Hint(NamedTuple):
    """Another source's `conventions()`. A table for prediction keeps each row in its place."""

    conventions: Mapping[str, str]
    predicting: bool

    def about(self, topic: str, column: str) -> str:
        """The entry "topic:column", or "" if there is none."""
        entries = (key for key in self.conventions if key.startswith(f"{topic}:"))
        columns = {key.partition(":")[2]: key for key in entries}
        found = match_name(column, columns)
        return "" if found is None else self.conventions[columns[found]]
