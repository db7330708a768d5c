"""The settings that follow a call's first argument, matched by place or by name as in R."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fitline.design.dates import days_of
from fitline.design.formula.syntax import Call, Literal, Negation, Node, Vector, label
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted


class CallOptions:
    """`names` are in R's order, and `usage` shows a right call to whoever wrote a wrong one."""

    def __init__(self, call: Call, names: Sequence[str], usage: str) -> None:
        self._call, self._usage = call, usage
        if not 0 < len(call.arguments) <= 1 + len(names):
            raise self.refusal(f"it takes a column, and then {listing(list(names))}")
        # Python's users write boundary_knots for Boundary.knots.
        spellings = {name.lower(): name for name in names}
        self._given = dict(zip(names, call.arguments[1:], strict=False))
        for key, value in call.keywords:
            name = spellings.get(key.lower().replace("_", "."))
            if name is None:
                raise self.refusal(f"it has no option {quoted(key)}, only {', '.join(names)}")
            if name in self._given:
                raise self.refusal(f"{name} is given twice")
            self._given[name] = value

    def refusal(self, problem: str) -> FitlineError:
        term = quoted(label(self._call))
        return FitlineError(f"Cannot read {term}: {problem}. Write {self._usage}.")

    def values(self, name: str) -> tuple[Any, ...] | None:
        """A list's items, or a lone value as a list of one; None if the option is not given."""
        node: Node | None = self._given.get(name)
        match node:
            case None:
                return None
            case Vector(values):
                return values
            case Literal(value):
                return (value,)
            case Negation(Literal(int() | float() as value)):
                return (-value,)
        raise self.refusal(f"{name} must be written out, not computed")

    def numbers(self, name: str) -> list[float] | None:
        """In rising order. A date in quotes counts in days, as its column does."""
        values = self.values(name)
        if values is None:
            return None
        numbers = [days_of(value) if isinstance(value, str) else value for value in values]
        if any(number is None or isinstance(number, bool) for number in numbers):
            raise self.refusal(f"{name} takes numbers, or dates such as '2020-03-01'")
        return sorted(float(number) for number in numbers if number is not None)

    def whole(self, name: str, least: int, most: int) -> int | None:
        match self.values(name):
            case None:
                return None
            case (int() | float() as value,) if least <= value <= most and value == int(value):
                return int(value)
        raise self.refusal(f"{name} must be a whole number from {least} to {most:,}")

    def flag(self, name: str, default: bool) -> bool:
        match self.values(name):
            case None:
                return default
            case (0 | 1 as value,):
                return bool(value)
        raise self.refusal(f"{name} must be True or False")
