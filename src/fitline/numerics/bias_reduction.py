"""Bell and McCaffrey's bias-reduced cluster errors (CR2), and their degrees of freedom.

The notation follows Pustejovsky and Tipton (2018). Z is a cluster's rows, in coordinates where
Z'WZ sums to the identity over all clusters, and U = WZ. As in R's clubSandwich, the working model
is that the errors are independent with equal variance, whatever the weights.

Only inner products of a cluster's columns matter, so any rows with the same ones will do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitline.numerics.sandwich import LEVERAGE_SLACK, unit_directions
from fitline.numerics.types import Floats

_CHUNK_CELLS = 2**21


class Batch(NamedTuple):
    """Z and U of clusters with equally many rows, each of shape (clusters, rows, rank)."""

    plain: Floats
    weighted: Floats


class _Adjustment(NamedTuple):
    """`rows` is AU, where A is the inverse root of the variance of the cluster's residuals.

    Along the `isolated` directions that variance is zero: the cluster alone decides the fit.
    """

    rows: Floats
    isolated: Floats


@dataclass(frozen=True)
class ClusterDesign:
    """`inverse` maps the coordinates of the batches to working coefficients.

    Any coordinates past the number of those belong to absorbed effects.
    """

    batches: Sequence[Batch]
    inverse: Floats
    is_weighted: bool

    @property
    def isolated(self) -> Floats:
        """Of shape (any, rank): the directions in which one cluster alone decides the fit."""
        found = np.concatenate([adjustment.isolated for adjustment in self._adjustments])
        return unit_directions(found[:, : len(self.inverse)])[1]

    def middle(self, residuals: Sequence[Floats]) -> Floats:
        """Of the sandwich, given each batch's residuals."""
        pairs = zip(self._adjustments, residuals, strict=True)
        scores = np.concatenate([np.einsum("grp,gr->gp", a.rows, own) for a, own in pairs])
        scores = scores[:, : len(self.inverse)]
        return scores.T @ scores

    def work(self, size: int) -> int:
        """About how many products `df` takes for one set of `size` combinations."""
        clusters = sum(len(batch.plain) for batch in self.batches)
        return clusters * (self.inverse.shape[1] * (1 + self.is_weighted) * size) ** 2

    def df(self, combinations: Floats) -> Floats:
        """For each set of combinations, the df of the Wishart that best matches their covariance.

        The shape is (sets, size, rank), over the working coefficients. For sets of one, this is
        Satterthwaite's figure.
        """
        clusters = sum(len(batch.plain) for batch in self.batches)
        width = 2 * self.inverse.shape[1] * combinations.shape[1]
        step = max(1, _CHUNK_CELLS // (width * max(clusters, width)))
        found = np.empty(len(combinations))
        for start in range(0, len(combinations), step):
            found[start : start + step] = self._df(combinations[start : start + step])
        return found

    def _df(self, combinations: Floats) -> Floats:
        """Between clusters i and j, the adjusted residuals have covariance [i = j] D - L'R."""
        size = combinations.shape[1]
        contrasts = self._standardized(combinations)
        own, plain, weighted = [], [], []
        for batch, adjustment in zip(self.batches, self._adjustments, strict=True):
            multipliers = adjustment.rows @ contrasts[:, None]
            own.append(multipliers.mT @ multipliers)
            plain.append(batch.plain.mT @ multipliers)
            weighted.append(batch.weighted.mT @ multipliers if self.is_weighted else plain[-1])
        left = right = np.concatenate(plain, axis=1)
        if self.is_weighted:
            other = np.concatenate(weighted, axis=1)
            left = np.concatenate([other, left], axis=2)
            right = np.concatenate([right, other - self._weighted_gram @ right], axis=2)
        left_gram, right_gram = _gram(left), _gram(right)
        variance = np.einsum("kasbt,kasbt->k", left_gram, right_gram)
        variance += np.einsum("kasbt,katbs->k", left_gram, right_gram)
        within = left.mT @ right
        variance += _wishart_variance(np.concatenate(own, axis=1) - within)
        variance -= _wishart_variance(within)
        return size * (size + 1) / variance

    def _standardized(self, combinations: Floats) -> Floats:
        """As columns, with the same span and with the identity as their working covariance."""
        contrasts = np.linalg.qr((combinations @ self.inverse).mT)[0]
        lower = np.linalg.cholesky(contrasts.mT @ self._weighted_gram @ contrasts)
        return np.linalg.solve(lower, contrasts.mT).mT

    @cached_property
    def _weighted_gram(self) -> Floats:
        """U'U over all clusters: the working covariance of the coefficients."""
        rank = self.inverse.shape[1]
        rows = np.concatenate([batch.weighted.reshape(-1, rank) for batch in self.batches])
        return rows.T @ rows

    @cached_property
    def _adjustments(self) -> list[_Adjustment]:
        return [self._adjustment(batch) for batch in self.batches]

    def _adjustment(self, batch: Batch) -> _Adjustment:
        plain, weighted = batch
        hat = plain @ weighted.mT
        variance = np.eye(plain.shape[1]) - hat - hat.mT + plain @ self._weighted_gram @ plain.mT
        values, vectors = np.linalg.eigh(variance)
        along, is_zero = vectors.mT @ weighted, values < LEVERAGE_SLACK
        isolated = (vectors.mT @ plain)[is_zero]
        scales = np.where(is_zero, np.inf, values) ** -0.5
        return _Adjustment(
            vectors @ (scales[..., None] * along),
            isolated / np.linalg.norm(isolated, axis=1, keepdims=True),
        )


def _gram(stacked: Floats) -> Floats:
    sets, clusters, *shape = stacked.shape
    flat = stacked.reshape(sets, clusters, -1)
    return (flat.mT @ flat).reshape(sets, *shape, *shape)


def _wishart_variance(matrices: Floats) -> Floats:
    """The sum of tr(M²) + tr(M)² over the clusters."""
    traces = np.einsum("kgss->kg", matrices)
    return np.einsum("kgst,kgts->k", matrices, matrices) + (traces**2).sum(axis=1)
