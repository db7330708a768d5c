"""A text file's bytes as UTF-8, in pieces that end at the end of a line."""

from __future__ import annotations

import codecs
import math
import re
from bisect import bisect_right
from collections.abc import Iterator

from fitline.data.reading.files import File
from fitline.data.reading.options import ReadOptions, option
from fitline.data.reading.records import count_of, with_plain_line_ends
from fitline.data.reading.skipping import refuse_skip_past_end, skip_notes
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import quoted

LONGEST_ROW = 16 << 20
_START_BYTES, _LONGEST_START = 1 << 18, 8 << 20
# What other encodings look like as Windows-1252. Western words have plain letters between accents.
_GARBLED = r"""(?x) (?!(.)\1)
    (?: (?<![A-Za-z]) (?:[À-ÿ][¡-ÿ]|[¡-ÿ][À-ÿ]) [¡-ÿ]*+ (?![A-Za-z])  # A word with no plain letter
      | [¡-\uffff]{5,}
      | [ÂÃ][¡-¿] | â‚¬ | â€.  # UTF-8
    )"""
Pieces = Iterator[tuple[list[bytes | memoryview], float]]


class Text:
    """`notes` grows when the encoding is settled, which may be far down the file."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self.file = file
        self.notes = skip_notes(options.skip, "line")
        self._skip = options.skip
        self._asked = self._encoding = options.encoding

    def start(self, lines: int) -> bytes:
        """The comments at the top, and this many more lines that are not empty."""
        start = b""
        for parts, _ in self.pieces(_START_BYTES):
            start += with_plain_line_ends(b"".join(parts))
            if found := re.match(rb"(?:\s*+#[^\n]*+\n)*+(?:\s*+[^\n]++\n){%d}" % lines, start):
                return found[0]
            if len(start) > _LONGEST_START:
                break
        return start

    def pieces(self, size: int) -> Pieces:
        """Yield about `size` bytes in parts, to be joined at once, and the fraction that is read.

        Skipped lines are emptied, so that the others keep their numbers.
        """
        pieces = self._whole_lines(size)
        return self._without_skipped(pieces) if self._skip else pieces

    def undecodable(self) -> FitlineError:
        return FitlineError(
            f"{self.file.name} is not text in {self._asked or 'UTF-8, UTF-16 or Windows-1252'} "
            f"throughout. Name its encoding, as in {option('encoding', 'utf-16-le')}, or save it "
            "as CSV in UTF-8."
        )

    def _without_skipped(self, pieces: Pieces) -> Pieces:
        seen = 0
        for parts, done in pieces:
            text = with_plain_line_ends(b"".join(parts))
            above, seen = seen, seen + count_of(text, ord("\n"))
            if here := self._skip[bisect_right(self._skip, above) : bisect_right(self._skip, seen)]:
                lines = text.split(b"\n")
                for line in here:
                    lines[line - above - 1] = b""
                text = b"\n".join(lines)
            yield [text], done
        refuse_skip_past_end(self._skip, "line", self.file.name, seen)

    def _whole_lines(self, size: int) -> Pieces:
        rest = b""
        for block, done in self._decoded(size):
            # A final CR may be half of a CRLF.
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
            if end:
                yield [rest, memoryview(block)[:end]], done
                rest = b""
            rest += block[end:]
            if len(rest) > LONGEST_ROW:
                raise FitlineError(
                    f"{self.file.name} has a line of over {LONGEST_ROW >> 20} MB, the limit."
                )
        if rest := rest.rstrip(b"\x1a"):
            yield [rest, b"\n"], 1.0

    def _decoded(self, size: int) -> Iterator[tuple[bytes | bytearray, float]]:
        decoder = None
        try:
            for number, (block, done) in enumerate(self.file.blocks(size)):
                is_last = len(block) < size
                # ASCII is alike in all that are tried, so the question waits for another byte.
                if not self._encoding and not block.isascii():
                    self._encoding = self._find_encoding(block if is_last else _uncut(block))
                text: bytes | bytearray = block
                # What was found to be UTF-8 passes through, for Polars to check as it parses.
                if self._encoding and (self._asked or self._encoding != "utf_8"):
                    decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
                    text = decoder.decode(block, is_last).encode()
                if number == 0 and text.startswith(codecs.BOM_UTF8):
                    text = text[len(codecs.BOM_UTF8) :]
                yield text, done
        except UnicodeError:
            raise self.undecodable() from None

    def _find_encoding(self, block: bytearray) -> str:
        from charset_normalizer import from_bytes

        # With no chunk to judge by, the first that decodes wins. Judging takes € for cp1252's â‚¬.
        match = from_bytes(
            block,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            steps=1,
            chunk_size=0,
            threshold=math.inf,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise self.undecodable()
        if match.encoding == "cp1252":
            self._check_windows_1252(str(match))
        return match.encoding

    def _check_windows_1252(self, text: str) -> None:
        """Nearly any bytes pass for Windows-1252, so it is never taken in silence."""
        if garbled := re.search(_GARBLED, text):
            raise FitlineError(
                f"{self.file.name} is not text in UTF-8 throughout, and as Windows-1252 it has "
                f"{quoted(garbled[0])}. Name its encoding, as in {option('encoding', 'cp1251')} "
                "for Cyrillic, gbk for Chinese, or cp1252 if those letters are right."
            )
        other = option("encoding", "cp1250")
        note = f"Read the text as Windows-1252. If letters look wrong, name another, as in {other}."
        self.notes.append(Note(note, "remark"))


def _uncut(block: bytearray) -> bytearray:
    """Drop the end, which may be part of a character: two low bytes at an even offset start one."""
    ends = range(len(block) // 2 * 2 - 2, 0, -2)
    return block[: next((i for i in ends if block[i : i + 2].isascii()), None)]
