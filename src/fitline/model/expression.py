"""A fitted model as one expression, which the calculators and the exports print.

It is in the working basis, so it is as accurate as `Model.predict` at any origin and degree.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Kind, number_label
from fitline.design.tape import LEAVES, Step, Tape, perform
from fitline.design.tracing import Effect, Term, TracedRow
from fitline.model.state import State
from fitline.model.ties import ties_in_words
from fitline.model.weights import new_weights, weight_inputs
from fitline.numerics.distributions import t_multiplier
from fitline.numerics.types import Floats
from fitline.problem.traced import TracedCombination
from fitline.text.display import percent


@dataclass(frozen=True)
class Input:
    """A column to fill in. `kind` is "number", "date", "moment" or "category".

    A category that the formula also uses as a number has `numbers`, one for each level.
    `fill` stands in for an empty value. A weight that is no predictor is `optional`.
    A number that `is_flag` is only ever 0 or 1.
    """

    name: str
    kind: str
    start: float | str
    levels: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    low: float | None = None
    high: float | None = None
    span: str = ""
    fill: float | str | None = None
    optional: bool = False
    is_flag: bool = False


class Interval(NamedTuple):
    key: str
    label: str
    lower: int
    upper: int


@dataclass(frozen=True)
class Expression:
    """Whole numbers are places in `steps`.

    Attributes
    ----------
    tables
        "sum" and "length" steps take the sum, or the length, of the terms' rows in one of these.
    effects
        Those of absorbed factors, for "effect" steps. The calculators have none.
    refusals
        The first of these steps that is not a finite number says what is withheld, and why.
    remark
        Why an interval is lacking, if one is.
    """

    response: str
    response_kind: str
    inputs: list[Input]
    steps: list[Step]
    terms: list[Term]
    tables: dict[str, Floats]
    effects: list[Effect]
    prediction: int
    intervals: list[Interval]
    refusals: list[tuple[int, str]]
    remark: str

    def work_out(self) -> tuple[list[float], dict[str, Floats]]:
        """Each step's value at the inputs' starting values, and each table's weighted sum."""
        values, sums = list[float](), {}
        for operation, *arguments in self.steps:
            if operation not in LEAVES:
                value = perform(operation, *(values[at] for at in arguments))
            elif operation == "number":
                value = arguments[0]
            elif operation == "input":
                value = float(self.inputs[arguments[0]].start)
            elif operation == "level":
                given = self.inputs[arguments[0]]
                value = given.levels.index(str(given.start))
            else:
                total = sums[arguments[0]] = self._weighted_sum(arguments[0], values)
                value = float(total[0]) if operation == "sum" else math.hypot(*total)
            values.append(value)
        return values, sums

    def _weighted_sum(self, table: str, values: list[float]) -> Floats:
        places = np.array([values[term.row] for term in self.terms])
        rows = self.tables[table][np.nan_to_num(places).astype(np.intp)]
        # A level that training lacked has NaN for its row.
        with np.errstate(all="ignore"):
            return ([values[term.value] for term in self.terms] + places * 0) @ rows


def expression_of(
    state: State, level: float | None, start: Mapping[str, float | str] | None = None
) -> Expression:
    """`level` is the intervals'. The inputs open at `start`, or else at typical values.

    With no `level` it is for an export: it has no intervals, and may have absorbed effects.
    """
    if level is not None:
        state.refuse_absorbed("calculator")
    design, tape = state.design, Tape()
    inputs = [given for given in _inputs(state, start or {}) if level or not given.optional]
    numbers, codes = {}, {}
    for place, given in enumerate(inputs):
        if given.name in state.extents:
            numbers[given.name] = tape.record("input", place)
        if given.levels:
            codes[given.name] = tape.record("level", place)
    for name in design.request.absorbed_columns:
        codes[name] = tape.record("level", design.request.input_columns.index(name))
    row = TracedRow(design, tape, numbers, codes)

    combination = TracedCombination(state.combinations, row)
    total, doubt = combination.value(state.absorbed)
    fitted = tape.apply("unless", total, doubt)
    inverse = design.inverse
    undo, errors = design.way_back, state.error_model
    response, prediction = (
        undo.column,
        undo(fitted) if errors is None else errors.mean(fitted, undo),
    )
    refusals = [
        *((s, f"No prediction: training had no such level of {n}.") for n, s in row.unseen.items()),
        (total, "No prediction: a term is undefined for these values."),
        (fitted, f"No prediction: these values break a tie: {ties_in_words(state.estimate)}."),
        (prediction, f"No prediction: no value of {response} corresponds to it."),
    ]

    # Both the standard error and a new row's variance are in units of sigma.
    intervals, remark = [], ""
    if level is None:
        remark = "No interval was asked for."
    elif state.uncertainty.root is None:
        remark = f"There are no intervals: {state.uncertainty.reason}."
    elif (error := combination.std_err()) is None:
        remark = "The model is too large to carry its intervals here: use fitline predict."
    else:
        if state.uncertainty.cov != "classical":
            error = combination.unless_undefined(error)
            refusals.append((error, "No interval: the robust variance is undefined here."))
        variance: Any = 1
        weights = state.cleaning.weights
        if weights is not None and state.quantile is None:
            # 1 / weight, written so that it is undefined at zero and below.
            weight = new_weights(state, numbers, fitted)
            variance = (np.sqrt(weight) / weight) ** 2
            refusals.append((variance, f"No prediction interval: {weights} must be above zero."))
        width = state.error_unit * float(t_multiplier(level, state.uncertainty.df))
        for name, known in row.known.items():
            if errors is not None and name in errors.unseen:
                error = np.sqrt(error**2 + (1 - known) * errors.unseen[name])
        if errors is not None and errors.drift is not None:
            error = np.sqrt(error**2 + errors.drift.variance(numbers[errors.drift.column]))
        spreads = {"prediction": np.sqrt(error**2 + variance)} if state.quantile is None else {}
        if state.uncertainty.freedom is None:
            spreads["confidence"] = error
        else:
            remark = "A confidence interval has degrees of freedom of its own: use fitline predict."
        for key, spread in spreads.items():
            title = f"{percent(level)} {key} interval"
            margin = spread * width
            if errors is None:
                lower, upper = undo.interval(prediction, fitted - margin, fitted + margin)
            elif key == "prediction":
                lower, upper = errors.prediction_interval(fitted, spread**2, level, undo)
            else:
                lower, upper = errors.confidence_interval(fitted, margin, undo)
            intervals.append(Interval(key, title, lower.place, upper.place))
            if undo.curved:
                refusals.append((lower, f"The {title} has no lower limit."))
                refusals.append((upper, f"The {title} has no upper limit."))

    return Expression(
        response=response,
        response_kind=_kind(state, response) if inverse else "number",
        inputs=inputs,
        steps=tape.steps,
        terms=row.terms,
        tables=row.tables,
        effects=row.effects,
        prediction=prediction.place,
        intervals=intervals,
        refusals=[(step.place, why) for step, why in refusals],
        remark=remark,
    )


def _kind(state: State, name: str) -> str:
    if state.cleaning.wanted[name] != Kind.DATE:
        return "number"
    extent = state.extents[name]
    whole = extent.low % 1 == extent.high % 1 == 0 and extent.high - extent.low > 1
    return "date" if whole else "moment"


def _inputs(state: State, start: Mapping[str, float | str]) -> Iterator[Input]:
    for name in state.design.request.predictor_columns:
        if name in state.design.levels:
            yield _category_input(state, name, start.get(name))
        else:
            yield _numeric_input(state, name, start.get(name))
    if state.uncertainty.root is not None and state.quantile is None:
        for name in weight_inputs(state):
            yield Input(name, "number", state.extents[name].typical[1], optional=True)


def _category_input(state: State, name: str, start: float | str | None) -> Input:
    levels, fill = state.design.levels[name], state.cleaning.fills.get(name)
    if start is None:
        start = state.typical_levels[name]
    numbers = tuple(map(float, levels)) if name in state.extents else ()
    if isinstance(fill, float):
        fill = number_label(fill)
    return Input(name, "category", start, levels, numbers, fill=fill if fill in levels else None)


def _numeric_input(state: State, name: str, start: float | str | None) -> Input:
    extent, kind = state.extents[name], _kind(state, name)
    low, high = extent.low, extent.high
    if start is None:
        start = extent.typical[1]
        if kind != "number":
            # A whole day or second, as it would be typed.
            parts = 1 if kind == "date" else 86_400
            start = min(max(round(start * parts) / parts, low), high)
    ends = [low, high]
    if kind == "number" and low < high:
        places = max(0, 4 - math.floor(math.log10(high / 2 - low / 2)))
        ends = [round(end, places) for end in ends]
    elif kind == "moment":
        ends = [round(end * 86_400) / 86_400 for end in ends]
    # The ends as they are printed count as inside the range.
    low, high = min(low, ends[0]), max(high, ends[1])
    span = " to ".join(map(number_label if kind == "number" else Kind.DATE.show, ends))
    return Input(
        name, kind, start, low=low, high=high, span=span, fill=state.cleaning.fills.get(name)
    )
