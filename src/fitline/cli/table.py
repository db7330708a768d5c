"""`fitline table`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from fitline.cli.commands import command
from fitline.cli.options import JSON
from fitline.cli.terminal import show, show_json, tell_notes
from fitline.data.output import check_output
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted


@command(
    {
        "output": (Path, "FILE", "A .tex, .md, .html or .xlsx file."),
        "stars": (bool, "", "Mark p-values below 0.1, 0.05 and 0.01."),
        "digits": (int, "N", "Decimal places; by default 3, and more for small numbers."),
        "labels": (list[str], "NAME=LABEL", 'As in "weight=Weight (lb)". May be repeated.'),
        "terms": (list[str], "TERM", "Show only these terms, in this order. May be repeated."),
    },
    JSON,
)
def table(
    models: tuple[str, ...],
    *,
    output: Path | None = None,
    labels: tuple[str, ...] = (),
    json: bool = False,
    **options: Any,
) -> None:
    """Set saved models side by side, for a paper.

    \b
    Examples:
      fitline table m1.json m2.json --stars -o models.tex
      fitline table Men=men.json Women=women.json --terms educ --labels "educ=Years of school"
    """
    from fitline import papers
    from fitline.reports.papers.result import write_model_table

    named = [_named_model(given, number) for number, given in enumerate(models, start=1)]
    paths = [path for _, path in named]
    if output is not None:
        check_output(output, *paths)
    if len(dict(named)) < len(named):
        raise FitlineError("Two models have the same name. Give each its own.")
    columns = paths if paths == list(models) else dict(named)
    result = papers.table(columns, labels=dict(map(_label, labels)), **options)
    notes = result.notes
    if output is not None:
        notes += [note.text for note in write_model_table(result, output)]
    if json:
        show_json(result.to_dict())
    elif output is None:
        show(result.body())
    tell_notes(notes)


def _named_model(given: str, number: int) -> tuple[str, str]:
    name, _, path = given.rpartition("=")
    return (name, path) if name and not os.path.exists(given) else (f"({number})", given)


def _label(text: str) -> tuple[str, str]:
    """Split at the first = outside brackets, since a term such as I(age >= 65) may hold one."""
    depth = 0
    for place, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character == "=" and depth <= 0:
            return text[:place].strip(), text[place + 1 :].strip()
    raise FitlineError(f'Cannot read --labels {quoted(text)}. Write it as "weight=Weight (lb)".')
