"""Printing: results to standard output; notes, progress and errors to standard error."""

from __future__ import annotations

import json
import os
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from fitline.data.output import standard_output
from fitline.text.display import Section, styled_lines
from fitline.text.wording import printable

_QUIET_SECONDS = 0.5
_COLOURS = {"Error": "bold red", "Note": "yellow"}


def show(sections: Sequence[Section]) -> None:
    with standard_output():
        if sys.stdout.isatty():
            lines = styled_lines(sections, _width())
            _styled(sys.stdout, [(f"{line}\n", style) for line, style in lines])
        else:
            print("\n".join(line for line, _ in styled_lines(sections)))


def show_json(content: Any) -> None:
    with standard_output():
        print(json.dumps(content, indent=2, allow_nan=False))


def discard_unwritten() -> None:
    """Python would try again as it exits, and answer a second failure with a traceback."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tell(text: str, kind: str = "Note") -> None:
    first, *rest = map(printable, text.split("\n"))
    if not sys.stderr.isatty():
        print(f"{kind}: {first}", *rest, sep="\n", file=sys.stderr)
        return
    indent = " " * (len(kind) + 2)
    wrapped = textwrap.fill(
        first, _width(), initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    body = "\n".join([wrapped.lstrip(), *rest])
    _styled(sys.stderr, [(f"{kind}: ", _COLOURS.get(kind, "dim")), (f"{body}\n", "")])


def tell_notes(notes: Iterable[str]) -> None:
    for index, note in enumerate(notes):
        if index == 0 and sys.stderr.isatty():
            print(file=sys.stderr)
        tell(note)


@contextmanager
def progress() -> Iterator[Callable[[float], None] | None]:
    """Yield a callback that draws a bar once the work has gone on a while; None in a pipe."""
    if not sys.stderr.isatty():
        yield None
        return
    started, passes, last = time.monotonic(), 1, 0.0
    bar: Any = None

    def advance(fraction: float) -> None:
        nonlocal bar, passes, last
        if fraction < last:
            passes += 1
        last = fraction
        if bar is None and time.monotonic() - started > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True)
            bar = stack.enter_context(
                Progress(console=console, transient=True, redirect_stdout=False)
            )
            bar.add_task("", total=1)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=fraction, description=f"Reading, pass {passes}")

    with ExitStack() as stack:
        yield advance


def _width() -> int:
    return max(40, min(100, shutil.get_terminal_size().columns - 1))


def _styled(stream: TextIO, pieces: list[tuple[str, str]]) -> None:
    from rich.console import Console
    from rich.text import Text

    # Text objects are never parsed as markup, so "[red]" in a name stays as it is.
    Console(file=stream).print(Text.assemble(*pieces), end="", soft_wrap=True)
