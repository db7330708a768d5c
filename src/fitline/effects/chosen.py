"""In words, the effects of a model that chose its own terms: each column alone, and then each pair.

Such a model may have many slight pairs, so a column is told with its partners at typical values.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from fitline.data.blocks import Block
from fitline.design.formula.syntax import function_of
from fitline.effects.contrasts import Setting, partners_of, predictions_along
from fitline.effects.curves import curve_story, legs
from fitline.effects.inputs import gap_fill, tame_extent
from fitline.effects.interactions import Context
from fitline.effects.levels import FEWEST_ROWS, Rare
from fitline.effects.partial import Effects
from fitline.effects.phrases import capitalized, log_base, others_between, outcomes, shown
from fitline.effects.steps import ColumnStep, Story, claims_of, even_steps
from fitline.effects.turning import round_grid, roundest
from fitline.model.state import State
from fitline.text.shortening import brief_listing
from fitline.text.wording import count

# For each end of a column's usual values: the least, the best and the greatest quantile.
_ENDS = ((0.05, 0.1, 0.15), (0.85, 0.9, 0.95))
_MOST_LEVELS = 5
# Beyond this correlation, few rows show one column moving while the other stands still.
_CLOSE = 0.9
_TAIL = 0.02
_SEASONS: dict[str | None, str] = {
    "month": "in {}",
    "quarter": "in {}",
    "weekday": "on {}",
    "hour": "at {}:00",
}


def chosen_story(state: State, column: str, sample: Block, rare: Rare) -> Story:
    """Of the column, of its seasons and of its gaps. `sample` holds some training rows."""
    names = state.design.request.inputs_from(column)
    return Story.joined([_story(state, name, sample, rare) for name in names])


def chosen_pairs(state: State) -> list[tuple[str, str]]:
    """The strongest first. In each, the input that is better shown along an axis comes first."""
    request, levels = state.design.request, state.design.levels
    crossed = (request.inputs_of(*term) for term in request.terms if len(term) == 2)
    places = {row["column"]: at for at, row in enumerate(state.method.details.get("choices", ()))}
    pairs = [names for names in crossed if len(names) == 2]
    pairs.sort(key=lambda names: places.get(" with ".join(names), len(places)))

    def values(name: str) -> float:
        if name in levels:
            return len(levels[name])
        return math.inf if len(set(state.extents[name].typical)) == 3 else 2

    return [(a, b) if values(a) >= values(b) else (b, a) for a, b in pairs]


def spread_values(state: State, name: str, sample: Block) -> list[float | str]:
    """A category's commonest levels, or round values that span most of a number's rows."""
    if levels := state.design.levels.get(name):
        counts = Effects(state, sample).level_counts(sample, name)
        most = _MOST_LEVELS if name not in state.design.request.computed else len(levels)
        common = max(2, min(most, np.count_nonzero(counts >= FEWEST_ROWS)))
        return [levels[at] for at in np.sort(np.argsort(-counts, kind="stable")[:common])]
    extent = tame_extent(state, name)
    grid, ends = round_grid(extent), []
    for least, aim, most in np.quantile(sample.numbers(name), _ENDS, method="nearest").tolist():
        ends.append(roundest(np.append(grid[(least <= grid) & (grid <= most)], aim), aim))
    low, high = np.clip(ends, extent.low, extent.high).tolist()
    if not low < high:
        low, high = extent.low, extent.high
    return [low, *(x for x in sorted(set(extent.typical)) if low < x < high), high]


def pair_sentence(state: State, name: str, partner: str, sample: Block) -> str:
    """The change in one input whose effect the other alters most, at the two extremes."""
    values, others = spread_values(state, name, sample), spread_values(state, partner, sample)
    if partner not in state.design.levels:
        others = [others[0], others[-1]]
    settings: list[Setting] = [{partner: value} for value in others]
    grid = predictions_along(state, name, values, settings)
    changes = grid[:, None, :] - grid[:, :, None]
    before, after = np.unravel_index(np.ptp(changes, axis=0).argmax(), changes.shape[1:])
    before, after = sorted((before, after)) if before != after else (0, 1)
    order = np.argsort(changes[:, before, after], kind="stable")
    step = _step(state, name, values[before], values[after])
    claims = claims_of(state, name, [(step, settings[at]) for at in sorted(order[[0, -1]])])
    (said,) = outcomes(state, [[claim.contrast for claim in claims]], brief=True)
    first, second = (
        f"{outcome} {_where(state, partner, claim.at[partner])}"
        for outcome, claim in zip(said, claims, strict=True)
    )
    rest = ""
    if len(state.design.levels.get(partner, ())) > 2:
        rest = " (the extremes among its common levels)"
    return f"The effect of {name} depends on {partner}: {step.words}, {first}, and {second}{rest}."


def twins_caveat(state: State, columns: list[str], sample: Block) -> str:
    """Names those of some columns that move closely with another."""
    block = state.design.learned.within_limits(sample)
    numeric = [name for name in columns if name not in state.design.levels]
    names = [name for name in numeric if np.ptp(block.numbers(name))]
    if len(names) < 2:
        return ""
    values = np.array([block.numbers(name) for name in names])
    close = np.abs(np.corrcoef(values / np.ptp(values, axis=1, keepdims=True))) > _CLOSE
    twins = [name for name, row in zip(names, close, strict=True) if row.sum() > 1]
    if not twins:
        return ""
    named = brief_listing(twins)
    return f"Each of {named} moves closely with another, so read their effects together."


def _story(state: State, name: str, sample: Block, rare: Rare) -> Story:
    request, partners = state.design.request, partners_of(state, name)
    alone = [term[0] for term in request.terms if not term[1:] and name in request.inputs_of(*term)]
    has_gaps, stories = gap_fill(state, name) is not None, []
    is_main = len(alone) > has_gaps
    if is_main or partners:
        is_curve = any(function_of(factor) == "curve" for factor in alone)
        story = _own_story(state, name, sample, rare, is_curve=is_curve)
        others = brief_listing(partners)
        # Its pairs may give a column a clear effect even at its partners' typical values.
        if not is_main and _could_be_chance(story):
            stories.append(Story(f"{name} matters only together with {others}.", []))
        elif partners:
            stories += [story, Story(f"The effect also depends on {others}.", [])]
        else:
            stories.append(story)
    if has_gaps:
        usual = state.extents[name].typical[1]
        other = f"a typical one ({shown(state, name, usual)})" if stories else "a value"
        step = ColumnStep(f"in rows with no {name} rather than {other}", "missing", usual, math.nan)
        stories.append(_told(state, name, step))
    return Story.joined(stories)


def _own_story(state: State, name: str, sample: Block, rare: Rare, *, is_curve: bool) -> Story:
    if name in state.design.levels:
        return _levels_story(state, name, rare.get(name, {}))
    if is_curve and (story := _curve_story(state, name, sample)):
        return story
    steps = even_steps(state, name, rare)
    # A line in a root is a curve in the response, where one step's effect is not another's.
    is_even = not state.design.way_back.curved or log_base(state.design.request.response)
    if steps and (is_even or not steps[0].along):
        return _told(state, name, steps[0])
    low, *_, high = spread_values(state, name, sample)
    return _told(state, name, _step(state, name, low, high))


def _levels_story(state: State, name: str, rare: Mapping[str, int]) -> Story:
    """The lowest and the highest of the levels that are not rare, if there are two such."""
    every = state.design.levels[name]
    levels = [level for level in every if level not in rare]
    if len(levels) < 2:
        levels.append(max(rare, key=rare.__getitem__))
    order = np.argsort(predictions_along(state, name, levels, [{}])[0], kind="stable")
    before, after = levels[order[0]], levels[order[-1]]
    if before in rare:
        before, after = after, before
    ending = others_between(len(levels) - 2, "level")
    if untold := len(every) - len(levels):
        ending += f"; this leaves out {count(untold, 'level')} with few rows"
    if after in rare:
        ending += f"; {after} has only {count(rare[after], 'row')}"
    return _told(state, name, _step(state, name, before, after), ending)


def _curve_story(state: State, name: str, sample: Block) -> Story | None:
    """A few rows can bend the tails, so those are told only if nothing else is clear."""
    story = curve_story(state, name, sample, Context.alone(), _TAIL)
    if story and _could_be_chance(story):
        return curve_story(state, name, sample, Context.alone())
    return story


def _could_be_chance(story: Story) -> bool:
    return all(claim.contrast.could_be_chance for claim in story.claims)


def _told(state: State, name: str, step: ColumnStep, ending: str = "") -> Story:
    claims = claims_of(state, name, [(step, {})])
    ((said,),) = outcomes(state, [[claims[0].contrast]], brief=False)
    return Story(capitalized(f"{step.words}, {said}{ending}."), claims)


def _step(state: State, name: str, before: float | str, after: float | str) -> ColumnStep:
    if not isinstance(before, str):
        return legs(state, name, {before: "", float(after): ""})[0]
    words = f"{_where(state, name, after)} rather than {_in_season(state, name, before) or before}"
    return ColumnStep(words, f"{after} vs {before}", before, after)


def _where(state: State, name: str, value: float | str) -> str:
    return _in_season(state, name, value) or f"where {name} is {shown(state, name, value)}"


def _in_season(state: State, name: str, value: float | str) -> str:
    """Write "in Dec" or "on Mon"; nothing unless the input is a season."""
    node = state.design.request.computed.get(name)
    return "" if node is None else _SEASONS.get(function_of(node), "").format(value)
