"""What the page and the workbook both say."""

from __future__ import annotations

import json
import math
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fitline.checks.examination import Examination
from fitline.checks.findings import SIGNIFICANCE, Finding
from fitline.checks.residuals import Sample
from fitline.effects.contrasts import made_up_rows
from fitline.model.expression import Expression, expression_of
from fitline.model.prediction import Ask, predict_block
from fitline.model.reported import reported_name
from fitline.model.state import State
from fitline.text.invocation import Invocation
from fitline.text.wording import count, listing

NO_CALCULATOR = (
    "There is no calculator, since a prediction needs the effect of each absorbed level. Save the "
    "model, and use fitline predict."
)
_MOST_NAMED, _LONGEST_NAMES = 3, 70


class Trust(NamedTuple):
    """`tone` is "good", "warning" or "unknown"."""

    tone: str
    headline: str
    reason: str


class Statements(NamedTuple):
    """`sentences` is for the predictors that have an effect of their own, strongest first.

    `dependencies` are the notes that say why the others do not.
    """

    headline: str
    sentences: dict[str, str]
    dependencies: list[str]


def effects_in(examination: Examination) -> Statements:
    state, explanation = examination.fit.state, examination.explanation
    notes = [note.text for note in state.record.notes if note.kind == "dependency"]
    return Statements(explanation.ranking, explanation.effects, notes)


def title_of(examination: Examination) -> str:
    state = examination.fit.state
    response = reported_name(state)
    names = list(examination.explanation.importance)
    if not names:
        return f"The {state.centre()} of {response}"
    if len(listing(names[:_MOST_NAMED])) > _LONGEST_NAMES:
        names = [count(len(names), "column")]
    elif len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], count(len(names) - _MOST_NAMED + 1, "other column")]
    return f"Predicting {state.predicted(response)} from {listing(names)}"


def trust_in(examination: Examination) -> Trust:
    checks, findings = examination.checks, examination.findings
    ran = sum(check.status != "not run" for check in checks.values())
    if warnings := sum(finding.severity == "warning" for finding in findings):
        return Trust(
            "warning", "Use with care", f"{warnings} of {count(ran, 'check')} raised a warning."
        )
    chance = checks["signal"].evidence.get("p_value", 0)
    if chance >= SIGNIFICANCE:
        why = f"Chance alone could explain as much ({checks['signal'].summary})."
        return Trust("unknown", "No clear relation", why)
    if examination.space is None and examination.fit.state.error_model is None:
        why = f"None of {count(ran, 'check')} raised a warning, but some need least squares."
        return Trust("unknown", "Partly checked", why)
    if reason := examination.fit.state.goodness.why_no_inference:
        return Trust("unknown", "Cannot be checked", f"The residuals show nothing, since {reason}.")
    noted = f", though {len(findings)} left a note" if findings else ""
    return Trust("good", "No warnings", f"None of {count(ran, 'check')} raised a warning{noted}.")


def reproduction(
    invocation: Invocation,
    output: str,
    verb: str = "report",
    asked: Mapping[str, Any] | None = None,
) -> str:
    """The command that writes this report or, for a table in memory, the Python call."""
    asking = Invocation.of(invocation.formula, invocation.path, asked or {})
    if command := invocation.changed(**asking.options).command(verb):
        return f"{command} -o {shlex.quote(output)}"
    arguments = [json.dumps(output, ensure_ascii=False), *asking.keywords()]
    return f"{invocation.call('analyze')}.report({', '.join(arguments)})"


def remedy_in_report(examination: Examination, finding: Finding, output: str) -> str | None:
    """What writes this report again with the finding's remedy, if it has one to run."""
    changed = examination.cure_for(finding)
    return None if changed is None else reproduction(changed, output)


def sample_of(examination: Examination) -> Sample:
    assert examination.sums is not None, "a report needs the pass over the rows"
    return examination.sums.sample


def lone_number(state: State) -> str | None:
    """The predictor, if there is only one and it is numeric."""
    names = state.design.request.predictor_columns
    is_lone = len(names) == 1 and not state.design.column_levels and state.absorbed is None
    return names[0] if is_lone else None


def calculator_of(examination: Examination) -> Expression | None:
    """It opens at typical values or, if those have no prediction, at a middling row.

    A model with absorbed effects has none, as `NO_CALCULATOR` tells the reader.
    """
    state, sample = examination.fit.state, sample_of(examination)
    if state.absorbed is not None:
        return None
    typical = predict_block(state, made_up_rows(state, [{}]), Ask()).values["prediction"][0]
    if not math.isnan(typical):
        return expression_of(state, state.record.level)
    row = int(np.argsort(sample.figures.fitted)[len(sample.rows) // 2])
    start: dict[str, float | str] = {}
    for name in state.design.request.predictor_columns:
        if name in state.design.levels:
            labels = sample.rows.labels(name)
            start[name] = labels.levels[labels.codes[row]]
        else:
            start[name] = float(sample.rows.numbers(name)[row])
    return expression_of(state, state.record.level, start)
