"""`fitline fit`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from fitline.cli.options import FITTING, Data, Formula, Json, opened, with_options
from fitline.cli.terminal import show, show_json, tell_notes
from fitline.output import check_output


@with_options(*FITTING)
def fit(
    data: Data,
    formula: Formula,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the model, for fitline predict.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Fit a model and print its summary.

    \b
    Examples:
      fitline fit cars.csv "mpg ~ ."
      fitline fit cars.csv "log(mpg) ~ weight + weight^2 + C(origin)" --save model.json
      fitline fit cars.csv "mpg ~ ." --impute median --test-size 0.2 --seed 1 --json
    """
    from fitline import fitting
    from fitline.model.summary import summary_sections

    if save is not None:
        check_output(save, data)
    with opened(data, options) as (source, keywords):
        model = fitting.fit(formula, source, **keywords)
    if save is not None:
        model.save(save)
    if json:
        show_json(model.to_dict())
    else:
        show(summary_sections(model._state))
    tell_notes(model.notes)
