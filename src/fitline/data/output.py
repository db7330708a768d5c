"""Writing files so that a failure or Ctrl-C leaves nothing half-written."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from fitline.text.errors import FitlineError
from fitline.text.wording import printable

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
    with _explaining(printable(str(path))):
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


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder. It may be on another disk than the output, so errors name it."""
    import tempfile

    with (
        _explaining("temporary files", " Set TMPDIR to a folder with room for them."),
        tempfile.TemporaryDirectory(prefix="fitline-", ignore_cleanup_errors=True) as folder,
    ):
        yield Path(folder)


@contextmanager
def standard_output() -> Iterator[None]:
    """Print inside this, so that a failure shows at once and not as Python exits."""
    with _explaining("standard output"):
        yield
        sys.stdout.flush()


def copy_into(complete: Path, file: BinaryIO) -> None:
    with complete.open("rb") as content:
        shutil.copyfileobj(content, file)


@contextmanager
def _explaining(what: str, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. The command ends without a word.
        raise
    except OSError as error:
        # Polars' errors have only their text.
        reason = re.sub(r" \(os error \d+\).*", "", error.strerror or str(error))
        raise FitlineError(f"Cannot write {what}: {reason}.{remedy}") from error
