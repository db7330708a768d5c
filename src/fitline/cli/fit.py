"""`fitline fit`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fitline.cli.commands import as_keywords, command, opened
from fitline.cli.options import FITTING, JSON, QUESTIONS
from fitline.cli.terminal import show, show_json, tell_notes
from fitline.data.output import check_output
from fitline.text.errors import FitlineError


@command(
    {
        "by": (list[str], "COLUMN", "Fit each group of rows by itself. May be repeated."),
        "output": (Path, "FILE", "With --by, the coefficients as .csv, .tsv, .parquet or .xlsx."),
        "save": (Path, "FILE", "Save the model, for fitline predict."),
        "plot": (Path, "FILE", "Draw the fit and its checks, as .png, .svg or .pdf."),
        "checks": (
            bool,
            "",
            "Read the rows again to check the residuals. Done unless the table is large.",
        ),
    },
    JSON,
    QUESTIONS,
    *FITTING,
)
def fit(
    data: str,
    formula: str,
    *,
    by: tuple[str, ...] = (),
    output: Path | None = None,
    save: Path | None = None,
    plot: Path | None = None,
    checks: bool | None = None,
    json: bool = False,
    **options: Any,
) -> None:
    """Fit a model; print it with what it says and whether to trust it.

    \b
    Examples:
      fitline fit cars.csv "mpg ~ ."
      fitline fit cars.csv "mpg ~ weight" --plot fit.png
      fitline fit cars.csv "log(mpg) ~ weight + weight^2 + C(origin)" --save model.json
      fitline fit cars.csv "mpg ~ weight * origin" --anova 3 --pairs origin --slopes "weight|origin"
      fitline fit cars.csv "mpg ~ ." --impute median --test-size 0.2 --seed 1 --json
      fitline fit cars.csv "mpg ~ weight" --by origin -o slopes.csv
    """
    if by:
        from fitline.cli.fit_by import fit_by

        files = {"--output": output, "--save": save, "--plot": plot}
        fit_by(data, formula, by, files, options, checks=checks, json=json)
        return
    if output is not None:
        raise FitlineError(
            "--output writes the table of --by. For one model, use --save or --json."
        )

    from fitline.analysis import answers_to, run_analysis
    from fitline.reports.answers import answer_records, answer_sections
    from fitline.text.invocation import Invocation

    if save is not None:
        check_output(save, data)
    if plot is not None:
        from fitline.plots import check_plot_path, save_plot

        check_plot_path(plot, data)
        if save is not None and save.resolve() == plot.resolve():
            raise FitlineError("--save and --plot name the same file. Give each its own.")
        # The plot reads the rows again anyway.
        checks = checks is not False
    asked = as_keywords({name: options.pop(name) for name in QUESTIONS if name in options})
    with opened(data, options) as (source, _):
        analysis = run_analysis(Invocation.of(formula, data, as_keywords(options)), source, checks)
        answers = answers_to(analysis, asked) if asked else {}
        if plot is not None:
            save_plot(analysis.plot(), plot, data)
    if save is not None:
        analysis.model.save(save)
    if json:
        show_json(analysis.to_dict() | answer_records(answers))
    else:
        show([*analysis.body(shell=True), *answer_sections(answers)])
    tell_notes(analysis.notes)
