"""The prediction as one SELECT that runs unchanged on SQLite, DuckDB and PostgreSQL."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fitline.export.code import Coder, Names, assignments
from fitline.export.graph import Operation, in_order
from fitline.export.sql.arithmetic import Bounded
from fitline.export.sql.columns import FIXED, read_float
from fitline.export.sql.functions import COMPARISONS, Functions
from fitline.export.sql.lookups import Lookups
from fitline.export.sql.stages import staged
from fitline.export.sql.text import table_name
from fitline.text.errors import Note
from fitline.text.wording import printable, quoted

if TYPE_CHECKING:
    from fitline.model.intake import Intake

_HEAD = [
    "Written by fitline, for SQLite, DuckDB and PostgreSQL.",
    "The prediction is NULL where the model has none; no value causes an error.",
]


class _Use(NamedTuple):
    """`saturates` if what uses the node can make a number of an infinite value."""

    node: Operation
    saturates: bool


def sql_query(
    prediction: Operation, intakes: Sequence[Intake], about: Sequence[str], table: str
) -> tuple[str, list[Note]]:
    source, code, notes = table_name(table), Coder(), list(_unspellable(intakes))
    lookups = Lookups(code)
    result = _value(prediction, code, lookups).code
    if isinstance(result, str):
        result = code("CAST({0} AS FLOAT8)", result)
    steps = assignments(result, Names(), columns=False)
    if steps[1:] or lookups.has_long_case:
        steps = assignments(result, Names(), columns=True)
    lines = [f"-- {printable(line)}" for line in (*about, *_HEAD, *(note.text for note in notes))]
    if lists := lookups.lists():
        lines.append(f"WITH {', '.join(lists)}")
    lines.append(f"SELECT data.*, {staged(steps)} AS prediction")
    lines += [f"FROM {source} AS data", f"CROSS JOIN {FIXED}", *lookups.joins()]
    return "\n".join([*lines, ""]), notes


def _value(prediction: Operation, code: Coder, lookups: Lookups) -> Bounded:
    values, last = dict[_Use, Bounded](), _Use(prediction, saturates=False)
    for use in in_order(last, _operands):
        node, functions = use.node, Functions(code, use.saturates)
        operands = [values[own] for own in _operands(use)]
        if node.operation == "number":
            values[use] = functions.number(node.detail)
        elif node.operation == "input":
            values[use] = read_float(code, node.detail)
        elif node.operation == "lookup":
            values[use] = lookups.value(node, {own.node: values[own] for own in _operands(use)})
        elif node.operation in COMPARISONS:
            values[use] = functions.compare(node.operation, *operands)
        else:
            values[use] = getattr(functions, node.operation)(*operands)
    return values[last]


def _operands(use: _Use) -> list[_Use]:
    """Those that are floats."""
    return [
        _Use(operand, _absorbs_infinity(use, place))
        for place, operand in enumerate(use.node.operands)
        if not (operand.operation == "input" and operand.detail.is_text)
    ]


def _absorbs_infinity(use: _Use, place: int) -> bool:
    operation, operands = use.node.operation, use.node.operands
    if operation in ("unless", "lookup", "sin", "cos"):
        return False
    if operation in (*COMPARISONS, "minimum", "maximum", "exp", "expm1"):
        return True
    if operation in ("divide", "power") and place == 1:
        return True
    if operation == "power" and (operands[1].constant or 0) < 0:
        return True
    # Infinity times zero is undefined.
    return use.saturates and not (operation == "multiply" and operands[1].constant == 0)


def _unspellable(intakes: Sequence[Intake]) -> Iterator[Note]:
    for intake in intakes:
        if any("\0" in level for level in intake.keys):
            yield Note(
                f"SQL cannot spell the NUL character, so the labels of {quoted(intake.name)} that "
                "hold one count as unknown. Rename them, or export as Python."
            )
