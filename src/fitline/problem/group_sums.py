"""Each group's cross-products about an origin of its own, and the problem that they stand for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.design.cleaning import Cleaning, RowCounts
from fitline.design.design import Design
from fitline.design.encoder import codes_among
from fitline.numerics.factors import cholesky_factor
from fitline.numerics.moments import Moments
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.solver import Solved, solution_from
from fitline.numerics.stacked import Runs, moved
from fitline.numerics.types import Floats, Integers
from fitline.problem.dataset import Dataset
from fitline.problem.formula import FormulaProblem, fingerprint_bits

_QUARTERS = np.array([0.25, 0.5, 0.75])


class GroupSums(NamedTuple):
    """Every array has a line for each group.

    Attributes
    ----------
    origins : array of shape (groups, width)
        The weighted mean of each column of the layout that may be shifted; zero for the others.
    grams : array of shape (groups, width, width)
        The weighted cross-products of the columns less their origins.
    lows, highs : array of shape (groups, numeric columns)
        The ranges of the table's own columns, in the order of `ranged_columns`.
    level_counts : array of shape (groups, levels)
        For the design's levels, one category after another.
    """

    counts: Integers
    origins: Floats
    grams: Floats
    lows: Floats
    highs: Floats
    log_weights: Floats
    fingerprints: Integers
    level_counts: Integers

    @classmethod
    def of(
        cls, design: Design, cleaning: Cleaning, block: Block, of_row: Integers, size: int
    ) -> GroupSums:
        """Sum cleaned rows, given the group of each."""
        rows = design.encoder.encode(block, design.levels, cleaning.weights)
        runs, ranged = Runs.of(of_row, size), ranged_columns(cleaning)
        columns, places = _with_table_columns(rows, [block.numbers(name) for name in ranged])
        columns = list(map(runs.arranged, columns))
        weights = None if rows.weights is None else runs.arranged(rows.weights)
        cells = rows.matrix
        if cells is not None and runs.places is not None:
            cells = cells[runs.arranged(np.arange(len(rows)))]

        counts = np.zeros(size, dtype=np.int64)
        counts[runs.groups] = runs.lengths
        origins, grams = np.zeros((size, rows.width)), np.zeros((size, rows.width, rows.width))
        lows, highs = np.full((size, len(ranged)), np.inf), np.full((size, len(ranged)), -np.inf)
        split = 1 + len(rows.columns)
        for groups, at, length in runs.panels(rows.width):
            shape = len(groups), length
            panel = np.empty((max(rows.width, 1 + len(columns)), *shape))
            for index, column in enumerate(columns, start=1):
                panel[index] = column[at].reshape(shape)
            lows[groups], highs[groups] = _ranges(panel[1 : 1 + len(columns)], places)
            # The table's own columns have served, and make way for the categories' cells.
            panel = panel[: rows.width]
            if cells is not None:
                panel[split:] = cells[at].toarray().T.reshape(-1, *shape)
            origins[groups], grams[groups] = _cross_products(
                panel,
                None if weights is None else weights[at].reshape(shape),
                slice(1, split if design.spans_constant else 1),
            )

        log_weights, fingerprints = np.zeros(size), np.zeros(size, dtype=np.uint64)
        if rows.weights is not None:
            np.add.at(log_weights, of_row, np.log(rows.weights))
        for bits in fingerprint_bits(design.encoder, cleaning.weights, block):
            np.add.at(fingerprints, of_row, bits)
        level_counts = _level_counts(design, block, of_row, size)
        return cls(counts, origins, grams, lows, highs, log_weights, fingerprints, level_counts)

    def take(self, groups: Integers) -> GroupSums:
        parts: list[Any] = [part.take(groups, axis=0) for part in self]
        return GroupSums(*parts)

    def merged(self, later: GroupSums) -> GroupSums:
        """Of the same groups. Both move to the joint mean, so that nothing cancels."""
        weight, more = self.grams[:, :1, 0], later.grams[:, :1, 0]
        with np.errstate(all="ignore"):
            step = (later.origins - self.origins) * (more / (weight + more))
            origins = np.where(weight > 0, self.origins + step, later.origins)
            grams = moved(self.grams, self.origins - origins)
            grams += moved(later.grams, later.origins - origins)
        return GroupSums(
            counts=self.counts + later.counts,
            origins=origins,
            grams=grams,
            lows=np.minimum(self.lows, later.lows),
            highs=np.maximum(self.highs, later.highs),
            log_weights=self.log_weights + later.log_weights,
            fingerprints=self.fingerprints + later.fingerprints,
            level_counts=self.level_counts + later.level_counts,
        )


def ranged_columns(cleaning: Cleaning) -> list[str]:
    """The numeric columns of a cleaned block."""
    names = [name for name, kind in cleaning.wanted.items() if kind in (Kind.NUMBER, Kind.DATE)]
    return [*names, str(cleaning.weights)] if cleaning.computes_weights else names


def _with_table_columns(rows: Rows, own: list[Floats]) -> tuple[list[Floats], list[int]]:
    """The dense columns, then any of the table's `own` that they lack; and the places of `own`."""
    columns = {id(column): column for column in own}
    dense = [id(column) for column in rows.columns]
    extra = [key for key in columns if key not in dense]
    places = [[*dense, *extra].index(id(column)) for column in own]
    return [*rows.columns, *map(columns.__getitem__, extra)], places


def _ranges(panel: Floats, places: list[int]) -> tuple[Floats, Floats]:
    cells = panel.reshape(len(panel), -1)
    starts = np.arange(0, cells.shape[1], panel.shape[2])
    lows, highs = (pick.reduceat(cells, starts, axis=1) for pick in (np.minimum, np.maximum))
    return lows[places].T, highs[places].T


def _cross_products(panel: Floats, weights: Floats | None, shifted: slice) -> tuple[Floats, Floats]:
    """Origins and cross-products of a panel of shape (columns, groups, rows), which is used up."""
    panel[0] = 1 if weights is None else weights
    origins = np.zeros(panel.shape[:2])
    with np.errstate(all="ignore"):
        origins[shifted] = np.einsum("jgn,gn->jg", panel[shifted], panel[0])
        origins /= np.einsum("gn->g", panel[0])
        panel[shifted] -= origins[shifted, :, None]
        if weights is not None:
            panel[0] = np.sqrt(weights)
            panel[1:] *= panel[0]
        stack = panel.transpose(1, 0, 2)
        return origins.T, stack @ stack.transpose(0, 2, 1)


def _level_counts(design: Design, block: Block, of_row: Integers, size: int) -> Integers:
    counts = [np.zeros((size, 0), dtype=np.int64)]
    for name, levels in design.levels.items():
        cells = of_row * len(levels) + codes_among(design.labels(block, name), levels)
        counts.append(np.bincount(cells, minlength=size * len(levels)).reshape(size, len(levels)))
    return np.hstack(counts)


@dataclass(frozen=True)
class SummedProblem(FormulaProblem):
    """One group, known by its sums alone, which were found to be accurate to `error`."""

    has_rows = False

    error: float = 0.0

    @classmethod
    def of_group(
        cls,
        design: Design,
        dataset: Dataset,
        sums: GroupSums,
        group: int,
        account: RowCounts,
        error: float,
    ) -> SummedProblem:
        """`account` tells of the rows that were left out."""
        split, gram = 1 + design.encoder.response_column, sums.grams[group]
        origin = Origin(sums.origins[group, 1:split])
        moments = Moments(account.used, gram[:split, :split])
        if len(gram) > split:
            from scipy.sparse import coo_array

            cells = coo_array(gram[split:, split:])
            moments = replace(moments, cross=gram[split:, :split], sparse=cells)
        ends = zip(sums.lows[group].tolist(), sums.highs[group].tolist(), strict=True)
        ranges = dict(zip(ranged_columns(dataset.cleaning), ends, strict=True))
        # Quartiles cannot be summed, so the quarters of each range stand in for them.
        quarters = {n: low + (high - low) * _QUARTERS for n, (low, high) in ranges.items()}
        dataset.__dict__["sample"] = Block(quarters, range(len(_QUARTERS)))
        return cls(
            dataset=dataset,
            design=Design(replace(design.encoder, origin=origin), design.levels),
            moments=moments,
            row_counts=replace(account, ranges=ranges),
            log_weights=float(sums.log_weights[group]),
            fingerprint=int(sums.fingerprints[group]),
            level_counts=_by_level(design, sums.level_counts[group]),
            error=error,
        )

    def solve(self) -> Solved:
        columns = self.layout.columns
        gram, size = self.moments.matrix()[np.ix_(columns, columns)], len(columns) - 1
        return solution_from(cholesky_factor(gram, size), size, gram[-1, -1:], "fast", self.error)


def _by_level(design: Design, counts: Integers) -> Mapping[str, Mapping[str, int]]:
    each = iter(counts.tolist())
    return {name: {level: next(each) for level in own} for name, own in design.levels.items()}
