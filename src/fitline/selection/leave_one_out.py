"""Exact leave-one-out errors of least squares, from each row's residual and leverage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fitline.data.blocks import Block
from fitline.design.cleaning import label_counts
from fitline.design.design import Design
from fitline.model.study import Study
from fitline.numerics.rows import Rows
from fitline.numerics.sandwich import Scorer
from fitline.numerics.types import Integers, Mask
from fitline.problem.projection import Projection, scorer_of
from fitline.problem.trials import Errors, errors_of
from fitline.selection.scores import Scores

# Dividing by less than this would magnify rounding, so such rows are really refitted.
_LEAST_FREEDOM = 1e-5


@dataclass(frozen=True)
class _Pass:
    """`doubtful` holds the rows of leverage near one, by position, each with its levels."""

    errors: Errors
    doubtful: dict[int, list[tuple[str, str]]]
    levels: Counter[tuple[str, str]]

    def __add__(self, other: _Pass) -> _Pass:
        doubtful = self.doubtful | other.doubtful
        return _Pass(self.errors + other.errors, doubtful, self.levels + other.levels)


def leave_one_out(study: Study, projection: Projection, ignored: Integers) -> Scores:
    """The rows at the `ignored` positions are trained on but not scored."""
    problem = projection.problem
    scorer = scorer_of(projection.estimate, None, projection)
    work = partial(_block_pass, problem.design, problem.encoding(), scorer, ignored)
    found = problem.dataset.reduce(work, _Pass.__add__)
    refitted, unscored = [], ignored.tolist()
    for position, levels in found.doubtful.items():
        if any(found.levels[level] == 1 for level in levels):
            unscored.append(position)
        else:
            refitted += _refitted(study, position)
    shortcut = replace(found.errors, unscored=np.array(unscored, dtype=np.intp))
    return Scores.of([shortcut, *refitted])


def _refitted(study: Study, position: int) -> list[Errors]:
    rows = study.usable()
    rows[position] = False
    trial = study.options.method.trial(study.problem(rows))
    parts = np.full(len(rows), -1, dtype=np.int8)
    parts[position] = 0
    return errors_of(study.source, parts, {0: trial})


def _block_pass(
    design: Design, encode: Callable[[Block], Rows], scorer: Scorer, ignored: Integers, block: Block
) -> _Pass:
    rows, positions = encode(block), block.position_array()
    freedom = 1 - scorer.basis.of_rows(rows) * (1 if rows.weights is None else rows.weights)
    wanted: Mask = ~np.isin(positions, ignored)
    known = wanted & (freedom > _LEAST_FREEDOM)
    left_out = rows.times(scorer.residual) / np.maximum(freedom, _LEAST_FREEDOM)
    labels = {c.column: design.labels(block, c.column) for c in design.request.categories}
    doubtful = {
        int(positions[row]): [(name, c.levels[c.codes[row]]) for name, c in labels.items()]
        for row in np.flatnonzero(wanted & ~known)
    }
    counts = {(name, x): n for name, c in labels.items() for x, n in label_counts(c).items()}
    errors = Errors.of(design, block, rows.weights, left_out[:, None], known[:, None])
    return _Pass(errors.checked(), doubtful, Counter(counts))
