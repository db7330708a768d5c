"""Changes in the response, and values of columns, as words."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from fitline.data.blocks import Kind
from fitline.design.formula.syntax import Call, Name, Node, function_of
from fitline.design.formula.words import in_words
from fitline.model.state import State
from fitline.text.display import percent, plain_number
from fitline.text.wording import count

_LOG_BASES: dict[str | None, float] = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}


class Contrast(NamedTuple):
    """On the reported scale, though a log stays a log. NaN where not estimable, or no interval."""

    change: float
    lower: float
    upper: float

    @property
    def could_be_chance(self) -> bool:
        return self.lower < 0 < self.upper


def log_base(node: Node) -> float | None:
    """The natural log of the base, if a node is the log of a plain column."""
    if isinstance(node, Call) and isinstance(node.arguments[0], Name):
        return _LOG_BASES.get(function_of(node))
    return None


def own_name(state: State) -> str:
    """What `predict` gives, in words: the response's column, wherever there is a way back."""
    design = state.design
    return in_words(design.request.response) if design.inverse is None else design.inverse.column


def told_name(state: State) -> str:
    """What sentences give figures of. A log response is told in percentages of its column."""
    response = state.design.request.response
    if not state.is_automatic and log_base(response) is None:
        return in_words(response)
    return own_name(state)


def input_name(state: State, name: str) -> str:
    """A column's own name, or "month of date" for a category that is computed."""
    node = state.design.request.computed.get(name)
    return name if node is None else in_words(node).removeprefix("the ")


def growth(log_ratio: float) -> float:
    return math.expm1(min(log_ratio, 700))


def percentage(share: float, digits: int = 3) -> str:
    return f"{plain_number(100 * share, digits)}%"


def shown(state: State, name: str, value: float | str) -> str:
    return value if isinstance(value, str) else state.cleaning.wanted[name].show(value)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def others_between(others: int, noun: str) -> str:
    """The end of a sentence that tells only two extremes."""
    if others == 1:
        return f"; the other {noun} lies between these"
    return f"; the other {count(others, noun)} lie between these" if others else ""


def signed_change(state: State, change: float) -> str:
    """Write "-6.5" or, for a log response, "+12%"."""
    base = log_base(state.design.request.response)
    size = plain_number(change) if base is None else percentage(growth(change * base))
    return f"+{size}" if change > 0 else size


def outcomes(
    state: State, sentences: Sequence[Sequence[Contrast]], *, brief: bool
) -> list[list[str]]:
    """Write "mpg is 6.5 lower (95% interval 5.2 to 7.8)", and later ones as "2 higher (1 to 3)".

    `brief` leaves out the intervals.
    """
    name = state.predicted(told_name(state))
    interval, told = f"{percent(state.record.level)} interval ", []
    for contrasts in sentences:
        subject, parts = f"{name} is ", []
        for contrast in contrasts:
            if math.isnan(contrast.change):
                parts.append("the data cannot tell its effect from the others'")
            elif contrast.change == 0:
                parts.append(f"{name} does not change")
            else:
                change, ends = _difference(state, contrast)
                if contrast.could_be_chance:
                    change += " (could be chance)" if brief else ", which could be chance"
                parts.append(subject + change)
                subject = ""
                if ends and not brief:
                    parts[-1] += f" ({interval}{ends})"
                    interval = ""
        told.append(parts)
    return told


def _difference(state: State, contrast: Contrast) -> tuple[str, str]:
    """The change, and the ends of its interval if it has one."""
    response = state.design.request.response
    base = log_base(response)
    if base is not None:
        contrast = Contrast(*(growth(value * base) for value in contrast))
    change, lower, upper = contrast
    digits = 3
    if upper > lower:
        digits = min(12, max(3, 2 + int(math.log10(max(1, abs(change) / (upper - lower))))))
    is_date = isinstance(response, Name) and state.cleaning.wanted[response.name] == Kind.DATE
    days, more, less = (" days", "later", "earlier") if is_date else ("", "higher", "lower")

    def size(value: float) -> str:
        if base is None:
            return plain_number(abs(value), digits) + days
        return percentage(abs(value), digits)

    text = f"{size(change)} {more if change > 0 else less}"
    if math.isnan(lower):
        return text, ""
    if contrast.could_be_chance:
        return text, f"{size(lower)} {less} to {size(upper)} {more}"
    near, far = sorted((lower, upper), key=abs)
    return text, f"{size(near)} to {size(far)}"
