"""The structure of delimited text that Polars does not report: quotes, lines and field counts."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fitline.blocks import Integers

WHITESPACE = " "
"""As a separator, any run of spaces and tabs."""
_QUOTE, _LF, _CR, _TAB, _SPACE = b'"\n\r\t '


def _codes(text: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(text, np.uint8)


def _places(text: bytes, code: int) -> Integers:
    return np.flatnonzero(_codes(text) == code) if code in text else np.empty(0, np.intp)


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
    ends = _outside(_places(text, _LF), quotes)
    end = ends[-1] + 1 if len(ends) else 0
    return text[:end], text[end:]


def _requoted(text: bytes, edges: bytes, padding: bytes) -> bytes:
    inside = rb'"(?:[^"]++|"")*+'
    field = (
        rb"(?<![^%b\n])(?:" % edges
        + rb'%b(%b(?:"(?=%b[%b\r\n])|\Z))%b' % (padding, inside, padding, edges, padding)
        + rb'|[^%b\r\n"]*+"[^%b\r\n]*+)' % (edges, edges)
    )
    return re.sub(field, lambda found: found[1] or b'"%b"' % found[0].replace(b'"', b'""'), text)


def _outside(places: Integers, quotes: Integers) -> Integers:
    return places[np.searchsorted(quotes, places) % 2 == 0] if len(quotes) else places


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
    breaks, quotes = _places(text, _LF), _places(text, _QUOTE)
    ends = _outside(breaks, quotes)
    lines = np.arange(len(ends)) if len(ends) == len(breaks) else np.searchsorted(breaks, ends)
    before = _count_before(_codes(text) == ord(separator), np.concatenate([ends, quotes]))
    separators, at_quotes = before[: len(ends)], before[len(ends) :]
    if len(quotes):
        quoted = np.concatenate([[0], np.cumsum(at_quotes[1::2] - at_quotes[::2])])
        separators -= quoted[np.searchsorted(quotes, ends) // 2]
    return Records(ends[:-1] + 1, ends[1:], lines[:-1], np.diff(separators) + 1, len(breaks) - 1)


def _count_before(flags: NDArray[np.bool_], places: Integers) -> Integers:
    """`cumsum(flags)` just before each place; counting 64 bits at a time is ten times faster."""
    packed = np.packbits(flags, bitorder="little")
    words = np.pad(packed, (0, -len(packed) % 8)).view("<u8")
    through_word = np.cumsum(np.bitwise_count(words), dtype=np.int64)
    word = places >> 6
    return through_word[word] - np.bitwise_count(words[word] >> (places & 63).astype(np.uint64))
