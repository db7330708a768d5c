"""`fitline clean`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fitline.cli.commands import command, opened
from fitline.cli.options import CLEANING, READING, SCALE
from fitline.cli.terminal import tell_notes
from fitline.data.output import check_output


@command(
    {
        "target": (str, "COLUMN", "The column to predict: not filled, fenced or scaled."),
        "output": (Path, "FILE", "A .csv, .tsv, .parquet, .xlsx or .json file."),
        "dummies": (bool, "", "Replace each category with 0/1 columns."),
    },
    CLEANING,
    SCALE,
    READING,
)
def clean(
    data: str,
    *,
    target: str | None = None,
    output: Path | None = None,
    dummies: bool = False,
    **options: Any,
) -> None:
    """Write a tidy copy of a table, and say what changed.

    Nothing is filled or left out unless you ask. Without -o, CSV goes to standard output.

    \b
    Examples:
      fitline clean export.xlsx -o tidy.csv
      fitline clean cars.csv --target mpg --impute median --outliers iqr -o clean.csv
      fitline clean cars.csv --target mpg --labels "origin=1:American,2:European" --dummies
    """
    from fitline.cleaning import write_clean

    if output is not None:
        check_output(output, data)
    with opened(data, options) as (source, keywords):
        notes = write_clean(source, output, target, dummies, **keywords)
    tell_notes(note.text for note in notes)
