"""`fitline report`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from fitline.cli.options import FITTING, READING, Data, Formula, opened, with_options
from fitline.cli.terminal import tell, tell_notes


@with_options(*FITTING)
def report(
    data: Data,
    formula: Formula,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A page (.html) or a workbook (.xlsx)."
        ),
    ],
    **options: Any,
) -> None:
    """Fit a model and write a report to send to someone.

    \b
    Examples:
      fitline report cars.csv "mpg ~ ." -o report.html
      fitline report cars.csv "mpg ~ weight" -o report.xlsx
      fitline report cars.csv "log(mpg) ~ ." --impute median --test-size 0.2 -o report.html
    """
    from fitline.analysis import run_analysis
    from fitline.invocation import Invocation
    from fitline.reports.writer import check_report

    check_report(output, data)
    with opened(data, options) as (source, keywords):
        given = {name: options[name] for name in READING} | keywords
        analysis = run_analysis(Invocation.of(formula, data, given), source)
        analysis.report(output)
    tell_notes(analysis.model.notes)
    tell(str(output), "Wrote")


COMMANDS = [report]
