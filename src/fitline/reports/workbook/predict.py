"""The sheet where typing inputs gives a prediction, and the sheets of formulas behind it."""

from __future__ import annotations

import math

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from fitline.data.writing.excel import EPOCH
from fitline.design.formula.syntax import label
from fitline.design.tape import LEAVES
from fitline.model.expression import Expression, Input
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.reports.workbook.sheets import (
    Book,
    Cell,
    CellFormula,
    Worksheet,
    column_title,
    date_style,
    fitted_style,
    width_for,
)
from fitline.text.display import UNDEFINED

_FIRST_INPUT, _FIRST_STEP, _FIRST_TERM = 10, 2, 3
_OPERATIONS = {
    "add": "{0}+{1}",
    "subtract": "{0}-{1}",
    "multiply": "{0}*{1}",
    "divide": "{0}/{1}",
    # Spreadsheets differ on 0^0 and on the roots of negative numbers.
    "power": "IF({1}=0,1+0*{0},IF(AND({0}<0,{1}<>INT({1})),NA(),{0}^{1}))",
    "negative": "-{0}",
    "absolute": "ABS({0})",
    "sqrt": "SQRT({0})",
    "exp": "EXP({0})",
    "expm1": "IF(ABS({0})<0.0001,{0}+{0}^2/2+{0}^3/6,EXP({0})-1)",
    "log": "LN({0})",
    "log10": "LOG10({0})",
    "log1p": "IF(ABS({0})<0.0001,{0}-{0}^2/2+{0}^3/3,LN(1+{0}))",
    "log2": "LOG({0},2)",
    "sin": "SIN({0})",
    "cos": "COS({0})",
    "floor": "INT({0})",
    "less": "IF({0}<{1},1,0)",
    "less_equal": "IF({0}<={1},1,0)",
    "greater": "IF({0}>{1},1,0)",
    "greater_equal": "IF({0}>={1},1,0)",
    "equal": "IF({0}={1},1,0)",
    "not_equal": "IF({0}<>{1},1,0)",
    "minimum": "MIN({0},{1})",
    "maximum": "MAX({0},{1})",
    "unless": "IF({1}<=1,{0},NA())",
}


def write_calculator(book: Book, sheet: Worksheet, state: State, expression: Expression) -> None:
    values, sums = expression.work_out()
    workings, terms = book.sheet("Workings"), book.sheet("Terms")
    levels = _write_levels(book, expression)
    spans = _write_terms(terms, expression, values, sums)
    _write_workings(workings, state, expression, values, levels, spans)
    names = [column_title(state, given.name) for given in expression.inputs]
    sheet.lay_out([width_for(names, 26), 24, 20, 20, 34], ruled=False)
    sheet.grid.set_landscape()
    _write_answer(sheet, state, expression, values)
    if expression.inputs:
        titles = (Cell(title, "right") for title in ("Value", "Lowest fitted", "Highest fitted"))
        sheet.add("Input", *titles, Cell("Check", "indent"), style="header")
        sheet.grid.freeze_panes(sheet.rows, 0)
        sheet.grid.set_selection(sheet.rows, 1, sheet.rows, 1)
    for place, given in enumerate(expression.inputs):
        _write_input(sheet, state, given, levels.get(place))


def _step(place: int) -> str:
    return f"Workings!$B${_FIRST_STEP + place}"


def _level_column(column: str, rows: range) -> str:
    return f"Levels!${column}${rows[0]}:${column}${rows[-1]}"


def _write_answer(
    sheet: Worksheet, state: State, expression: Expression, values: list[float]
) -> None:
    dated = date_style(state, expression.response)
    # The residuals' size says nothing of the digits of a response that was transformed back.
    plain = expression.response == label(state.design.request.response)
    style = dated or (fitted_style(state) if plain else "number")

    def result(name: str, place: int, column: str, look: str = "") -> Cell:
        sheet.book.file.define_name(name, f"=Predict!${column}${sheet.rows + 1}")
        at = _step(place)
        shown, value = (f"{at}+{EPOCH}", values[place] + EPOCH) if dated else (at, values[place])
        text = f'IF(ISNUMBER({at}),{shown},"{UNDEFINED}")'
        formula = CellFormula(text, value if math.isfinite(value) else UNDEFINED)
        return Cell(formula, f"{style} right {look}")

    zone = " (UTC)" if expression.response_kind == "moment" else ""
    centre = state.centre(turned_back=True)
    what = "" if state.quantile is None else f"the {centre} of "
    sheet.add(f"Predict {what}{column_title(state, expression.response)}{zone}", style="title")
    sheet.add("Change the yellow cells, and the formulas work out the rest.", style="quiet")
    sheet.add()
    sheet.add(
        Cell("Prediction", "answer"), result("prediction", expression.prediction, "B", "answer")
    )
    if expression.intervals and state.quantile is not None:
        sheet.add(f"The {centre} has no prediction interval.", style="quiet")
    for key, title, lower, upper in expression.intervals:
        ends = result(f"{key}_lower", lower, "B"), result(f"{key}_upper", upper, "C")
        meaning = "for one new row" if key == "prediction" else f"for the {centre} of such rows"
        sheet.add(title, *ends, Cell(meaning, "quiet indent"))
    if not expression.intervals:
        sheet.add(expression.remark, style="quiet")
        sheet.add()
    sheet.book.file.define_name("note", f"=Predict!$A${sheet.rows + 1}")
    sheet.add(_note(expression, values), style="warning")
    sheet.add()


def _note(expression: Expression, values: list[float]) -> CellFormula:
    """The first reason to doubt the prediction. The reasons' own words are in the workings."""
    checks = f"E{_FIRST_INPUT}:E{_FIRST_INPUT + len(expression.inputs)}"

    def if_any(word: str, text: str, otherwise: str) -> str:
        return f'IF(SUMPRODUCT(--(LEFT({checks},{len(word)})="{word}"))>0,"{text}",{otherwise})'

    text = if_any("Empty", "An input is empty, so it was imputed.", '""')
    text = if_any(
        "Outside", "An input is outside the training range: this is an extrapolation.", text
    )
    for place, _ in reversed(expression.refusals):
        text = f"IF(ISNUMBER({_step(place)}),{text},Workings!$C${_FIRST_STEP + place})"
    text = if_any("Needs", "No prediction: see the column Check.", text)
    return CellFormula(
        text, next((why for at, why in expression.refusals if not math.isfinite(values[at])), "")
    )


def _write_input(sheet: Worksheet, state: State, given: Input, levels: range | None) -> None:
    at, name = f"B{sheet.rows + 1}", column_title(state, given.name)
    if given.kind == "moment":
        name += " (UTC)"
    rule: dict[str, object]
    if levels is not None:
        known = _level_column("B", levels)
        check = f'IF(SUMPRODUCT(--EXACT({known},{at}))=1,"","Needs a level from the list")'
        cells = [Cell(given.start, "input text"), Cell(None), Cell(None)]
        rule = {"validate": "list", "source": f"={known}"}
    else:
        style = date_style(state, given.name)
        offset = EPOCH if style else 0
        start, low, high = (
            None if value is None else float(value) + offset
            for value in (given.start, given.low, given.high)
        )
        look, row = style or "number", sheet.rows + 1
        cells = [
            Cell(start, f"input {look}"),
            Cell(low, f"quiet {look}"),
            Cell(high, f"quiet {look}"),
        ]
        outside = f'IF(OR({at}<C{row},{at}>D{row}),"Outside the training range","")'
        check = f'IF(ISNUMBER({at}),{outside},"Needs a {"date" if style else "number"}")'
        rule = {"validate": "custom", "value": f"=ISNUMBER({at})"}
        if given.is_flag:
            rule = {"validate": "list", "source": [0, 1]}
    if given.optional:
        name, check = f"{name} (weight)", '""'
    elif given.fill is not None:
        check = f'IF(ISBLANK({at}),"Empty, so imputed",{check})'
    advice = "Choose a level from the list." if levels else "Type a number or a date."
    if given.is_flag:
        advice = "Choose 1 for true, or 0 for false."
    sheet.grid.data_validation(sheet.rows, 1, sheet.rows, 1, rule | {"error_message": advice})
    sheet.add(name, *cells, Cell(CellFormula(check, ""), "warning indent"))


def _write_levels(book: Book, expression: Expression) -> dict[int, range]:
    """Returns the rows of each category's levels, by its place among the inputs."""
    categories = {at: given for at, given in enumerate(expression.inputs) if given.levels}
    if not categories:
        return {}
    sheet, found = book.sheet("Levels"), {}
    sheet.lay_out([24, 32, 12, 12])
    sheet.add(
        "Column", "Level", Cell("Place", "right"), Cell("As a number", "right"), style="header"
    )
    for at, given in categories.items():
        found[at] = range(sheet.rows + 1, sheet.rows + 1 + len(given.levels))
        for place, level in enumerate(given.levels):
            sheet.add(given.name, Cell(level, "text"), place, *given.numbers[place : place + 1])
    return found


def _write_terms(
    sheet: Worksheet, expression: Expression, values: list[float], sums: dict[str, Floats]
) -> dict[str, str]:
    """A row for each working column. Returns the cells of each table's weighted sums."""
    labels = [text for term in expression.terms for text in term.row_labels]
    table = np.hstack(list(expression.tables.values()))
    first, last = _FIRST_TERM, _FIRST_TERM + len(table) - 1
    titles, totals, spans = [], list[CellFormula](), {}
    for name, total in sums.items():
        letters = [xl_col_to_name(2 + len(totals) + place) for place in range(len(total))]
        spans[name] = f"Terms!{letters[0]}2:{letters[-1]}2"
        for place, (letter, value) in enumerate(zip(letters, total.tolist(), strict=True), start=1):
            titles.append(f"{name.title()} {place}" if len(total) > 1 else name.title())
            cells = f"$B${first}:$B${last},{letter}{first}:{letter}{last}"
            totals.append(CellFormula(f"SUMPRODUCT({cells})", value))
    sheet.lay_out([width_for(labels, 34), *[14] * (1 + len(titles))])
    sheet.grid.freeze_panes(2, 2)
    header = (Cell(title, "right") for title in ("Value", *titles))
    sheet.add("Term, shifted and scaled for accuracy", *header, style="header")
    sheet.add("Sum of value × column", None, *totals, style="bold")
    for term in expression.terms:
        for row, row_label in enumerate(term.row_labels, start=sheet.rows + 1 - first):
            text, value = _step(term.value), values[term.value] if values[term.row] == row else 0
            if term.keys:
                text = f"IF({_step(term.row)}={row},{text},0)"
            sheet.add(
                row_label, CellFormula(text, value), *(x or None for x in table[row].tolist())
            )
    return spans


def _write_workings(
    sheet: Worksheet,
    state: State,
    expression: Expression,
    values: list[float],
    levels: dict[int, range],
    spans: dict[str, str],
) -> None:
    titles = {term.value: f"Term: {term.label}" for term in expression.terms}
    for _, title, lower, upper in expression.intervals:
        titles |= {lower: f"{title}, lower", upper: f"{title}, upper"}
    titles[expression.prediction] = "Prediction"
    refusals = dict(reversed(expression.refusals))
    sheet.lay_out([40, 20, 70])
    sheet.add("Step", Cell("Value", "right"), Cell("If it is undefined", "indent"), style="header")
    for place, (operation, *arguments) in enumerate(expression.steps):
        title, text = operation, ""
        if operation not in LEAVES:
            text = _OPERATIONS[operation].format(*(f"B{_FIRST_STEP + at}" for at in arguments))
        elif operation in ("sum", "length"):
            title, cells = f"{operation} of {arguments[0]}", spans[arguments[0]]
            text = f"SUM({cells})" if operation == "sum" else f"SQRT(SUMSQ({cells}))"
        elif operation != "number":
            at = arguments[0]
            title = f"{operation.title()}: {expression.inputs[at].name}"
            text = _reading(state, expression.inputs[at], at, levels.get(at), operation == "level")
        else:
            titles.pop(place, None)
        content = CellFormula(text, values[place]) if text else values[place]
        why = Cell(refusals.get(place), "quiet indent")
        sheet.add(titles.get(place, title), Cell(content, "number"), why)


def _reading(state: State, given: Input, place: int, levels: range | None, as_level: bool) -> str:
    """The formula for an input's number, or for the place of its level."""
    at, fill = f"Predict!B{_FIRST_INPUT + place}", given.fill
    if levels is None:
        shift = f"-{EPOCH}" if date_style(state, given.name) else ""
        text = f"IF(ISNUMBER({at}),{at}{shift},NA())"
    else:
        # Excel's = and its lookups ignore case, and the lookups take * and ? for wildcards.
        matches = f"EXACT({_level_column('B', levels)},{at})"
        wanted = _level_column("C" if as_level else "D", levels)
        text = f"IF(SUMPRODUCT(--{matches})=1,SUMPRODUCT({matches}*{wanted}),NA())"
        fill = given.levels.index(str(fill)) if fill is not None and as_level else fill
    return text if fill is None else f"IF(ISBLANK({at}),{repr(float(fill)).upper()},{text})"
