"""Differences in differences: what columns do together where absorbed effects hide each alone."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from itertools import islice, product

import numpy as np

from fitline.effects.contrasts import made_up_rows, partners_of
from fitline.effects.levels import Rare
from fitline.effects.phrases import Contrast, outcomes
from fitline.effects.steps import ColumnStep, even_steps
from fitline.model.inference import estimates
from fitline.model.state import State
from fitline.text.wording import count, listing

_MOST_TOLD, _MOST_TRIED = 3, 1000


def only_in_products(state: State, names: Collection[str]) -> list[str]:
    """Beside absorbed effects, `treated:after` does not mean that `treated` alone does nothing."""
    if state.absorbed is None:
        return []
    request, levels = state.design.request, state.design.levels
    terms = [set(request.inputs_of(*term)) for term in request.terms]
    partners = {name: partners_of(state, name) for name in names if {name} not in terms}
    return [name for name, own in partners.items() if own and levels.keys().isdisjoint(own)]


def joint_sentences(state: State, hidden: Collection[str], rare: Rare) -> list[str]:
    """One for each highest product that has some of the `hidden` columns."""
    if state.absorbed is None:
        return []
    request = state.design.request
    products = dict.fromkeys(tuple(request.inputs_of(*term)) for term in request.terms)
    sentences = [
        _sentence(state, names, rare)
        for names in products
        if len(names) > 1
        and not set(names).isdisjoint(hidden)
        and not any(set(names) < set(other) for other in products)
    ]
    return list(filter(None, sentences))[:_MOST_TOLD]


def _sentence(state: State, names: Sequence[str], rare: Rare) -> str:
    """Empty for a curve, which no one step tells, and for what the data cannot show."""
    steps = [even_steps(state, name, rare) or [] for name in names]
    cells = list(islice(product(*steps), _MOST_TRIED + 1))
    if not 0 < len(cells) <= _MOST_TRIED:
        return ""
    found = zip(cells, _differences(state, names, cells), strict=True)
    known = [(cell, contrast) for cell, contrast in found if not math.isnan(contrast.change)]
    if not known:
        return ""
    told, rest = known, ""
    if len(known) > _MOST_TOLD:
        ordered = sorted(known, key=lambda pair: pair[1].change)
        told = [ordered[-1], ordered[0]]
        rest = f"; the other {count(len(known) - 2, 'comparison')} lie between these"
    if unknown := len(cells) - len(known):
        rest += f"; the data cannot tell {count(unknown, 'more comparison')}"
    (said,) = outcomes(state, [[contrast for _, contrast in told]], brief=False)
    parts = [
        f"{listing([step.words for step in cell])}, {outcome}"
        for (cell, _), outcome in zip(told, said, strict=True)
    ]
    apart = "each does alone" if len(names) == 2 else "fewer of them do"
    opening = f"The difference in differences is what {listing(list(names))} add to what {apart}"
    return f"{opening}: {'; '.join(parts)}{rest}."


def _differences(
    state: State, names: Sequence[str], cells: Sequence[Sequence[ColumnStep]]
) -> list[Contrast]:
    """For each cell, the predictions at the corners of its steps, summed with alternating signs."""
    corners = list(product((False, True), repeat=len(names)))
    settings = [
        {
            name: step.after if is_after else step.before
            for name, step, is_after in zip(names, cell, corner, strict=True)
        }
        for cell in cells
        for corner in corners
    ]
    rows = state.design.matrix(made_up_rows(state, settings, apart=True))
    signs = np.array([(-1.0) ** corner.count(False) for corner in corners])
    matrix = signs @ rows.reshape(len(cells), len(corners), -1)
    found = estimates(state, matrix, state.record.level)
    return list(map(Contrast, *(found[name].tolist() for name in ("estimate", "lower", "upper"))))
