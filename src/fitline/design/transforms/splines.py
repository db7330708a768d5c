"""`ns(x, df=4)` and `bs(x, df=5)`: natural cubic splines and B-splines, as in R."""

from __future__ import annotations

import math
from collections.abc import Generator, Mapping
from typing import Any, NamedTuple

import numpy as np

from fitline.design.formula.syntax import Call, Literal, Node, Vector, label, spell
from fitline.design.piecewise import b_splines, natural_splines
from fitline.design.transforms.base import (
    RANGE,
    Basis,
    BasisColumn,
    Constants,
    Learning,
    Pass,
    Variable,
)
from fitline.design.transforms.options import CallOptions
from fitline.numerics.quantiles import neighbour_passes
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

_MOST_DF = 500
# Past this, the powers within a piece cancel too many digits.
_MOST_DEGREE = 10


class _Asked(NamedTuple):
    """`knots` is None where `inner` of them are to be put at quantiles."""

    df: int
    inner: int
    knots: list[float] | None
    boundary: list[float] | None
    degree: int
    intercept: bool


class Spline(Basis):
    defined_as_a_whole = True
    drops_units = True

    def __init__(self, *, natural: bool) -> None:
        self._natural = natural

    def columns(self, call: Call) -> Mapping[str, Variable]:
        numbers, key = range(1, self._asked(call).df + 1), spell(call)
        return {f"{key}[{k}]": BasisColumn(key, k, call) for k in numbers}

    def reads_rows(self, call: Call) -> bool:
        asked = self._asked(call)
        return asked.knots is None or asked.boundary is None

    def learn(self, call: Call, sample: Floats) -> Learning:
        asked, term = self._asked(call), quoted(label(call))
        low, high = asked.boundary or (yield RANGE)
        if not low < high:
            raise FitlineError(
                f"{term} is undefined, because its argument is the same in every row. Leave it out."
            )
        knots = asked.knots
        if knots is None:
            knots = yield from _quantile_knots(asked.inner, low, high)
        if not all(low <= knot <= high for knot in knots):
            raise FitlineError(
                f"The knots of {term} must lie among its values and within its boundary, from "
                f"{low:.12g} to {high:.12g}. Move them, or give wider Boundary.knots."
            )
        return {"breaks": [low, *knots, high], "degree": asked.degree, "intercept": asked.intercept}

    def apply(self, values: Any, constants: Constants) -> list[Any]:
        breaks, intercept = tuple(constants["breaks"]), constants["intercept"]
        if self._natural:
            return natural_splines(breaks, intercept).columns(values)
        return b_splines(breaks, constants["degree"], intercept).columns(values)

    def definition(self, variable: BasisColumn, constants: Constants) -> str:
        """The call with its knots written out, which gives the same columns here and in R."""
        call, (low, *knots, high) = variable.call, constants["breaks"]
        options: dict[str, Node] = {"knots": Vector(tuple(knots))}
        options["Boundary.knots"] = Vector((low, high))
        if constants["degree"] != 3:
            options["degree"] = Literal(constants["degree"])
        if constants["intercept"]:
            options["intercept"] = Literal(1)
        return spell(Call(call.function, call.arguments[:1], tuple(options.items())))

    def _asked(self, call: Call) -> _Asked:
        names = ["df", "knots", "degree", "intercept", "Boundary.knots"]
        if self._natural:
            names.remove("degree")
        usage = f"{call.function}(x, df=4) or {call.function}(x, knots=c(10, 20))"
        options = CallOptions(call, names, usage)
        degree = options.whole("degree", 1, _MOST_DEGREE) or 3
        intercept = options.flag("intercept", False)
        least = (1 if self._natural else degree) + intercept
        df = options.whole("df", least, _MOST_DF)
        knots, boundary = options.numbers("knots"), options.numbers("Boundary.knots")
        if knots is None and df in (None, least):
            knots = []
        if knots is not None and df not in (None, least + len(knots)):
            raise options.refusal(f"these knots make df {least + len(knots)}, so leave df out")
        if knots is not None and len(knots) > _MOST_DF:
            raise options.refusal(f"it takes at most {_MOST_DF} knots")
        if boundary is not None and not (
            len(boundary) == 2 and -math.inf < boundary[0] < boundary[1] < math.inf
        ):
            raise options.refusal("Boundary.knots takes two different finite numbers")
        df = df or least + len(knots or ())
        return _Asked(df, df - least, knots, boundary, degree, intercept)


def _quantile_knots(count: int, low: float, high: float) -> Generator[Pass, Any, list[float]]:
    """Evenly spaced quantiles of the values within the boundary."""
    passes = neighbour_passes((np.arange(1, count + 1) * (1 / (count + 1))).tolist())

    def of_values(summarize: Any) -> Any:
        return lambda values: summarize([values[(low <= values) & (values <= high)]])

    answer = None
    try:
        while True:
            summarize, merge = passes.send(answer)
            answer = yield Pass(of_values(summarize), merge)
    except StopIteration as finished:
        ((below, above, at),) = finished.value
    # Rounded just as R rounds, since far from the origin a knot's last bit shows in the fit.
    share = (at + 1) - (np.floor(at) + 1)
    return sorted(np.where(below == above, below, (1 - share) * below + share * above).tolist())
