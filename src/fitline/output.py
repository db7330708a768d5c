"""Writing files so that a failure or Ctrl-C leaves nothing half-written."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from fitline.errors import FitlineError
from fitline.wording import printable

PathLike: TypeAlias = str | os.PathLike[str]


def check_output(path: PathLike, *inputs: object) -> Path:
    """Refuse an output that would replace an input, or that has no folder to go in."""
    import glob

    target = Path(path).expanduser()
    shown = printable(str(path))
    if target.is_dir():
        raise FitlineError(f"Cannot write {shown}: it is a folder. Name a file.")
    if not target.parent.is_dir():
        raise FitlineError(f"Cannot write {shown}: its folder does not exist. Create it first.")
    for given in inputs:
        if target.exists() and isinstance(given, str | os.PathLike):
            pattern = os.path.expanduser(given)
            files = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)
            if any(map(target.samefile, files)):
                raise FitlineError(f"{shown} is also an input. Choose another name for the output.")
    return target


@contextmanager
def atomic_path(path: PathLike, *inputs: object) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if all goes well."""
    target = check_output(path, *inputs)
    try:
        if target.exists() and not target.is_file():
            # A device or a pipe, such as /dev/stdout, must be written to and not replaced.
            yield target
            return
        target = target.resolve()
        scratch = target.with_name(f".{os.urandom(6).hex()}.partial{target.suffix}")
        try:
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        reason = error.strerror or error
        raise FitlineError(f"Cannot write {printable(str(path))}: {reason}.") from error
