"""Printing a model's expression as SQL or as Python. Nothing here knows a transform or a method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fitline.data.output import PathLike, atomic_path, check_output
from fitline.export.graph import graph_of
from fitline.export.python import python_file
from fitline.export.sql import sql_query
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import printable

if TYPE_CHECKING:
    from fitline.model.expression import Expression
    from fitline.model.intake import Intake


def write_export(
    expression: Expression,
    intakes: Sequence[Intake],
    about: Sequence[str],
    path: PathLike,
    table: str,
) -> list[Note]:
    """`about` heads the file as comments. Returns notes on what the file had to leave out."""
    suffix, notes = check_output(path).suffix.lower(), list[Note]()
    if suffix not in (".sql", ".py"):
        raise FitlineError(f"Cannot write {printable(str(path))}: end its name in .sql or .py.")
    if suffix == ".py" and table != "data":
        raise FitlineError("Only SQL reads a table. Leave it out, or end the file's name in .sql.")
    if expression.response_kind != "number":
        about = [*about, "They count days since 1970-01-01."]
    graph = graph_of(expression, intakes)
    if suffix == ".py":
        text = python_file(graph, intakes, about)
    else:
        text, notes = sql_query(graph, intakes, about, table)
    with atomic_path(path) as scratch:
        # As bytes, since a line break within a label must not be translated.
        scratch.write_bytes(text.encode())
    return notes
