"""Ridge regression with a penalty for each group of columns, chosen from the cross-products.

A group's penalty is the error variance over the prior variance of its coefficients. The penalties
maximise the marginal likelihood, by the updates of Fellner and Schall.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from fitline.numerics.types import Floats, Integers, Mask

# As shares of a group's own sum of squares. The least keeps dependent columns apart.
_LEAST_PENALTY, _MOST_PENALTY = 1e-10, 1e5


@dataclass(frozen=True)
class Shrinkage:
    """The fit of one centred response on centred columns, whose groups are runs of `sizes`."""

    gram: Floats
    across: Floats
    total: float
    rows: int
    sizes: Integers
    penalties: Floats

    @cached_property
    def root(self) -> Floats:
        """Lower triangular, with root' root the inverse of the penalised cross-products."""
        if not len(self.gram):
            return self.gram
        matrix = self.gram.copy()
        matrix.flat[:: len(matrix) + 1] += self._column_penalties
        lower, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        return np.asarray(lapack.dtrtri(lower, lower=True, overwrite_c=True)[0])

    @cached_property
    def coef(self) -> Floats:
        return self.solve(self.across)

    def solve(self, across: Floats) -> Floats:
        return self.root.T @ (self.root @ across)

    @cached_property
    def variance(self) -> float:
        """Of the errors, as the marginal likelihood has it."""
        left = max(self.total - float(self.coef @ self.across), 1e-12 * self.total, 1e-300)
        return left / (self.rows - 1)

    @cached_property
    def column_variances(self) -> Floats:
        """The posterior variance of each coefficient, in units of the errors'."""
        return np.einsum("ij,ij->j", self.root, self.root)

    @property
    def effective_df(self) -> Floats:
        """For each group."""
        return self._by_group(1 - self._column_penalties * self.column_variances)

    @cached_property
    def squares(self) -> Floats:
        """Each group's sum of squares."""
        return self._by_group(self.gram.diagonal())

    def tuned(self, steps: int) -> Shrinkage:
        fit = self
        for _ in range(steps if len(self.sizes) else 0):
            lengths = np.maximum(fit._by_group(fit.coef**2), 1e-300)
            with np.errstate(over="ignore"):
                penalties = fit.variance * np.maximum(fit.effective_df, 1e-9) / lengths
            fit = fit.with_penalties(penalties)
        return fit

    def with_penalties(self, penalties: Floats) -> Shrinkage:
        squares = np.where(self.squares > 0, self.squares, 1)
        return replace(
            self, penalties=penalties.clip(_LEAST_PENALTY * squares, _MOST_PENALTY * squares)
        )

    def losses_and_evidence(self) -> tuple[Floats, Floats]:
        """What dropping each group would cost, with the others' penalties as they are.

        The loss is the rise in the penalised sum of squares, in units of the errors' variance. The
        evidence is twice the fall in the log marginal likelihood, by Savage and Dickey's ratio.
        """
        losses, volumes = np.empty((2, len(self.sizes)))
        for size in np.unique(self.sizes).tolist():
            groups = np.flatnonzero(self.sizes == size)
            columns = self.starts[groups, None] + np.arange(size)
            rows = self.root.T[columns] * np.sqrt(self.penalties[groups, None, None])
            coef = self.coef[columns] * np.sqrt(self.penalties[groups, None])
            posterior = rows @ rows.mT
            losses[groups] = (coef * np.linalg.solve(posterior, coef[..., None])[..., 0]).sum(
                axis=1
            )
            volumes[groups] = np.linalg.slogdet(posterior)[1]
        losses /= self.variance
        return losses, losses + volumes

    def among(self, groups: Mask) -> Shrinkage:
        columns = np.flatnonzero(np.repeat(groups, self.sizes))
        return replace(
            self,
            gram=self.gram[columns][:, columns],
            across=self.across[columns],
            sizes=self.sizes[groups],
            penalties=self.penalties[groups],
        )

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def _column_penalties(self) -> Floats:
        return np.repeat(self.penalties, self.sizes)

    def _by_group(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts) if len(values) else values
