"""The pass that CR2 needs: each cluster as a few rows with the cross-products of all its own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fitline.data.blocks import Block, Column
from fitline.data.groups import Groups
from fitline.numerics.bias_reduction import Batch, ClusterDesign
from fitline.numerics.rows import Rows
from fitline.numerics.sandwich import Scorer
from fitline.numerics.types import Floats, Integers
from fitline.problem.projection import Projection

_CHUNK_CELLS = 2**22


@dataclass(frozen=True)
class _ClusterRows:
    """Rows of [Z, U if weighted, residual]. No cluster has more rows than there are columns."""

    key: Column
    rows: Floats

    @classmethod
    def compressed(cls, groups: Groups, rows: Floats) -> _ClusterRows:
        width = rows.shape[1]
        owners: list[Integers] = [groups.of_row[:0]]
        kept = [rows[:0]]
        for members, stack in _by_size(groups, rows):
            short = np.asarray(np.linalg.qr(stack, mode="r")) if stack.shape[1] > width else stack
            owners.append(np.repeat(members, short.shape[1]))
            kept.append(short.reshape(-1, width))
        return cls(groups.keys[0][np.concatenate(owners)], np.concatenate(kept))

    def __add__(self, later: _ClusterRows) -> _ClusterRows:
        groups = Groups.of_both([self.key], [later.key])
        return self.compressed(groups, np.concatenate([self.rows, later.rows]))


def cells_needed(projection: Projection, rank: int, clusters: int) -> int:
    """At most how many numbers `cluster_design` keeps."""
    width = rank * (1 + _is_weighted(projection)) + 1
    return min(projection.problem.row_count, clusters * width) * width


def cluster_design(
    projection: Projection,
    scorer: Scorer,
    column: str,
    absorbed: int,
    indicators: Callable[[Block], Floats],
) -> tuple[ClusterDesign, list[Floats]]:
    """With the residuals of each of its batches. Z ends in so many `absorbed` `indicators`."""
    encode, rank = projection.problem.encoding(), len(projection.inverse) + absorbed
    step = _CHUNK_CELLS // rank

    def summarize(block: Block) -> _ClusterRows:
        labels, rows, found = block.labels(column), encode(block), None
        for start in range(0, max(1, len(block)), step):
            span = np.arange(start, min(start + step, len(block)))
            columns = _columns(scorer, rows[start : start + step], indicators(block.take(span)))
            new = _ClusterRows.compressed(Groups.of([labels[span]]), columns)
            found = new if found is None else found + new
        assert found is not None
        return found

    found = projection.problem.dataset.reduce(summarize, operator.add)
    stacks = [stack for _, stack in _by_size(Groups.of([found.key]), found.rows)]
    batches = [Batch(stack[..., :rank], stack[..., -rank - 1 : -1]) for stack in stacks]
    inverse = np.pad(projection.inverse, ((0, 0), (0, absorbed)))
    design = ClusterDesign(batches, inverse, _is_weighted(projection))
    return design, [stack[..., -1] for stack in stacks]


def _is_weighted(projection: Projection) -> bool:
    return projection.problem.dataset.cleaning.weights is not None


def _columns(scorer: Scorer, rows: Rows, indicators: Floats) -> Floats:
    plain = np.hstack([rows.times(scorer.basis.root), indicators])
    weighted = [] if rows.weights is None else [plain * rows.weights[:, None]]
    return np.column_stack([plain, *weighted, rows.times(scorer.residual)])


def _by_size(groups: Groups, rows: Floats) -> Iterator[tuple[Integers, Floats]]:
    """Yield the groups that have the same number of rows, and their rows as a stack."""
    sizes, order = np.bincount(groups.of_row), np.argsort(groups.of_row, kind="stable")
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        members = np.flatnonzero(sizes == size)
        yield members, rows[order[starts[members, None] + np.arange(size)]]
