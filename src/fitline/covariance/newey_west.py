"""Newey and West's standard errors, which allow errors to be correlated with the last few."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fitline.covariance.base import Sandwich
from fitline.covariance.cluster_sums import ClusterSums
from fitline.covariance.robust import Robust
from fitline.data.blocks import Block
from fitline.numerics.sandwich import LaggedScores, Scorer, bartlett_sum
from fitline.numerics.types import Floats
from fitline.problem.dataset import Dataset
from fitline.problem.projection import Projection
from fitline.text.arguments import check_whole
from fitline.text.errors import FitlineError
from fitline.text.wording import count

_FEW_PERIODS = 20


@dataclass(frozen=True)
class NeweyWest:
    """The scores of rows that share a time are summed first, as by Driscoll and Kraay."""

    lags: int | None = None

    def __post_init__(self) -> None:
        if self.lags is not None:
            check_whole("lags", self.lags, 0, 10_000)

    def sandwich(self, projection: Projection, scorer: Scorer) -> Sandwich:
        problem = projection.problem
        time = problem.dataset.cleaning.time
        # A row of leverage 1 hides its variance here as it does from White's errors.
        white = Robust("HC0").sandwich(projection, scorer)._replace(cov="HAC")
        order = "" if time is None else f", in order of {time}"
        if time is None or rises_with_rows(problem.dataset, time):
            lags = self._lags_for(problem.row_count, "row")
            middle = problem.reduce(lambda rows: LaggedScores.of(scorer, rows, lags)).total
            return _described(white, "Newey-West", lags, order, middle)
        sums = ClusterSums.of(projection, scorer, lambda block: [block.times(time)])
        is_panel = len(sums) < problem.row_count
        lags = self._lags_for(len(sums), "different time" if is_panel else "row")
        middle = bartlett_sum(sums.scores @ scorer.basis.root, lags)
        if not is_panel:
            return _described(white, "Newey-West", lags, order, middle)
        periods = count(len(sums), "period")
        caution = f"With only {periods}, these standard errors tend to be too small."
        panel = white._replace(
            df=min(len(sums) - 1, white.df),
            why_undefined=f"{time} has {periods}, too few to show this variation",
            caution=caution if len(sums) < _FEW_PERIODS else None,
        )
        panel = _described(panel, "Driscoll-Kraay", lags, f", over {periods} of {time}", middle)
        isolated = sums.isolated(projection, scorer)
        effective = sums.effective_counts(projection, isolated)
        if white.isolated_rows is not None:
            isolated = np.concatenate([isolated, white.isolated_rows])
        return panel.with_isolated(isolated, "period").with_effective_counts(effective, "period")

    def _lags_for(self, size: int, noun: str) -> int:
        lags = math.floor(4 * (size / 100) ** (2 / 9)) if self.lags is None else self.lags
        if lags >= size:
            raise FitlineError(f"{count(size, noun)} cannot have {lags} lags. Choose fewer.")
        return lags


def _described(sandwich: Sandwich, title: str, lags: int, order: str, middle: Floats) -> Sandwich:
    description = f"{title} standard errors ({count(lags, 'lag')}{order})"
    return sandwich._replace(description=description, middle=middle)


def rises_with_rows(dataset: Dataset, time: str) -> bool:
    """Whether every row is later than the one before, so that the rows can be read as they come."""

    def ends(block: Block) -> list[float] | None:
        times = block.times(time)
        return [*times[:1], *times[-1:]] if (times[1:] > times[:-1]).all() else None

    def joined(left: list[float] | None, right: list[float] | None) -> list[float] | None:
        if left is None or right is None or (left and right and left[-1] >= right[0]):
            return None
        return (left + right)[:1] + (left + right)[-1:]

    return dataset.reduce(ends, joined) is not None
