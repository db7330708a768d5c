"""The commands, gathered, and the one place where a refusal becomes an exit code."""

from __future__ import annotations

import errno
import gc
import io
import os
import sys
import warnings

import click

from fitline import __version__
from fitline.cli import clean, explore, fit, predict, report, selection, table, teaching
from fitline.cli.signals import unwinding_when_stopped
from fitline.cli.terminal import discard_unwritten, tell
from fitline.text.errors import FitlineError, FitlineWarning

_INTERRUPTED = 130


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[
        fit.fit,
        predict.predict,
        report.report,
        table.table,
        explore.explore,
        clean.clean,
        selection.cross_validate,
        selection.degrees,
        selection.compare,
        selection.select,
        selection.path,
        teaching.worked_line,
        teaching.grid_search,
        teaching.gradient_descent,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="fitline %(version)s")
def app() -> None:
    """Linear regression from a messy table to a model you can trust.

    \b
    Examples:
      fitline report cars.csv "mpg ~ ." -o report.html
      fitline fit cars.csv "mpg ~ weight + C(origin)" --save model.json
      fitline predict model.json new.csv --interval prediction
    """


def _tune_process() -> None:
    """Settings that a library must leave alone, but that save a command a fifth of its time."""
    # Imports make most of a short run, and there is no garbage among their objects.
    gc.set_threshold(200_000)
    # Fits use threads of their own, so those that OpenBLAS starts on import would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed a block this large, it reuses smaller ones instead of remapping them.
    bytes(30 << 20)


@unwinding_when_stopped()
def main() -> None:
    _tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Commands print the notes themselves.
    warnings.simplefilter("ignore", FitlineWarning)
    try:
        # Globs are for fitline to expand, and a * in a formula is not one.
        app.main(prog_name="fitline", standalone_mode=False, windows_expand_args=False)
    except click.ClickException as misuse:
        misuse.show()
        sys.exit(misuse.exit_code)
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except FitlineError as refusal:
        tell(str(refusal), "Error")
        sys.exit(1)
    except OSError as error:
        # Such as Click's own help, printed to a full disk.
        tell(f"{error.strerror}." if error.errno == errno.ENOSPC else str(error), "Error")
        sys.exit(1)
    except MemoryError:
        tell("There is not enough memory. Use fewer columns or fewer levels.", "Error")
        sys.exit(1)
    finally:
        discard_unwritten()
        # Spares the interpreter a last search of every object as it exits.
        gc.freeze()
