"""The changes in a column by which its effect is told."""

from __future__ import annotations

import math
from typing import NamedTuple

from fitline.data.blocks import Kind
from fitline.design.formula.syntax import Call, Literal, Name, Node, Relation, spell
from fitline.effects.contrasts import Setting, contrasts, made_up_rows
from fitline.effects.inputs import ends_of, gap_factor, tame_extent
from fitline.effects.levels import Rare, reference_level
from fitline.effects.phrases import Contrast, log_base, shown
from fitline.model.state import State
from fitline.text.display import plain_number

YEAR = 365.25
LONGEST_STORY = 350
_SHORT_TIMES = {"day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}


class ColumnStep(NamedTuple):
    """A change in one column: `words` for a sentence, and `label` for a plot.

    `along` is "line" or "log" where every other step of that size or ratio has the same effect.
    """

    words: str
    label: str
    before: float | str
    after: float | str
    along: str | None = None


class Claim(NamedTuple):
    """A figure that a sentence states: the effect of a step, with another column perhaps set."""

    column: str
    step: ColumnStep
    at: Setting
    contrast: Contrast


class Story(NamedTuple):
    """A column's effect in words, and the figures in them. `parts` were joined to make it."""

    text: str
    claims: list[Claim]
    parts: tuple[str, ...] = ()

    @classmethod
    def joined(cls, stories: list[Story]) -> Story:
        parts = tuple(story.text for story in stories)
        return cls(" ".join(parts), [claim for story in stories for claim in story.claims], parts)

    def followed_by(self, sentence: str) -> Story:
        return self._replace(text=f"{self.text} {sentence}".strip())

    @property
    def is_long(self) -> bool:
        return len(self.text) > LONGEST_STORY


def claims_of(state: State, name: str, moves: list[tuple[ColumnStep, Setting]]) -> list[Claim]:
    pairs = [({**at, name: step.before}, {**at, name: step.after}) for step, at in moves]
    found = zip(moves, contrasts(state, pairs), strict=True)
    return [Claim(name, step, at, contrast) for (step, at), contrast in found]


def where(state: State, at: Setting) -> str:
    return " and ".join(f"where {name} is {shown(state, name, at[name])}" for name in at)


def even_steps(state: State, name: str, rare: Rare) -> list[ColumnStep] | None:
    """The steps that tell the whole effect, where the formula shows that there are such."""
    if name in state.design.levels:
        baseline = reference_level(state, name, rare)
        return [
            ColumnStep(
                f"where {name} is {x} rather than {baseline}", f"{x} vs {baseline}", baseline, x
            )
            for x in state.design.levels[name]
            if x != baseline
        ]
    extent, factors = state.extents[name], _factors_of(state, name)
    if extent.low == extent.high:
        return []
    if {extent.low, *extent.typical, extent.high} == {0, 1}:
        return [ColumnStep(f"where {name} is 1 rather than 0", "1 vs 0", 0.0, 1.0)]
    if factors == {Name(name)}:
        return [unit_step(state, name)]
    if len(factors) == 1 and (step := _threshold_step(state, name, *factors)):
        return [step]
    if len(factors) == 1 and log_base(factors.pop()) is not None:
        middle = extent.typical[1]
        for share in (0.1, 0.01):
            if share * middle <= extent.high - extent.low:
                words = f"for each {share:.0%} rise in {name}"
                return [ColumnStep(words, f"per {share:.0%}", middle, (1 + share) * middle, "log")]
    return None


def unit_step(state: State, name: str) -> ColumnStep:
    """A round rise that suits the column's spread."""
    extent = tame_extent(state, name)
    first, middle, third = extent.typical
    span = extent.high - extent.low
    reach = third - first or span
    if state.cleaning.wanted[name] != Kind.DATE:
        size = 1.0 if 0.5 <= reach < 100 else 10.0 ** math.floor(math.log10(reach))
        unit = plain_number(size)
        words = f"for each rise of {unit} in {name}"
    else:
        if span > YEAR:
            unit, size = ("year", YEAR) if span >= 730 else ("month", YEAR / 12)
        else:
            unit = next((u for u, days in _SHORT_TIMES.items() if days <= 2 * reach), "second")
            size = _SHORT_TIMES[unit]
        words = f"for each {unit} later in {name}"
    # A spline may level off past the data, so the step stays within them where it can.
    start = max(extent.low, min(middle, extent.high - size))
    return ColumnStep(words, f"per {unit}", start, start + size, "line")


def _threshold_step(state: State, name: str, factor: Node) -> ColumnStep | None:
    """For a factor such as I(x > 5), which holds at one end of the column's range."""
    match factor:
        case Call("I", (Relation(Name(), _, Literal()) as relation,)) if (
            factor in state.design.request.factors
        ):
            ends = ends_of(state, name)
            rows = made_up_rows(state, [{name: end} for end in ends])
            ((at_low, at_high),) = state.design.factor_columns(factor, rows)
            if at_low != at_high:
                before, after = ends if at_high else ends[::-1]
                limit = f"{relation.sign} {spell(relation.right)}"
                return ColumnStep(f"where {name} {limit} rather than not", limit, before, after)
    return None


def _factors_of(state: State, name: str) -> set[Node]:
    request = state.design.request
    own = {n for n in (*request.factors, *request.offsets) if name in request.inputs_of(n)}
    return own - {gap_factor(state, name)}
