"""Finding the rows that hold the sums of a run of rows beside them, by arithmetic alone.

Any table has rows that add up by chance, so each match is weighed in bits: the base-2 logarithm of
how unlikely it is. Matches whose runs follow one another, as subtotals do, pool their bits.

`values` always has one row for each column of the table, and 0 for what is missing.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from fitline.numerics.types import Floats, Integers, Mask

ROUNDING = 1e-3
"""How far a total may be off: totals are often summed before the rows are rounded."""
_EXACT = 1e-7
# A sum of a few rounded numbers is off by some units of the last digit, which may be more.
_MOST_GRAINS, _MOST_ROUNDING = 6, 0.02
_MOST_DECIMALS = 6
_PROOF = 10
_MOST_PER_COLUMN, _MOST_FOR_ONE_COLUMN = 16, 11
_LABEL = 12
_IN_PROPORTION = 0.1
_COST_OF_A_MATCH = _COST_OF_A_MISMATCH = 2


class Match(NamedTuple):
    """`row` holds the sums of the rows from `start` up to `stop`.

    `rivals` is the logarithm of the number of rows as large, any of which might have matched.
    """

    row: int
    start: int
    stop: int
    bits: float
    rivals: float

    @property
    def span(self) -> tuple[int, int]:
        """The run together with its total."""
        return min(self.row, self.start), max(self.row + 1, self.stop)

    @property
    def bits_as_neighbour(self) -> float:
        """Where a run ends just at a rare large row, its length was not chosen."""
        return self.bits + max(math.log2(self.stop - self.start) - self.rivals, 0)


def find_totals(
    values: Floats, labels: Mapping[int, str], among: Integers | None = None
) -> list[Match]:
    """The rows that are proved to be totals, of all or of those `among`.

    `labels` holds the words with which some rows call themselves totals.
    """
    rows = np.arange(values.shape[1]) if among is None else among
    return proved(matching_runs(values, rows, np.array(list(map(_grain, values)))), labels)


@np.errstate(all="ignore")
def _grain(column: Floats) -> float:
    """The largest decimal step of which all the values are multiples; 0 if they have none."""
    for scale in 10.0 ** np.arange(_MOST_DECIMALS + 1):
        scaled = column * scale
        whole = scaled.round()
        if (np.abs(scaled - whole) < 1e-6).all() and np.abs(whole).max(initial=0) < 1e15:
            return float(np.gcd.reduce(whole.astype(np.int64)) / scale)
    return 0.0


def _slack(sizes: Floats, grain: float | Floats) -> Floats:
    """How far totals of these sizes may be off."""
    return np.clip(_MOST_GRAINS * grain, ROUNDING * sizes, _MOST_ROUNDING * sizes)


def without_gaps(values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return values if np.isfinite(values.sum()) else np.where(np.isfinite(values), values, 0)


def matching_runs(values: Floats, rows: Integers, grains: Floats) -> list[Match]:
    """`grains` has the step to which each column is rounded, or 0 where that is not known."""
    running = np.zeros((len(values), values.shape[1] + 1))
    with np.errstate(all="ignore"):
        np.cumsum(values, axis=1, out=running[:, 1:])
        found = [
            candidate_runs(own, sums, rows, grain)
            for own, sums, grain in zip(values, running, grains, strict=True)
        ]
        row, end = map(np.concatenate, zip(*found, strict=True))
        if len(row):
            hopeful = _have_a_chance(values, running, grains, row, end)
            row, end = np.divmod(np.unique((row * len(running.T) + end)[hopeful]), len(running.T))
        if not len(row):
            return []
        start, stop = np.where(end < row, end, row + 1), np.where(end < row, row, end)
        bits, rivals = _weigh(values, running, grains[:, None], row, start, stop)
    sound = bits >= -_COST_OF_A_MATCH
    return list(map(Match, *(each[sound].tolist() for each in (row, start, stop, bits, rivals))))


def candidate_runs(
    values: Floats, running: Floats, rows: Integers, grain: float = 0
) -> tuple[Integers, Integers]:
    """Those of `rows` that add up in one column, and the far end of each one's run."""
    rows = rows[values[rows] != 0]
    totals = values[rows]
    wanted = np.concatenate([running[rows] - totals, running[rows + 1] + totals])
    if values.min(initial=0) == 0:
        end, slack = _nearest(running, wanted), _slack(totals, grain)
    else:
        # Running sums of both signs lie so close together that some would always be near enough.
        order = np.argsort(running)
        end, slack = order[_nearest(running[order], wanted)], _EXACT * np.abs(totals)
    is_beside = np.concatenate([end[: len(rows)] < rows, end[len(rows) :] > rows + 1])
    rows = np.concatenate([rows, rows])
    fits = is_beside & (np.abs(running[end] - wanted) <= np.concatenate([slack, slack]))
    return rows[fits], end[fits]


def _nearest(ordered: Floats, wanted: Floats) -> Integers:
    above = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    below = np.maximum(above - 1, 0)
    return np.where(wanted - ordered[below] < ordered[above] - wanted, below, above)


def _have_a_chance(
    values: Floats, running: Floats, grains: Floats, row: Integers, end: Integers
) -> Mask:
    """A quick look, which passes over most of the matches that only one column makes."""
    near = np.where(end < row, row, row + 1)
    agreeing, failing = np.zeros((2, len(row)), np.intp)
    for own, sums, grain in zip(values, running, grains, strict=True):
        total = np.abs(own[row])
        agrees = np.abs(np.abs(sums[end] - sums[near]) - total) <= _slack(total, grain)
        agreeing, failing = agreeing + (agrees & (total > 0)), failing + (~agrees & (total > 0))
    return (agreeing > 1) | (_COST_OF_A_MISMATCH * failing < _MOST_FOR_ONE_COLUMN / 2)


def _weigh(
    values: Floats, running: Floats, grains: Floats, row: Integers, start: Integers, stop: Integers
) -> tuple[Floats, Floats]:
    totals = values[:, row]
    sizes, misses = np.abs(totals), np.abs(running[:, stop] - running[:, start] - totals)
    agrees = (misses <= _slack(sizes, grains)) & (totals != 0)
    shares = values[:, np.where(start < row, row - 1, row + 1)] / totals
    # A row that merely repeats another proves nothing, though it may total a group of one.
    rests = np.minimum(np.abs(totals - values[:, start]), np.abs(totals - values[:, stop - 1]))
    agrees &= (stop - start > 1) | (rests == 0)
    steps, recurrences, rivals = _standing(values, sizes)
    steps = np.where(grains > 0, grains, steps)
    precision = np.maximum(np.maximum(steps, 2 * misses), 1e-13 * np.abs(running[:, stop]))
    bits = np.where(agrees, np.log2(np.minimum(sizes, rests) / precision), 0)
    # A value that the column often has, as a dose or a rating is, is that often hit.
    bits = np.where(recurrences > 2, np.minimum(bits, np.log2(values.shape[1] / recurrences)), bits)
    # The run's length was chosen to make the first column add up.
    choice = np.log2(stop - start)
    novelty = _novelty(shares, bits, agrees, is_exact=misses <= 1e-12 * sizes)
    bits = np.clip(bits + novelty, 0, _MOST_PER_COLUMN + choice)
    most = np.where((bits > 0).sum(axis=0) > 1, np.inf, _MOST_FOR_ONE_COLUMN)
    mismatches = ((totals != 0) & ~agrees).sum(axis=0)
    costs = _COST_OF_A_MATCH + _COST_OF_A_MISMATCH * mismatches
    fewest_rivals = np.where(agrees, rivals, values.shape[1]).min(axis=0)
    return np.minimum(bits.sum(axis=0) - choice, most) - costs, np.log2(fewest_rivals)


def _standing(values: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's finest step; and how many of its values equal, and how many reach, `sizes`."""
    ordered = np.sort(np.abs(values), axis=1)
    gaps = np.diff(ordered, axis=1, prepend=0)
    steps = np.where(gaps > 1e-12 * ordered, gaps, np.inf).min(axis=1, keepdims=True)
    below, through = (
        np.array([np.searchsorted(*column, side) for column in zip(ordered, sizes, strict=True)])
        for side in ("left", "right")
    )
    return steps, through - below, values.shape[1] - below


def _novelty(shares: Floats, bits: Floats, agrees: Mask, is_exact: Mask) -> Floats:
    """What each column's bits lose for being in proportion to a coarser one, as price to count."""
    ranks = bits.argsort(axis=0, kind="stable").argsort(axis=0)
    is_coarser = (ranks[:, None] > ranks[None]) & agrees[None] & (shares[:, None] != 0)
    departures = np.abs(1 - shares[None] / shares[:, None])
    # A response that follows its dose nearly adds up wherever the doses do, give or take luck.
    departures *= np.where(is_exact[:, None], 1, np.minimum(departures / _IN_PROPORTION, 1))
    return np.log2(np.minimum(np.where(is_coarser, departures, 1).min(axis=1), 1))


def proved(matches: list[Match], labels: Mapping[int, str]) -> list[Match]:
    """The matches that, with those before and after them, are too unlikely to be chance."""
    # A brand called Total is on rows that do not add up.
    likely = {match.row for match in matches if match.bits > -_COST_OF_A_MATCH / 2}
    matched = Counter(labels[row] for row in labels.keys() & likely)
    honest = {text for text, rows in Counter(labels.values()).items() if 2 * matched[text] >= rows}
    weighed = [
        match._replace(bits=match.bits + _LABEL) if labels.get(match.row) in honest else match
        for match in matches
    ]
    below = _chained([match for match in weighed if match.row > match.start])
    above = _chained([match for match in weighed if match.row < match.start])
    return sorted(_without_overlaps(below | above))


def _without_overlaps(chained_bits: Mapping[Match, float]) -> Iterator[Match]:
    """A chance match beside a true one borrows its bits, but overlaps the true one's successor."""
    taken = np.zeros(max((match.span[1] for match in chained_bits), default=0), bool)
    for match in sorted(chained_bits, key=lambda m: (-round(chained_bits[m], 3), -m.bits)):
        if not taken[slice(*match.span)].any():
            taken[slice(*match.span)] = True
            yield match


def _chained(matches: list[Match]) -> dict[Match, float]:
    """Each match counts with the best chains that end where it starts and start where it ends."""
    before: dict[int, float] = {}
    after: dict[int, float] = {}
    for match in sorted(matches, key=lambda match: match.span):
        first, last = match.span
        before[last] = max(before.get(last, 0), before.get(first, 0) + match.bits_as_neighbour)
    for match in sorted(matches, key=lambda match: -match.span[1]):
        first, last = match.span
        after[first] = max(after.get(first, 0), after.get(last, 0) + match.bits_as_neighbour)
    bits = {m: before.get(m.span[0], 0) + m.bits + after.get(m.span[1], 0) for m in matches}
    return {match: bits[match] for match in matches if bits[match] >= _PROOF + match.rivals}
