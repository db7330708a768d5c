"""The commands, gathered, and the one place where a refusal becomes an exit code."""

from __future__ import annotations

import io
import sys
import warnings
from typing import Annotated

import typer

from fitline import __version__
from fitline.cli import clean, explore, fit, predict, report, selection, teaching
from fitline.cli.terminal import tell
from fitline.errors import FitlineError, FitlineWarning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (fit, predict, report, explore, clean, selection, teaching):
    for command in module.COMMANDS:
        app.command(no_args_is_help=True)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fitline {__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Linear regression from a messy table to a model you can trust.

    \b
    Examples:
      fitline fit cars.csv "mpg ~ weight + C(origin)" --save model.json
      fitline predict model.json new.csv --interval prediction
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Commands print the notes themselves.
    warnings.simplefilter("ignore", FitlineWarning)
    try:
        app(prog_name="fitline")
    except FitlineError as refusal:
        tell(str(refusal), "Error")
        sys.exit(1)
    except MemoryError:
        tell("There is not enough memory. Use fewer columns or fewer levels.", "Error")
        sys.exit(1)
