"""Small pieces of English that messages share."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

MOST_LISTED = 10
_LONGEST_QUOTE = 60


def count(number: int, noun: str) -> str:
    """Write "1 row" or "1,200 rows"."""
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def percentile(quantile: float) -> str:
    """Write "median" or "90th percentile"."""
    if quantile == 0.5:
        return "median"
    rank = f"{100 * quantile:.10g}"
    endings = {} if rank in ("11", "12", "13") else {"1": "st", "2": "nd", "3": "rd"}
    return f"{rank}{endings.get(rank[-1], 'th')} percentile"


def most_listed(total: int) -> int:
    # "And 1 more" would take as much room as the item.
    return MOST_LISTED + (total == MOST_LISTED + 1)


def listing(items: Sequence[object], total: int | None = None, last: str = "and") -> str:
    """Write "4, 7 and 11", or the first few of `total` items "and 90 more"."""
    shown = [str(item) for item in items[: most_listed(len(items))]]
    hidden = (len(items) if total is None else total) - len(shown)
    if hidden > 0:
        shown.append(f"{hidden:,} more")
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def named_rows(noun: str, ids: Sequence[object], total: int) -> str:
    """Write "line 4" or "lines 4, 7 and 11"; `ids` may be just the first of `total`."""
    return f"{noun if total == 1 else noun + 's'} {listing(ids, total)}"


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or unicodedata.category(c) == "Zs" else repr(c)[1:-1] for c in text
    )


def quoted(text: object) -> str:
    """Put users' text in quotes, shortened if it is long."""
    shown = printable(str(text))
    return f"'{shown}'" if len(shown) <= _LONGEST_QUOTE else f"'{shown[:_LONGEST_QUOTE]}…'"


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """Return the choice that `name` most likely misspells."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(name.casefold()[:200], by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def folded_label(label: str) -> str:
    """What labels share that differ only in letter case, in width or in a final full stop."""
    folded = unicodedata.normalize("NFKC", label).casefold()
    return folded.removesuffix(".") or folded
