"""Fitting a study by its method, once its degree or its penalty has been chosen."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from fitline.model.huber import fit_huber
from fitline.model.least_squares import Fit, fit_least_squares
from fitline.model.penalized import Penalized, fit_penalized
from fitline.model.state import Method
from fitline.model.study import Study
from fitline.model.wide import is_wide, train_wide
from fitline.selection.degrees import sweep_study
from fitline.selection.penalties import path_of
from fitline.selection.rounds import Rounds
from fitline.text.errors import Note


def fit_by_method(study: Study) -> Fit:
    options = study.options
    if options.degree == "auto":
        sweep = sweep_study(study)
        study = study.of_degree(sweep.degree)
        fit = replace(fit_least_squares(study, study.train()), selection=sweep)
        fit = with_notes(fit, [*sweep._notes, optimism("The degree was")])
        return _with_degree(fit, f" (chosen by {sweep.folds})")
    if options.penalized:
        fit = _penalized(study)
    else:
        fit = (fit_huber if options.method == "huber" else fit_least_squares)(study, study.train())
    return fit if options.degree is None else _with_degree(fit, "")


def optimism(chosen: str) -> Note:
    text = f"{chosen} chosen on these same rows, so the p-values and intervals are optimistic."
    return Note(text, changes_fit=False)


def with_notes(fit: Fit, notes: Iterable[Note]) -> Fit:
    record = fit.state.record
    merged = tuple(dict.fromkeys([*record.notes, *notes]))
    return replace(fit, state=replace(fit.state, record=replace(record, notes=merged)))


def _penalized(study: Study) -> Fit:
    wide, alpha = is_wide(study), study.options.alpha
    if alpha is not None:
        training = train_wide(study) if wide else study.train()
        return fit_penalized(study, Penalized(training, study.options), alpha)
    rounds = Rounds(study, wide=wide)
    path = path_of(rounds)
    problem = Penalized(rounds.whole.training if wide else study.train(), study.options)
    fit = fit_penalized(study, problem, path.alpha, f"chosen by {path.folds}")
    return with_notes(replace(fit, selection=path), path._notes)


def _with_degree(fit: Fit, how: str) -> Fit:
    method, degree = fit.state.method, fit.study.options.degree
    phrases = [f"a polynomial of degree {degree}{how}", method.details.get("settings")]
    details = {**method.details, "degree": degree, "settings": " and ".join(filter(None, phrases))}
    return replace(fit, state=replace(fit.state, method=Method(method.name, details)))
