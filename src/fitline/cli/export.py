"""`fitline export`."""

from __future__ import annotations

import warnings
from pathlib import Path

from fitline.cli.commands import command
from fitline.cli.terminal import tell, tell_notes
from fitline.data.output import check_output
from fitline.text.errors import FitlineWarning


@command(
    {
        "output": (Path, "FILE", "A query (.sql) or a Python file (.py)."),
        "table": (str, "NAME", "The table that the query reads; data by default."),
    }
)
def export(model: str, *, output: Path, table: str = "data") -> None:
    """Write a saved model as SQL or Python that runs without fitline.

    The SQL is one SELECT for SQLite, DuckDB and PostgreSQL, which adds the column prediction to
    the table. The Python file has predict(row), and needs only the standard library.

    \b
    Examples:
      fitline export model.json -o score.sql --table sales.cars
      fitline export model.json -o score.py
    """
    from fitline.loading import load

    check_output(output, model)
    with warnings.catch_warnings(record=True, action="always", category=FitlineWarning) as caught:
        load(model).export(output, table)
    tell_notes([str(warning.message) for warning in caught])
    tell(str(output), "Wrote")
