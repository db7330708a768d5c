"""Polynomial bases by three-term recurrence, which stay well conditioned at any origin."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fitline.numerics.extended import Double, power_of_two_above
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError

Values = TypeVar("Values", Floats, Double)


@dataclass(frozen=True)
class Recurrence:
    """`P[0] = 1` and `P[k+1] = (x - centres[k]) * scale * P[k] - drags[k] * P[k-1]`.

    `scale` is a power of two. With centres and drags of zero, these are the powers of x.
    """

    scale: float
    centres: tuple[float, ...]
    drags: tuple[float, ...]

    @property
    def degree(self) -> int:
        return len(self.centres)

    def to_saved(self) -> dict[str, Any]:
        return {"scale": self.scale, "centres": list(self.centres), "drags": list(self.drags)}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Recurrence:
        return cls(saved["scale"], tuple(saved["centres"]), tuple(saved["drags"]))

    @classmethod
    def plain(cls, degree: int, scale: float = 1.0) -> Recurrence:
        return cls(scale, (0.0,) * degree, (0.0,) * degree)

    @classmethod
    def of_powers(cls, sample: Floats, degree: int) -> Recurrence:
        return cls.plain(degree, _inverse_size(sample))

    @classmethod
    def orthogonal_on(cls, sample: Floats, degree: int) -> Recurrence:
        """Orthogonal on a sample (Stieltjes), and so nearly so on the rows it stands for."""
        middle = round_quartiles(sample)[1]
        scale = _inverse_size(sample - middle if np.ptp(sample) else sample)
        if degree == 1:
            return cls(scale, (middle,), (0.0,))
        points = (sample - middle) * scale
        centres, drags = [middle] * degree, [0.0] * degree
        before, now, norm_before = np.zeros(len(points)), np.ones(len(points)), np.inf
        for k in range(min(degree, len(np.unique(points)) - 1)):
            norm = float(now @ now)
            offset, drags[k] = (points * now) @ now / norm, float(norm / norm_before)
            centres[k] = float(middle + offset / scale)
            before, now, norm_before = now, (points - offset) * now - drags[k] * before, norm
        return cls(scale, tuple(centres), tuple(drags))

    def orthogonalized(self, triangle: Floats) -> tuple[Recurrence, tuple[float, ...]]:
        """From R of `[P[0], P[1], ...]` on all rows: the basis orthogonal on them, with norms."""
        norms = triangle.diagonal()
        moves = np.diff(triangle.diagonal(1) / norms[:-1], prepend=0.0) / self.scale
        drags = (0.0, *((norms[1:-1] / norms[:-2]) ** 2).tolist())
        centres = tuple((np.array(self.centres) + moves).tolist())
        return Recurrence(self.scale, centres, drags), tuple(np.abs(norms[1:]).tolist())

    def values(self, x: Values) -> list[Values]:
        """`P[1], P[2], ...` at x."""
        found: list[Values] = []
        for k, (centre, drag) in enumerate(zip(self.centres, self.drags, strict=True)):
            value = (x - centre if centre else x) * self.scale
            if k:
                value = value * found[-1]
            if drag:
                value = value - (found[-2] * drag if k > 1 else drag)
            found.append(value)
        return found

    @cached_property
    def coefficients(self) -> list[list[Fraction]]:
        """Exactly, for each of `P[0], P[1], ...`, its coefficients from the constant upward."""
        found, scale = [[Fraction(1)]], Fraction(self.scale)
        for k, (centre, drag) in enumerate(zip(self.centres, self.drags, strict=True)):
            new = [Fraction(0), *(scale * value for value in found[k])]
            for power, value in enumerate(found[k]):
                new[power] -= scale * Fraction(centre) * value
            if k:
                for power, value in enumerate(found[k - 1]):
                    new[power] -= Fraction(drag) * value
            found.append(new)
        return found


def round_quartiles(sample: Floats) -> tuple[float, float, float]:
    """A sample's quartiles, to two digits of the distance between them: round, and no one's row."""
    ordered = np.sort(sample)
    low, middle, high = (float(ordered[len(ordered) * k // 4]) for k in (1, 2, 3))
    if not 0 < high - low < math.inf:
        return low, middle, high
    places = 1 - math.floor(math.log10(high - low))
    return round(low, places), round(middle, places), round(high, places)


def as_float(value: Fraction) -> float:
    try:
        return float(value)
    except OverflowError:
        raise FitlineError(
            "A coefficient is too large for floating-point numbers. Change the units of the "
            "columns, or lower the degree."
        ) from None


def _inverse_size(values: Floats) -> float:
    size = np.abs(values).max()
    return float(1 / power_of_two_above(size.clip(1e-300, 1e300))) if size else 1.0
