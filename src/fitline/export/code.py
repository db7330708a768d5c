"""Pieces of source text, in SQL or Python, and which of them must be given names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from string import Formatter
from typing import NamedTuple

from fitline.export.graph import in_order

SUM, PRODUCT, ATOM = range(3)
"""How tightly a piece binds."""
# SQLite's parser has a stack of 100, and its trees and DuckDB's a height of 1,000.
_MOST_NESTED, _MOST_HEIGHT = 7, 150


@dataclass(frozen=True, eq=False)
class Snippet:
    """Each part is text, or an operand with the binding that spares it parentheses.

    `hint` is what to call it, if it comes to need a name. It `reads` if it is a column's value.
    """

    parts: tuple[str | tuple[Snippet, int], ...]
    binding: int
    hint: str
    reads: bool = False

    @property
    def operands(self) -> list[Snippet]:
        return [part[0] for part in self.parts if not isinstance(part, str)]


class Coder:
    """Makes pieces. Equal ones are the same object, so that each is worked out once."""

    def __init__(self) -> None:
        self._made: dict[object, Snippet] = {}

    def __call__(
        self, form: str, *operands: Snippet | str, binding: int = ATOM, hint: str = ""
    ) -> Snippet:
        """In `form`, `{0:1}` is the first operand, where it must bind like a `PRODUCT`.

        Users' text goes in as an operand, never in the form.
        """
        parts: list[str | tuple[Snippet, int]] = []
        for text, place, needed, _ in Formatter().parse(form):
            parts.append(text)
            if place is not None:
                operand = operands[int(place)]
                parts.append(operand if isinstance(operand, str) else (operand, int(needed or SUM)))
        return self._joined(parts, binding, hint)

    def _joined(
        self, parts: Iterable[str | tuple[Snippet, int]], binding: int = ATOM, hint: str = ""
    ) -> Snippet:
        own = tuple(filter(None, parts))
        return self._made.setdefault(own, Snippet(own, binding, hint))

    def reading(self, code: Snippet, column: str) -> Snippet:
        """The same text, marked as the value of a column."""
        return self._made.setdefault(code, replace(code, hint=column, reads=True))

    def sum(
        self, terms: Sequence[Snippet | str], indent: str, *, enclosed: bool = False
    ) -> Snippet:
        """A term to a line."""
        parts: list[str | tuple[Snippet, int]] = []
        for term in terms:
            parts += [f"\n{indent}+ ", term if isinstance(term, str) else (term, PRODUCT)]
        if enclosed:
            return self._joined([f"(\n{indent}", *parts[1:], f"\n{indent[4:]})"], ATOM, "total")
        return self._joined(parts[1:], SUM, "total")


class Assignment(NamedTuple):
    """`needs` are the names in `text`."""

    name: str
    text: str
    needs: frozenset[str]


class _Printed(NamedTuple):
    text: str
    needs: frozenset[str]
    binding: int = ATOM
    nesting: int = 0
    height: int = 0


class Names:
    """Distinct names in lower-case ASCII. Each ends in a number, so none is a keyword."""

    def __init__(self) -> None:
        self._uses = Counter[str]()

    def like(self, hint: str) -> str:
        stem = "_".join(re.findall("[a-z0-9]+", hint.lower()))[:30].lstrip("0123456789_") or "v"
        self._uses[stem] += 1
        return f"{stem}_{self._uses[stem]}"


def assignments(result: Snippet, names: Names, *, columns: bool) -> list[Assignment]:
    """Name what is used twice or nests too deeply, and `columns`. The last is `prediction`."""
    order = in_order(result, lambda code: code.operands)
    uses = Counter(operand for code in order for operand in code.operands)
    printed, found = dict[Snippet, _Printed](), []
    for code in order:
        own = printed[code] = _printed(code, printed)
        is_deep = own.nesting > _MOST_NESTED or own.height > _MOST_HEIGHT
        if code is result:
            found.append(Assignment("prediction", own.text, own.needs))
        elif uses[code] > 1 or is_deep or (columns and code.reads):
            name = names.like(code.hint)
            found.append(Assignment(name, own.text, own.needs))
            printed[code] = _Printed(name, frozenset([name]))
    return found


def written_out(result: Snippet) -> str:
    """With no names, however often a piece is repeated."""
    printed = dict[Snippet, _Printed]()
    for code in in_order(result, lambda code: code.operands):
        printed[code] = _printed(code, printed)
    return printed[result].text


def _printed(code: Snippet, printed: dict[Snippet, _Printed]) -> _Printed:
    texts, needs, nesting, height = list[str](), set[str](), 0, 0
    for part in code.parts:
        if isinstance(part, str):
            texts.append(part)
            continue
        operand = printed[part[0]]
        is_loose = operand.binding < part[1]
        nesting = max(nesting, operand.nesting + (is_loose or bool(texts)))
        height = max(height, operand.height)
        needs |= operand.needs
        texts.append(f"({operand.text})" if is_loose else operand.text)
    height += max(len(code.operands), 1)
    return _Printed("".join(texts), frozenset(needs), code.binding, nesting, height)
