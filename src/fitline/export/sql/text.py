"""Numbers, labels and names, written so that SQLite, DuckDB and PostgreSQL read them alike."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from fitline.text.arguments import refuse
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted


def literal(value: float) -> str:
    """Without an exponent, DuckDB would read a fraction as a DECIMAL and round it twice."""
    if math.isnan(value):
        return "CAST(NULL AS FLOAT8)"
    text = repr(value + 0.0)
    return text if "e" in text or (value.is_integer() and abs(value) < 1e6) else f"{text}e0"


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def strings(texts: Iterable[str]) -> str:
    return ", ".join(string(text) for text in sorted(texts) if "\0" not in text)


def identifier(name: str) -> str:
    if not name or "\0" in name:
        raise FitlineError(
            f"SQL cannot spell the name {quoted(name)}. Rename it, or export as Python."
        )
    return '"' + name.replace('"', '""') + '"'


def table_name(table: object) -> str:
    """Full stops between plain words set a schema apart. Any other text is one name."""
    if not isinstance(table, str) or not table:
        refuse("table", "the name of a table", table)
    parts = table.split(".") if re.fullmatch(r"\w+(\.\w+){1,2}", table) else [table]
    return ".".join(map(identifier, parts))
