"""`curve(x, 8)` and `ramp(x, 3)`: the bases of the automatic model's curves and pairs.

Both are functions of u, which runs from 0 to 1 over the training range and stays there beyond it.
It stretches x where the values are dense, so that a skewed column gets its detail where its rows
are. Later columns are smaller, so one ridge penalty on them all is a penalty on roughness.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from fitline.design.formula.printing import as_factor
from fitline.design.formula.syntax import Call, Literal, Node, spell
from fitline.design.transforms.base import (
    SPREAD,
    Basis,
    BasisColumn,
    Constants,
    Learning,
    Variable,
)
from fitline.design.transforms.options import CallOptions
from fitline.numerics.types import Floats

_MOST_COLUMNS = 200
# A curve's k-th sine is over this power of k: between a random walk's 1 and a cubic spline's 2.
_DECAY = 1.5


class _OfPlace(Basis):
    defined_as_a_whole = True
    drops_units = True
    name: str

    def call(self, argument: Node, size: int) -> Call:
        return Call(self.name, (argument, Literal(size)), ())

    def columns(self, call: Call) -> Mapping[str, Variable]:
        key = spell(call)
        return {f"{key}[{k}]": BasisColumn(key, k, call) for k in range(1, self._size(call) + 1)}

    def learn(self, call: Call, sample: Floats) -> Learning:
        distinct = yield SPREAD
        return {**warp_of(distinct), "size": self._size(call)}

    def _size(self, call: Call) -> int:
        options = CallOptions(call, ["df"], f"{self.name}(x, 3)")
        return options.whole("df", 1, _MOST_COLUMNS) or 3


class Curve(_OfPlace):
    """Departures from a straight line, all zero at both ends. Past them, the line goes on alone."""

    name = "curve"

    def apply(self, values: Any, constants: Constants) -> list[Any]:
        straight, place = _places(values, constants)
        columns = [(place - straight) * 3]
        angle = place * np.pi
        before, sine, twice_cosine = 0, np.sin(angle), np.cos(angle) * 2
        for k in range(1, constants["size"]):
            if k > 1:
                before, sine = sine, twice_cosine * sine - before
            columns.append(sine * k**-_DECAY)
        return columns

    def definition(self, variable: BasisColumn, constants: Constants) -> str:
        columns = "3 (u - v), then sin(k pi u) / k^1.5 for k = 1, 2, ..."
        return f"{columns}; {_places_in_words(variable, constants)}"


class Ramp(_OfPlace):
    """Legendre's polynomials in u."""

    name = "ramp"

    def apply(self, values: Any, constants: Constants) -> list[Any]:
        t = _places(values, constants)[1] * 2 - 1
        polynomials = [1, t]
        for k in range(2, constants["size"] + 1):
            polynomials.append(t * polynomials[-1] * (2 - 1 / k) - polynomials[-2] * (1 - 1 / k))
        return [polynomial / k for k, polynomial in enumerate(polynomials[1:], start=1)]

    def definition(self, variable: BasisColumn, constants: Constants) -> str:
        columns = "Legendre's k-th polynomial in 2u - 1, over k, for k = 1, 2, ..."
        return f"{columns}; {_places_in_words(variable, constants)}"


def warp_of(distinct: Floats) -> dict[str, float]:
    """Of the functions asinh((x - centre) / scale), the one that spreads rising values most evenly.

    It is nearly a line where the scale is large, and a logarithm where it is small.
    """
    low, high = float(distinct[0]), float(distinct[-1])
    span = high - low or 1.0
    centres = np.array([low, distinct[len(distinct) // 2], high])
    scales = span * 4.0 ** np.arange(1, -6, -1)
    warped = np.arcsinh((distinct - centres[:, None, None]) / scales[:, None])
    warped -= warped[..., :1]
    misfits = (
        warped / np.maximum(warped[..., -1:], 1e-300) - np.linspace(0, 1, len(distinct))
    ) ** 2
    centre, scale = np.unravel_index(misfits.sum(axis=2).argmin(), misfits.shape[:2])
    return {
        "low": low,
        "high": high,
        "centre": float(centres[centre]),
        "scale": float(scales[scale]),
    }


def _places(values: Any, constants: Constants) -> tuple[Any, Any]:
    """Where each value lies in the range, from 0 to 1: as it is, and once warped."""
    low, high = constants["low"], constants["high"]

    def warped(x: Any) -> Any:
        t = (x - constants["centre"]) / constants["scale"]
        # The calculators have no asinh.
        return np.log(t + np.sqrt(t * t + 1))

    held, first = np.minimum(np.maximum(values, low), high), warped(low)
    return (held - low) / (high - low or 1), (warped(held) - first) / (warped(high) - first or 1)


def _places_in_words(variable: BasisColumn, constants: Constants) -> str:
    x, low, high = as_factor(variable.argument), constants["low"], constants["high"]
    warped = f"asinh(({x} - {constants['centre']!r}) / {constants['scale']!r})"
    return (
        f"u is {warped} and v is {x}, each scaled to 0 at {low!r} and 1 at {high!r} and held there"
    )


CURVE, RAMP = Curve(), Ramp()
