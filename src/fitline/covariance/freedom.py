"""Degrees of freedom that differ from one combination of the coefficients to another."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fitline.numerics.bias_reduction import ClusterDesign
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate

FEW_EFFECTIVE = 15
"""With fewer effective clusters, a test at 5% by the usual errors rejects more than about 8%."""
MOST_WORK = 5 * 10**10
_MOST_JOINT_CELLS = 2**12


@dataclass(frozen=True)
class Freedom:
    """Each coefficient's degrees of freedom, which are zero where it has no standard error.

    Given `clusters`, those of any combination are Bell and McCaffrey's. Otherwise a combination
    gets the fewest among the coefficients in it.
    """

    coef_df: Floats
    clusters: ClusterDesign | None = None

    @classmethod
    def from_counts(cls, effective: Floats, clusters: int) -> Freedom | None:
        """One less than the effective number of clusters, where that is far below the number."""
        few = effective < min(FEW_EFFECTIVE, clusters / 2)
        if not few.any():
            return None
        reduced = np.where(effective < 1.5, 0, np.maximum(effective - 1, 1))
        return cls(np.where(few, reduced, clusters - 1))

    def of_each(self, estimate: Estimate, matrix: Floats) -> Floats:
        """For rows of a matrix over the working columns."""
        if self.clusters is not None:
            return self.clusters.df(matrix[:, None, estimate.kept])
        return self._fewest_involved(estimate, matrix)

    def _fewest_involved(self, estimate: Estimate, matrix: Floats) -> Floats:
        from scipy.sparse.linalg import splu

        design = estimate.design
        sizes = np.abs(splu(design.transform).solve(matrix.T, "T").T * design.transform.diagonal())
        sizes = sizes[:, estimate.kept] / estimate.sizes[estimate.kept]
        involved = sizes > 1e-9 * sizes.max(axis=1, keepdims=True)
        return np.where(involved, self.coef_df[estimate.kept], np.inf).min(axis=1)

    def of_test(self, estimate: Estimate, matrix: Floats) -> tuple[float, float]:
        """What multiplies the F of a joint test, and its denominator's degrees of freedom.

        These are for Hotelling's T², as in the test that clubSandwich calls HTZ.
        """
        size, clusters = len(matrix), self.clusters
        if (
            clusters is None
            or clusters.work(size) > MOST_WORK
            or size * len(estimate.kept) > _MOST_JOINT_CELLS
        ):
            return 1.0, float(self._fewest_involved(estimate, matrix).min())
        wishart = float(clusters.df(matrix[None, :, estimate.kept])[0])
        return (wishart - size + 1) / wishart, wishart - size + 1
