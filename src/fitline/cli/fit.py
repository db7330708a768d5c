"""`fitline fit`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from fitline.cli.options import FITTING, READING, Data, Formula, Json, opened, with_options
from fitline.cli.terminal import show, show_json, tell_notes
from fitline.errors import FitlineError
from fitline.output import check_output


@with_options(*FITTING)
def fit(
    data: Data,
    formula: Formula,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the model, for fitline predict.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the fit and its checks, as .png, .svg or .pdf."),
    ] = None,
    checks: Annotated[
        bool | None,
        typer.Option(
            "--checks/--no-checks",
            help="Read the rows again to check the residuals. Done unless the table is large.",
        ),
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Fit a model; print it with what it says and whether to trust it.

    \b
    Examples:
      fitline fit cars.csv "mpg ~ ."
      fitline fit cars.csv "mpg ~ weight" --plot fit.png
      fitline fit cars.csv "log(mpg) ~ weight + weight^2 + C(origin)" --save model.json
      fitline fit cars.csv "mpg ~ ." --impute median --test-size 0.2 --seed 1 --json
    """
    from fitline.analysis import run_analysis
    from fitline.invocation import Invocation

    if save is not None:
        check_output(save, data)
    if plot is not None:
        from fitline.plots import check_plot_path, save_plot

        check_plot_path(plot, data)
        if save is not None and save.resolve() == plot.resolve():
            raise FitlineError("--save and --plot name the same file. Give each its own.")
        # The plot reads the rows again anyway.
        checks = checks is not False
    with opened(data, options) as (source, keywords):
        # The remedies must repeat the reading options too.
        given = {name: options[name] for name in READING} | keywords
        analysis = run_analysis(Invocation.of(formula, data, given), source, checks)
        if plot is not None:
            save_plot(analysis.plot(), plot, data)
    if save is not None:
        analysis.model.save(save)
    if json:
        show_json(analysis.to_dict())
    else:
        show(analysis.sections(shell=True))
    tell_notes(analysis.model.notes)


COMMANDS = [fit]
