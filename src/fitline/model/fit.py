"""Fitting a study by its method, and putting the model together from the solution."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fitline.data.blocks import Kind
from fitline.design.formula.printing import ALL_DIGITS
from fitline.design.polynomials import round_quartiles
from fitline.methods.base import Solution
from fitline.model.equation import digits_needed
from fitline.model.error_model import ErrorModel
from fitline.model.fit_notes import (
    category_notes,
    dependency_notes,
    reading_aids,
    rounding_notes,
    yes_no_notes,
)
from fitline.model.holdout import score, unfenced
from fitline.model.smearing import Smear
from fitline.model.state import Extent, MethodRecord, Record, State, TimeAxis
from fitline.model.study import Study
from fitline.numerics.types import Mask
from fitline.problem.columns import scaled_coefficients
from fitline.problem.dataset import Dataset
from fitline.problem.formula import FormulaProblem
from fitline.text.display import json_ready
from fitline.text.errors import FitlineError, Note
from fitline.text.result import Result
from fitline.text.wording import count, quoted


@dataclass(frozen=True)
class Fit:
    """A model together with the rows that it came from.

    `selection` is the sweep or the path that chose the degree or the penalty, if one did.
    """

    study: Study
    problem: FormulaProblem
    solution: Solution
    state: State
    selection: Result | None = None


def fit_as_asked(
    study: Study,
    problem: FormulaProblem | None = None,
    *,
    notes: Sequence[Note] = (),
    degree_chosen_by: str | None = None,
    error_model: ErrorModel | None = None,
) -> Fit:
    """Fit a study whose options leave nothing to choose. `notes` tell what was chosen before."""
    method = study.options.method
    if problem is None:
        problem = study.problem(wide=method.takes_wide and study.is_wide())
    solution = method.fit(problem)
    extents = _extents(problem)
    _check_resolution(solution, extents)
    details = _with_degree(solution.details, study.options.degree, degree_chosen_by)
    if study.how_held_out is not None:
        details = {**details, "held_out": study.how_held_out}
    state = State(
        cleaning=problem.dataset.cleaning,
        estimate=solution.estimate,
        coef=solution.coef,
        goodness=solution.goodness,
        uncertainty=solution.uncertainty,
        extents=extents,
        method=MethodRecord(method.title, details),
        record=_record(study, problem, solution, extents, notes),
        error_model=error_model,
        absorbed=problem.level_effects(solution.estimate),
    )
    if state.needs_smear and problem.has_rows:
        state = replace(state, smear=Smear.of(problem, solution.estimate, solution.goodness))
    if study.held_out is not None:
        state = _with_metrics(state, problem.dataset, study.held_out)
    return Fit(study, problem, solution, state)


def _record(
    study: Study,
    problem: FormulaProblem,
    solution: Solution,
    extents: Mapping[str, Extent],
    earlier_notes: Sequence[Note],
) -> Record:
    scale, scaled_coef = study.options.scale, None
    if scale is not None:
        scaled_coef = scaled_coefficients(problem, solution.coef, scale, solution.scaled_slopes)
    digits = digits_needed(solution.coef, solution.column_norms, solution.goodness)
    quantile = study.options.method.predicted_quantile
    notes = [
        *study.notes(problem),
        *category_notes(problem.design, problem.row_count),
        *dependency_notes(solution.estimate),
        *rounding_notes(extents, problem.dataset.cleaning.wanted),
        *solution.notes,
        *(yes_no_notes(problem.design, solution.goodness, extents) if quantile is None else []),
        *reading_aids(problem, solution.goodness, digits, quantile),
        *earlier_notes,
    ]
    return Record(
        formula=study.formula,
        level=float(study.options.level),
        notes=tuple(dict.fromkeys(notes)),
        rows_offered=problem.row_counts.offered,
        rows=_row_events(problem),
        digits=min(digits, ALL_DIGITS),
        conventions=study.source.conventions(),
        pandas=study.pandas,
        scale=scale,
        scaled_coef=scaled_coef,
        commonest={
            name: max(problem.design.levels[name], key=counts.__getitem__)
            for name, counts in problem.level_counts.items()
        },
        time_axis=_time_axis(study, problem),
    )


def _time_axis(study: Study, problem: FormulaProblem) -> TimeAxis | None:
    time, latest = problem.dataset.cleaning.time, problem.row_counts.latest
    if time is None or latest is None:
        return None
    from fitline.design.spacing import spacing_of

    kind = study.source.kinds[time]
    return TimeAxis(time, kind, spacing_of(latest, dates=kind == Kind.DATE))


def _with_degree(
    details: Mapping[str, Any], degree: int | str | None, chosen_by: str | None
) -> Mapping[str, Any]:
    if degree is None:
        return details
    settings = f"a polynomial of degree {degree}"
    if chosen_by is not None:
        settings += f" (chosen by {chosen_by})"
    if "settings" in details:
        settings += f" and {details['settings']}"
    return {**details, "degree": degree, "settings": settings}


def _with_metrics(state: State, training: Dataset, held_out: Mask) -> State:
    test, notes = score(state, unfenced(training, held_out)), state.record.notes
    if unscored := int(test["n_unscored"]):
        why = "a level or a combination that the training rows lack"
        notes += (Note(f"{count(unscored, 'test row')} could not be scored, for {why}."),)
    metrics = {"train": score(state, training), "test": test}
    return replace(state, record=replace(state.record, notes=notes, metrics=metrics))


def _check_resolution(solution: Solution, extents: Mapping[str, Extent]) -> None:
    if solution.goodness.exact and solution.goodness.df_resid:
        _refuse_dwarfing_values(extents)
    elif len(solution.estimate.aliased):
        predictors = solution.estimate.design.request.predictor_columns
        _refuse_dwarfing_values({name: extents[name] for name in predictors if name in extents})


def _extents(problem: FormulaProblem) -> dict[str, Extent]:
    extents, sample = {}, problem.dataset.sample
    for name, (low, high) in problem.row_counts.ranges.items():
        first, middle, third = (
            min(max(q, low), high) for q in round_quartiles(sample.numbers(name))
        )
        extents[name] = Extent(low, high, (first, middle, third))
    return extents


def _refuse_dwarfing_values(extents: Mapping[str, Extent]) -> None:
    """Beside such a value the other rows vanish in rounding, which would pass for a dependency."""
    for name, extent in extents.items():
        first, middle, third = extent.typical
        far = max(extent.low, extent.high, key=lambda value: abs(value - middle))
        if 0 < 1e11 * (third - first) < abs(far - middle):
            raise FitlineError(
                f"Column {quoted(name)} holds {far:g}, which dwarfs its other values beyond what "
                "arithmetic can resolve. If it stands for a missing value, empty those cells."
            )


def _row_events(problem: FormulaProblem) -> list[dict[str, Any]]:
    row_ids = problem.dataset.source.row_ids
    return [
        {"event": event, "column": column, "count": total, "ids": json_ready(list(row_ids(at)))}
        for (event, column), (total, at) in problem.dataset.ordered_events(problem.row_counts)
    ]
