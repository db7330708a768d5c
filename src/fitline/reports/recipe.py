"""One description of a prediction, from which the page's calculator and Excel's formulas come.

It is in the working basis, so it is as accurate as `Model.predict` at any origin and degree.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.design.encoder import Evaluation, cell_shape
from fitline.design.expressions import evaluate
from fitline.design.formula.syntax import Node, label
from fitline.design.slots import Slot
from fitline.effects.contrasts import Setting, typical_row
from fitline.model.state import State
from fitline.numerics.types import Floats, Integers
from fitline.reports.tape import LEAVES, Step, Tape, Traced, perform
from fitline.text.display import percent

MOST_NUMBERS = 250_000
"""The most that the covariance may take up in a report."""


@dataclass(frozen=True)
class Input:
    """A column to fill in. `kind` is "number", "date", "moment" or "category".

    A category that the formula also uses as a number has `numbers`, one for each level.
    `fill` stands in for an empty value. A weight that is no predictor is `optional`.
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


class Term(NamedTuple):
    """The step `value` multiplies one of `size` rows of each table: the one that step `row` is."""

    label: str
    value: int
    row: int
    size: int


class Interval(NamedTuple):
    key: str
    label: str
    lower: int
    upper: int


@dataclass(frozen=True)
class Recipe:
    """Whole numbers are places in `steps`.

    Attributes
    ----------
    tables
        "sum" and "length" steps take the sum, or the length, of the terms' rows in one of these.
    refusals
        The first of these steps that is not a finite number says what is withheld, and why.
    remark
        Why there are no intervals, if there are none.
    """

    response: str
    response_kind: str
    inputs: list[Input]
    steps: list[Step]
    terms: list[Term]
    tables: dict[str, Floats]
    prediction: int
    intervals: list[Interval]
    refusals: list[tuple[int, str]]
    remark: str

    def work_out(self) -> tuple[list[float], dict[str, Floats]]:
        """Each step's value at the inputs' starting values, and each table's weighted sum."""
        values, sums = list[float](), {}
        for operation, *arguments in self.steps:
            if operation not in LEAVES:
                values.append(perform(operation, *(values[at] for at in arguments)))
            elif operation == "number":
                values.append(arguments[0])
            elif operation in ("input", "level"):
                given = self.inputs[arguments[0]]
                level = operation == "level"
                values.append(given.levels.index(str(given.start)) if level else float(given.start))
            else:
                rows = self.tables[arguments[0]][[int(values[term.row]) for term in self.terms]]
                with np.errstate(all="ignore"):
                    total = sums[arguments[0]] = [values[term.value] for term in self.terms] @ rows
                values.append(float(total[0]) if operation == "sum" else math.hypot(*total))
        return values, sums


class _Tracing(Evaluation):
    def _compute(self, node: Node) -> Any:
        return evaluate(node, self._block, self._learned.constants)


def recipe_of(state: State, start: Setting | None = None) -> Recipe:
    """`start` gives the values that the inputs open with, where not the typical ones."""
    design, estimate, tape = state.design, state.estimate, Tape()
    inputs = list(_inputs(state, start or {}))
    places = {given.name: place for place, given in enumerate(inputs)}
    terms = list(_terms(state, tape, places))
    tables: dict[str, Floats] = {}

    def consult(operation: str, name: str, table: Floats) -> Traced:
        tables[name] = np.delete(table, design.encoder.response_column, axis=0)
        return tape.record(operation, name)

    total = consult("sum", "coefficient", estimate.in_layout(estimate.working[:, None]))
    total = total + design.encoder.origin.shift[-1]
    doubt = consult("length", "dependency", estimate.probes) if len(estimate.aliased) else 0
    fitted = tape.apply("unless", total, doubt)
    inverse = design.inverse
    undo: Any = inverse or (lambda value: value)
    response, prediction = (
        inverse.column if inverse else label(design.request.response),
        undo(fitted),
    )
    refusals = [
        (total, "No prediction: a term is undefined for these values."),
        (fitted, "No prediction: the data cannot identify one for this combination of values."),
        (prediction, f"No prediction: no value of {response} corresponds to it."),
    ]
    root, remark = _root(state)
    intervals = []
    if root is not None:
        error = consult("length", "error", root)
        if state.uncertainty.cov != "classical":
            doubt = 1e-7 / math.sqrt(state.goodness.total_weight) / error
            if (blind := state.uncertainty.blind) is not None:
                blends = np.random.default_rng(0).uniform(0.5e8, 1e8, (blind.shape[1], 2))
                unseen = consult("length", "unseen", estimate.in_layout(blind @ blends))
                doubt = tape.apply("maximum", doubt, unseen)
            error = tape.apply("unless", error, doubt)
            refusals.append((error, "No interval: the robust variance is undefined here."))
        scatter: Any = 1
        if (weights := state.screen.weights) is not None:
            weight = tape.record("input", places[weights])
            # 1 / weight, written so that it is undefined at zero and below.
            scatter = (np.sqrt(weight) / weight) ** 2
            refusals.append((scatter, f"No prediction interval: {weights} must be above zero."))
        level = state.record.level
        width = state.goodness.sigma * state.uncertainty.multiplier(level)
        for key, spread in (("prediction", np.sqrt(error**2 + scatter)), ("confidence", error)):
            ends = [undo(fitted + spread * sign) for sign in (-width, width)]
            lower, upper = (tape.apply(end, *ends).place for end in ("minimum", "maximum"))
            intervals.append(Interval(key, f"{percent(level)} {key} interval", lower, upper))
    return Recipe(
        response,
        _kind(state, response) if inverse else "number",
        inputs,
        tape.steps,
        terms,
        tables,
        prediction.place,
        intervals,
        [(step.place, why) for step, why in refusals],
        remark,
    )


def row_labels(state: State) -> Iterator[str]:
    """What each row of the tables belongs to."""
    slots, levels = state.design.encoder.slots, state.design.levels
    yield "Constant"
    for slot in (*slots.dense, *slots.sparse):
        choices = [levels[category.column] for category, _ in reversed(slot.part.coding)]
        for cell in product(*choices):
            yield _label(state, slot) + "".join(f" [{level}]" for level in reversed(cell))


def _label(state: State, slot: Slot) -> str:
    return state.design.request.term_label(slot.part.term)


def _kind(state: State, name: str) -> str:
    if state.screen.wanted[name] != Kind.DATE:
        return "number"
    extent = state.extents[name]
    whole = extent.low % 1 == extent.high % 1 == 0 and extent.high - extent.low > 1
    return "date" if whole else "moment"


def _inputs(state: State, start: Setting) -> Iterator[Input]:
    screen, usual = state.screen, typical_row(state)
    if screen.weights not in (None, *usual) and state.uncertainty.root is not None:
        name = str(screen.weights)
        optional = [Input(name, "number", state.extents[name].typical[1], optional=True)]
    else:
        optional = []
    for name, value in (usual | dict(start)).items():
        fill = screen.fills.get(name)
        if levels := state.design.levels.get(name):
            numbers = tuple(map(float, levels)) if name in state.extents else ()
            yield Input(
                name, "category", value, levels, numbers, fill=fill if fill in levels else None
            )
            continue
        extent, kind, show = state.extents[name], _kind(state, name), screen.wanted[name].show
        if kind != "number" and name not in start:
            parts = 1 if kind == "date" else 86_400
            value = min(max(round(float(value) * parts) / parts, extent.low), extent.high)
        ends = [extent.low, extent.high]
        if kind == "number" and extent.low < extent.high:
            places = max(0, 4 - math.floor(math.log10(extent.high / 2 - extent.low / 2)))
            ends = [round(end, places) for end in ends]
        span = " to ".join(map(show, ends))
        yield Input(name, kind, value, low=extent.low, high=extent.high, span=span, fill=fill)
    yield from optional


def _terms(state: State, tape: Tape, places: dict[str, int]) -> Iterator[Term]:
    encoder, levels = state.design.encoder, state.design.levels
    numeric: dict[str, Any] = {
        name: tape.record("input", at) for name, at in places.items() if name in state.extents
    }
    evaluation = _Tracing(Block(numeric, range(1)), encoder.learned)
    yield Term("Constant", tape.traced(1).place, tape.traced(0).place, 1)
    origins = zip(encoder.origin.shift, encoder.origin.scales(), strict=True)
    first = 1
    for slot in (*encoder.slots.dense, *encoder.slots.sparse):
        value = evaluation.slot(slot) if slot.powers else tape.traced(1)
        if slot.is_dense:
            shift, scale = next(origins)
            value = (value - shift) * scale
        row, size = tape.traced(first), 1
        for category, _ in slot.part.coding:
            row = row + tape.record("level", places[category.column]) * size
            size *= len(levels[category.column])
        yield Term(_label(state, slot), value.place, row.place, size)
        first += size


def _root(state: State) -> tuple[Floats | None, str]:
    """A narrow table that gives every possible row the same length as the covariance's root does.

    A row has only one level of a category, so what sets a level apart from the shared columns
    can be folded into a few columns that all the levels reuse. A thousand levels then take a
    thousand short rows, not a million numbers.
    """
    if state.variance_form is None:
        return None, f"There are no intervals: {state.uncertainty.reason}."
    root, by_level = state.variance_form.root, _rows_by_level(state)
    shared = np.setdiff1d(np.arange(len(root)), by_level)
    width = len(shared) + by_level.shape[1]
    if len(root) * min(width, root.shape[1]) > MOST_NUMBERS:
        return None, "The model is too large to carry its intervals here: use fitline predict."
    if width >= root.shape[1]:
        return root, ""
    basis = np.linalg.qr(root[shared].T)[0]
    narrow = np.zeros((len(root), width))
    narrow[:, : len(shared)] = root @ basis
    rest = root[by_level] - narrow[by_level, : len(shared)] @ basis.T
    narrow[by_level, len(shared) :] = np.asarray(np.linalg.qr(rest.mT, mode="r")).mT
    return narrow, ""


def _rows_by_level(state: State) -> Integers:
    """For each level of the largest category, the rows of the layout that belong to it."""
    encoder, levels = state.design.encoder, state.design.levels
    if not levels:
        return np.empty((0, 0), dtype=np.intp)
    largest = max(levels, key=lambda name: len(levels[name]))
    start, found = encoder.response_column + 1, []
    for slot in encoder.slots.sparse:
        shape, names = cell_shape(slot, levels), [c.column for c, _ in slot.part.coding]
        rows = np.arange(start, start := start + math.prod(shape)).reshape(shape, order="F")
        if largest in names:
            found.append(
                np.moveaxis(rows, names.index(largest), 0).reshape(len(levels[largest]), -1)
            )
    return np.hstack(found)
