"""Residuals in the order of a time column, whatever the order of the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fitline.numerics.types import Floats

MOST_TIMES = 100_000


@dataclass(frozen=True)
class Series:
    """The sum and the count of the residuals at each of the earliest times, so memory is bounded.

    `rises` says that every row is later than the one before, so that row order is time order;
    `latest` is the greatest of all times.
    """

    times: Floats
    sums: Floats
    counts: Floats
    rises: bool
    latest: float

    @classmethod
    def of(cls, times: Floats, residuals: Floats) -> Series:
        known = np.isfinite(times)
        rises = bool(known.all() and (np.diff(times) > 0).all())
        totals = _totals(times[known], residuals[known], np.ones(known.sum()))
        return cls(*totals, rises, float(times[known].max(initial=-np.inf)))

    def __add__(self, later: Series) -> Series:
        follows = not len(later.times) or self.latest < later.times[0]
        totals = self.times, self.sums, self.counts
        if not (follows and len(self.times) == MOST_TIMES):
            pairs = zip(totals, (later.times, later.sums, later.counts), strict=True)
            totals = _totals(*map(np.concatenate, pairs))
        rises = self.rises and later.rises and bool(follows)
        return Series(*totals, rises, max(self.latest, later.latest))

    @property
    def repeats(self) -> bool:
        return bool((self.counts > 1).any())

    @property
    def values(self) -> Floats:
        """One for each time, all of the same variance if the rows are independent."""
        return self.sums / np.sqrt(self.counts)


def _totals(times: Floats, sums: Floats, counts: Floats) -> tuple[Floats, Floats, Floats]:
    distinct, places = np.unique(times, return_inverse=True)
    return (
        distinct[:MOST_TIMES].copy(),
        np.bincount(places, sums)[:MOST_TIMES].astype(np.float64),
        np.bincount(places, counts)[:MOST_TIMES].astype(np.float64),
    )
