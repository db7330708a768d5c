"""What left-out errors showed of a model: how they spread, and how to turn a fit into a mean.

Everything here is arithmetic that the calculators can trace.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from fitline.design.response import Inverse
from fitline.model.smearing import Smear

NORMAL_SCORES = np.linspace(-4, 4, 33)
TWO_POINTS = Smear([-1.0, 1.0], [0.5, 0.5])


class Drift(NamedTuple):
    """The trend wanders as a random walk, whose variance grows by `rate` for each unit of time."""

    column: str
    start: float
    end: float
    rate: float

    def variance(self, times: Any) -> Any:
        """Beyond the data, the walk's own and that of its average slope."""
        away = np.maximum(np.maximum(times - self.end, self.start - times), 0)
        return away * self.rate * (away / (self.end - self.start) + 1)


@dataclass(frozen=True)
class ErrorModel:
    """All on the scale that was fitted. Variances are in units of the model's sigma².

    Attributes
    ----------
    knots, typical
        The typical error at some fitted values, for a row of weight `weight`.
    quantiles
        Of the errors over their scale, at the chances that `NORMAL_SCORES` have.
    smear
        The mean of the response is that of the fit turned back from this many scales either side.
    lowest, highest
        Where the fit is held, if anywhere.
    floor
        What the response cannot go below, on its own scale.
    unseen
        For each category, the variance of the effect of a level that it lacks.
    """

    knots: Sequence[float]
    typical: Sequence[float]
    weight: float
    quantiles: Sequence[float]
    smear: float = 0.0
    lowest: float | None = None
    highest: float | None = None
    floor: float | None = None
    unseen: Mapping[str, float] = field(default_factory=dict)
    drift: Drift | None = None

    def held(self, fitted: Any) -> Any:
        if self.lowest is not None:
            fitted = np.maximum(fitted, self.lowest)
        return fitted if self.highest is None else np.minimum(fitted, self.highest)

    def scale(self, fitted: Any) -> Any:
        """Straight between the knots, and level beyond them."""
        scale = fitted * 0 + self.typical[0]
        for (start, end), (low, high) in zip(
            pairwise(self.knots), pairwise(self.typical), strict=True
        ):
            along = np.minimum(np.maximum(fitted, start), end) - start
            scale = scale + along * ((high - low) / (end - start))
        return scale

    def mean(self, fitted: Any, inverse: Inverse) -> Any:
        """Of the response on its own scale."""
        fitted = self.held(fitted)
        if not self.smear:
            return self._above_floor(inverse(fitted))
        return self._above_floor(TWO_POINTS.mean(fitted, self.scale(fitted) * self.smear, inverse))

    def ends(self, fitted: Any, variance: Any, level: float) -> tuple[Any, Any]:
        """Of a prediction interval."""
        score = NormalDist().inv_cdf((1 + level) / 2)
        below, above = np.interp([-score, score], NORMAL_SCORES, self.quantiles).tolist()
        spread = self.scale(fitted) * np.sqrt(variance * self.weight)
        return fitted + spread * below, fitted + spread * above

    def prediction_interval(
        self, fitted: Any, variance: Any, level: float, inverse: Inverse
    ) -> tuple[Any, Any]:
        """On the response's own scale. It holds the mean, however skewed the errors are."""
        mean = self.mean(fitted, inverse)
        lower, upper = inverse.interval(mean, *self.ends(self.held(fitted), variance, level))
        return np.minimum(self._above_floor(lower), mean), np.maximum(upper, mean)

    def confidence_interval(self, fitted: Any, margin: Any, inverse: Inverse) -> tuple[Any, Any]:
        """For the mean, given half of the interval on the scale that was fitted."""
        mean = self.mean(fitted, inverse)
        held = self.held(fitted)
        lower, upper = inverse.interval(mean, held - margin, held + margin)
        smeared = mean - inverse(held)
        return self._above_floor(lower + smeared), upper + smeared

    def _above_floor(self, values: Any) -> Any:
        return values if self.floor is None else np.maximum(values, self.floor)
