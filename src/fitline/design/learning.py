"""Learning a formula's constants from the training rows. A plain formula needs only a sample."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from fitline.data.blocks import Block
from fitline.design.encoder import Encoder, Evaluation, Learned
from fitline.design.expressions import LEARNING_FUNCTIONS, function_of
from fitline.design.factors import Orthogonal, Variable, variable_key
from fitline.design.formula.syntax import Call, Node, spell, walk
from fitline.design.polynomials import Recurrence, round_quartiles
from fitline.design.request import Request
from fitline.design.slots import Slots
from fitline.numerics.factors import merge_triangles, triangle_of
from fitline.numerics.moments import Moments, moments_of
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError
from fitline.text.wording import count, quoted

Result = TypeVar("Result")
_SPREAD_POINTS = 256
# Up to this degree, a basis from any sample is conditioned well enough.
_EASY_DEGREE = 2


class TrainingRows(Protocol):
    @property
    def sample(self) -> Block: ...

    def reduce(
        self, summarize: Callable[[Block], Result], merge: Callable[[Result, Result], Result]
    ) -> Result: ...


def learn_encoder(request: Request, rows: TrainingRows) -> Encoder:
    slots = Slots(request)
    learned = _with_standardizations(request, rows)
    learned = _with_orthogonal_polynomials(request, rows, learned)
    learned = _with_bases(slots, rows, learned)
    evaluation = Evaluation(rows.sample, learned, strict=False)
    with np.errstate(all="ignore"):
        columns = [*map(evaluation.slot, slots.dense), evaluation.variable(request.response)]
    return Encoder(request, slots, learned, _origin(columns, shifted=slots.has_constant))


def _origin(columns: list[Floats], *, shifted: bool) -> Origin:
    samples = [_finite(column) for column in columns]
    extremes = np.array([[np.abs(sample).max() for sample in samples]])
    shift = [round_quartiles(sample)[1] if shifted else 0.0 for sample in samples]
    return Origin(np.array(shift), Origin.of_sample(extremes, shifted=False).scale)


def _finite(values: Floats) -> Floats:
    """Undefined values are refused by the pass over all rows, which can name them all."""
    kept = values[np.isfinite(values)]
    return kept if len(kept) else np.zeros(1)


def _with_standardizations(request: Request, rows: TrainingRows) -> Learned:
    """Learn `center` and `scale`, with one pass for each depth at which they nest."""
    pending = _learning_calls(request.response, *request.factors)
    known: dict[str, tuple[float, float]] = {}
    while pending:
        ready = [
            c for c in pending if all(spell(i) in known for i in _learning_calls(*c.arguments))
        ]
        pending = [call for call in pending if call not in ready]
        learned, inner = Learned(dict(known)), [call.arguments[0] for call in ready]
        sample = Evaluation(rows.sample, learned, strict=False)
        origin = _origin([sample.variable(node) for node in inner], shifted=True)
        sums = rows.reduce(partial(_moments, inner, learned, origin), operator.add).dense
        size, means = sums[0, 0], sums[0, 1:] / sums[0, 0]
        variances = (sums.diagonal()[1:] - size * means**2).clip(0) / max(size - 1, 1)
        centres = origin.shift + means / origin.scales()
        spreads = np.sqrt(variances) / origin.scales()
        for call, centre, spread in zip(ready, centres.tolist(), spreads.tolist(), strict=True):
            scaling = function_of(call) == "scale"
            if scaling and not spread > 0:
                raise FitlineError(
                    f"{quoted(spell(call))} is undefined, because its argument is the same in "
                    "every row. Leave it out."
                )
            known[spell(call)] = centre, spread if scaling else 1.0
    return Learned(known)


def _learning_calls(*nodes: Node) -> list[Call]:
    calls = (part for node in nodes for part in walk(node) if isinstance(part, Call))
    return list(dict.fromkeys(c for c in calls if function_of(c) in LEARNING_FUNCTIONS))


def _moments(nodes: list[Node], learned: Learned, origin: Origin, block: Block) -> Moments:
    evaluation = Evaluation(block, learned)
    return moments_of(Rows([evaluation.variable(node) for node in nodes], origin))


def _with_orthogonal_polynomials(request: Request, rows: TrainingRows, learned: Learned) -> Learned:
    degrees: dict[Node, int] = {}
    for variable in request.variables:
        if isinstance(variable, Orthogonal):
            degrees[variable.of] = max(variable.degree, degrees.get(variable.of, 0))
    if not degrees:
        return learned
    trials = {}
    for node, spread in zip(degrees, _spreads(list(degrees), rows, learned), strict=True):
        if len(spread) <= degrees[node]:
            raise FitlineError(
                f"poly({spell(node)}, {degrees[node]}) needs more than {degrees[node]} different "
                f"values, and the rows have {count(len(spread), 'value')}. Use a lower degree."
            )
        trials[node] = Recurrence.orthogonal_on(spread, degrees[node])
    triangles = rows.reduce(partial(_triangles, trials, learned), _merge_triangles)
    orthogonal = {
        spell(node): trial.orthogonalized(triangle)
        for (node, trial), triangle in zip(trials.items(), triangles, strict=True)
    }
    return replace(learned, orthogonal=orthogonal)


def _triangles(trials: dict[Node, Recurrence], learned: Learned, block: Block) -> list[Floats]:
    evaluation, triangles = Evaluation(block, learned), []
    for node, trial in trials.items():
        columns = trial.values(evaluation.variable(node))
        basis = Rows(columns, Origin(np.zeros(len(columns))))
        triangles.append(triangle_of(basis, np.arange(basis.width)))
    return triangles


def _merge_triangles(left: list[Floats], right: list[Floats]) -> list[Floats]:
    return list(map(merge_triangles, left, right))


def _with_bases(slots: Slots, rows: TrainingRows, learned: Learned) -> Learned:
    degrees: dict[tuple[Variable, bool], int] = {}
    for slot in slots.all:
        for variable, power in [] if slot.is_plain else slot.powers:
            key = variable, variable in slot.shiftable
            degrees[key] = max(power, degrees.get(key, 0))
    steep = [v for (v, shiftable), k in degrees.items() if shiftable and k > _EASY_DEGREE]
    spreads = dict(zip(steep, _spreads(steep, rows, learned), strict=True)) if steep else {}
    sample = Evaluation(rows.sample, learned, strict=False)
    shifted, unshifted = {}, {}
    for (variable, shiftable), degree in degrees.items():
        values = spreads[variable] if variable in spreads else _finite(sample.variable(variable))
        if shiftable:
            shifted[variable_key(variable)] = Recurrence.orthogonal_on(values, degree)
        else:
            unshifted[variable_key(variable)] = Recurrence.of_powers(values, degree)
    return replace(learned, shifted=shifted, unshifted=unshifted)


def _spreads(variables: list[Variable], rows: TrainingRows, learned: Learned) -> list[Floats]:
    """For each variable, distinct values from all over its range, the extremes included."""
    return rows.reduce(partial(_block_spreads, variables, learned), _merge_spreads)


def _block_spreads(variables: list[Variable], learned: Learned, block: Block) -> list[Floats]:
    evaluation = Evaluation(block, learned)
    return [_thinned(evaluation.variable(variable)) for variable in variables]


def _merge_spreads(left: list[Floats], right: list[Floats]) -> list[Floats]:
    return [_thinned(np.concatenate(pair)) for pair in zip(left, right, strict=True)]


def _thinned(values: Floats) -> Floats:
    distinct = np.unique(values)
    if len(distinct) <= _SPREAD_POINTS:
        return distinct
    # The tails decide how large a polynomial gets, so they are kept more densely.
    shares = (1 - np.cos(np.linspace(0, np.pi, _SPREAD_POINTS))) / 2
    return distinct[np.unique(np.round(shares * (len(distinct) - 1)).astype(np.intp))]
