"""Finding the model: `method="auto"`.

The search runs on a bounded sample. Every input starts with all that it might need, a penalty for
each term is tuned, and the terms with too little evidence go. Pairs are then screened and tried in
the same way. The terms that are left are fitted to all the rows, in one pass.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from fitline.design.formula.syntax import column_names
from fitline.design.learning import learn_encoder
from fitline.design.request import Request
from fitline.methods.auto import Auto
from fitline.model.fit import Fit, fit_as_asked
from fitline.model.learned_cleaning import check_letter_case
from fitline.model.study import Study
from fitline.numerics.types import Floats
from fitline.problem.dataset import Dataset
from fitline.problem.formula import FormulaProblem
from fitline.selection.auto.account import account_of
from fitline.selection.auto.calibrating import error_model
from fitline.selection.auto.candidates import Candidate, Candidates, Form
from fitline.selection.auto.pairs import promising_pairs
from fitline.selection.auto.pruning import pruned
from fitline.selection.auto.responses import ResponseScale, judged, response_scales
from fitline.selection.auto.sample import SearchRows
from fitline.selection.auto.search import Search, Whitening
from fitline.text.errors import FitlineError

_ROUNDS_OF_PAIRS = 2
# Where the tuning starts: a pair's penalty, and for each input a curve's and any other term's.
_PAIR_PENALTY, _CURVE_PENALTY, _PENALTY = 30.0, 3.0, 1 / 3
# A curve loses its last columns while they hold less than this share of the errors' variance.
_NEGLIGIBLE = 2e-4


def found_fit(study: Study) -> Fit:
    if study.binding.request.offsets or study.options.folds is not None:
        raise FitlineError(
            "The automatic model takes neither an offset nor folds. Write the formula yourself, or "
            "to score the model use cross_validate (fitline cross-validate)."
        )
    with study.source.naming_rows():
        candidates = Candidates.of(SearchRows.of(study), study.binding.request)
        search, scale = _searched(candidates, response_scales(candidates))
    (errors,) = search.left_out_errors(scale.values[None])
    calibrated = error_model(search, candidates, scale, errors)
    details = account_of(search, candidates, scale, errors, calibrated)

    terms = [_trimmed(search, candidates, index) for index in range(len(search.terms))]
    used = column_names(scale.node, *(node for term in terms for node in term.term))
    kinds = {name: candidates.request.kinds[name] for name in used}
    request = Request(scale.node, tuple(term.term for term in terms), True, kinds, shrunk=True)
    problem = _problem_of(request, candidates)
    check_letter_case(problem.design.column_levels, study.options)
    strengths = search.fit.penalties * search.fit.rows / np.maximum(search.fit.squares, 1e-300)
    method = Auto(tuple(strengths.tolist()), details)
    found = replace(study.asking(request), options=replace(study.options, method=method))
    return fit_as_asked(found, problem, error_model=calibrated)


def _searched(candidates: Candidates, scales: list[ResponseScale]) -> tuple[Search, ResponseScale]:
    tries = Counter(term.form for term in candidates.mains)
    search, scale = _with_mains(candidates, scales, tries)
    search = _with_pairs(search, candidates, tries)
    if not search.terms:
        return search.of_response(scales[0].values), scales[0]
    best, likeliest = judged(search, scales)
    if best is not scale:
        search, scale = pruned(search.of_response(best.values), tries), best
    if likeliest is not scale and not _is_plain(search):
        # Curves and pairs may only be making up for the wrong scale.
        other = pruned(search.of_response(likeliest.values), tries)
        if _is_plain(other):
            return other, likeliest
    return search, scale


def _with_mains(
    candidates: Candidates, scales: list[ResponseScale], tries: Counter[Form]
) -> tuple[Search, ResponseScale]:
    whitening = Whitening(candidates.rows)
    whole = _with_terms(Search.empty(whitening, scales[0].values), candidates, candidates.mains)
    scale = judged(whole, scales).best
    if candidates.rows.groups is not None:
        whitening = whitening.for_errors(whole.left_out_errors(scale.values[None])[0])
        whole = _with_terms(Search.empty(whitening, scale.values), candidates, candidates.mains)
    search = pruned(whole.of_response(scale.values), tries)
    if (better := judged(search, scales).best) is not scale:
        return pruned(whole.of_response(better.values), tries), better
    return search, scale


def _with_pairs(search: Search, candidates: Candidates, tries: Counter[Form]) -> Search:
    tried: set[Candidate] = set()
    for _ in range(_ROUNDS_OF_PAIRS):
        (errors,) = search.left_out_errors(search.response[None])
        pairs, tries["pair"] = promising_pairs(search, candidates, errors, tried)
        if not pairs:
            break
        tried.update(pairs)
        search = pruned(_with_terms(search, candidates, pairs), tries)
        if set(pairs).isdisjoint(search.terms):
            break
    return search


def _is_plain(search: Search) -> bool:
    return all(term.form not in ("curve", "pair") for term in search.terms)


def _with_terms(search: Search, candidates: Candidates, terms: list[Candidate]) -> Search:
    inputs = len(candidates.ramps)
    starts = {"pair": _PAIR_PENALTY, "curve": _CURVE_PENALTY * inputs}
    penalties: Floats = np.array([starts.get(term.form, _PENALTY * inputs) for term in terms])
    return search.adding(terms, [candidates.columns(term.term) for term in terms], penalties)


def _trimmed(search: Search, candidates: Candidates, index: int) -> Candidate:
    """The pass over all the rows costs the square of the columns, so idle ones are cut."""
    term, fit, own = search.terms[index], search.fit, search.span(index)
    if term.form != "curve":
        return term
    sizes = fit.coef[own] ** 2 / fit.variance + fit.column_variances[own]
    later = np.cumsum((sizes * fit.gram.diagonal()[own] / fit.rows)[::-1])
    return candidates.shortened(term, max(int((later > _NEGLIGIBLE).sum()), 2))


def _problem_of(request: Request, candidates: Candidates) -> FormulaProblem:
    """Of all the rows. The columns that were left out are not read again."""
    dataset = candidates.rows.dataset
    cleaning = dataset.cleaning
    needed = {*request.kinds, *cleaning.weight_columns, *cleaning.fences, cleaning.time}
    needed |= cleaning.wanted.keys() - cleaning.fills.keys()
    cleaning = replace(
        cleaning,
        wanted={name: kind for name, kind in cleaning.wanted.items() if name in needed},
        fills={name: fill for name, fill in cleaning.fills.items() if name in needed},
        gap_levels=cleaning.gap_levels & needed,
    )
    keys = {*request.learning_calls}
    learned = replace(
        candidates.learned,
        constants={key: own for key, own in candidates.constants.items() if key in keys},
        limits={
            name: ends
            for name, ends in candidates.limits.items()
            if name in request.predictor_columns
        },
    )
    levels = {name: own for name, own in candidates.levels.items() if name in request.labelled}
    encoder = replace(learn_encoder(request, candidates.rows, learned), chosen_levels=levels)
    return FormulaProblem.encoded_by(encoder, Dataset(dataset.source, cleaning, dataset.chosen))
