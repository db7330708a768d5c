"""`fitline explore`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fitline.cli.commands import command, opened
from fitline.cli.options import CLEANING, JSON, READING, SEED, TITLE
from fitline.cli.terminal import show, show_json, tell, tell_notes
from fitline.text.errors import FitlineError


@command(
    {
        "target": (str, "COLUMN", "Rank the other columns against this one."),
        "output": (Path, "FILE", "Write a page (.html) instead of printing."),
        "plot": (Path, "FILE", "Also save a plot: .png, .svg or .pdf."),
    },
    TITLE,
    JSON,
    {"drop": CLEANING["drop"]},
    SEED,
    READING,
)
def explore(
    data: str,
    *,
    target: str | None = None,
    output: Path | None = None,
    plot: Path | None = None,
    title: str | None = None,
    json: bool = False,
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
    from fitline.reports.writer import PAGES, check_report, write_exploration
    from fitline.text.invocation import Invocation

    if title is not None and output is None and plot is None:
        raise FitlineError("--title heads a page or a plot. Add -o or --plot.")
    if output is not None:
        check_report(output, data, PAGES, title=title)
    if plot is not None:
        from fitline import plots

        plots.check_plot_path(plot, data)
    with opened(data, {"duplicates": "rename", **options}) as (source, keywords):
        found = exploration.explore(source, target, **keywords)
    if plot is not None:
        plots.save_plot(plots.plot_exploration(found, title=title or True), plot, data)
    if output is not None:
        invocation = Invocation.of("", data, {"target": target, **options})
        write_exploration(found, invocation, output, title)
    if json:
        show_json(found.to_dict())
    elif output is None:
        show(found.body())
    tell_notes(found.notes)
    for written in filter(None, (output, plot)):
        tell(str(written), "Wrote")
