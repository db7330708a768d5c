"""`fitline explore`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from fitline.cli.options import CLEANING, READING, SEED, Data, Json, opened, with_options
from fitline.cli.terminal import show, show_json, tell, tell_notes


@with_options({"drop": CLEANING["drop"]}, SEED, READING)
def explore(
    data: Data,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Rank the other columns against this one.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write a page (.html) instead of printing."
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save a plot: .png, .svg or .pdf.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Describe each column, and how the columns move together.

    \b
    Examples:
      fitline explore cars.csv
      fitline explore cars.csv --target mpg --drop name --json
      fitline explore cars.csv --target mpg -o cars.html --plot cars.png
    """
    from fitline import exploration
    from fitline.invocation import Invocation
    from fitline.reports.writer import PAGES, check_report, write_exploration

    if output is not None:
        check_report(output, data, PAGES)
    if plot is not None:
        from fitline import plots

        plots.check_plot_path(plot, data)
    with opened(data, options) as (source, keywords):
        found = exploration.explore(source, target, **keywords)
    if plot is not None:
        plots.save_plot(plots.plot_exploration(found), plot, data)
    if output is not None:
        write_exploration(found, Invocation.of("", data, {"target": target, **options}), output)
    if json:
        show_json(found.to_dict())
    elif output is None:
        show(found.sections(notes=False))
    tell_notes(found.notes)
    for written in filter(None, (output, plot)):
        tell(str(written), "Wrote")


COMMANDS = [explore]
