"""A text file's bytes as UTF-8, in pieces that end at the end of a line."""

from __future__ import annotations

import codecs
import gzip
import math
import zlib
from collections.abc import Iterator

from fitline.errors import FitlineError
from fitline.reading.files import File

LONGEST_ROW = 16 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
Bytes = bytes | memoryview


def _blocks(file: File, size: int) -> Iterator[tuple[bytearray, float]]:
    """Each block is overwritten by the next: fresh memory costs as much as the reading does."""
    block = bytearray(size)
    with file.open() as stream:
        unpacked = gzip.GzipFile(fileobj=stream) if file.magic[:2] == b"\x1f\x8b" else stream
        try:
            while filled := unpacked.readinto(block):
                file.check_unchanged()
                yield block if filled == size else block[:filled], stream.tell() / file.size
        except (EOFError, zlib.error, gzip.BadGzipFile):
            file.check_unchanged()
            raise FitlineError(f"{file.name} is a damaged or incomplete gzip file.") from None
    file.check_unchanged()


def _encoding(block: bytearray, cut_short: bool) -> str:
    from charset_normalizer import from_bytes

    if cut_short:
        # Two low bytes at an even offset start a character in each of these encodings.
        ends = range(len(block) // 2 * 2 - 2, 0, -2)
        block = block[: next((i for i in ends if block[i : i + 2].isascii()), None)]
    # No threshold and our own order: the library's ranking takes UTF-8 full of € for cp1252.
    matches = from_bytes(
        block, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise UnicodeError
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _bare_utf_16(start: bytearray) -> str:
    """With no byte-order mark it passes for ASCII, but every other byte is zero."""
    even, odd = start[::2].count(0), start[1::2].count(0)
    if min(even, odd) or 4 * (even + odd) <= len(start) or max(start[:1]) >= 0xFE:
        return ""
    return "utf_16_be" if even else "utf_16_le"


def not_text(file: File) -> FitlineError:
    return FitlineError(
        f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252 throughout, nor a workbook or "
        "a Parquet file. Save it as CSV in UTF-8."
    )


def _decoded(file: File, size: int) -> Iterator[tuple[bytes | bytearray, float]]:
    """UTF-8 passes through, for Polars to check as it parses."""
    encoding, decoder = "", None
    try:
        for block, done in _blocks(file, size):
            if not encoding and (encoding := _bare_utf_16(block[:40])):
                decoder = codecs.getincrementaldecoder(encoding)()
            # ASCII is the same in every encoding, so the question waits for the first other byte.
            if not encoding and not block.isascii():
                encoding = _encoding(block, len(block) == size)
                decoder = None if encoding == "utf_8" else codecs.getincrementaldecoder(encoding)()
                block = block.removeprefix(codecs.BOM_UTF8)
            yield decoder.decode(block, len(block) < size).encode() if decoder else block, done
    except UnicodeError:
        raise not_text(file) from None


def whole_lines(file: File, size: int) -> Iterator[tuple[list[Bytes], float]]:
    """Yield about `size` bytes in parts, to be joined at once, and the fraction that is read."""
    rest = b""
    for block, done in _decoded(file, size):
        # A final CR may be half of a CRLF.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield [rest, memoryview(block)[:end]], done
            rest = b""
        rest += block[end:]
        if len(rest) > LONGEST_ROW:
            raise FitlineError(f"{file.name} has a line of over {LONGEST_ROW >> 20} MB, the limit.")
    if rest := rest.rstrip(b"\x1a"):
        yield [rest, b"\n"], 1.0
