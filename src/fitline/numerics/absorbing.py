"""The normal equations of the indicators of some factors, solved without a look at the rows.

With A the indicators of the largest factor and B those of the others, A'WA is diagonal, so A is
eliminated exactly. That leaves the Schur complement S = B'WB - C'(A'WA)⁻¹C, where C = A'WB.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve_banded, lapack
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from fitline.numerics.conjugate_gradients import Approximation, Operator, conjugate_gradients
from fitline.numerics.factors import invert_upper
from fitline.numerics.parallel import map_in_order
from fitline.numerics.rows import sparse_rows
from fitline.numerics.types import Floats, Integers

_MOST_DENSE = 1000
_TILE_CELLS = 2**17
# A well connected panel is done by then, and a thin one is worth factoring.
_QUICK_STEPS, _MOST_STEPS = 60, 20_000
_MOST_PRODUCTS, _MOST_BAND_CELLS, _MOST_BAND_WORK = 3e8, 5e7, 5e10
# A level of which the others leave a smaller share depends on them.
_DEPENDENT = 1e-11


class NormalEquations:
    """`weights` has each level's total, and `pairs[f, g]` those of the levels of f with g's.

    The factors come largest first, and f < g. Effects are arrays of shape (levels, columns).
    """

    def __init__(self, weights: Sequence[Floats], pairs: Mapping[tuple[int, int], Any]) -> None:
        self.weights, self._pairs = weights, pairs
        others = range(1, len(weights))
        self._components = [_components(pairs[0, f]) for f in others]
        self._free = [self._free_levels(f) for f in others]
        self._ends = np.cumsum([0, *map(len, self._free)])
        self._size = int(self._ends[-1])
        self._is_thin = False

    @property
    def rank(self) -> int:
        """Exact for two factors, or for few levels. Otherwise it may be too high."""
        return len(self.weights[0]) + (self._size if self._root is None else self._root.shape[1])

    def solve(self, sums: Sequence[Floats], goals: Floats) -> tuple[list[Floats], Floats]:
        """Effects from each level's weighted sums, and their errors, which may miss the `goals`.

        A column's error is the weighted norm, over the rows, of what its effects get wrong.
        """
        means = sums[0] / self.weights[0][:, None]
        if not self._size:
            return [means, *map(np.zeros_like, sums[1:])], 0 * goals
        right = np.concatenate([own[free] for own, free in zip(sums[1:], self._free, strict=True)])
        found, errors = self._solve_complement(right - self._cross.T @ means, goals)
        return self._with_largest(means, found), errors

    def basis(self) -> list[Floats] | None:
        """Effects whose columns are orthonormal, and span what the others add to the largest."""
        root = self._root
        if root is None or len(self.weights[0]) * root.shape[1] > _MOST_BAND_CELLS:
            return None
        return self._with_largest(np.zeros((len(self.weights[0]), root.shape[1])), root)

    def null_effects(self) -> list[Floats] | None:
        """Effects that sum to zero for just those combinations of levels that the rows identify."""
        if len(self.weights) == 1:
            return [np.zeros((len(self.weights[0]), 1))]
        if len(self.weights) == 2:
            of_largest, of_other = self._components[0]
            return [of_largest[:, None].astype(float), -of_other[:, None].astype(float)]
        rng = np.random.default_rng(0)
        drawn = [rng.normal(size=(len(own), 1)) for own in self.weights]
        sums = [own[:, None] * effects for own, effects in zip(self.weights, drawn, strict=True)]
        for (f, g), pair in self._pairs.items():
            sums[f] += pair @ drawn[g]
            sums[g] += pair.T @ drawn[f]
        norm = np.sqrt(self.weights[0].sum(keepdims=True))
        found, error = self.solve(sums, 1e-12 * norm)
        return None if error > 1e-9 * norm else [a - b for a, b in zip(drawn, found, strict=True)]

    def _free_levels(self, f: int) -> Integers:
        """All but one in each connected set; none, if a finer factor implies this one."""
        if any(self._pairs[g, f].nnz == len(self.weights[g]) for g in range(f)):
            return np.arange(0)
        heaviest_first = np.argsort(-self.weights[f], kind="stable")
        _, firsts = np.unique(self._components[f - 1][1][heaviest_first], return_index=True)
        return np.sort(np.delete(heaviest_first, firsts))

    def _with_largest(self, means: Floats, found: Floats) -> list[Floats]:
        effects = [means - self._cross @ found / self.weights[0][:, None] if len(found) else means]
        for f, (start, stop) in enumerate(pairwise(self._ends), start=1):
            effects.append(np.zeros((len(self.weights[f]), found.shape[1])))
            effects[f][self._free[f - 1]] = found[start:stop]
        return effects

    @cached_property
    def _cross(self) -> Any:
        """C, for the free levels."""
        parts = [self._pairs[0, f][:, free] for f, free in enumerate(self._free, start=1)]
        return sparse.hstack(parts, format="csr") if len(parts) > 1 else parts[0]

    @cached_property
    def _terms(self) -> tuple[Any, Any]:
        """P and M with S = P - M'M. A level of A that meets one level of B need not be in M."""
        size = len(self._free)
        blocks: list[list[Any]] = [[None] * size for _ in range(size)]
        for f, free in enumerate(self._free):
            blocks[f][f] = sparse.diags_array(self.weights[f + 1][free])
            for g in range(f + 1, size):
                blocks[f][g] = self._pairs[f + 1, g + 1][free][:, self._free[g]]
                blocks[g][f] = blocks[f][g].T
        cross, degrees = self._cross, np.diff(self._cross.indptr)
        entries = cross.data * np.repeat(self.weights[0] ** -0.5, degrees)
        scaled = sparse.csr_array((entries, cross.indices, cross.indptr), shape=cross.shape)
        alone = cross.indptr[:-1][degrees == 1]
        stayers = np.bincount(cross.indices[alone], entries[alone] ** 2, self._size)
        own = sparse.block_array(blocks, format="csr") - sparse.diags_array(stayers * 1.0)
        return own.tocsr(), scaled[degrees > 1] if len(alone) else scaled

    @cached_property
    def _dense(self) -> Floats:
        own, movers = self._terms
        if movers.shape[0] * self._size > 30 * movers.nnz:
            return (own - movers.T @ movers).toarray()
        complement = own.toarray()
        for run in _runs(movers, _TILE_CELLS // self._size):
            dense = run.toarray()
            complement -= dense.T @ dense
        return complement

    @cached_property
    def _root(self) -> Floats | None:
        """With R'SR = I, by Cholesky with pivoting; None where there are too many levels."""
        if not 0 < self._size <= _MOST_DENSE:
            return None if self._size else np.zeros((0, 0))
        weights = [own[free] for own, free in zip(self.weights[1:], self._free, strict=True)]
        scales = np.concatenate(weights) ** -0.5
        upper, pivots, rank, _ = lapack.dpstrf(self._dense * scales * scales[:, None], _DEPENDENT)
        root = np.zeros((self._size, rank))
        root[pivots[:rank] - 1] = invert_upper(np.triu(upper[:rank, :rank]))
        return root * scales[:, None]

    def _solve_complement(self, right: Floats, goals: Floats) -> Approximation:
        if (root := self._root) is not None:
            return conjugate_gradients(
                self._dense.__matmul__, lambda r: root @ (root.T @ r), right, goals, _QUICK_STEPS
            )
        own, movers = self._terms
        # The runs do not depend on the number of cores, and so neither does the result.
        runs = _runs(movers, -(-movers.shape[0] // min(1 + movers.nnz // _TILE_CELLS, 4)))

        def times(x: Floats) -> Floats:
            return own @ x - sum(map_in_order(lambda run: run.T @ (run @ x), runs))

        diagonal = own.diagonal() - np.bincount(movers.indices, movers.data**2, self._size)
        diagonal = np.maximum(diagonal, 1e-15 * np.abs(own.diagonal()) + 1e-300)[:, None]
        if not self._is_thin:
            found = conjugate_gradients(times, lambda r: r / diagonal, right, goals, _QUICK_STEPS)
            if (found.errors <= goals).all():
                return found
            self._is_thin = True

        def precondition(residual: Floats) -> Floats:
            scaled = residual / diagonal
            for span, solver in self._by_factor:
                scaled[span] = solver(residual[span])
            return scaled

        return conjugate_gradients(times, precondition, right, goals, _MOST_STEPS)

    @cached_property
    def _by_factor(self) -> list[tuple[slice, Operator]]:
        """Solvers of those diagonal blocks of S that can be factored."""
        own, movers = self._terms
        found = []
        for span in (slice(*ends) for ends in pairwise(self._ends) if ends[0] < ends[1]):
            part = movers[:, span]
            if (np.diff(part.indptr) ** 2.0).sum() > _MOST_PRODUCTS:
                continue
            if solver := _band_solver((own[span, span] - part.T @ part).tocsr()):
                found.append((span, solver))
        return found


def _runs(matrix: Any, height: int) -> list[Any]:
    starts = range(0, matrix.shape[0], max(height, 1))
    return [sparse_rows(matrix, slice(at, min(at + height, matrix.shape[0]))) for at in starts]


def _components(pair: Any) -> tuple[Integers, Integers]:
    """The connected set of each row and of each column of a table of pairs."""
    rows, columns = pair.shape
    if np.diff(pair.indptr).max() == columns:
        return np.zeros(rows, dtype=np.intp), np.zeros(columns, dtype=np.intp)
    # A row joins its columns, and it is enough to link each of them to the first.
    firsts = pair.indices[pair.indptr[:-1]]
    starts = np.repeat(firsts, np.diff(pair.indptr))
    apart = starts != pair.indices
    links = sparse.coo_array(
        (pair.data[apart], (starts[apart], pair.indices[apart])), (columns,) * 2
    )
    sets = connected_components(links, directed=False)[1]
    return sets[firsts], sets


def _band_solver(matrix: Any) -> Operator | None:
    """Where levels are linked only to near neighbours, they can be ordered into a narrow band."""
    order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
    lower = sparse.tril(matrix[order][:, order], format="coo")
    height = int((lower.row - lower.col).max(initial=0)) + 1
    if height * len(order) > _MOST_BAND_CELLS or height**2 * len(order) > _MOST_BAND_WORK:
        return None
    band = np.zeros((height, len(order)), order="F")
    band[lower.row - lower.col, lower.col] = lower.data
    factor, failed = lapack.dpbtrf(band, lower=True, overwrite_ab=True)
    back = np.argsort(order)

    def solve(right: Floats) -> Floats:
        return cho_solve_banded((factor, True), right[order], check_finite=False)[back]

    return None if failed else solve
