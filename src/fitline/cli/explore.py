"""`fitline explore`."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from fitline.cli.options import CLEANING, READING, SEED, Data, Json, opened, with_options
from fitline.cli.terminal import show, show_json, tell_notes


@with_options({"drop": CLEANING["drop"]}, SEED, READING)
def explore(
    data: Data,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Rank the other columns against this one.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Describe each column, and how the columns move together.

    \b
    Examples:
      fitline explore cars.csv
      fitline explore cars.csv --target mpg --drop name --json
    """
    from fitline import exploration

    with opened(data, options) as (source, keywords):
        found = exploration.explore(source, target, **keywords)
    if json:
        show_json(found.to_dict())
    else:
        show(found.sections(notes=False))
    tell_notes(found.notes)


COMMANDS = [explore]
