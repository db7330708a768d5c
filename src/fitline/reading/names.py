"""Column names: how they are matched, and how blank or repeated ones are told apart."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

from fitline.errors import FitlineError
from fitline.wording import listing, quoted


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def match_name(name: str, available: Iterable[str]) -> str | None:
    """Find `name` as it is, or else ignoring letter case, padding and how accents are stored."""
    choices = list(available)
    if name in choices:
        return name
    folded = _folded(name)
    matches = [choice for choice in choices if _folded(choice) == folded]
    if len(matches) > 1:
        raise FitlineError(
            f"The name {quoted(name)} fits {listing([quoted(match) for match in matches])}. "
            "Write it exactly as one of them."
        )
    return matches[0] if matches else None
