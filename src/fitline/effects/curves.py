"""A curved effect in words: its rises and falls, and the turning points between them."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.effects.contrasts import Setting, contrasts, predictions_along
from fitline.effects.inputs import tame_extent
from fitline.effects.interactions import Context, context_of
from fitline.effects.partial import Effects
from fitline.effects.phrases import capitalized, outcomes, shown
from fitline.effects.steps import YEAR, ColumnStep, Story, claims_of, unit_step, where
from fitline.effects.turning import bend_of, is_straight, round_grid, roundest_near, turns_of
from fitline.model.reported import reported_fit
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.text.wording import count

_MOST_CURVES, _MOST_TURNS = 3, 2
_ROWS_FOR_A_RANGE = 20
# So few points would make any curve look like two lines.
_FEW_POINTS = 8


class _Route(NamedTuple):
    """The steps along one curve, and what they leave out."""

    steps: list[ColumnStep]
    omitted: str = ""


def curve_story(
    state: State, name: str, sample: Block, context: Context | None = None, tail: float = 0.0
) -> Story | None:
    """None if the effect turns out to be a straight line.

    The share `tail` of the rows at each end is left untold.
    """
    extent = tame_extent(state, name)
    context = context or context_of(state, name, [*extent.typical, extent.low, extent.high])
    settings, x, extremes = context.settings, round_grid(extent), _extremes(context.changes)
    told = list(range(len(settings))) if len(settings) <= _MOST_CURVES else extremes
    curves = predictions_along(state, name, x.tolist(), [settings[at] for at in told])
    if all(is_straight(x, y) for y in curves):
        return None
    curves = reported_fit(state, curves)
    routes = {}
    for at, y in zip(told, curves, strict=True):
        low, high = _range_within(state, name, settings[at], sample)
        if tail:
            low, high = np.quantile(sample.numbers(name), [tail, 1 - tail], method="nearest")
        known = ~np.isnan(y) & (low <= x) & (x <= high)
        if known.sum() < 2:
            known = ~np.isnan(y)
        if known.sum() > 1:
            routes[at] = _route(state, name, settings[at], x[known], y[known])
    story = _told(state, name, context, routes, brief=False)
    if story.is_long and len(routes) > 2:
        routes = {at: routes[at] for at in extremes}
        story = _told(state, name, context, routes, brief=False)
    return _told(state, name, context, routes, brief=True) if story.is_long else story


def _extremes(changes: Floats) -> list[int]:
    """The settings at which the curve goes furthest up and furthest down."""
    # Between the quartiles if they differ there, since not every group reaches the ends.
    inner = np.nan_to_num(changes[:, :2])
    changes = (
        changes[:, :2] if np.ptp(inner, axis=0).max() > 1e-9 * np.abs(inner).max() else changes
    )
    known = np.flatnonzero(~np.isnan(changes).all(axis=1))
    if not len(known):
        return [0]
    furthest = changes[known, np.nanargmax(np.abs(changes[known]), axis=1)]
    return list(dict.fromkeys(known[[furthest.argmax(), furthest.argmin()]].tolist()))


def _range_within(state: State, name: str, at: Setting, sample: Block) -> tuple[float, float]:
    """A level's curve is told only where the level has rows, if the sample shows where that is."""
    for partner, level in at.items():
        if isinstance(level, str):
            places = Effects(state, sample).places(sample, partner)
            own = sample.numbers(name)[places == state.design.levels[partner].index(level)]
            if len(own) >= _ROWS_FOR_A_RANGE or (len(own) and len(sample) >= state.goodness.n_obs):
                return float(own.min()), float(own.max())
    return -np.inf, np.inf


def _told(
    state: State, name: str, context: Context, routes: dict[int, _Route], *, brief: bool
) -> Story:
    groups = [
        claims_of(state, name, [(step, context.settings[at]) for step in route.steps])
        for at, route in routes.items()
    ]
    said = outcomes(state, [[claim.contrast for claim in own] for own in groups], brief=brief)
    told = {
        at: "; ".join(f"{s.words}, {o}" for s, o in zip(routes[at].steps, own, strict=True))
        for at, own in zip(routes, said, strict=True)
    }
    if context.partners:
        parts = [f"The effect of {name} is curved and {context.clause(state)}"]
        parts += [f"{where(state, context.settings[at])}, {text}" for at, text in told.items()]
    else:
        parts = [f"The effect of {name} is curved: {told[0]}"]
    parts += dict.fromkeys(route.omitted for route in routes.values() if route.omitted)
    if hidden := len(context.settings) - len(routes):
        others = count(hidden, "other value")
        parts.append(f"These extremes leave out {others} of {context.partners[0]}")
    claims = [claim for own in groups for claim in own]
    return Story(" ".join(f"{capitalized(part)}." for part in parts), claims)


def _route(state: State, name: str, at: Setting, x: Floats, y: Floats) -> _Route:
    turns = turns_of(y)
    if len(turns) > _MOST_TURNS and (seasons := _seasons(state, name, at)):
        return seasons
    turns = _beyond_chance(state, name, at, x, y, turns)
    if len(turns) > _MOST_TURNS:
        return _Route([_swing(state, name, x, y)], "Its other rises and falls are left out")
    omitted = "Small or uncertain turns are left out" if len(turns_of(y, 0.01)) > len(turns) else ""
    first, middle, third = np.clip(state.extents[name].typical, x[0], x[-1]).tolist()
    pairs = zip(turns, [0, *turns], strict=False)
    stops = {
        roundest_near(x, y, turn): "a peak near " if y[turn] > y[before] else "a low near "
        for turn, before in pairs
    }
    if not stops and len(x) > _FEW_POINTS and not is_straight(x, y):
        bend = bend_of(x, y)
        if is_straight(x[:bend], y[:bend]) and is_straight(x[bend + 1 :], y[bend + 1 :]):
            stops = {float(x[bend]): "a bend near "}
    low, high = float(x[0]), float(x[-1])
    if stops:
        room = (third - first) / 4
        first = first if first < min(stops) - room else low
        third = third if third > max(stops) + room else high
    # The quartiles will do unless nearly all of the change lies outside them.
    elif first < middle < third and np.ptp(y[(first <= x) & (x <= third)]) > np.ptp(y) / 10:
        stops = {middle: ""}
    else:
        first, third, stops = low, high, {float(x[bend_of(x, y)]): ""}
    return _Route(legs(state, name, {first: "", **stops, third: ""}), omitted)


def _beyond_chance(
    state: State, name: str, at: Setting, x: Floats, y: Floats, turns: list[int]
) -> list[int]:
    """Merge into its neighbours each rise or fall that could be chance, the smallest first."""
    while turns:
        stops = [0, *turns, len(x) - 1]
        pairs = [({**at, name: x[a]}, {**at, name: x[b]}) for a, b in pairwise(stops)]
        unsure = [leg for leg, c in enumerate(contrasts(state, pairs)) if c.could_be_chance]
        if not unsure:
            break
        leg = min(unsure, key=lambda leg: abs(y[stops[leg + 1]] - y[stops[leg]]))
        turns = [turn for turn in turns if turn not in stops[leg : leg + 2]]
    return turns


def _seasons(state: State, name: str, at: Setting) -> _Route | None:
    """The trend and the swing within a year, if each year of a date repeats the last."""
    extent = state.extents[name]
    if state.cleaning.wanted[name] != Kind.DATE or extent.high - extent.low < 2 * YEAR:
        return None
    trend = unit_step(state, name)
    days = np.floor(float(trend.before)) + np.arange(-365.0, 0.0)
    days += max(0.0, np.ceil(extent.low - days[0]))
    both = predictions_along(state, name, [*days, *(days + YEAR)], [at])
    year, later = both.reshape(2, -1)
    gains = later - year
    # Some days fall in another month a year later, so a few may differ.
    usual = np.abs(gains - np.median(gains)) <= 0.01 * np.ptp(year)
    if not usual.mean() > 0.8:
        return None
    start = float(days[np.argsort(gains)[len(days) // 2]])
    steps = [_swing(state, name, days, year)]
    if abs(np.median(gains)) > 1e-3 * np.ptp(year):
        steps.insert(0, trend._replace(before=start, after=start + YEAR))
    return _Route(steps, "That pattern repeats each year")


def _swing(state: State, name: str, x: Floats, y: Floats) -> ColumnStep:
    ends = {int(y.argmin()): "the low near ", int(y.argmax()): "the peak near "}
    return legs(state, name, {roundest_near(x, y, at): ends[at] for at in sorted(ends)})[0]


def legs(state: State, name: str, stops: dict[float, str]) -> list[ColumnStep]:
    """A step from each stop to the next. A stop may have words to go before its value."""
    steps: list[ColumnStep] = []
    for before, after in pairwise(stops):
        start, end = shown(state, name, before), shown(state, name, after)
        opening = f"from {start}" if steps else f"as {name} goes from {stops[before]}{start}"
        steps.append(
            ColumnStep(f"{opening} to {stops[after]}{end}", f"{start}→{end}", before, after)
        )
    return steps
