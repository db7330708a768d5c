"""Standard errors that allow any correlation among the rows of a cluster."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fitline.covariance.base import Sandwich
from fitline.covariance.cluster_rows import cells_needed, cluster_design
from fitline.covariance.cluster_sums import ClusterSums
from fitline.covariance.freedom import FEW_EFFECTIVE, MOST_WORK, Freedom
from fitline.numerics.bias_reduction import ClusterDesign
from fitline.numerics.sandwich import Scorer, depends_on
from fitline.numerics.types import Floats, Mask
from fitline.problem.projection import Projection
from fitline.text.errors import FitlineError
from fitline.text.wording import count, listing

_FEW_CLUSTERS = 20
_MOST_CELLS = 2**24


@dataclass(frozen=True)
class Clustered:
    """By one column or two.

    With "HC1" the errors are Stata's, and with "CR2" Bell and McCaffrey's. With no `cov` they are
    Stata's unless a coefficient rests on few clusters.
    """

    columns: tuple[str, ...]
    cov: str | None = None

    def __post_init__(self) -> None:
        if self.cov not in (None, "HC0", "HC1", "CR2"):
            raise FitlineError(
                f"Clustered errors cannot also be {self.cov}. Leave out cov, or choose HC0, HC1 "
                "or CR2."
            )
        if len(self.columns) > 2:
            raise FitlineError(f"cluster takes one or two columns, not {len(self.columns)}.")
        if self.cov == "CR2" and len(self.columns) > 1:
            raise FitlineError("CR2 errors are for one cluster column. Leave out cov, or a column.")

    def sandwich(self, projection: Projection, scorer: Scorer) -> Sandwich:
        names = list(dict.fromkeys(map(projection.problem.dataset.source.column, self.columns)))
        adapts = self.cov in (None, "CR2")
        sums = ClusterSums.of(
            projection, scorer, lambda block: [block.labels(n) for n in names], watching=adapts
        )
        ways = [sums.by_key(0), sums.by_key(1)] if len(names) == 2 else [sums]
        middle = sums.middle(scorer)
        if len(ways) == 2:
            # Pairs of rows that share both clusters would otherwise count twice.
            middle = ways[0].middle(scorer) + ways[1].middle(scorer) - middle
        usual = self._usual(projection, dict(zip(names, map(len, ways), strict=True)), middle)
        clusters = min(map(len, ways))
        if not adapts or clusters < 2:
            return usual
        noun = f"cluster of {listing(names, last='or')}"
        isolated = np.concatenate([way.isolated(projection, scorer) for way in ways])
        usual = usual.with_isolated(isolated, noun)
        effective = np.min([way.effective_counts(projection, isolated) for way in ways], axis=0)
        always = self.cov == "CR2" or clusters < _FEW_CLUSTERS
        few = effective < (np.inf if always else FEW_EFFECTIVE)
        if not few.any():
            return usual
        absorbed = projection.problem.indicators_beside(names[0]) if len(ways) == 1 else None
        if absorbed and _can_reduce_bias(projection, absorbed[0], clusters, effective):
            design = cluster_design(projection, scorer, names[0], *absorbed)
            return _bias_reduced(projection, *design, names[0], usual, few)
        if self.cov == "CR2":
            size = len(effective) + projection.problem.absorbed_count
            raise FitlineError(
                f"CR2 errors would take too long for {count(clusters, 'cluster')} and "
                f"{count(size, 'coefficient')}. Leave out cov."
            )
        return usual.with_effective_counts(effective, noun)

    def _usual(self, projection: Projection, sizes: dict[str, int], middle: Floats) -> Sandwich:
        """With two columns, the one with fewer clusters sets the correction, as in R's fixest.

        As there, absorbed effects that are nested in a cluster cost no degrees of freedom.
        """
        fewest, rows = min(sizes, key=sizes.__getitem__), projection.problem.row_count
        clusters, found = sizes[fewest], count(sizes[fewest], "cluster")
        correction = clusters / (clusters - 1) if clusters > 1 else 0.0
        if self.cov != "HC0":
            nested = projection.problem.nested_count(list(sizes))
            correction *= (rows - 1) / (projection.df_resid + nested)
        ways = listing([f"{name} ({count(size, 'cluster')})" for name, size in sizes.items()])
        caution = f"With only {found}, clustered standard errors tend to be too small."
        return Sandwich(
            "cluster",
            f"standard errors clustered by {ways}",
            middle * correction,
            clusters - 1,
            f"{fewest} has {found}, too few to show this variation beside the model's terms",
            caution=caution if clusters < _FEW_CLUSTERS else None,
        )


def _can_reduce_bias(
    projection: Projection, absorbed: int, clusters: int, effective: Floats
) -> bool:
    rank = len(projection.inverse) + absorbed
    work = clusters * rank**2 * int(np.count_nonzero(effective > 1.5))
    return cells_needed(projection, rank, clusters) <= _MOST_CELLS and work <= MOST_WORK


def _bias_reduced(
    projection: Projection,
    design: ClusterDesign,
    residuals: list[Floats],
    column: str,
    usual: Sandwich,
    few: Mask,
) -> Sandwich:
    readout, isolated = projection.readout, design.isolated
    defined = ~depends_on(readout, isolated)
    defined[projection.estimate.aliased] = False
    usual = usual.with_isolated(isolated, f"cluster of {column}")
    # A dummy for each cluster is no reason to change the errors of the other coefficients.
    if not (few & defined).any():
        return usual
    coef_df = np.zeros(len(readout))
    coef_df[defined] = design.df((readout[defined] @ projection.upper)[:, None])
    return usual._replace(
        description=f"CR2 {usual.description} and Bell-McCaffrey degrees of freedom",
        middle=design.middle(residuals),
        freedom=Freedom(coef_df, design),
        caution=None,
    )
