"""The file inside a gzip or zip file, unpacked anew each time that it is read."""

from __future__ import annotations

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BufferedIOBase
from typing import cast

from fitline.data.reading.files import File
from fitline.text.errors import FitlineError
from fitline.text.wording import count, listing, printable, quoted

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}
# Folders, what systems leave in them, and the papers that come with a data set.
_NO_TABLE = re.compile(
    r"(?:^|/)(?:__MACOSX/|\.[^./]|(?:Thumbs\.db|desktop\.ini|(?:readme|licen[cs]e)(?:\.txt)?)$)"
    r"|(?:/|\.md|\.pdf)$",
    re.IGNORECASE,
)


class Packed(File):
    """The `member` of a zip file, or with none, the content of a gzip file."""

    def __init__(self, archive: File, member: zipfile.ZipInfo | None = None) -> None:
        self._archive, self._member = archive, member
        super().__init__(archive.path)
        self.partition = archive.partition
        self.name = f"{printable(member.filename)} in {archive.name}" if member else archive.name

    @cached_property
    def content_path(self) -> str:
        with self.open() as stream:
            return self._copy_of(stream)

    @contextmanager
    def _content(self, stored: BufferedIOBase) -> Iterator[BufferedIOBase]:
        try:
            if self._member:
                with zipfile.ZipFile(stored) as archive, archive.open(self._member) as stream:
                    yield cast(BufferedIOBase, stream)
            else:
                yield gzip.GzipFile(fileobj=stored)
        except (*ZIP_ERRORS, gzip.BadGzipFile):
            self.check_unchanged()
            if self._member:
                raise _unreadable_zip(self._archive) from None
            raise FitlineError(
                f"{self._archive.name} is a damaged or incomplete gzip file."
            ) from None


def _unreadable_zip(file: File) -> FitlineError:
    return FitlineError(
        f"{file.name} is not a workbook or a zip file that can be read: it is damaged, has a "
        "password, or is packed in a rare way."
    )


def unpacked(file: File) -> File:
    """The one table of a gzip or zip file. A workbook, though a zip file too, stays whole."""
    if file.magic.startswith(b"\x1f\x8b"):
        return Packed(file)
    try:
        with file.open() as stream:
            members = zipfile.ZipFile(stream).infolist()
    except ZIP_ERRORS:
        raise _unreadable_zip(file) from None
    if any(member.filename in _WORKBOOK_PARTS for member in members):
        return file
    tables = [member for member in members if not _NO_TABLE.search(member.filename)]
    if not tables:
        raise FitlineError(f"{file.name} is a zip file with no table in it.")
    if len(tables) > 1:
        names = listing([quoted(member.filename) for member in tables])
        raise FitlineError(
            f"{file.name} holds {count(len(tables), 'file')}: {names}. Unpack it, and name the "
            "table."
        )
    return Packed(file, tables[0])
