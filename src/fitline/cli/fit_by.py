"""`fitline fit --by`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fitline.cli.commands import opened
from fitline.cli.options import QUESTIONS
from fitline.cli.terminal import show, show_json, tell_notes
from fitline.data.output import check_output
from fitline.grouped import fits_of
from fitline.text.errors import FitlineError


def fit_by(
    data: str,
    formula: str,
    by: Sequence[str],
    files: Mapping[str, Path | None],
    options: dict[str, Any],
    *,
    checks: bool | None,
    json: bool,
) -> None:
    """`files` has what --output, --save and --plot name."""
    for name in ("checks", *QUESTIONS):
        if name in options or (name == "checks" and checks):
            raise FitlineError(
                f"--{name} is for one model, and does not apply with --by. Leave it out, or fit "
                "that group's rows alone."
            )
    _check_files(files, data)
    output, save, plot = files.values()
    with opened(data, options) as (source, keywords):
        fits = fits_of(formula, source, by, keywords)
        if plot is not None:
            from fitline.plots import save_plot

            save_plot(fits.plot(), plot, data)
    notes = fits.notes
    if output is not None:
        from fitline.data.writing import write_table

        notes += write_table(iter([fits.table()]), output)
    if save is not None:
        fits.save(save)
    if json:
        show_json(fits.to_dict())
    else:
        show(fits.body())
    tell_notes(notes)


def _check_files(files: Mapping[str, Path | None], data: str) -> None:
    taken: dict[Path, str] = {}
    for flag, path in files.items():
        if path is None:
            continue
        other = taken.setdefault(check_output(path, data).resolve(), flag)
        if other != flag:
            raise FitlineError(f"{other} and {flag} name the same file. Give each its own.")
    if files["--plot"] is not None:
        from fitline.plots import check_plot_path

        check_plot_path(files["--plot"], data)
