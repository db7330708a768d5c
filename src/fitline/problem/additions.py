"""Forward selection, on a sample of rows, of the powers and products that a formula lacks."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from fitline.data.blocks import Block
from fitline.design.expressions import evaluate
from fitline.design.factors import Category
from fitline.design.formula.syntax import Call, Name, Node, spell
from fitline.numerics.types import Floats
from fitline.problem.formula import FormulaProblem
from fitline.problem.next_powers import next_powers

_MOST_VARIABLES, _MOST_CATEGORIES, _MOST_LEVELS, _MOST_STEPS = 14, 4, 12, 10
# Higher powers follow the rows at the ends, and are wild just beyond them.
_HIGHEST_POWER = 4
_SIGNIFICANCE = 0.01

Terms = tuple[str, ...]


def helpful_terms(
    problem: FormulaProblem, block: Block, basis: Floats, residuals: Floats
) -> list[Terms]:
    """The terms that explain most of the residuals, in the order in which they would enter.

    `basis` spans the model's columns in these rows. It and `residuals` are weighted.
    """
    from scipy.special import fdtrc

    weights = problem.dataset.cleaning.weights
    root = 1.0 if weights is None else np.sqrt(block.numbers(weights))[:, None]
    groups = dict(_candidates(problem, block, residuals))
    if not groups:
        return []
    names, sizes = list(groups), np.array([group.shape[1] for group in groups.values()])
    starts = np.cumsum(sizes) - sizes
    columns = np.column_stack([np.hstack(list(groups.values())) * root, residuals])
    columns /= np.linalg.norm(columns, axis=0) + 1e-300
    spanned = np.linalg.qr(basis)[0].T @ columns
    gram = columns.T @ columns - spanned.T @ spanned
    df, chosen = len(block) - basis.shape[1], list[Terms]()
    for _ in range(_MOST_STEPS):
        # A group's columns are nearly orthogonal, so their gains add up well enough to rank them.
        new = gram.diagonal()[:-1] > 1e-9
        gains = np.where(new, gram[-1, :-1] ** 2, 0) / np.where(new, gram.diagonal()[:-1], 1)
        used = np.maximum(np.add.reduceat(new.astype(int), starts), 1)
        shares = np.minimum(np.add.reduceat(gains, starts) / max(gram[-1, -1], 1e-12), 1 - 1e-9)
        left = np.maximum(df - used, 1)
        # The gain beyond three times what chance gives.
        best = int(np.argmax(shares - 3 * used / max(df, 1)))
        f = shares[best] / (1 - shares[best]) * left[best] / used[best]
        if chosen and (shares[best] < 0.01 or fdtrc(used[best], left[best], f) > _SIGNIFICANCE):
            break
        chosen.append(names[best])
        df -= int(used[best])
        for at in range(starts[best], starts[best] + sizes[best]):
            if gram[at, at] > 1e-9:
                gram -= np.outer(gram[at], gram[at] / gram[at, at])
    return chosen


def _candidates(
    problem: FormulaProblem, block: Block, residuals: Floats
) -> Iterator[tuple[Terms, Floats]]:
    request, constants = problem.design.request, problem.design.learned.constants
    powers = {each.variable: each.power for each in next_powers(problem)}
    numbers = {node: _standardized(evaluate(node, block, constants)) for node in powers}
    curving = {node: -abs(residuals @ z ** min(powers[node], 3)) for node, z in numbers.items()}
    mains = {}
    for node in sorted(numbers, key=curving.__getitem__)[:_MOST_VARIABLES]:
        z, base = numbers[node], _as_factor(node)
        for highest in range(powers[node], min(powers[node] + 1, _HIGHEST_POWER) + 1):
            added = range(powers[node], highest + 1)
            # Without the lower powers, their gains would be counted twice.
            orthogonal = np.linalg.qr(np.vander(z, highest + 1, increasing=True))[0]
            if orthogonal.shape[1] > highest and len(np.unique(z)) >= highest + len(added):
                yield tuple(f"{base}^{power}" for power in added), orthogonal[:, powers[node] :]
        mains[base] = z[:, None]
    for term in request.terms:
        factor = request.factors[term[0]]
        if len(term) > 1 or len(mains) >= _MOST_VARIABLES + _MOST_CATEGORIES:
            continue
        if isinstance(factor, Category) and factor.column in block.columns:
            codes = block.labels(factor.column).codes
            if 1 < len(levels := np.unique(codes)) <= _MOST_LEVELS:
                indicators = codes[:, None] == levels[1:]
                mains[spell(term[0])] = np.linalg.qr(indicators - indicators.mean(axis=0))[0]
    for (first, left), (second, right) in combinations(mains.items(), 2):
        products = left[:, :, None] * right[:, None, :]
        yield (f"{first}:{second}",), products.reshape(len(block), -1)


def _as_factor(node: Node) -> str:
    return spell(node) if isinstance(node, Name | Call) else f"I({spell(node)})"


def _standardized(values: Floats) -> Floats:
    centred = values - values.mean()
    centred /= np.abs(centred).max() or 1.0
    return centred / (centred.std() or 1.0)
