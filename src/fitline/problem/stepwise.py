"""Adding terms one at a time, each the one that lowers an information criterion most."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from fitline.design.factors import Category, Numeric
from fitline.design.request import Request
from fitline.numerics.factors import is_rounding_noise
from fitline.numerics.types import Floats, Integers
from fitline.problem.formula import FormulaProblem

# What is left of a column beside those chosen is rounding below this share of its length.
_RESOLUTION = 1e-11


class Step(NamedTuple):
    """The term added, with the rank and the norm of the residuals after it."""

    term: int
    rank: int
    residual: float


def forward_steps(problem: FormulaProblem, penalty: float, limit: int) -> Iterator[Step]:
    """Gram-Schmidt on a small matrix with the rows' cross-products; the first step adds no term."""
    design, rows, work = problem.design, problem.row_count, problem.root()
    terms, norms = design.term_of[design.solving_order], np.linalg.norm(work, axis=0)
    raw = problem.layout.raw_norms(norms, problem.total_weight)
    floors = np.maximum(_RESOLUTION * norms, 1e-15 * raw)[:-1]
    waiting = {term: np.flatnonzero(terms == term) for term in np.unique(terms).tolist()}
    needs = _prerequisites(design.request)
    term, size, basis = -1, 0, _basis(work, waiting.get(-1, terms[:0]), floors)
    for _ in range(limit + 1):
        waiting.pop(term, None)
        for _ in range(2):
            work -= basis @ (basis.T @ work)
        size, rss = size + basis.shape[1], float(work[:, -1] @ work[:, -1])
        exact = rss <= (1e-13 * norms[-1]) ** 2
        exact |= bool(is_rounding_noise(np.sqrt([rss]), norms[-1:], raw[-1:])[0])
        yield Step(term, size, 0.0 if exact else math.sqrt(rss) / problem.design.response_scale)
        if exact:
            return
        squares = np.einsum("ij,ij->j", work, work)[:-1]
        useful = squares > floors**2
        gains = (work[:, -1] @ work[:, :-1]) ** 2 / np.where(useful, squares, np.inf)
        # A term that adds nothing holds up no other.
        waiting = {t: own for t, own in waiting.items() if useful[own].any()}
        changes = {}
        for candidate, own in waiting.items():
            if needs[candidate].isdisjoint(waiting):
                gain, added = gains[own[0]], 1
                if len(own) > 1:
                    effects = work[:, -1] @ _basis(work, own, floors)
                    gain, added = effects @ effects, len(effects)
                if size + added < rows:
                    changes[candidate] = (
                        rows * math.log(max(1 - gain / rss, 1e-16)) + penalty * added
                    )
        if min(changes.values(), default=0) >= 0:
            return
        term = min(changes, key=changes.__getitem__)
        basis = _basis(work, waiting[term], floors)


def _basis(work: Floats, columns: Integers, floors: Floats) -> Floats:
    """An orthonormal basis of what is left of some columns, without what is only rounding."""
    if not len(columns):
        return work[:, :0].copy()
    scaled = work[:, columns] / np.maximum(floors[columns], 1e-300)
    basis, upper, _ = linalg.qr(scaled, mode="economic", pivoting=True)
    return basis[:, np.abs(upper.diagonal()) > 1]


def _prerequisites(request: Request) -> list[set[int]]:
    """For each term, those that must enter first, so that its columns keep their meaning."""
    indexes = range(len(request.terms))
    factors = [[request.factors[node] for node in term] for term in request.terms]
    labels = [{f for f in own if isinstance(f, Category)} for own in factors]
    numbers = [{f for f in own if isinstance(f, Numeric)} for own in factors]
    powers: list[list[dict[Any, int]]] = [[] for _ in indexes]
    for part in request.parts[request.intercept :]:
        powers[part.term] += map(dict, part.monomials())
    # A term that keeps a baseline spans its margin, and later terms are coded to rely on that.
    full = {part.term for part in request.parts if any(keeps for _, keeps in part.coding)}

    def within(low: int, high: int) -> bool:
        return labels[low] <= labels[high] and all(
            any(all(k <= top.get(v, 0) for v, k in own.items()) for top in powers[high])
            for own in powers[low]
        )

    def precedes(low: int, high: int) -> bool:
        spans = low in full and low < high and numbers[low] == numbers[high]
        return spans or (within(low, high) and not within(high, low))

    simple = [
        len(own) == 1 and max(sum(p.values()) for p in ps) <= 1
        for own, ps in zip(factors, powers, strict=True)
    ]
    return [set() if simple[i] else {j for j in indexes if precedes(j, i)} for i in indexes]
