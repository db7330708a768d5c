"""The last pass, once the quartiles are known: moments, histograms, outliers and products."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fitline.data.blocks import Block
from fitline.design.cleaning import Marked
from fitline.exploration.correlation import pair_sums
from fitline.exploration.passes import rows_at
from fitline.exploration.survey import Survey
from fitline.model.learned_cleaning import iqr_fences
from fitline.numerics.merging import both_ends, by_key, by_place, widest
from fitline.numerics.quantiles import in_order
from fitline.numerics.types import Floats, Integers

_MOST_BINS = 60
_KEPT_OUTLIERS = 50


@dataclass(frozen=True)
class Ruler:
    """What one column is measured against.

    Powers are summed of `(value - median) / reach`, which can neither cancel nor overflow.
    """

    quartiles: Floats
    reach: float
    fences: tuple[float, float] | None
    edges: Floats

    @classmethod
    def of(cls, survey: Survey, quartiles: Floats) -> Ruler:
        (low, high), (first, median, third) = survey.range, quartiles.tolist()
        reach = max(high - median, median - low) or 1.0
        fences = iqr_fences(first, third, len(survey.levels or ()) == 2)
        return cls(quartiles, reach, fences, _bin_edges(survey, third - first))


@dataclass(frozen=True)
class Measure:
    """One column over some rows. `powers` holds the sums of the first three."""

    powers: Floats
    bins: Integers
    outliers: Marked
    outlier_values: Floats
    whiskers: tuple[float, float]

    def __add__(self, later: Measure) -> Measure:
        return Measure(
            self.powers + later.powers,
            self.bins + later.bins,
            self.outliers.then(later.outliers),
            both_ends(
                np.sort(np.append(self.outlier_values, later.outlier_values)), _KEPT_OUTLIERS
            ),
            widest(self.whiskers, later.whiskers),
        )


@dataclass(frozen=True)
class Measures:
    columns: dict[str, Measure]
    pairs: Floats
    samples: list[list[Block]]

    def __add__(self, later: Measures) -> Measures:
        return Measures(
            by_key()(self.columns, later.columns),
            self.pairs + later.pairs,
            by_place(operator.add)(self.samples, later.samples),
        )


def measure(rulers: Mapping[str, Ruler], samples: list[Integers], block: Block) -> Measures:
    """Measure a block, and keep its rows at each of the sets of positions in `samples`."""
    scaled, columns = np.empty((len(rulers), len(block))), {}
    gaps = {}
    for place, (name, ruler) in enumerate(rulers.items()):
        values, row = block.numbers(name), scaled[place]
        np.subtract(values, ruler.quartiles[1], out=row)
        row /= ruler.reach
        ordered = in_order(values)
        if len(ordered) < len(values):
            gaps[place] = np.isnan(values)
            row[gaps[place]] = 0
        powers = np.array([row.sum(), row @ row, (row * row) @ row])
        low, high = ruler.fences or (-np.inf, np.inf)
        start, stop = ordered.searchsorted(low), ordered.searchsorted(high, "right")
        columns[name] = Measure(
            powers,
            np.diff(ordered.searchsorted(ruler.edges[1:-1]), prepend=0, append=len(ordered)),
            Marked.of(block, (values < low) | (values > high)),
            both_ends(np.append(ordered[:start], ordered[stop:]), _KEPT_OUTLIERS),
            (ordered[start], ordered[stop - 1]) if start < stop else (np.inf, -np.inf),
        )
    return Measures(columns, pair_sums(scaled, gaps), [[rows_at(at, block)] for at in samples])


def moments(ruler: Ruler, found: Measure, size: int) -> tuple[float, float, float]:
    """The mean, the standard deviation and the skewness."""
    mean, square, cube = (found.powers / size).tolist()
    second, third = max(square - mean**2, 0.0), cube - 3 * mean * square + 2 * mean**3
    deviation = math.sqrt(second * size / (size - 1)) if size > 1 else math.nan
    skew = math.nan
    if size > 2 and second > 0:
        skew = third / second**1.5 * math.sqrt(size * (size - 1)) / (size - 2)
    return float(ruler.quartiles[1]) + mean * ruler.reach, deviation * ruler.reach, skew


def _bin_edges(survey: Survey, iqr: float) -> Floats:
    """The finer of Sturges' and Freedman and Diaconis' rules; whole numbers get whole widths."""
    low, high = survey.range
    bins = math.log2(survey.count) + 1
    if iqr > 0:
        bins = max(bins, (high - low) / (2 * iqr) * survey.count ** (1 / 3))
    bins = math.ceil(min(bins, _MOST_BINS))
    if low == high or (survey.is_whole and max(-low, high) < 2**51):
        width = 1 if high - low < _MOST_BINS / 2 else math.ceil((high - low + 1) / bins)
        return low - 0.5 + width * np.arange(math.ceil((high - low + 1) / width) + 1.0)
    return np.linspace(low, high, bins + 1)
