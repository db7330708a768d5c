"""A file that is read several times, and must stay the same throughout."""

from __future__ import annotations

import glob
import os
import re
import shutil
import stat
import sys
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

from fitline.text.errors import FitlineError
from fitline.text.wording import printable


class File:
    partition: Mapping[str, str | None] = {}
    """The columns that folders named key=value hold for it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = "standard input" if path == "-" else printable(path)
        with self._explaining():
            if path == "-":
                self.path = self._copy_of(sys.stdin.buffer)
            elif not stat.S_ISREG(os.stat(path).st_mode):
                with open(path, "rb") as pipe:
                    self.path = self._copy_of(pipe)
            self._stamp = self._current_stamp()
        self.size = self._stamp[0]
        with self.open() as stream:
            self.magic = stream.read(64)

    @cached_property
    def content_path(self) -> str:
        """Where a library that wants a path finds what `open` gives."""
        return self.path

    def _copy_of(self, stream: BinaryIO | BufferedIOBase) -> str:
        """A pipe can be read only once, so the passes read a copy."""
        import tempfile

        handle, path = tempfile.mkstemp(prefix="fitline-")
        weakref.finalize(self, os.remove, path)
        with open(handle, "wb") as copy:
            shutil.copyfileobj(stream, copy, 1 << 20)
        return path

    def _current_stamp(self) -> tuple[int, int, int]:
        status = os.stat(self.path)
        return status.st_size, status.st_mtime_ns, status.st_ino

    def check_unchanged(self) -> None:
        if not os.path.exists(self.path) or self._current_stamp() != self._stamp:
            raise FitlineError(
                f"{self.name} changed while it was being read. Try again once it is complete."
            )

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        with self._explaining(), open(self.path, "rb") as stored, self._content(stored) as stream:
            yield stream

    def blocks(self, size: int) -> Iterator[tuple[bytearray, float]]:
        """Yield the content, and the fraction of it that is read.

        Each block is overwritten by the next: fresh memory costs as much as the reading does.
        """
        block = bytearray(size)
        with self._explaining(), open(self.path, "rb") as stored, self._content(stored) as stream:
            while filled := stream.readinto(block):
                self.check_unchanged()
                yield (block, stored.tell() / self.size) if filled == size else (block[:filled], 1)
        self.check_unchanged()

    @contextmanager
    def _content(self, stored: BufferedIOBase) -> Iterator[BufferedIOBase]:
        yield stored

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FitlineError(f"Cannot read {self.name}: {error.strerror or error}.") from None


def find_files(pattern: str) -> list[File]:
    """The file of this name, or else the files that match it, with part-2 before part-10."""
    path = os.path.expanduser(pattern)
    if os.path.isdir(path):
        example = printable(os.path.join(pattern, _pattern_within(path)))
        raise FitlineError(f'{printable(pattern)} is a folder. Name its files, as in "{example}".')
    if path == "-" or os.path.exists(path):
        return [File(path)]
    matches = [] if "\0" in path else list(filter(os.path.isfile, glob.glob(path, recursive=True)))
    if not matches:
        raise FitlineError(f"There is no file {printable(pattern[:300])}.")
    matches.sort(key=lambda name: (re.sub("[0-9]+", lambda run: run[0].zfill(20), name), name))
    files = [File(match) for match in matches]
    for file, match in zip(files, matches, strict=True):
        file.partition = _partition(match, path)
    return files


def _pattern_within(folder: str) -> str:
    for found in Path(folder).rglob("[!._]*.*"):
        if found.is_file():
            return os.path.join(*["*"] * len(found.relative_to(folder).parts)) + found.suffix
    return "*.csv"


def _partition(path: str, pattern: str) -> dict[str, str | None]:
    """Folders that the pattern spells out are the same for every file, and so are no data."""
    from urllib.parse import unquote

    fixed = Path(pattern).parts
    pairs = (
        part.split("=", 1) for part in Path(path).parts[:-1] if "=" in part and part not in fixed
    )
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
    }
