"""Newey and West's standard errors, which allow errors to be correlated with the last few."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fitline.covariance.base import Sandwich
from fitline.covariance.robust import Robust
from fitline.numerics.sandwich import LaggedScores, Scorer
from fitline.problem.formula import FormulaProblem
from fitline.text.arguments import check_whole
from fitline.text.errors import FitlineError
from fitline.text.wording import count


@dataclass(frozen=True)
class NeweyWest:
    lags: int | None = None

    def __post_init__(self) -> None:
        if self.lags is not None:
            check_whole("lags", self.lags, 0, 10_000)

    def sandwich(self, problem: FormulaProblem, scorer: Scorer, df_resid: int) -> Sandwich:
        size = problem.row_count
        lags = math.floor(4 * (size / 100) ** (2 / 9)) if self.lags is None else self.lags
        if lags >= size:
            raise FitlineError(f"{count(size, 'row')} cannot have {lags} lags. Choose fewer.")
        # A row of leverage 1 hides its variance here as it does from White's errors.
        white = Robust("HC0").sandwich(problem, scorer, df_resid)
        return white._replace(
            cov="HAC",
            description=f"Newey-West standard errors ({count(lags, 'lag')})",
            middle=problem.reduce(lambda rows: LaggedScores.of(scorer, rows, lags)).total,
        )
