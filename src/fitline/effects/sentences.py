"""One column's effect as a sentence, in the data's own units."""

from __future__ import annotations

from itertools import groupby

import numpy as np

from fitline.data.blocks import Block
from fitline.design.formula.syntax import column_names
from fitline.effects.curves import curve_story
from fitline.effects.interactions import Context, context_of
from fitline.effects.levels import Rare, rarity
from fitline.effects.phrases import capitalized, others_between, outcomes, shown
from fitline.effects.steps import (
    Claim,
    ColumnStep,
    Story,
    claims_of,
    even_steps,
    unit_step,
    where,
)
from fitline.model.state import State
from fitline.text.wording import count

_MOST_CLAIMS = 6


def story_of(state: State, column: str, sample: Block, rare: Rare) -> Story:
    """Of the column, and of each category computed from it. `sample` holds some training rows."""
    request = state.design.request
    stories = []
    for name in request.inputs_from(column):
        story = _story(state, name, sample, rare)
        told = [claim.step.after for claim in story.claims]
        stories.append(story.followed_by(rarity(state, name, told, rare) if told else ""))
    if column in column_names(*request.offsets) and column not in column_names(*request.factors):
        stories[-1] = stories[-1].followed_by("That is an offset: assumed, and not estimated.")
    return Story.joined(stories)


def _story(state: State, name: str, sample: Block, rare: Rare) -> Story:
    """A long story is cut to its extremes, then of intervals."""
    steps = even_steps(state, name, rare)
    if steps is None:
        if story := curve_story(state, name, sample):
            return story
        steps = [unit_step(state, name)]
    if not steps:
        return Story(f"{name} never varies in these rows, so it has no effect to show.", [])
    context = context_of(state, name, [steps[0].before, *(step.after for step in steps)])
    changes = context.changes.T.ravel()
    if not changes.any():
        return Story(f"The model gives {name} no effect.", [])
    known = np.flatnonzero(~np.isnan(changes))
    # The ends of a sort differ even where every change is the same.
    ordered = known[np.argsort(changes[known], kind="stable")].tolist()
    if len(changes) <= _MOST_CLAIMS:
        cells = list(range(len(changes)))
        if not context.partners:
            # The levels that a lasso kept come before those that it dropped.
            cells.sort(key=lambda cell: changes[cell] == 0)
        story = _told(state, name, steps, context, cells)
        if not story.is_long:
            return story
    extremes = list(dict.fromkeys(ordered[-1:] + ordered[:1])) or [0]
    story = _told(state, name, steps, context, extremes)
    return _told(state, name, steps, context, extremes, brief=True) if story.is_long else story


def _told(
    state: State,
    name: str,
    steps: list[ColumnStep],
    context: Context,
    cells: list[int],
    *,
    brief: bool = False,
) -> Story:
    """`cells` number the pairs of a step and a setting, with the settings varying fastest."""
    places = (divmod(cell, len(context.settings)) for cell in cells)
    claims = claims_of(state, name, [(steps[step], context.settings[at]) for step, at in places])
    if context.partners:
        parts = _by_setting(state, claims, brief)
        text = ". ".join([f"The effect of {name} {context.clause(state)}", *parts])
    else:
        (said,) = outcomes(state, [[claim.contrast for claim in claims]], brief=brief)
        text = capitalized(f"{steps[0].words}, {said[0]}")
        if len(steps) > 1:
            parts = [f"{o} for {claim.step.after}" for claim, o in zip(claims, said, strict=True)]
            text = f"Compared with rows whose {name} is {steps[0].before}, {'; '.join(parts)}"
    return Story(f"{text}{_omitted(state, steps, context, cells)}.", claims)


def _by_setting(state: State, claims: list[Claim], brief: bool) -> list[str]:
    """A sentence for each step."""
    groups = [list(group) for _, group in groupby(claims, lambda claim: claim.step)]
    said = outcomes(state, [[claim.contrast for claim in own] for own in groups], brief=brief)
    sentences = []
    for (first, *rest), (opening, *later) in zip(groups, said, strict=True):
        parts = [f"{first.step.words}, {opening} {where(state, first.at)}"]
        for claim, outcome in zip(rest, later, strict=True):
            ((partner, value),) = claim.at.items()
            link = "for" if isinstance(value, str) else "at"
            parts.append(f"{outcome} {link} {shown(state, partner, value)}")
        sentences.append(capitalized("; ".join(parts)))
    return sentences


def _omitted(state: State, steps: list[ColumnStep], context: Context, cells: list[int]) -> str:
    rest = np.delete(context.changes.T.ravel(), cells)
    unknown = int(np.isnan(rest).sum())
    of_levels = not context.partners or (
        len(steps) == 1 and context.partners[0] in state.design.levels
    )
    noun = "level" if of_levels else "comparison"
    text = others_between(len(rest) - unknown, noun)
    if unknown:
        text += f"; the data cannot tell {count(unknown, f'more {noun}')}"
    return text
