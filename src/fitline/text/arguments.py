"""Checking the value of one option."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NoReturn

from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def refuse(name: str, expected: str, value: object) -> NoReturn:
    shown = f"a {value.__name__}" if isinstance(value, type) else quoted(value)
    raise FitlineError(f"{name} must be {expected}, not {shown}.")


def choose(name: str, value: object, choices: Sequence[str]) -> str:
    """The choice that a value names, in any letter case and with - or a space for _."""
    spelt = str(value).casefold().replace("-", "_").replace(" ", "_")
    for choice in choices:
        if choice.casefold() == spelt:
            return choice
    refuse(name, listing(choices, last="or"), value)


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        refuse("level", "between 0 and 1, such as 0.95", level)
    return float(level)


def check_whole(name: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        refuse(name, f"a whole number from {least} to {most:,}", value)
    return int(value)
