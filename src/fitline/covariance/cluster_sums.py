"""Each cluster's summed scores, and how many clusters each coefficient rests on."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Column
from fitline.data.groups import Groups
from fitline.numerics.rows import Rows
from fitline.numerics.sandwich import Scorer, depends_on
from fitline.numerics.types import Floats, Mask
from fitline.numerics.variance import MANY_CELLS, row_norms
from fitline.problem.projection import Projection


@dataclass(frozen=True)
class ClusterSums:
    """Matrices with a row for each cluster. They are sparse where they have the layout's cells.

    Attributes
    ----------
    scores
        Over the layout.
    leverages
        For each coefficient that is watched, the cluster's share of its classical variance.
    cell_weights
        The sum of squares of each cell of the layout.
    """

    keys: tuple[Column, ...]
    scores: Any
    leverages: Floats
    cell_weights: Any

    @classmethod
    def of(
        cls,
        projection: Projection,
        scorer: Scorer,
        keys_of: Callable[[Block], list[Column]],
        *,
        watching: bool = True,
    ) -> ClusterSums:
        """One pass. Without `watching` it finds no leverages."""
        watched = _watched(projection) & watching
        readout = np.nan_to_num(projection.readout[watched])
        directions = scorer.basis.root @ (readout.T / np.maximum(row_norms(readout), 1e-300))
        encode, residual = projection.problem.encoding(), scorer.residual

        def summarize(block: Block) -> ClusterSums:
            return _sums(encode(block), Groups.of(keys_of(block)), residual, directions)

        return projection.problem.dataset.reduce(summarize, operator.add)

    def __len__(self) -> int:
        return len(self.leverages)

    def __add__(self, later: ClusterSums) -> ClusterSums:
        groups = Groups.of_both(self.keys, later.keys)
        first = groups.summing(span=slice(len(self)))
        second = groups.summing(span=slice(len(self), None))
        sums = (first @ a + second @ b for a, b in zip(self._sums, later._sums, strict=True))
        return ClusterSums(groups.keys, *sums)

    def by_key(self, place: int) -> ClusterSums:
        """Merge the clusters that share one of their keys."""
        groups = Groups.of([self.keys[place]])
        return ClusterSums(groups.keys, *(groups.summing() @ sums for sums in self._sums))

    def middle(self, scorer: Scorer) -> Floats:
        """The sum of the scores' outer products, in orthonormal coordinates."""
        root = scorer.basis.root
        step = max(1, 2**22 // max(1, root.shape[1]))
        scores = self.scores if isinstance(self.scores, np.ndarray) else self.scores.tocsr()
        images = (scores[start : start + step] @ root for start in range(0, len(self), step))
        return sum((image.T @ image for image in images), np.zeros((root.shape[1],) * 2))

    def effective_counts(self, projection: Projection, isolated: Floats) -> Floats:
        """For each coefficient, how many even clusters would tell as much.

        This is Carter, Schnepel and Steigerwald's count. A level of a large category is judged by
        the clusters that its own rows lie in. It is NaN for a coefficient that is not estimable,
        or that depends on an `isolated` direction.
        """
        design, watched = projection.problem.design, _watched(projection)
        counts = np.empty(len(watched))
        counts[watched] = _even_count(self.leverages)
        if not watched.all():
            first_cell = design.width - self.cell_weights.shape[1]
            counts[~watched] = _even_count(self.cell_weights)[design.columns[~watched] - first_cell]
        counts[projection.estimate.aliased] = np.nan
        counts[depends_on(projection.readout, isolated)] = np.nan
        return counts

    def isolated(self, projection: Projection, scorer: Scorer) -> Floats:
        """The cells that lie within one cluster, as unit rows in orthonormal coordinates."""
        cells = np.flatnonzero((self.cell_weights > 0).sum(axis=0) == 1)
        if not len(cells):
            return np.zeros((0, len(projection.inverse)))
        columns = cells - self.cell_weights.shape[1]
        rows = projection.problem.moments.matrix()[columns] @ scorer.basis.root
        return rows / row_norms(rows)[:, None]

    @property
    def _sums(self) -> tuple[Any, ...]:
        return self.scores, self.leverages, self.cell_weights


def _watched(projection: Projection) -> Mask:
    """All but the levels of large categories, which would take clusters times levels of memory."""
    design = projection.problem.design
    is_level = np.array([bool(coefficient.cell) for coefficient in design.coefficients])
    term_widths = np.bincount(design.term_of + 1)[design.term_of + 1]
    # Less their absorbed effects, levels are dense columns like any other.
    return ~is_level | (term_widths <= MANY_CELLS) | bool(design.request.absorbed)


def _sums(rows: Rows, groups: Groups, residual: Floats, directions: Floats) -> ClusterSums:
    from scipy import sparse

    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    residuals, width = np.empty(len(rows)), 1 + len(rows.origin.shift)
    scores: Any = np.zeros((groups.size, width))
    leverages = np.zeros((groups.size, directions.shape[1]))
    for tile in rows.tiles(width + directions.shape[1], by_columns=True):
        span = tile.span
        residuals[span] = tile.times(residual) * weights[span]
        scores += groups.summing(residuals[span], span) @ tile.head.T
        image = tile.times(directions)
        leverages += groups.summing(weights[span], span) @ np.square(image, out=image)
    cell_weights: Any = np.zeros((groups.size, 0))
    if rows.is_sparse:
        cells = groups.summing(residuals) @ rows.matrix
        scores = sparse.hstack([sparse.csr_array(scores), cells], format="csr")
        cell_weights = groups.summing(weights) @ rows.matrix.power(2)
    return ClusterSums(groups.keys, scores, leverages, cell_weights)


def _even_count(shares: Any) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(shares.sum(axis=0) ** 2 / (shares**2).sum(axis=0))
