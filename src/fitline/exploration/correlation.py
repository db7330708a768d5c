"""Pearson's and Spearman's correlations, each over the rows that have both values."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from fitline.data.blocks import Block, joined_numbers
from fitline.exploration.columns import Correlation
from fitline.numerics.parallel import map_in_order
from fitline.numerics.quantiles import run_starts
from fitline.numerics.types import Floats, Mask

_CLOSEST_PAIRS = 10


def pair_sums(columns: Floats, gaps: Mapping[int, Mask]) -> Floats:
    """For each pair: the count, the first's sum and sum of squares, and the sum of products.

    Each row of `columns` is a column, which is zero at its `gaps`.
    """
    sums = np.empty((4, len(columns), len(columns)))
    counts, totals, squares, products = sums
    products[:] = columns @ columns.T
    counts[:] = columns.shape[1]
    totals[:] = columns.sum(1)[:, None]
    squares[:] = products.diagonal()[:, None]
    if gaps:
        gappy, present = list(gaps), (~np.array(list(gaps.values()))).astype(np.float64)
        counts[gappy], counts[:, gappy] = present.sum(1)[:, None], present.sum(1)
        counts[np.ix_(gappy, gappy)] = present @ present.T
        totals[:, gappy], squares[:, gappy] = columns @ present.T, (columns * columns) @ present.T
    return sums


def pearson_matrix(sums: Floats) -> Floats:
    """NaN where either column is constant over the rows that they share."""
    counts, totals, squares, products = sums
    with np.errstate(all="ignore"):
        centred = squares - totals**2 / counts
        spreads = np.sqrt(np.where(centred > 1e-13 * squares, centred, np.nan))
        matrix = ((products - totals * totals.T / counts) / (spreads * spreads.T)).clip(-1, 1)
    np.fill_diagonal(matrix, matrix.diagonal().round())
    return matrix


def ranked_correlations(
    names: list[str], target: str | None, pearson: Floats, counts: Floats, rows: Sequence[Block]
) -> list[Correlation]:
    """Strongest first. Spearman's is computed from `rows`."""
    if target is None:
        firsts, seconds = np.triu_indices(len(names), 1)
    else:
        firsts = np.flatnonzero([name != target for name in names])
        seconds = np.full(len(firsts), names.index(target))
    order = np.argsort(-np.abs(pearson[firsts, seconds]).round(12), kind="stable")
    order = order[: _CLOSEST_PAIRS if target is None else None]
    pairs = list(zip(firsts[order].tolist(), seconds[order].tolist(), strict=True))
    found = {}
    for j in {j for _, j in pairs}:
        others = [i for i, second in pairs if second == j]
        spearman = partial(_Ranking(joined_numbers(rows, names[j])).spearman, rows)
        results = map_in_order(spearman, [names[i] for i in others])
        for i, (rho, used) in zip(others, results, strict=True):
            r, n = float(pearson[i, j]), int(counts[i, j])
            found[i, j] = Correlation(
                names[i], names[j], n, r, _p_value(r, n), rho, _p_value(rho, used), used
            )
    return [found[pair] for pair in pairs]


class _Ranking:
    """One column, sorted once however many others it is compared with."""

    def __init__(self, values: Floats) -> None:
        self._order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
        self._values = values[self._order]
        self._ranks = _centred_ranks(self._values)

    def spearman(self, rows: Sequence[Block], name: str) -> tuple[float, int]:
        other, own = joined_numbers(rows, name)[self._order], self._ranks
        if not (shared := ~np.isnan(other)).all():
            other, own = other[shared], _centred_ranks(self._values[shared])
        order = other.argsort()
        ranks = _centred_ranks(other[order])
        scale = math.sqrt((ranks @ ranks) * (own @ own))
        return float(np.clip(ranks @ own[order] / scale, -1, 1)) if scale else math.nan, len(own)


def _centred_ranks(ordered: Floats) -> Floats:
    """Ties share their average rank."""
    starts, size = run_starts(ordered), len(ordered)
    if len(starts) == size:
        return np.arange(size, dtype=np.float64) - (size - 1) / 2
    ties = np.diff(starts, append=size)
    return np.repeat(starts + (ties - size) / 2, ties)


def _p_value(r: float, size: int) -> float:
    """Two-sided, by the t test."""
    from scipy.special import betainc

    return float(betainc(size / 2 - 1, 0.5, (1 - r) * (1 + r))) if size > 2 else math.nan
