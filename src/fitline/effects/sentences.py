"""One column's effect as a sentence, in the data's own units."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Kind
from fitline.design.formula.syntax import Call, Name, Node, column_names, function_of, label
from fitline.effects.contrasts import (
    Contrast,
    Setting,
    contrasts,
    made_up_rows,
    typical_row,
)
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.text.display import percent, plain_number
from fitline.text.wording import count, listing

_MOST_LEVELS = 4
_TIME_UNITS = {"day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}
_LOG_BASES: dict[str | None, float] = {"log": 1.0, "log10": math.log(10)}


class _Step(NamedTuple):
    """A change in one column, and how a sentence introduces it."""

    words: str
    before: float | str
    after: float | str


def effect_sentence(state: State, name: str) -> str:
    request = state.design.request
    terms = [term for term in request.terms if name in column_names(*term)]
    partners = [other for other in column_names(*(n for t in terms for n in t)) if other != name]
    factors = {node for term in terms for node in term if name in column_names(node)}
    steps, omitted = _steps(state, name, factors)
    if not steps:
        return f"{name} never varies in these rows, so it has no effect to show."
    found = contrasts(state, [({name: step.before}, {name: step.after}) for step in steps])
    if not partners and len(steps) > 1 and name in state.design.levels:
        return _levels_sentence(state, name, steps, found, omitted)
    if not partners:
        lead = f"The effect of {name} is curved: " if len(steps) > 1 else ""
        parts = [f"{s.words}, {_outcome(state, c)}" for s, c in zip(steps, found, strict=True)]
        text = f"{lead}{'; '.join(parts)}{omitted}."
        return text[0].upper() + text[1:]
    if name not in state.design.levels and len(steps) > 1:
        steps = [_span(state, name)]
    settings, told = list(_settings(state, partners[0])), []
    for step in steps:
        pairs = [({**at, name: step.before}, {**at, name: step.after}) for _, at in settings]
        outcomes = zip(settings, contrasts(state, pairs), strict=True)
        each = "; ".join(f"{_outcome(state, found)} {words}" for (words, _), found in outcomes)
        told.append(f"{step.words[0].upper()}{step.words[1:]}, {each}.")
    usual = typical_row(state)
    fixed = listing([f"{other} at {_show(state, other, usual[other])}" for other in partners[1:]])
    held = f", here with {fixed}" if fixed else ""
    return " ".join([f"The effect of {name} depends on {listing(partners)}{held}.", *told])


def _levels_sentence(
    state: State, name: str, steps: list[_Step], found: list[Contrast], omitted: str
) -> str:
    parts = [f"{_outcome(state, c)} for {s.after}" for s, c in zip(steps, found, strict=True)]
    # The response is named once, and not again for each level.
    subject = f"{_response_name(state)} is "
    rest = [part.removeprefix(subject) for part in parts[1:] if parts[0].startswith(subject)]
    told = "; ".join([parts[0], *(rest or parts[1:])])
    return f"Compared with rows whose {name} is {steps[0].before}, {told}{omitted}."


def _response_name(state: State) -> str:
    """A log response is told in percentages of its column."""
    response = state.design.request.response
    return label(response) if log_base(response) is None else column_names(response)[0]


def _steps(state: State, name: str, factors: set[Node]) -> tuple[list[_Step], str]:
    """The changes that show a column's effect, and a remark on any that are left out."""
    if name in state.design.levels:
        return _level_steps(state, name)
    extent, is_date = state.extents[name], state.cleaning.wanted[name] == Kind.DATE
    first, middle, third = extent.typical
    if extent.low == extent.high:
        return [], ""
    if (extent.low, extent.high) == (0, 1) and {first, middle, third} <= {0, 1}:
        return [_Step(f"where {name} is 1 rather than 0", 0.0, 1.0)], ""
    reach = third - first or extent.high - extent.low
    if _is_linear(state, name, factors):
        size = 1.0 if 0.5 <= reach < 100 else 10.0 ** math.floor(math.log10(reach))
        words = f"for each rise of {plain_number(size)} in {name}"
        if is_date:
            unit = next((unit for unit, days in _TIME_UNITS.items() if days <= 2 * reach), "second")
            size, words = _TIME_UNITS[unit], f"for each {unit} later in {name}"
        return [_Step(words, middle, middle + size)], ""
    if len(factors) == 1 and all(log_base(node) is not None for node in factors):
        for share in (0.1, 0.01):
            if share * middle <= extent.high - extent.low:
                words = f"for each {share:.0%} rise in {name}"
                return [_Step(words, middle, (1 + share) * middle)], ""
    points = (
        (first, middle, third)
        if first < middle < third
        else (extent.low, (extent.low + extent.high) / 2, extent.high)
    )
    return [_move(state, name, a, b) for a, b in pairwise(points)], ""


def _is_linear(state: State, name: str, factors: set[Node]) -> bool:
    """Whether the column enters only as straight lines, such as x, scale(x) or I(x / 1000)."""
    if factors == {Name(name)}:
        return True
    extent = state.extents[name]
    points = extent.low + np.array([0, 0.13, 0.5, 0.79, 1]) * (extent.high - extent.low)
    block = made_up_rows(state, [{name: point} for point in points])
    for node in factors:
        if column_names(node) != [name]:
            return False
        columns = state.design.factor_columns(node, block)
        if len(columns) > 1:
            return False
        with np.errstate(all="ignore"):
            deviations = np.abs(_shares_of_change(columns[0]) - _shares_of_change(points))
        if not deviations.max() < 1e-12:
            return False
    return True


def _shares_of_change(values: Floats) -> Floats:
    return (values - values[0]) / (values[-1] - values[0])


def _level_steps(state: State, name: str) -> tuple[list[_Step], str]:
    baseline = str(typical_row(state)[name])
    others = [level for level in state.design.levels[name] if level != baseline]
    omitted = ""
    if len(others) > _MOST_LEVELS:
        rows = made_up_rows(state, [{name: level} for level in others])
        order = np.argsort(state.combinations.values(state.design.new_rows(rows)))
        omitted = f"; the other {count(len(others) - 2, 'level')} lie between these"
        others = [others[order[-1]], others[order[0]]]
    return [
        _Step(f"where {name} is {x} rather than {baseline}", baseline, x) for x in others
    ], omitted


def _span(state: State, name: str) -> _Step:
    return _move(state, name, *_low_and_high(state, name))


def _move(state: State, name: str, before: float, after: float) -> _Step:
    shown = (_show(state, name, value) for value in (before, after))
    return _Step("as {} goes from {} to {}".format(name, *shown), before, after)


def _low_and_high(state: State, name: str) -> tuple[float, float]:
    extent = state.extents[name]
    first, _, third = extent.typical
    return (first, third) if first < third else (extent.low, extent.high)


def _settings(state: State, name: str) -> Iterator[tuple[str, Setting]]:
    levels = state.design.levels.get(name)
    values = levels[:_MOST_LEVELS] if levels else _low_and_high(state, name)
    for value in values:
        yield f"where {name} is {_show(state, name, value)}", {name: value}


def _show(state: State, name: str, value: float | str) -> str:
    return value if isinstance(value, str) else state.cleaning.wanted[name].show(value)


def log_base(node: Node) -> float | None:
    """The natural log of the base, if a node is the log of a plain column."""
    if isinstance(node, Call) and isinstance(node.arguments[0], Name):
        return _LOG_BASES.get(function_of(node))
    return None


def growth(log_ratio: float) -> float:
    return math.expm1(min(log_ratio, 700))


def percentage(share: float, digits: int = 3) -> str:
    return f"{plain_number(100 * share, digits)}%"


def _outcome(state: State, contrast: Contrast) -> str:
    """Write "mpg is 6.5 lower (95% interval 5.2 to 7.8)"."""
    response = state.design.request.response
    base, name = log_base(response), _response_name(state)
    if math.isnan(contrast.change):
        return "the data cannot tell its effect from the others'"
    if base is not None:
        contrast = Contrast(*(growth(value * base) for value in contrast))
    change, lower, upper = contrast
    digits = 3
    if upper > lower:
        digits = min(12, max(3, 2 + int(math.log10(max(1, abs(change) / (upper - lower))))))
    is_date = isinstance(response, Name) and state.cleaning.wanted[name] == Kind.DATE
    days, more, less = (" days", "later", "earlier") if is_date else ("", "higher", "lower")

    def size(value: float) -> str:
        return (
            plain_number(abs(value), digits) + days
            if base is None
            else percentage(abs(value), digits)
        )

    interval = f"{percent(state.record.level)} interval"
    if change == 0:
        return f"{name} does not change"
    text = f"{name} is {size(change)} {more if change > 0 else less}"
    if math.isnan(lower):
        return text
    if lower < 0 < upper:
        ends = f"{size(lower)} {less} to {size(upper)} {more}"
        return f"{text}, which could be chance ({interval} {ends})"
    near, far = sorted((lower, upper), key=abs)
    return f"{text} ({interval} {size(near)} to {size(far)})"
