"""What the rows fitted say of the reference grid: each number's mean, and what is nested."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import permutations

import numpy as np

from fitline.data.blocks import Block
from fitline.design.design import Design
from fitline.design.encoder import codes_among
from fitline.design.learned import Learned
from fitline.design.request import Request
from fitline.effects.grid import Cell, Nest, ReferenceGrid
from fitline.model.fit import Fit
from fitline.model.state import Extent
from fitline.numerics.merging import by_key
from fitline.numerics.types import Floats


def reference_grid(fit: Fit) -> ReferenceGrid:
    """Every level of each category, and each number's mean or, if it has only two values, both."""
    state = fit.state
    values: dict[str, Sequence[float]] = dict(_numbers(fit))
    values |= {name: range(len(levels)) for name, levels in state.design.levels.items()}
    request = state.design.request
    values = {name: values[name] for name in (*request.predictor_columns, *request.computed)}
    parents = _nested_by_formula(state.design.request)
    # One predictor can only determine another in a model with a dependency.
    if len(state.estimate.aliased):
        inputs = request.inputs_of(*request.factors)
        for child, parent in _nested_in_rows(fit, [n for n in inputs if len(values[n]) > 1]):
            if parent not in parents[child] and not _descends(parents, parent, child):
                parents[child].append(parent)
    groups = [(*own, child) for child, own in parents.items() if own]
    nests = {}
    for group, cells in _observed(fit, groups).items():
        members = defaultdict(set)
        for cell in cells:
            members[cell[:-1]].add(cell[-1])
        nests[group[-1]] = Nest(group[:-1], dict(members))
    return ReferenceGrid(state, values, nests)


def _numbers(fit: Fit) -> dict[str, list[float]]:
    state = fit.state
    names = [n for n in state.design.request.predictor_columns if n not in state.design.levels]
    extents = {name: state.extents[name] for name in names}
    if not extents:
        return {}
    sums = fit.problem.dataset.reduce(partial(_sums, state.design.learned, extents), by_key())
    found = {}
    for name, extent in extents.items():
        total, between = sums[name].tolist()
        mean = extent.typical[1] + total / state.goodness.n_obs
        found[name] = [mean] if between else sorted({extent.low, extent.high})
    return found


def _sums(learned: Learned, extents: Mapping[str, Extent], block: Block) -> dict[str, Floats]:
    """Each column's sum about its middle, and how many values lie between its extremes."""
    sums, block = {}, learned.within_limits(block)
    for name, extent in extents.items():
        values = block.numbers(name)
        between = np.count_nonzero((extent.low < values) & (values < extent.high))
        sums[name] = np.array([(values - extent.typical[1]).sum(), between])
    return sums


def _nested_by_formula(request: Request) -> dict[str, list[str]]:
    """As b is in `a + a:b`: it never appears without a, though a appears without it."""
    categories = list(dict.fromkeys(category.column for category in request.categories))
    terms = [set(request.inputs_of(*term)) for term in request.terms]
    uses = {name: {at for at, term in enumerate(terms) if name in term} for name in categories}
    parents = {child: [name for name in categories if uses[child] < uses[name]] for child in uses}
    return defaultdict(list, parents)


def _nested_in_rows(fit: Fit, names: Sequence[str]) -> list[tuple[str, ...]]:
    """Each child and parent such that every value of the child goes with one of the parent."""

    def nested(seen: Mapping[tuple[str, ...], set[Cell]]) -> list[tuple[str, ...]]:
        return [pair for pair, cells in seen.items() if len(dict(cells)) == len(cells)]  # type: ignore[arg-type]

    # A few rows rule out nearly every pair.
    sample = fit.problem.dataset.sample
    sample = sample.take(np.arange(min(len(sample), 300)))
    candidates = nested(_cells_in(fit.state.design, list(permutations(names, 2)), sample))
    return nested(_observed(fit, candidates))


def _descends(parents: Mapping[str, list[str]], name: str, ancestor: str) -> bool:
    return name == ancestor or any(_descends(parents, p, ancestor) for p in parents.get(name, ()))


def _observed(fit: Fit, groups: list[tuple[str, ...]]) -> dict[tuple[str, ...], set[Cell]]:
    """For each group of predictors, the combinations that some row has."""
    if not groups:
        return {}
    work = partial(_cells_in, fit.state.design, groups)
    return fit.problem.dataset.reduce(work, by_key(operator.or_))


def _cells_in(
    design: Design, groups: list[tuple[str, ...]], block: Block
) -> dict[tuple[str, ...], set[Cell]]:
    columns = {
        name: codes_among(design.labels(block, name), design.levels[name]).tolist()
        if name in design.levels
        else block.numbers(name).tolist()
        for name in {name for group in groups for name in group}
    }
    return {group: set(zip(*(columns[n] for n in group), strict=True)) for group in groups}
