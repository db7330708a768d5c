"""A number for each level: a CASE for a few levels, and a join to a list of values for many."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

from fitline.data.blocks import Kind
from fitline.export.code import Coder, Snippet, written_out
from fitline.export.graph import Cells, Operation
from fitline.export.sql.arithmetic import Bounded
from fitline.export.sql.columns import read_key, spellings
from fitline.export.sql.text import literal, string

# A CASE tries its arms in turn for every row. SQLite joins at most 64 tables.
_FEW_ARMS, _MOST_ARMS, _MOST_JOINS = 20, 300, 50
# SQLite misjudges the length of a list past 32,767, and then scans it for every row.
_MOST_VALUES = 30_000
Literals = tuple[str, ...]


class Lookups:
    """DuckDB works out a key anew for each arm, so if one `has_long_case`, keys need names."""

    def __init__(self, code: Coder) -> None:
        self._code, self.has_long_case = code, False
        self._joined: dict[tuple[Literals, tuple[Literals, ...]], list[list[float]]] = {}

    def value(self, node: Operation, floats: Mapping[Operation, Bounded]) -> Bounded:
        """`floats` has those of the operands that are not text."""
        cells: Cells = node.detail
        keys = [
            floats[own].code
            if own in floats
            else read_key(self._code, own.detail, tells_gaps=_tells_gaps(cells, place))
            for place, own in enumerate(node.operands)
        ]
        literals = list(map(_literals, node.operands))
        numbers = {
            written: number
            for cell, number in cells.numbers.items()
            for written in product(*(own(value) for own, value in zip(literals, cell, strict=True)))
        }
        if not numbers:
            return Bounded.of(cells.otherwise)
        # A join's keys are written out, which would be too long for what is computed.
        is_plain = all(own.operation == "input" and own.detail.kind != Kind.DATE for own in floats)
        if len(numbers) > _MOST_ARMS and is_plain and len(self._joined) < _MOST_JOINS:
            found = self._join(keys, numbers, cells.otherwise)
        else:
            found = self._case(keys, numbers, cells.otherwise)
            self.has_long_case |= len(numbers) > _FEW_ARMS
        known = [n for n in (*numbers.values(), cells.otherwise) if not math.isnan(n)]
        grain = min(Bounded.of(number).grain for number in known)
        code = self._code("CAST({0} AS FLOAT8)", found, hint=cells.label)
        return Bounded(code, min(known), max(known), grain)

    def lists(self) -> list[str]:
        """What follows WITH."""
        found = []
        for at, ((keys, cells), columns) in enumerate(self._joined.items(), start=1):
            names = [f"key_{n}" for n in range(len(keys))]
            names += [f"value_{n}" for n in range(len(columns))]
            rows = [
                f"  ({', '.join([*cell, *map(literal, numbers)])})"
                for cell, *numbers in zip(cells, *columns, strict=True)
            ]
            found.append(f"levels_{at} ({', '.join(names)}) AS ({_values(rows)})")
        return found

    def joins(self) -> list[str]:
        return [
            f"LEFT JOIN levels_{at} ON "
            + " AND ".join(f"levels_{at}.key_{n} = {key}" for n, key in enumerate(keys))
            for at, (keys, _) in enumerate(self._joined, start=1)
        ]

    def _join(
        self, keys: Sequence[Snippet | str], numbers: Mapping[Literals, float], otherwise: float
    ) -> Snippet:
        """Terms with the same levels share one list."""
        shared = tuple(written_out(self._code("{0}", key)) for key in keys), tuple(numbers)
        columns = self._joined.setdefault(shared, [])
        columns.append(list(numbers.values()))
        value = f"levels_{list(self._joined).index(shared) + 1}.value_{len(columns) - 1}"
        return self._code(
            value if math.isnan(otherwise) else f"COALESCE({value}, {literal(otherwise)})"
        )

    def _case(
        self, keys: Sequence[Snippet | str], numbers: Mapping[Literals, float], otherwise: float
    ) -> Snippet:
        by_first = defaultdict[str, dict[Literals, float]](dict)
        for cell, number in numbers.items():
            by_first[cell[0]][cell[1:]] = number
        arms: list[Snippet | str] = []
        for first, rest in by_first.items():
            arms += [
                first,
                self._case(keys[1:], rest, otherwise) if keys[1:] else literal(rest[()]),
            ]
        line = "\n" + " " * (8 if keys[1:] else 10)
        form = "".join(f"{line}WHEN {{{at}}} THEN {{{at + 1}}}" for at in range(1, len(arms), 2))
        if not math.isnan(otherwise):
            form += f"{line}ELSE {literal(otherwise)}"
        return self._code(f"CASE {{0}}{form} END", keys[0], *arms)


def _values(rows: Sequence[str]) -> str:
    runs = (",\n".join(rows[at : at + _MOST_VALUES]) for at in range(0, len(rows), _MOST_VALUES))
    return " UNION ALL ".join(f"SELECT * FROM (VALUES\n{run}\n) AS listed" for run in runs)


def _tells_gaps(cells: Cells, place: int) -> bool:
    """Otherwise a gap is as good as any unknown label."""
    return any(cell[place] == "" for cell in cells.numbers)


def _literals(key: Operation) -> Callable[[Any], list[str]]:
    """What to compare a key with, for each value that it may have."""
    if key.operation == "input" and key.detail.is_text:
        texts = spellings(key.detail)
        return lambda value: list(map(string, texts[value]))
    return lambda value: [literal(float(value))]
