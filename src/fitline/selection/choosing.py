"""Fitting a study once cross-validation has chosen what its options leave open."""

from __future__ import annotations

from dataclasses import replace

from fitline.methods.penalties import Penalty
from fitline.model.fit import Fit, fit_as_asked
from fitline.model.study import Study
from fitline.problem.wide import WideProblem
from fitline.selection.degrees import sweep_study
from fitline.selection.penalties import path_of
from fitline.selection.rounds import Rounds
from fitline.text.errors import Note


def fit_choosing(study: Study) -> Fit:
    if study.options.degree == "auto":
        return _with_best_degree(study)
    method = study.options.method
    if method.finds_terms:
        from fitline.selection.auto import found_fit

        return found_fit(study)
    if isinstance(method, Penalty) and method.undecided:
        return _with_best_alpha(study, method)
    return fit_as_asked(study)


def optimism(chosen: str) -> Note:
    text = f"{chosen} chosen on these same rows, so the p-values and intervals are optimistic."
    return Note(text, "caution")


def _with_best_degree(study: Study) -> Fit:
    sweep = sweep_study(study)
    notes = [*sweep._notes, optimism("The degree was")]
    fit = fit_as_asked(study.of_degree(sweep.degree), notes=notes, degree_chosen_by=sweep.folds)
    return replace(fit, selection=sweep)


def _with_best_alpha(study: Study, penalty: Penalty) -> Fit:
    rounds = Rounds(study)
    path = path_of(rounds, penalty)
    options = replace(study.options, method=penalty.chosen(path.chosen_alpha, by=path.folds))
    # Wide rows are in memory already. Otherwise the folds' pass lacks what a report needs.
    problem = rounds.whole if isinstance(rounds.whole, WideProblem) else None
    fit = fit_as_asked(replace(study, options=options), problem, notes=path._notes)
    return replace(fit, selection=path)
