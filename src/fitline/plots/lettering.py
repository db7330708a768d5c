"""Users' text in a plot: as typed, in a font that has its characters, and within its room."""

from __future__ import annotations

from functools import cache
from typing import Any

from matplotlib.font_manager import findfont, fontManager, get_font

from fitline.wording import printable

SIZE = 9.0
SMALL = 8.0
LINE = 12.0
"""In points, as are all lengths here."""
_FAMILY = "DejaVu Sans"


def font(text: str, size: float = SIZE) -> dict[str, Any]:
    """The properties of a `Text` in which dollar signs are only dollar signs."""
    families = dict.fromkeys([_FAMILY, *map(_family_with, sorted(set(text)))])
    return {"fontfamily": list(families), "fontsize": size, "parse_math": False, "usetex": False}


def width(text: str, size: float = SIZE) -> float:
    return size * max(sum(map(_advance, line)) for line in text.split("\n"))


def height(text: str) -> float:
    return LINE * (text.count("\n") + 1) if text else 0


def fitted(text: str, room: float, lines: int = 1, size: float = SIZE) -> str:
    """Wrap onto at most `lines` lines. What is still too long loses its middle."""
    rest = printable(text)
    done: list[str] = []
    while width(rest, size) > room:
        if len(done) == lines - 1:
            half = room / size / 2 - 0.5
            rest = f"{rest[: _taken(rest, half)]}…{rest[-_taken(rest[::-1], half) :]}"
            break
        end = _taken(rest, room / size)
        gap = max(rest.rfind(" ", 0, end + 1), rest.rfind("_", 0, end), rest.rfind(":", 0, end))
        end = gap + 1 if gap > end / 2 else end
        done.append(rest[:end].rstrip())
        rest = rest[end:]
    return "\n".join([*done, rest])


def _taken(text: str, ems: float) -> int:
    """How many characters fit; at least one."""
    for index, character in enumerate(text):
        ems -= _advance(character)
        if ems < 0:
            return max(index, 1)
    return len(text)


@cache
def _advance(character: str) -> float:
    face = get_font(findfont(_FAMILY))
    if not face.get_char_index(ord(character)):
        return 1.15
    face.set_size(100, 72)
    return float(face.load_char(ord(character)).linearHoriAdvance) / 65536 / 100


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
