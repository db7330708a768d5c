"""Standard errors that allow any correlation among the rows of a cluster."""

from __future__ import annotations

import operator
from dataclasses import dataclass

from fitline.covariance.base import Sandwich
from fitline.data.blocks import Block
from fitline.numerics.sandwich import ClusterScores, Scorer
from fitline.problem.formula import FormulaProblem
from fitline.text.arguments import refuse
from fitline.text.errors import FitlineError
from fitline.text.wording import count

_FEW_CLUSTERS = 20


@dataclass(frozen=True)
class Clustered:
    """With "HC1", the correction for small samples is Stata's."""

    column: str
    cov: str = "HC1"

    def __post_init__(self) -> None:
        if not isinstance(self.column, str):
            refuse("cluster", "the name of a column of the table", type(self.column))
        if self.cov not in ("HC0", "HC1"):
            raise FitlineError(
                f"Clustered errors cannot also be {self.cov}. Leave out cov, or choose HC0 or HC1."
            )

    def sandwich(self, problem: FormulaProblem, scorer: Scorer, df_resid: int) -> Sandwich:
        encode, column = problem.encoding(), problem.dataset.source.column(self.column)

        def summarize(block: Block) -> ClusterScores:
            labels = block.labels(column)
            return ClusterScores.of(scorer, encode(block), labels.codes, labels.levels)

        scores = problem.dataset.reduce(summarize, operator.add)
        groups = len(scores.clusters)
        correction = groups / (groups - 1) if groups > 1 else 0.0
        if self.cov == "HC1":
            correction *= (problem.row_count - 1) / df_resid
        found = count(groups, "cluster")
        caution = f"With only {found}, clustered standard errors tend to be too small."
        return Sandwich(
            "cluster",
            f"standard errors clustered by {column} ({found})",
            scores.matrix(scorer) * correction,
            groups - 1,
            f"{column} has {found}, too few to show this variation beside the model's terms",
            caution=caution if groups < _FEW_CLUSTERS else None,
        )
