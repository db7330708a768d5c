"""The structure of delimited text that Polars does not report: quotes, lines and field counts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fitline.numerics.types import Integers, Mask

WHITESPACE = " "
"""As a separator, any run of spaces and tabs."""
_QUOTE, _LF, _CR, _TAB, _SPACE = b'"\n\r\t '
_SLICE = 1 << 19
Words = NDArray[np.uint64]


def _codes(text: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(text, np.uint8)


def _flags(text: bytes, code: int) -> Iterator[tuple[int, Mask]]:
    """Where a byte occurs, in slices that stay in the processor's cache."""
    for start in range(0, len(text), _SLICE):
        yield start, _codes(text)[start : start + _SLICE] == code


def count_of(text: bytes, code: int) -> int:
    return sum(int(np.count_nonzero(flags)) for _, flags in _flags(text, code))


def with_plain_line_ends(text: bytes) -> bytes:
    """Leave only LF and CRLF, which Polars reads."""
    if _CR not in text:
        return text
    following = _codes(text)[1:]
    if text.endswith(b"\n") and not any(
        (flags[: len(following) - at] > (following[at : at + _SLICE] == _LF)).any()
        for at, flags in _flags(text, _CR)
    ):
        return text
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _places(text: bytes, code: int) -> Integers:
    if code not in text:
        return np.empty(0, np.intp)
    return np.concatenate([np.flatnonzero(flags) + start for start, flags in _flags(text, code)])


def _bits(text: bytes, code: int) -> Words:
    """One bit for each byte of the text: counting them 64 at a time is ten times faster."""
    packed = [np.packbits(flags, bitorder="little") for _, flags in _flags(text, code)]
    return np.concatenate([*packed, np.zeros(-sum(map(len, packed)) % 8, np.uint8)]).view("<u8")


def _unquoted_bits(text: bytes) -> Words:
    """The bytes that come after an even number of quotes."""
    odd = _bits(text, _QUOTE)
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)
    return ~odd


def _bits_from(words: Words, places: Integers) -> Words:
    """The word of each place, shifted so that the place's own bit comes first."""
    return words[places >> 6] >> (places & 63).astype(np.uint64)


def with_strict_quotes(text: bytes, separator: str) -> tuple[bytes, bytes]:
    """Rewrite padded quotes and inch marks as Polars needs them; split off an unfinished row.

    The text starts at the start of a row and ends with a line end.
    """
    codes, quotes = _codes(text), _places(text, _QUOTE)
    edges = separator.encode() + (b"\t" if separator == WHITESPACE else b"")
    borders = np.zeros(256, bool)
    borders[list(edges + b'"\r\n')] = True
    if not (borders[codes[quotes[::2] - 1]].all() and borders[codes[quotes[1::2] + 1]].all()):
        text = _requoted(text, re.escape(edges), b"" if separator == WHITESPACE else b" *")
        quotes = _places(text, _QUOTE)
    if len(quotes) % 2 == 0:
        return text, b""
    breaks = _places(text, _LF)
    end = breaks[np.searchsorted(quotes, breaks) % 2 == 0].max(initial=-1) + 1
    return text[:end], text[end:]


def _requoted(text: bytes, edges: bytes, padding: bytes) -> bytes:
    inside = rb'"(?:[^"]++|"")*+'
    field = (
        rb"(?<![^%b\n])(?:" % edges
        + rb'%b(%b(?:"(?=%b[%b\r\n])|\Z))%b' % (padding, inside, padding, edges, padding)
        + rb'|[^%b\r\n"]*+"[^%b\r\n]*+)' % (edges, edges)
    )
    return re.sub(field, lambda found: found[1] or b'"%b"' % found[0].replace(b'"', b'""'), text)


def with_single_spaces(text: bytes) -> bytes:
    """Leave one space between the fields of whitespace-separated text, and none around them."""
    codes = _codes(text)
    blank = (codes == _SPACE) | (codes == _TAB) | (codes == _CR)
    if _QUOTE in text:
        blank &= ~np.logical_xor.accumulate(codes == _QUOTE)
    keep = ~blank
    keep[1:] |= ~blank[:-1] & (codes[:-1] != _LF)
    codes, blank = codes[keep], blank[keep]
    np.putmask(codes, blank, _SPACE)
    trailing = np.flatnonzero(blank[:-1] & (codes[1:] == _LF))
    return (np.delete(codes, trailing) if len(trailing) else codes).tobytes()


@dataclass(frozen=True)
class Records:
    """For each row after the text's first: its bytes, its line counted from 0, and its fields."""

    starts: Integers
    ends: Integers
    lines: Integers
    fields: Integers
    line_count: int


def find_records(text: bytes, separator: str) -> Records:
    ends, separators = _places(text, _LF), _bits(text, ord(separator))
    lines = np.arange(len(ends))
    if _QUOTE in text:
        unquoted = _unquoted_bits(text)
        separators &= unquoted
        lines = np.flatnonzero(_bits_from(unquoted, ends) & 1)
        ends = ends[lines]
    through_word = np.cumsum(np.bitwise_count(separators), dtype=np.int64)
    before = through_word[ends >> 6] - np.bitwise_count(_bits_from(separators, ends))
    return Records(ends[:-1] + 1, ends[1:], lines[:-1], np.diff(before) + 1, int(lines[-1]))
