"""What the page and the workbook both say."""

from __future__ import annotations

import json
import math
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fitline.checks.examination import Examination
from fitline.checks.findings import SIGNIFICANCE, Finding
from fitline.checks.residuals import Sample
from fitline.design.formula.syntax import column_names
from fitline.design.formula.words import in_words
from fitline.effects.contrasts import made_up_rows
from fitline.effects.phrases import own_name
from fitline.model.expression import Expression, Input, expression_of
from fitline.model.prediction import Ask, predict_block
from fitline.model.state import State
from fitline.model.summary import set_to_zero
from fitline.model.ties import ties_in_words
from fitline.numerics.types import Integers
from fitline.text.invocation import Invocation
from fitline.text.shortening import brief_listing, without_middle
from fitline.text.wording import count, listing

NO_CALCULATOR = (
    "There is no calculator, since a prediction needs the effect of each absorbed level. Save the "
    "model, and use fitline predict."
)
_MOST_NAMED, _LONGEST_NAMES = 3, 70


class Edition(NamedTuple):
    """What a report is called: its file's name, and any title that the user gave it."""

    name: str
    title: str | None

    def reproduction(
        self, invocation: Invocation, verb: str = "report", asked: Mapping[str, Any] | None = None
    ) -> str:
        """The command that writes this report or, for a table in memory, the Python call."""
        options = {**(asked or {}), "title": self.title}
        asking = Invocation.of(invocation.formula, invocation.path, options)
        if command := invocation.changed(**asking.options).command(verb):
            return f"{command} -o {shlex.quote(self.name)}"
        arguments = [json.dumps(self.name, ensure_ascii=False), *asking.keywords()]
        return f"{invocation.call('analyze')}.report({', '.join(arguments)})"

    def remedy(self, examination: Examination, finding: Finding) -> str | None:
        """What writes this report again with the finding's remedy, if it has one to run."""
        changed = examination.cure_for(finding)
        return None if changed is None else self.reproduction(changed)


class Trust(NamedTuple):
    """`tone` is "good", "warning" or "unknown"."""

    tone: str
    headline: str
    reason: str


class Statements(NamedTuple):
    """`sentences` is for the predictors that have an effect of their own, strongest first.

    `dependencies` are the notes that say why others do not, and `ties` says it in short.
    `dropped` names the columns that a penalty took out.
    """

    headline: str
    sentences: dict[str, str]
    dependencies: list[str]
    ties: str
    dropped: str


def effects_in(examination: Examination) -> Statements:
    state, explanation = examination.fit.state, examination.explanation
    dropped = dropped_columns(state)
    return Statements(
        headline=explanation.ranking,
        sentences={name: text for name, text in explanation.effects.items() if name not in dropped},
        dependencies=[note.text for note in state.record.notes if note.kind == "dependency"],
        ties=ties_in_words(state.estimate) if state.absorbed is None else "",
        dropped=_kept_and_dropped(list(explanation.importance), dropped),
    )


def dropped_columns(state: State) -> set[str]:
    """Those whose every coefficient a penalty set to zero."""
    request, term_of, zeroed = state.design.request, state.design.term_of, set_to_zero(state)

    def columns(terms: Integers) -> set[str]:
        factors = (factor for at in np.unique(terms[terms >= 0]) for factor in request.terms[at])
        return set(column_names(*factors))

    return columns(term_of[zeroed]) - columns(term_of[~zeroed]) - {*column_names(*request.offsets)}


def _kept_and_dropped(ranking: list[str], dropped: set[str]) -> str:
    if not dropped:
        return ""
    kept = [name for name in ranking if name not in dropped]
    gone = brief_listing([name for name in ranking if name in dropped])
    if not kept:
        return f"The model dropped every column: {gone}."
    return (
        f"The model kept {len(kept):,} of {count(len(ranking), 'column')}: {brief_listing(kept)}. "
        f"It dropped {gone}."
    )


def title_of(examination: Examination) -> str:
    state, dropped = examination.fit.state, dropped_columns(examination.fit.state)
    response = without_middle(own_name(state), _LONGEST_NAMES)
    names = [name for name in examination.explanation.importance if name not in dropped]
    if not names:
        # The average of a transformed response is not its column's.
        averaged = response if state.error_model else in_words(state.design.request.response)
        return f"The {state.centre()} of {averaged}"
    if len(listing(names[:_MOST_NAMED])) > _LONGEST_NAMES:
        names = [count(len(names), "column")]
    elif len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], count(len(names) - _MOST_NAMED + 1, "other column")]
    return f"Predicting {state.predicted(response)} from {listing(names)}"


def basis_of(state: State) -> str:
    """The rows behind a model, with no word of its method."""
    used, offered = state.goodness.n_obs, state.record.rows_offered
    text = f"Based on {'' if used == offered else f'{used:,} of '}{count(offered, 'row')}"
    if test := state.record.metrics.get("test"):
        text += f", and tested on {int(test['n_obs']):,} more"
    if state.absorbed is not None:
        text += f", allowing for each {listing(list(state.absorbed.sizes))}"
    return f"{text}."


def trust_in(examination: Examination) -> Trust:
    checks, findings, state = examination.checks, examination.findings, examination.fit.state
    ran = count(sum(check.status != "not run" for check in checks.values()), "check")
    if warnings := sum(finding.severity == "warning" for finding in findings):
        return Trust("warning", "Use with care", f"{warnings} of {ran} raised a warning.")
    if checks["signal"].evidence.get("p_value", 0) >= SIGNIFICANCE:
        return Trust("unknown", "No clear relation", "What it found could be chance.")
    if examination.space is None and not state.is_automatic:
        why = f"None of {ran} raised a warning, but others do not apply to this kind of model."
        return Trust("unknown", "Partly checked", why)
    if reason := state.goodness.why_no_inference:
        return Trust("unknown", "Cannot be checked", f"It has no errors to check, since {reason}.")
    noted = f", though {len(findings)} left a note" if findings else ""
    return Trust("good", "No warnings", f"None of {ran} raised a warning{noted}.")


def sample_of(examination: Examination) -> Sample:
    assert examination.sums is not None, "a report needs the pass over the rows"
    return examination.sums.sample


def lone_number(state: State) -> str | None:
    """The predictor, if there is only one and it is numeric."""
    names = state.design.request.predictor_columns
    is_lone = len(names) == 1 and not state.design.column_levels and state.absorbed is None
    return names[0] if is_lone else None


def calculator_of(examination: Examination) -> Expression | None:
    """A model with absorbed effects has none, as `NO_CALCULATOR` tells the reader."""
    state, sample = examination.fit.state, sample_of(examination)
    if state.absorbed is not None:
        return None
    expression = expression_of(state, state.record.level, _start(state, sample))
    inputs = [replace(given, is_flag=_is_flag(given, sample)) for given in expression.inputs]
    return replace(expression, inputs=inputs)


def _start(state: State, sample: Sample) -> dict[str, float | str]:
    """The calculator opens at typical values or, if those have no prediction, at a middling row."""
    start: dict[str, float | str] = {}
    if not math.isnan(
        predict_block(state, made_up_rows(state, [{}]), Ask()).values["prediction"][0]
    ):
        return start
    row = int(np.argsort(sample.figures.fitted)[len(sample.rows) // 2])
    for name in state.design.request.predictor_columns:
        if name in state.design.levels:
            labels = sample.rows.labels(name)
            start[name] = labels.levels[labels.codes[row]]
        else:
            start[name] = float(sample.rows.numbers(name)[row])
    return start


def _is_flag(given: Input, sample: Sample) -> bool:
    if given.kind != "number" or (given.low, given.high) != (0, 1) or given.start not in (0, 1):
        return False
    return bool(np.isin(sample.rows.numbers(given.name), (0, 1)).all())
