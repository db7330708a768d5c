"""A prediction's linear combination, recorded on a tape for the calculators to print."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fitline.design.design import Design
from fitline.design.tape import Traced
from fitline.design.tracing import TracedRow, columns_by_level
from fitline.numerics.types import Floats
from fitline.problem.combinations import Combinations
from fitline.problem.level_effects import LevelEffects

MOST_NUMBERS = 250_000
"""The most that the covariance may take up in a report."""


@dataclass(frozen=True)
class TracedCombination:
    """What `Combinations` gives for one row, as steps."""

    combinations: Combinations
    row: TracedRow

    def value(self, absorbed: LevelEffects | None) -> tuple[Traced, Traced | int]:
        """With its doubt, which is above one where the data do not identify the value."""
        estimate = self.combinations.estimate
        value = self.row.fitted("coefficient", estimate.in_layout(estimate.working))
        effect, doubt, probed = (0, 0, [0, 0]) if absorbed is None else absorbed.traced(self.row)
        if len(estimate.aliased):
            for place, probe in enumerate(estimate.probes.T):
                part = self.row.product(f"dependency {place + 1}", probe) - probed[place]
                doubt = value.tape.apply("maximum", abs(part), doubt) if doubt else abs(part)
        return value + effect, doubt

    def std_err(self) -> Traced | None:
        """In units of sigma; None if there is no covariance, or it is too large to carry."""
        estimate, root = self.combinations.estimate, self.combinations.root
        narrow = None if root is None else _narrowed(estimate.design, estimate.in_layout(root))
        return None if narrow is None else self.row.norm("error", narrow)

    def unless_undefined(self, error: Traced) -> Traced:
        """Withhold a robust error that is mere rounding, or that no residual tells of."""
        combinations = self.combinations
        doubt = math.sqrt(combinations.least_variance) / error
        directions = combinations.unknown_directions
        if directions is not None:
            blends = np.random.default_rng(0).uniform(0.5e8, 1e8, (directions.shape[1], 2))
            unseen = self.row.norm("unseen", combinations.estimate.in_layout(directions @ blends))
            doubt = error.tape.apply("maximum", doubt, unseen)
        return error.tape.apply("unless", error, doubt)


def _narrowed(design: Design, root: Floats) -> Floats | None:
    """A narrow table that gives every possible row the same length as the covariance's root does.

    A row has only one level of a category, so what sets a level apart from the shared columns
    can be folded into a few columns that all the levels reuse. A thousand levels then take a
    thousand short rows, not a million numbers.
    """
    by_level = columns_by_level(design)
    shared = np.setdiff1d(np.arange(len(root)), by_level)
    width = len(shared) + by_level.shape[1]
    if len(root) * min(width, root.shape[1]) > MOST_NUMBERS:
        return None
    if width >= root.shape[1]:
        return root
    basis = np.linalg.qr(root[shared].T)[0]
    narrow = np.zeros((len(root), width))
    narrow[:, : len(shared)] = root @ basis
    rest = root[by_level] - narrow[by_level, : len(shared)] @ basis.T
    narrow[by_level, len(shared) :] = np.asarray(np.linalg.qr(rest.mT, mode="r")).mT
    return narrow
