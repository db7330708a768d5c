"""`fitline report`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fitline.cli.commands import as_keywords, command, opened
from fitline.cli.options import FITTING, QUESTIONS, TITLE
from fitline.cli.terminal import tell, tell_notes


@command(
    {"output": (Path, "FILE", "A page (.html) or a workbook (.xlsx).")}, TITLE, QUESTIONS, *FITTING
)
def report(
    data: str, formula: str, *, output: Path, title: str | None = None, **options: Any
) -> None:
    """Fit a model and write a report to send to someone.

    \b
    Examples:
      fitline report cars.csv "mpg ~ ." --title "What drives fuel use" -o report.html
      fitline report cars.csv "mpg ~ weight" -o report.xlsx
      fitline report cars.csv "mpg ~ weight + origin" --means origin -o report.html
      fitline report cars.csv "log(mpg) ~ ." --impute median --test-size 0.2 -o report.html
    """
    from fitline.analysis import run_analysis
    from fitline.reports.writer import check_report
    from fitline.text.invocation import Invocation

    check_report(output, data, title=title)
    asked = as_keywords({name: options.pop(name) for name in QUESTIONS if name in options})
    with opened(data, options) as (source, _):
        analysis = run_analysis(Invocation.of(formula, data, as_keywords(options)), source)
        analysis.report(output, title=title, **asked)
    tell_notes(analysis.model.notes)
    tell(str(output), "Wrote")
