"""Users' text in a plot: as typed, in a font that has its characters, and within its room.

Sizes and widths are in points.
"""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from fitline.text.shortening import distinct, without_middle
from fitline.text.wording import printable

TITLE, LABEL, SMALL = 10.5, 9.0, 8.0
_FAMILY = "DejaVu Sans"
_HINTING = 1.04  # Text that is fitted to the pixels of a PNG comes out a little wider.


def font(text: str, size: float = SMALL) -> dict[str, Any]:
    """The properties of a `Text` in which dollar signs are only dollar signs."""
    return {"fontfamily": _families(text), "fontsize": size, "parse_math": False, "usetex": False}


@lru_cache(maxsize=1024)
def width(text: str, size: float = SMALL) -> float:
    """The width of the longest line."""
    face = FontProperties(family=_families(text), size=size)
    measure = text_to_path.get_text_width_height_descent
    with missing_glyphs_ignored():
        return _HINTING * max(measure(line, face, ismath=False)[0] for line in text.split("\n"))


def wrap(text: str, room: float, lines: int = 1, size: float = SMALL) -> str:
    """Break onto at most `lines` lines. What is still too long loses its middle."""
    text = printable(text)
    if width(text, size) <= room:
        return text
    # Some characters are wider than the average, so the first guess may be too many.
    most = int(len(text) * room / width(text, size))
    while most > 3 and width(_wrap(text, most, lines), size) > room:
        most -= 1
    return _wrap(text, max(most, 3), lines)


def wrap_each(names: Sequence[str], room: float, lines: int = 1) -> list[str]:
    """As `wrap`, but different names never come out alike."""
    wrapped = distinct(names, lambda name: wrap(name, room, lines))
    return [wrapped[name] for name in names]


@contextmanager
def missing_glyphs_ignored() -> Iterator[None]:
    """For text that is only measured here: a browser will draw it with fonts of its own."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _wrap(text: str, most: int, lines: int) -> str:
    """With at most `most` characters on a line."""
    done = []
    # textwrap breaks after a hyphen, and an underscore is as good a place.
    for line in textwrap.wrap(text.replace("_", "-"), most)[: lines - 1]:
        done.append(text[: len(line)])
        text = text[len(line) :].lstrip()
    return "\n".join([*done, without_middle(text, most)]).rstrip()


def _families(text: str) -> list[str]:
    return list(dict.fromkeys([_FAMILY, *map(_family_with, sorted(set(text)))]))


@cache
def _family_with(character: str) -> str:
    if character.isascii() or get_font(findfont(_FAMILY)).get_char_index(ord(character)):
        return _FAMILY
    upright = [f for f in fontManager.ttflist if f.style == "normal" and f.weight == 400]
    # Last Resort has a box for every character: naming it spares a warning for each one.
    for entry in sorted(upright, key=lambda f: ("Last" in f.name, "Sans" not in f.name, f.name)):
        try:
            if get_font(entry.fname).get_char_index(ord(character)):
                return entry.name
        except (OSError, RuntimeError):
            continue
    return _FAMILY
