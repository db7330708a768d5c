"""White's standard errors, which allow each row a variance of its own."""

from __future__ import annotations

import operator
from dataclasses import dataclass

from fitline.covariance.base import Sandwich
from fitline.numerics.sandwich import Scorer, row_meat
from fitline.problem.projection import Projection
from fitline.text.errors import FitlineError

ROBUST = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}
"""For each, the power of one less the leverage that divides a squared residual."""
_FEW_ROWS = 100_000


@dataclass(frozen=True)
class Robust:
    cov: str

    def sandwich(self, projection: Projection, scorer: Scorer) -> Sandwich:
        problem, df_resid = projection.problem, projection.df_resid
        power = ROBUST[self.cov]
        if power and not problem.knows_leverage:
            raise FitlineError(
                f"{self.cov} errors need each row's leverage, which takes too long with so many "
                "absorbed levels. Use HC1, or cluster the errors."
            )
        # HC0 and HC1 need leverage only to find the rows that have all of it.
        encode = problem.encoding(leverage=power > 0 or problem.row_count <= _FEW_ROWS)
        meat = problem.dataset.reduce(
            lambda block: row_meat(scorer, encode(block), block.positions, power), operator.add
        )
        middle = meat.matrix(scorer) * (problem.row_count / df_resid if self.cov == "HC1" else 1)
        why, isolated = "the residuals that it rests on are all zero", None
        if len(meat.isolated):
            rows = problem.dataset.source.name_rows(meat.isolated)
            why = f"{rows} {'has' if len(meat.isolated) == 1 else 'have'} leverage 1"
            isolated = meat.isolated_rows
        description = f"{self.cov} robust standard errors"
        return Sandwich(self.cov, description, middle, df_resid, why, isolated)
