"""`cut(x, c(0, 18, 65))` and `cut(x, 4)`: a number as a category of intervals, as in R."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Kind, number_label
from fitline.design.formula.syntax import Call, Literal, Vector, spell
from fitline.design.transforms.base import RANGE, Constants, Grouping, Learning
from fitline.design.transforms.options import CallOptions
from fitline.numerics.types import Floats

_OPTIONS = ("breaks", "labels", "include.lowest", "right", "dig.lab")
_USAGE = "cut(x, 4) or cut(x, c(0, 18, 65, Inf), right=False, labels=c('child', 'adult', 'old'))"
_MOST_INTERVALS = 1000


class _Asked(NamedTuple):
    """`breaks` is None where only the number of `intervals` is given."""

    intervals: int
    breaks: list[float] | None
    labels: list[str] | None
    right: bool
    include_lowest: bool
    digits: int


class Cut(Grouping):
    learns = True
    remedy = "Widen the breaks, as far as -Inf and Inf if need be, or add include.lowest=True."

    def check(self, call: Call, term: str) -> None:
        _asked(call)

    def reads_rows(self, call: Call) -> bool:
        return _asked(call).breaks is None

    def learn(self, call: Call, sample: Floats) -> Learning:
        asked = _asked(call)
        breaks = asked.breaks
        if breaks is None:
            low, high = yield RANGE
            breaks = _even_breaks(low, high, asked.intervals)
        return {
            # JSON has no infinity.
            "breaks": [end if math.isfinite(end) else str(end) for end in breaks],
            "labels": asked.labels or _labels(_written(breaks, asked.digits), asked),
            "right": asked.right,
            "include_lowest": asked.include_lowest,
        }

    def apply(self, values: Any, constants: Constants) -> Any:
        low, *inner, high = map(float, constants["breaks"])
        right, closed = constants["right"], constants["include_lowest"]
        # One where the value is a finite number, and NaN elsewhere.
        number = inside = values * 0 + 1
        for end in inner:
            number = number + (values > end if right else values >= end)
        if low > -math.inf:
            inside = inside * (values >= low if closed or not right else values > low)
        if high < math.inf:
            inside = inside * (values <= high if closed or right else values < high)
        return number * inside / inside

    def levels(self, constants: Constants) -> tuple[str, ...]:
        return tuple(constants["labels"])

    def definition(self, variable: Call, constants: Constants) -> str:
        breaks = Vector(tuple(constants["breaks"]))
        labels, right = Vector(self.levels(constants)), Literal(constants["right"])
        options = ("labels", labels), ("right", right)
        return spell(Call("cut", (variable.arguments[0], breaks), options))


def _asked(call: Call) -> _Asked:
    options = CallOptions(call, _OPTIONS, _USAGE)
    breaks = options.numbers("breaks")
    if not breaks:
        raise options.refusal("it needs the breaks, or the number of intervals")
    if len(set(breaks)) < len(breaks):
        raise options.refusal("the breaks must all differ")
    count = options.whole("breaks", 2, _MOST_INTERVALS) if len(breaks) == 1 else None
    intervals, labels = count or len(breaks) - 1, None
    if (given := options.values("labels")) is not None:
        if given == (False,):
            raise options.refusal(
                "for the intervals' numbers, leave out labels and put it inside I()"
            )
        labels = [x if isinstance(x, str) else number_label(float(x)) for x in given]
        if not len(set(labels)) == len(labels) == intervals:
            raise options.refusal(
                f"it needs a different label for each of its {intervals} intervals"
            )
    asked = _Asked(
        intervals=intervals,
        breaks=None if count else breaks,
        labels=labels,
        right=options.flag("right", True),
        include_lowest=options.flag("include.lowest", False),
        digits=options.whole("dig.lab", 1, 17) or 3,
    )
    if labels is None and any(isinstance(end, str) for end in options.values("breaks") or ()):
        return asked._replace(labels=_labels(list(map(Kind.DATE.show, breaks)), asked))
    return asked


def _even_breaks(low: float, high: float, intervals: int) -> list[float]:
    """The outer breaks lie a thousandth of the range beyond it."""
    margin = (high - low or abs(low) or 1) / 1000
    ends = (low, high) if low < high else (low - margin, high + margin)
    return [low - margin, *np.linspace(*ends, intervals + 1)[1:-1].tolist(), high + margin]


def _written(breaks: list[float], least_digits: int) -> list[str]:
    """With the fewest digits that tell the breaks apart."""
    for digits in range(least_digits, 18):
        texts = [f"{end + 0:.{digits}g}" for end in breaks]
        if len(set(texts)) == len(texts):
            break
    # R's labels leave room for the sign of infinity.
    return [{"inf": " Inf", "-inf": "-Inf"}.get(text, text) for text in texts]


def _labels(ends: list[str], asked: _Asked) -> list[str]:
    labels = [f"({a},{b}]" if asked.right else f"[{a},{b})" for a, b in pairwise(ends)]
    if asked.include_lowest:
        closed = 0 if asked.right else -1
        labels[closed] = f"[{labels[closed][1:-1]}]"
    return labels
