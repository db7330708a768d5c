"""Screening pairs of inputs, by a score test of their products against the left-out errors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from fitline.design.formula.syntax import Node
from fitline.numerics.types import Floats
from fitline.selection.auto.candidates import Candidate, Candidates
from fitline.selection.auto.search import Search

_MOST_INPUTS, _MOST_LEVELS = 12, 31
_MOST_PAIRS, _MOST_CELLS, _MOST_NEW_COLUMNS = 10, 170, 200
_LEAST_SCORE = 1.5
_FEWEST_ROWS = 5


def promising_pairs(
    search: Search, candidates: Candidates, errors: Floats, tried: Collection[Candidate]
) -> tuple[list[Candidate], int]:
    """The best pairs that have not been tried, and how many were screened."""
    inputs = _strongest(search, candidates)
    if len(inputs) < 2:
        return [], 0
    blocks = [_screened(candidates, node) for node in inputs]
    scores = _scores(blocks, errors * search.whitening.weights)
    sizes = [len(candidates.ramp_columns(node)) for node in inputs]
    cells = np.outer(sizes, sizes)
    first, second = np.nonzero(np.triu(cells <= min(_MOST_CELLS, len(errors) / 2), k=1))
    present = {frozenset(term.inputs) for term in tried}
    pairs: list[Candidate] = []
    room = _MOST_NEW_COLUMNS
    for at in np.argsort(-scores[first, second], kind="stable").tolist():
        place, both = (first[at], second[at]), (inputs[first[at]], inputs[second[at]])
        if not scores[place] > _LEAST_SCORE or len(pairs) == _MOST_PAIRS:
            break
        if frozenset(both) not in present and cells[place] <= room:
            pairs.append(candidates.pair(*both))
            room -= cells[place]
    return pairs, len(first)


def _strongest(search: Search, candidates: Candidates) -> list[Node]:
    """If there is room, also those with no effect alone, which may yet have one in a pair."""
    effects: dict[Node, Any] = defaultdict(float)
    for index, term in enumerate(search.terms):
        if term.form != "pair":
            effects[term.inputs[0]] += search.contribution(index) / search.sigma
    # A season that does not show alone is taken to be none.
    unreal = {term.inputs[0] for term in candidates.mains if term.form == "season"} - effects.keys()
    inputs: list[Node] = []
    for node in sorted(candidates.ramps, key=lambda node: -np.var(effects[node])):
        if len(inputs) == _MOST_INPUTS:
            break
        if node in unreal or len(candidates.ramp_columns(node)) > _MOST_LEVELS:
            continue
        if len(_screened(candidates, node)):
            inputs.append(node)
    return inputs


def _screened(candidates: Candidates, node: Node) -> Floats:
    """The columns that may speak for a pair. In a rare level, one stray row would look like one."""
    columns = candidates.ramp_columns(node)
    if columns.dtype != bool:
        return columns
    common = columns[columns.sum(axis=1) >= _FEWEST_ROWS]
    return common if len(common) > 1 else common[:0]


def _scores(blocks: list[Floats], errors: Floats) -> Floats:
    """For each two blocks of columns, how far their products' squared scores exceed chance.

    It is in standard deviations, and allows in part for errors of unequal variance.
    """
    columns, sizes = np.vstack(blocks), np.array([len(block) for block in blocks])
    centred = (columns - columns.mean(axis=1, keepdims=True)).astype(np.float32)
    scaled = (errors / (np.abs(errors).max() or 1)).astype(np.float32)
    squares = centred * centred
    found = ((centred * scaled) @ centred.T).astype(np.float64) ** 2
    expected = ((squares * ((scaled**2 + np.mean(scaled**2)) / 2)) @ squares.T).astype(np.float64)
    starts = np.cumsum(sizes) - sizes

    def by_pair(matrix: Floats) -> Floats:
        return np.add.reduceat(np.add.reduceat(matrix, starts, axis=0), starts, axis=1)

    return by_pair(found - expected) / np.sqrt(2 * by_pair(expected**2) + 1e-300)
