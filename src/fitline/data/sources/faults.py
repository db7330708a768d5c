"""Cells that cannot be read as they were asked for, and what to tell the user about them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Kind
from fitline.data.reading.cells import number_parts, tidied
from fitline.data.reading.hint import Hint
from fitline.data.reading.options import option
from fitline.data.reading.speller import NOTHING_ELSE
from fitline.data.reading.spelling import Spelling, other_mark
from fitline.numerics.types import Integers
from fitline.text.errors import UnusableRows
from fitline.text.wording import MOST_LISTED, printable, quoted

_TOP_ROWS = 3


class Fault(NamedTuple):
    """`rows` count from the top of a chunk, and `cells` holds what each has, if that is news."""

    column: str
    rows: Integers
    cells: Any
    problem: str
    remedy: str
    is_stray: bool = False

    def only(self, chosen: Integers) -> Fault:
        cells = None if self.cells is None else self.cells[chosen]
        return self._replace(rows=self.rows[chosen], cells=cells)

    def refusal(self, positions: Integers) -> UnusableRows:
        cells = [] if self.cells is None else [quoted(cell) for cell in self.cells[:MOST_LISTED]]
        return UnusableRows(
            self.problem, positions.tolist(), cells, self.remedy, self.column, self.is_stray
        )


def doubtful(name: str, kind: Kind, rows: Integers, text: Any) -> Fault:
    column = f"Column {quoted(name)} does not show whether"
    if kind is Kind.DATE:
        orders = [option("date_order", order) for order in ("dmy", "mdy", "ymd")]
        problem = f"{column} the day, the month or the year comes first"
        return Fault(name, rows, text[rows], problem, "Give {}, {} or {}.".format(*orders))
    problem = f"{column} a mark starts decimals or groups thousands"
    remedy = f"Name the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}."
    return Fault(name, rows, text[rows], problem, remedy)


def stray(
    name: str, kind: Kind, spelling: Spelling, hint: Hint, rows: Integers, text: Any
) -> Fault:
    first = tidied(text[int(rows[0])])[:100]
    parts = number_parts(first) if kind is Kind.NUMBER else None
    unit, trained = spelling.unit, hint.about("unit", name)
    problem, remedy = f"Column {quoted(name)} has text that is not a {kind.value}", "Fix the cell."
    if parts is None:
        term = printable(name if name.isidentifier() else f"`{name}`")
        remedy = f"Fix the cell, or give {option('missing', first)} if it means no value."
        if not hint.predicting:
            remedy += f" Write C({term}) if the column holds categories."
        if not hint.predicting and rows[0] < _TOP_ROWS:
            remedy += " A line of a file that is not data can be left out with skip."
    elif parts[1] not in ("", trained) and hint.predicting and (trained or not unit):
        was = f"was in {quoted(trained)}" if trained else "had no unit"
        problem = f"In training, column {quoted(name)} {was}, but it is in {quoted(parts[1])}"
        remedy = "Write the values as they were in training."
    elif parts[1] != unit:
        problem = _lacks_usual_unit(name, unit)
    elif other_mark(spelling.decimal) in parts[0]:
        mark = spelling.decimal
        problem = f"Column {quoted(name)} does not follow the table's decimal mark {quoted(mark)}"
        remedy = f"Fix the cell, or give {option('decimal', other_mark(mark))}."
    return Fault(name, rows, text[rows], problem, remedy, is_stray=True)


def without_unit(name: str, unit: str, rows: Integers, numbers: Any) -> Fault:
    problem = _lacks_usual_unit(name, unit)
    return Fault(name, rows, numbers[rows], problem, "Fix the cell.", is_stray=True)


def _lacks_usual_unit(name: str, unit: str) -> str:
    usual = f"are in {quoted(unit)}" if unit else "have no unit"
    return f"Most numbers in column {quoted(name)} {usual}, but not"


def of_other_kind(name: str, kind: Kind, rows: Integers, values: Any) -> Fault:
    found, needed = ("numbers", "dates") if kind is Kind.DATE else ("dates", "numbers")
    problem = f"Column {quoted(name)} must hold {needed}, but has {found}"
    return Fault(name, rows, values[rows], problem, f"Give it as {needed}.")


def nested(name: str, rows: Integers, values: Any) -> Fault:
    problem = f"Column {quoted(name)} holds neither real numbers, dates nor text"
    return Fault(name, rows, values[rows], problem, "Convert it, or leave it out.")


def sentinel(name: str, code: float, rows: Integers) -> Fault:
    shown = code
    if code.is_integer() and abs(code) < 1e11:
        shown = int(code)
    elif abs(code) < 1e38 and float(np.float32(code)) == code:
        # A code that was stored in single precision is named as it was typed.
        shown = float(str(np.float32(code)))
    return Fault(
        name,
        rows,
        None,
        f"Column {quoted(name)} holds {shown}, far from its other values,",
        f"If that stands for a missing value, give {option('missing', shown)}; if it is a true "
        f"one, give {option('missing', NOTHING_ELSE)}.",
    )
