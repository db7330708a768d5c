"""What the search chose for each column and why, and how the result compares with a plain fit."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fitline.design.formula.syntax import Name, Node, column_names, label
from fitline.model.error_model import ErrorModel
from fitline.numerics.types import Floats
from fitline.selection.auto.calibrating import optimism
from fitline.selection.auto.candidates import Candidate, Candidates
from fitline.selection.auto.responses import ResponseScale, log_rms
from fitline.selection.auto.search import Search
from fitline.text.wording import count

_NO_PENALTY = 1e-7


def account_of(
    search: Search, candidates: Candidates, scale: ResponseScale, errors: Floats, model: ErrorModel
) -> dict[str, Any]:
    """As the details of the method. `errors` are the left-out ones, on the scale that is fitted."""
    weights, actual = search.whitening.weights, scale.actual
    missed = actual - model.mean(scale.values - errors, scale.inverse)
    rmse = math.exp(log_rms(missed, weights)) * optimism(search, candidates)
    spread = math.exp(log_rms(actual - np.average(actual, weights=weights), weights))
    details = {
        "choices": _choices(search, candidates),
        "left_out": {
            "rmse": rmse,
            "r_squared": 1 - (rmse / spread) ** 2 if np.ptp(actual) else None,
            "least_squares_rmse": _plain_rmse(search, candidates, actual),
            "how": candidates.rows.how_left_out,
        },
    }
    if scale.node != candidates.request.response:
        return details | {"settings": f"{label(scale.node)} as the response, which predicts better"}
    return details


def _choices(search: Search, candidates: Candidates) -> list[dict[str, str]]:
    """A row for each term, the strongest input first, and then one for each that was left out."""
    losses = search.fit.losses_and_evidence()[0] / (search.fit.rows - 1)
    curved = {term.inputs for term in search.terms if term.form == "curve"}
    strengths: dict[Node, float] = {}
    for term, loss in zip(search.terms, losses.tolist(), strict=True):
        if term.form != "pair":
            strengths[term.inputs[0]] = strengths.get(term.inputs[0], 0) + loss

    def rank(index: int) -> tuple[bool, float]:
        term = search.terms[index]
        is_pair = term.form == "pair"
        return is_pair, -(losses[index] if is_pair else strengths[term.inputs[0]])

    chosen = []
    for index in sorted(range(len(search.terms)), key=rank):
        term = search.terms[index]
        if term.form == "line" and term.inputs in curved:
            continue
        form, instead = _form_in_words(term, candidates)
        why = f"{instead}, the error would be {_rise(losses[index])} larger"
        chosen.append({"column": " with ".join(map(label, term.inputs)), "form": form, "why": why})
    return chosen + _without_own_term(search, candidates)


def _without_own_term(search: Search, candidates: Candidates) -> list[dict[str, str]]:
    alone = {term.inputs[0] for term in search.terms if term.form != "pair"}
    used = {node for term in search.terms for node in term.inputs}
    varying = {term.inputs[0] for term in candidates.mains}
    rows = []
    for node in candidates.request.factors:
        if node in alone:
            continue
        form, why = "left out", "given the others, it adds no more than chance"
        if node in used:
            form, why = "only in a pair", "its effect changes with another column"
        elif node not in varying:
            why = "it never varies"
        elif isinstance(node, Name) and node.name in column_names(*used):
            why = "apart from its seasons, it shows no trend"
        rows.append({"column": label(node), "form": form, "why": why})
    return rows


def _form_in_words(term: Candidate, candidates: Candidates) -> tuple[str, str]:
    """What the term is, and what the model would be in its place."""
    size = len(candidates.columns(term.term))
    if term.form == "curve":
        return "a smooth curve", "as a line"
    if term.form == "gaps":
        return "an effect of its gaps", "without it"
    if term.form == "pair":
        return "a pair", "if they acted apart"
    if term.form == "line":
        return "a straight line", "without it"
    noun = "season" if term.form == "season" else "category"
    return f"a {noun} of {count(size, 'level')}", "without it"


def _rise(loss: float) -> str:
    """Of the root mean square error, from the share by which its square would rise."""
    rise = math.sqrt(1 + loss) - 1
    if rise >= 9:
        return "many times"
    if rise < 0.0005:
        return "a little"
    return f"{rise:.0%}" if rise >= 0.0095 else f"{rise:.1%}"


def _plain_rmse(search: Search, candidates: Candidates, actual: Floats) -> float | None:
    """Of a line or a category for each input. A row that it cannot predict gets the mean."""
    terms = [term for term in candidates.mains if term.form in ("line", "category")]
    blocks = [candidates.columns(term.term) for term in terms]
    if sum(max(len(block) - 1, 1) for block in blocks) >= len(actual) - 2:
        return None
    whitening = replace(search.whitening, shared=0.0)
    plain = Search.empty(whitening, actual).adding(terms, blocks, np.full(len(terms), _NO_PENALTY))
    (errors,) = plain.left_out_errors(actual[None])
    (centred,) = whitening.centred(actual[None])
    return math.exp(log_rms(np.where(plain.leverages > 0.999, centred, errors), whitening.weights))
