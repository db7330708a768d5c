"""A predictor that all but equals the response."""

from __future__ import annotations

import math

from fitline.checks.findings import Check
from fitline.data.blocks import Kind
from fitline.design.formula.syntax import column_names, label
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.problem.columns import closest_term
from fitline.text.shortening import brief_listing

_NEARLY_EQUAL = 0.995


def leakage(fit: Fit) -> Check:
    state, request, closest = fit.state, fit.state.design.request, closest_term(fit.problem)
    if closest is None or state.goodness.constant_response:
        why = "it needs a numeric predictor and a response that varies"
        return Check("not run", why, size=1.0)
    index, share = closest
    names, term = column_names(*request.terms[index]), request.term_label(index)
    r = math.sqrt(share)
    summary = f"closest predictor {term}, |r| = {r:.4f}"
    check = Check("passed", summary, {"term": term, "abs_r": r}, size=1 / max(1 - share, 1e-15))
    if state.cleaning.wanted[names[0]] == Kind.DATE:
        return check
    # A lone predictor may well follow the response closely; then only a near copy is suspect.
    if share < _NEARLY_EQUAL or (has_lone_predictor(state) and not _same_range(state, names[0])):
        return check
    advice = f"Unless {names[0]} is known before the response is, leave it out."
    return check.found(
        "leakage",
        f"{term} all but equals {label(request.response)} (|r| = {r:.4f}).",
        "If it was worked out from the response, the fit is too good to be true.",
        advice,
        plain=f"{brief_listing(names)} may give the answer away, which would flatter the model.",
    )


def has_lone_predictor(state: State) -> bool:
    """For an automatic model, among the columns that it chose from."""
    return len(state.method.details.get("choices", state.design.request.predictor_columns)) == 1


def _same_range(state: State, name: str) -> bool:
    ours = state.extents.get(name)
    theirs = state.extents.get(column_names(state.design.request.response)[0])
    if ours is None or theirs is None:
        return False
    gap = max(abs(ours.low - theirs.low), abs(ours.high - theirs.high))
    return gap <= 0.03 * (theirs.high - theirs.low)
