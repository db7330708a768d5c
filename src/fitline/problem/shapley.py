"""Shapley values of a regression's explained sum of squares (LMG), from cross-products alone.

A player's value is what it adds, averaged over every order in which the players could enter. A
regressor enters once all of its owners have. Subsets are enumerated where that is affordable.
Otherwise only the few players with very many regressors are, and orders of the rest are sampled.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.linalg import lapack

from fitline.numerics.factors import solve_upper
from fitline.numerics.types import Floats, Integers, Mask

_MOST_EXACT = 15
_MANY_REGRESSORS, _MOST_HEAVY = 100, 3
_FEWEST_PAIRS, _MOST_PAIRS = 2, 128
_EXACT_FLOPS, _SAMPLING_FLOPS = 1e9, 1e9
_LARGEST_BATCHED = 24
# Cross-products cannot tell a smaller share of a regressor's squared length from nothing.
_RESOLUTION = 1e-11


def shapley_values(products: Floats, across: Floats, owners: Mask) -> Floats:
    """Each player's part of the explained sum of squares.

    `products` and `across` are X'X and X'y, for regressors no longer than 1. `owners` has a row
    for each regressor and a column for each player.
    """
    # With y'y taken as zero, elimination leaves minus the explained sum in its place.
    gram = np.block([[products, across[:, None]], [across, np.zeros(1)]])
    sizes = owners.sum(axis=0)
    # The largest go first, so that they are eliminated the fewest times.
    order = np.argsort(-sizes, kind="stable")
    players = len(order)
    enumerated = players
    if not _is_affordable(owners[:, order]):
        enumerated = min(int((sizes > _MANY_REGRESSORS).sum()), _MOST_HEAVY)
    stack, waiting = _every_subset(gram, owners[:, order], enumerated)
    values = np.zeros(players)
    orders = _sampled_orders(players - enumerated, len(stack) * stack.shape[1] ** 3 / 3)
    for entry in orders:
        steps = (waiting[:, entry] * np.arange(1, len(entry) + 1)).max(axis=1, initial=0)
        explained = _explained_by_step(stack, steps, len(entry))
        values[order[np.r_[:enumerated, enumerated + entry]]] += _weighted_gains(explained)
    values = np.maximum(values / len(orders), 0)
    return values if enumerated == players else _with_equal_twins(values, gram, owners)


def _last_owners(owners: Mask) -> Integers:
    return owners.shape[1] - 1 - owners[:, ::-1].argmax(axis=1)


def _is_affordable(owners: Mask) -> bool:
    """Whether enumerating costs little, or no more than a few factorisations of the whole."""
    if owners.shape[1] > _MOST_EXACT:
        return False
    entering = np.bincount(_last_owners(owners), minlength=owners.shape[1])
    left = np.cumsum(entering[::-1])[::-1].astype(np.float64)
    # Copying a cell takes about as long as 30 operations of a matrix product.
    flops = 2.0 ** np.arange(len(left)) @ (left**2 * (entering + 30))
    return bool(flops <= _EXACT_FLOPS + 4 * left[0] ** 3)


def _every_subset(gram: Floats, owners: Mask, enumerated: int) -> tuple[Floats, Mask]:
    """The cross-products left by each subset of the first players, player i being bit i.

    Also the owners, among the other players, of the regressors that are left.
    """
    last = _last_owners(owners)
    order = np.argsort(last, kind="stable")
    owners, places = owners[order], np.append(order, len(order))
    stack = gram[np.ix_(places, places)][None]
    for player in range(enumerated):
        size = int((last == player).sum())
        owners, rows = owners[size:], _factor_rows(stack, size)
        rest = stack[:, size:, size:]
        # Without the player, the products that it shares with later ones can never enter.
        free = np.append(~owners[:, player], True)
        stack = np.concatenate([rest * np.outer(free, free), rest - rows.swapaxes(1, 2) @ rows])
    return stack, owners[:, enumerated:]


def _factor_rows(stack: Floats, size: int) -> Floats:
    """The first rows of each matrix's Cholesky factor, past their triangle.

    A dependent regressor's row is zero.
    """
    if size > _LARGEST_BATCHED:
        return np.array([_factor_rows_of(gram, size) for gram in stack])
    rows = stack[:, :size].copy()
    for at in range(size):
        rows[:, at] -= np.einsum("sk,skj->sj", rows[:, :at, at], rows[:, :at])
        pivots = rows[:, at, at, None]
        rows[:, at] /= np.sqrt(np.where(pivots > _RESOLUTION, pivots, np.inf))
    return rows[:, :, size:]


def _factor_rows_of(gram: Floats, size: int) -> Floats:
    # The ridge, far below any real pivot, carries the factorisation past dependent regressors.
    ridge = _RESOLUTION
    while True:
        square = gram[:size, :size].copy()
        square.flat[:: size + 1] += ridge
        upper, failed = lapack.dpotrf(square.T, overwrite_a=True)
        if not failed or not ridge < 1:
            return solve_upper(upper, gram[:size, size:], transposed=True)
        ridge *= 100


def _sampled_orders(players: int, flops: float) -> list[Integers]:
    """Each order comes with its reverse, which cancels the noise of overlaps between pairs."""
    if players < 2:
        return [np.arange(players)]
    pairs = int(np.clip(_SAMPLING_FLOPS / (2 * flops), _FEWEST_PAIRS, _MOST_PAIRS))
    random = np.random.RandomState(0)
    orders: list[Integers] = [random.permutation(players) for _ in range(pairs)]
    return orders + [order[::-1] for order in orders]


def _explained_by_step(stack: Floats, steps: Integers, players: int) -> Floats:
    """For each matrix, the explained sum of squares after 0, 1, ... of the players have entered."""
    gains = np.zeros((len(stack), players + 1))
    if len(steps):
        order = np.argsort(steps, kind="stable")
        places = np.append(order, len(order))
        for gram, own in zip(stack, gains, strict=True):
            effects = _factor_rows_of(gram[places][:, places], len(order))[:, -1]
            own += np.bincount(steps[order], effects**2, players + 1)
    return np.cumsum(gains, axis=1) - stack[:, -1, -1, None]


def _weighted_gains(explained: Floats) -> Floats:
    """The values of the enumerated players, and then of the sampled ones in their order of entry.

    `explained[s, t]` is for subset s of the former together with the first t of the latter.
    """
    subsets, sampled = np.arange(len(explained)), explained.shape[1] - 1
    enumerated = len(subsets).bit_length() - 1
    members = (subsets[:, None] >> np.arange(enumerated)) & 1
    sizes, values = members.sum(axis=1), []
    if enumerated:
        chances = _chances(enumerated - 1, sampled)
    for player in range(enumerated):
        without = subsets[members[:, player] == 0]
        gains = explained[without + (1 << player)] - explained[without]
        values.append((chances[sizes[without]] * gains).sum())
    if not sampled:
        return np.array(values)
    chances = sampled * _chances(enumerated, sampled - 1)
    return np.append(values, (chances[sizes] * np.diff(explained)).sum(axis=0))


def _chances(enumerated: int, sampled: int) -> Floats:
    """That a player follows just a given k of the enumerated others and any t of the sampled."""
    factorials = np.array([math.lgamma(n + 1) for n in range(enumerated + sampled + 2)])
    k, t = np.ogrid[: enumerated + 1, : sampled + 1]
    ways = factorials[sampled] - factorials[t] - factorials[sampled - t]
    return np.exp(
        ways + factorials[k + t] + factorials[enumerated + sampled - k - t] - factorials[-1]
    )


def _with_equal_twins(values: Floats, gram: Floats, owners: Mask) -> Floats:
    """Sampling would split unevenly between players that explain the same, alone or together."""

    def explained(*players: int) -> float:
        own = np.flatnonzero(owners[:, players].any(axis=1))
        places = np.append(own, len(owners))
        effects = _factor_rows_of(gram[np.ix_(places, places)], len(own))[:, -1]
        return float(effects @ effects)

    shared = owners[owners.sum(axis=1) > 1].any(axis=0)
    alike: dict[str, list[int]] = {}
    for player in np.flatnonzero(~shared).tolist():
        alike.setdefault(f"{explained(player):.6g}", []).append(player)
    for alone, players in alike.items():
        if players[1:] and explained(*players) < float(alone) * (1 + 1e-5):
            values[players] = values[players].mean()
    return values
