"""Column names: how they are matched, and how repeated ones are told apart."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from fitline.data.reading.options import option
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted


def _folded(name: str) -> str:
    # NumPy's savetxt puts "#" before the first name.
    return unicodedata.normalize("NFC", " ".join(name.removeprefix("#").split()).casefold())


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


def distinct_names(written: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Number the repeats as x, x_2, x_3; also map each name involved to the name it shares."""
    uses = Counter(written)
    taken = set(written)
    last_suffix: dict[str, int] = {}
    names = []
    for name in written:
        own = name
        while name in last_suffix and own in taken:
            last_suffix[name] += 1
            own = f"{name}_{last_suffix[name]}"
        last_suffix.setdefault(name, 1)
        taken.add(own)
        names.append(own)
    return names, {own: name for own, name in zip(names, written, strict=True) if uses[name] > 1}


def refuse_repeated(wanted: Iterable[str], repeated: Mapping[str, str]) -> None:
    for name in wanted:
        if name in repeated:
            renamed = [quoted(own) for own, shared in repeated.items() if shared == repeated[name]]
            raise FitlineError(
                f"{len(renamed)} columns are named {quoted(repeated[name])}. Rename them, or give "
                f"{option('duplicates', 'rename')} to call them {listing(renamed)}."
            )
