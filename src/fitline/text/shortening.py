"""Long names cut to their room, so that different names stay different."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from fitline.text.wording import listing, most_listed

_ROOMS = (40, 24)
_SHORT_LISTING, _LONGEST_LISTING = 120, 200
_FAMILY = 12
# A name with no spaces is taken ten letters at a time.
_WORD = re.compile(r"[^\W_]{1,10}[\W_]*|[\W_]+")


def without_middle(text: str, most: int) -> str:
    """At most `most` characters."""
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def distinct(names: Iterable[str], shorten: Callable[[str], str]) -> dict[str, str]:
    """Shorten each name. Those that would then look alike show the part in which they differ."""
    short = {name: shorten(name) for name in names}
    # A family of names, such as a survey's questions, may differ by only a letter once cut.
    cut = [name for name, text in short.items() if _is_cut(name, text)]
    for family in _groups(cut, lambda name: name[:_FAMILY] + name[-2:]):
        short |= zip(family, _told_apart(family, shorten), strict=True)
    for alike in _groups(list(short), short.__getitem__):
        short |= zip(alike, _told_apart(alike, shorten), strict=True)
    if len(set(short.values())) < len(short):
        return {name: shorten(f"{at}. {name}") for at, name in enumerate(short, start=1)}
    return short


def within(text: str, most: int, names: Iterable[str]) -> str:
    """Shorten the long ones among the names in a sentence, if it has over `most` characters."""
    if len(text) <= most:
        return text
    long, shortened = [name for name in names if len(name) > min(_ROOMS)], text
    for room in _ROOMS:
        if len(shortened) > most:
            shortened = renamed(text, distinct(long, partial(without_middle, most=room)))
    return shortened


def renamed(text: str, names: Mapping[str, str]) -> str:
    """In one sweep, so that a name inside a longer one is left alone."""
    found = sorted((name for name in names if name in text), key=len, reverse=True)
    if not found:
        return text
    return re.sub("|".join(map(re.escape, found)), lambda match: names[match[0]], text)


def brief_listing(names: Sequence[str], last: str = "and") -> str:
    """As `listing`, with fewer of the names if they are long."""
    shown = list(names[: most_listed(len(names))])
    while len(shown) > 2 and len(listing(shown, len(names))) > _SHORT_LISTING:
        shown.pop()
    return within(listing(shown, len(names), last), _LONGEST_LISTING, names)


def _is_cut(name: str, shortened: str) -> bool:
    return shortened.count("…") > name.count("…")


def _groups(names: list[str], key: Callable[[str], str]) -> list[list[str]]:
    """Those of two or more names."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(key(name), []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def _told_apart(names: list[str], shorten: Callable[[str], str]) -> list[str]:
    """The words that differ, with up to three on each side if there is room."""
    words = [_WORD.findall(name) for name in names]
    start = _shared(words)
    end = _shared([own[start:][::-1] for own in words])
    for spare in (3, 2, 1, 0):
        parts = [_part(own, start - spare, len(own) - end + spare) for own in words]
        if not any(_is_cut(part, shorten(part)) for part in parts):
            break
    if sum(map(len, parts)) >= sum(map(len, names)) or len(set(parts)) < len(parts):
        return list(map(shorten, parts))
    return list(distinct(parts, shorten).values())


def _shared(words: list[list[str]]) -> int:
    """How many words they all start with."""
    differing = (at for at, each in enumerate(zip(*words, strict=False)) if len(set(each)) > 1)
    return next(differing, min(map(len, words)))


def _part(words: list[str], start: int, stop: int) -> str:
    text = "".join(words[max(start, 0) : stop]).rstrip(" _")
    return f"{'…' if start > 0 else ''}{text}{'…' if stop < len(words) else ''}"
