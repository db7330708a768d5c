"""`fitline clean`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from fitline.cli.options import CLEANING, READING, SCALE, Data, opened, with_options
from fitline.cli.terminal import tell_notes
from fitline.output import check_output


@with_options(CLEANING, SCALE, READING)
def clean(
    data: Data,
    target: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column to predict: not filled, fenced or scaled."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .csv, .tsv, .parquet, .xlsx or .json file."
        ),
    ] = None,
    dummies: Annotated[
        bool, typer.Option("--dummies", help="Replace each category with 0/1 columns.")
    ] = False,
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


COMMANDS = [clean]
