"""Exact leave-one-out errors of least squares, from each row's residual and leverage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fitline.data.blocks import Block
from fitline.design.screen import label_counts
from fitline.model.estimate import Estimate
from fitline.model.study import Study
from fitline.model.training import Training
from fitline.numerics.factors import invert_upper
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Solution
from fitline.numerics.types import Floats, Integers, Mask
from fitline.numerics.variance import QuadraticForm
from fitline.selection.rounds import Round
from fitline.selection.scores import Scores, Sums, Trial, residual_of, sums_of

# Dividing by less than this would magnify rounding, so such rows are really refitted.
_LEAST_FREEDOM = 1e-5


@dataclass(frozen=True)
class _Pass:
    """`doubtful` holds the rows of leverage near one, by position, each with its levels."""

    sums: Sums
    doubtful: dict[int, list[tuple[str, str]]]
    levels: Counter[tuple[str, str]]

    def __add__(self, other: _Pass) -> _Pass:
        doubtful = self.doubtful | other.doubtful
        return _Pass(self.sums + other.sums, doubtful, self.levels + other.levels)


def leave_one_out(
    study: Study, training: Training, solution: Solution, ignored: Integers
) -> Scores:
    """The rows at the `ignored` positions are trained on but not scored."""
    design = training.design
    fit = Estimate.of(design, solution, training.total_weight)
    leverage = QuadraticForm(fit.in_layout(invert_upper(solution.factor.upper)))
    work = partial(
        _block_pass, training.encoding(), residual_of(fit), leverage, list(design.levels), ignored
    )
    found = training.dataset.reduce(work, _Pass.__add__)
    parts, unscored = [], [*ignored.tolist()]
    for position, levels in found.doubtful.items():
        if any(found.levels[level] == 1 for level in levels):
            unscored.append(position)
        else:
            parts.append(_refitted(study, position))
    shortcut = replace(found.sums, unscored=np.array(unscored, dtype=np.intp))
    return Scores.of([(design, shortcut), *((t.design, sums) for t, sums in parts)])


def _refitted(study: Study, position: int) -> tuple[Trial, Sums]:
    rows = study.usable()
    rows[position] = False
    fold = Round.alone(0, study.train(rows))
    trial = Trial.of(fold.training, [fold.least_squares()])
    parts = np.full(len(rows), -1, dtype=np.int8)
    parts[position] = 0
    return trial, sums_of(study.source, parts, {0: trial})[0]


def _block_pass(
    encode: Callable[[Block], Rows],
    residual: Floats,
    leverage: QuadraticForm,
    categories: list[str],
    ignored: Integers,
    block: Block,
) -> _Pass:
    rows, positions = encode(block), block.position_array()
    freedom = 1 - leverage.of_rows(rows) * (1 if rows.weights is None else rows.weights)
    wanted: Mask = ~np.isin(positions, ignored)
    known = wanted & (freedom > _LEAST_FREEDOM)
    errors = rows.times(residual) / np.maximum(freedom, _LEAST_FREEDOM)
    labels = {name: block.labels(name) for name in categories}
    doubtful = {
        int(positions[row]): [(name, c.levels[c.codes[row]]) for name, c in labels.items()]
        for row in np.flatnonzero(wanted & ~known)
    }
    counts = {(name, x): n for name, c in labels.items() for x, n in label_counts(c).items()}
    sums = Sums.of(rows, errors[:, None], known[:, None], positions)
    return _Pass(sums, doubtful, Counter(counts))
