"""Learning a formula's constants from the training rows. A plain formula needs only a sample."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np

from fitline.data.blocks import Block
from fitline.design.encoder import Encoder, Evaluation
from fitline.design.factors import variable_key
from fitline.design.formula.syntax import Call, column_names, spell, walk
from fitline.design.learned import Learned
from fitline.design.polynomials import Recurrence
from fitline.design.request import Request
from fitline.design.response import needs_range
from fitline.design.samples import finite, origin_of
from fitline.design.slots import Slots
from fitline.design.transforms import has_many_columns, transform_for
from fitline.design.transforms.base import RANGE, SPREAD, Constants, Pass, Variable

Result = TypeVar("Result")
# Up to this degree, a basis from any sample is conditioned well enough.
_EASY_DEGREE = 2


class TrainingRows(Protocol):
    @property
    def sample(self) -> Block: ...

    def reduce(
        self, summarize: Callable[[Block], Result], merge: Callable[[Result, Result], Result]
    ) -> Result: ...


def learn_encoder(request: Request, rows: TrainingRows, known: Learned | None = None) -> Encoder:
    """With constants that are `known`, the formula's own columns are the working ones."""
    slots = Slots(request)
    if known is None:
        learned = _with_working_bases(slots, rows, learn_constants(request, rows))
    else:
        rising = sorted(_degrees(slots).items(), key=lambda item: item[1])
        plain = {variable_key(variable): Recurrence.plain(k) for (variable, _), k in rising}
        learned = replace(known, shifted=plain, unshifted=plain)
    learned = with_response_range(request, rows, learned)
    evaluation = Evaluation(rows.sample, learned, strict=False)
    with np.errstate(all="ignore"):
        columns = [*map(evaluation.slot, slots.dense), evaluation.variable(request.target)]
    return Encoder(request, slots, learned, origin_of(columns, shifted=slots.has_constant))


def constants_matter(request: Request, *, penalized: bool) -> bool:
    """Whether constants learned from other rows would give other fitted values."""
    calls = [c for c in request.learning_calls.values() if transform_for(c).reads_rows(c)]
    if not calls:
        return False
    if not all(transform_for(call).fixed_span for call in calls):
        return True
    # Beside an intercept, any basis of the same span gives the same least-squares fit.
    crossed = any(has_many_columns(n) for term in request.terms if len(term) > 1 for n in term)
    return crossed or penalized or not request.intercept


def with_response_range(request: Request, rows: TrainingRows, learned: Learned) -> Learned:
    if not needs_range(request.response):
        return learned
    (name,) = column_names(request.response)
    ends = rows.reduce(lambda block: RANGE.summarize(block.numbers(name)), RANGE.merge)
    return replace(learned, response_range=ends)


def learn_constants(request: Request, rows: TrainingRows) -> Learned:
    """Where calls nest, the inner ones learn first."""
    pending, constants = dict(request.learning_calls), dict[str, Constants]()
    while pending:
        ready = {
            key: call
            for key, call in pending.items()
            if not any(spell(inner) in pending for inner in _calls_inside(call))
        }
        constants = constants | _learn_together(ready, rows, Learned(constants))
        pending = {key: call for key, call in pending.items() if key not in ready}
    return Learned(constants)


def _calls_inside(call: Call) -> list[Call]:
    return [node for node in walk(call.arguments[0]) if isinstance(node, Call)]


def _learn_together(
    calls: Mapping[str, Call], rows: TrainingRows, learned: Learned
) -> dict[str, Constants]:
    """Run the calls' `learn` side by side, so that one pass answers a question from each."""
    sample = Evaluation(rows.sample, learned, strict=False)
    learners = {
        key: transform_for(call).learn(call, finite(sample.variable(call.arguments[0])))
        for key, call in calls.items()
    }
    constants: dict[str, Constants] = {}
    answers: dict[str, Any] = dict.fromkeys(calls)
    while answers:
        questions = {}
        for key, answer in answers.items():
            try:
                questions[key] = calls[key].arguments[0], learners[key].send(answer)
            except StopIteration as finished:
                constants[key] = finished.value
        answers = _in_one_pass(questions, rows, learned)
    return constants


def _in_one_pass(
    questions: Mapping[str, tuple[Variable, Pass]], rows: TrainingRows, learned: Learned
) -> dict[str, Any]:
    """Answer each question about its variable. With no question, no row is read."""
    if not questions:
        return {}

    def summarize(block: Block) -> dict[str, Any]:
        evaluation = Evaluation(block, learned)
        return {
            key: question.summarize(evaluation.variable(variable))
            for key, (variable, question) in questions.items()
        }

    def merge(left: dict[str, Any], right: dict[str, Any]) -> dict[str, Any]:
        return {
            key: question.merge(left[key], right[key]) for key, (_, question) in questions.items()
        }

    return rows.reduce(summarize, merge)


def _degrees(slots: Slots) -> dict[tuple[Variable, bool], int]:
    """The highest power of each variable, in the products where it may be shifted and may not."""
    degrees: dict[tuple[Variable, bool], int] = {}
    for slot in slots.all:
        if slot.is_plain:
            continue
        for variable, power in slot.powers:
            use = variable, variable in slot.shiftable
            degrees[use] = max(power, degrees.get(use, 0))
    return degrees


def _with_working_bases(slots: Slots, rows: TrainingRows, learned: Learned) -> Learned:
    degrees = _degrees(slots)
    steep = {
        variable_key(variable): (variable, SPREAD)
        for (variable, shiftable), degree in degrees.items()
        if shiftable and degree > _EASY_DEGREE
    }
    spreads = _in_one_pass(steep, rows, learned)
    sample = Evaluation(rows.sample, learned, strict=False)
    shifted, unshifted = {}, {}
    for (variable, shiftable), degree in degrees.items():
        key = variable_key(variable)
        values = spreads[key] if key in spreads else finite(sample.variable(variable))
        if shiftable:
            shifted[key] = Recurrence.orthogonal_on(values, degree)
        else:
            unshifted[key] = Recurrence.of_powers(values, degree)
    return Learned(learned.constants, shifted, unshifted)
