"""Commas, colons and equals signs inside the values of `--labels` and `--at`."""

from __future__ import annotations

import re
from itertools import pairwise

_ESCAPE = r"\\([\\,:=])"


def escaped(value: object, signs: str) -> str:
    """With a backslash before each of `signs`."""
    return re.sub(rf"[\\{signs}]", r"\\\g<0>", str(value))


def unescaped(text: str) -> str:
    return re.sub(_ESCAPE, r"\1", text)


def split_unescaped(text: str, sign: str) -> list[str]:
    """Split where a sign has no backslash before it. The pieces keep their escapes."""
    cuts = [found.start() for found in re.finditer(f"{_ESCAPE}|{sign}", text) if found[0] == sign]
    return [text[before + 1 : after] for before, after in pairwise([-1, *cuts, len(text)])]
