"""The absorbed effects of a fit, as predictions need them."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.design.absorbed import FactorLevels
from fitline.numerics.types import Floats, Integers, Mask
from fitline.problem.estimate import Estimate
from fitline.problem.within import Within

if TYPE_CHECKING:
    from fitline.design.tracing import TracedRow

# The first row of a table is of order one, so this is far above its rounding.
_CONNECTED = 1e-6


class RowEffects(NamedTuple):
    """For some rows: their effects, whether those are identified, and their part in the probes."""

    values: Floats
    connected: Mask
    probed: Floats


@dataclass(frozen=True, eq=False)
class LevelEffects:
    """A prediction is that of the working coefficients, plus an effect from each factor.

    Attributes
    ----------
    tables : for each factor, an array of shape (3 or 5, levels)
        The first row sums to zero over a combination of levels if the training rows identify
        that. The second holds the effects, and the third those that go with the reported
        coefficients. With aliased coefficients, the others hold the effects in `Estimate.probes`.
    average : float
        Of the training rows' effects.
    centre : array of shape (rank,)
        The means of the kept working columns.
    """

    factors: Sequence[FactorLevels]
    tables: Sequence[Floats]
    average: float
    centre: Floats

    @classmethod
    def of(
        cls, estimate: Estimate, within: Within, nulls: Sequence[Floats], means: Floats, row: Block
    ) -> LevelEffects:
        """`means` are those of the layout's columns, and `row` is any one training row."""
        design, residual = estimate.design, estimate.residual(1.0)
        reported, constant = _as_reported(estimate, row)
        probes = [estimate.probes] if len(estimate.aliased) else []
        combinations = np.column_stack([residual, reported, *probes])[1:].T
        tables = {
            factor: np.vstack([null.T, combinations @ effects])
            for factor, null, effects in zip(within.factors, nulls, within.effects, strict=True)
        }
        tables[within.factors[0]][2] += constant
        factors = sorted(tables, key=lambda factor: design.request.absorbed.index(factor.columns))
        centre = means[design.columns[estimate.kept]]
        return cls(factors, [tables[f] for f in factors], float(means @ residual), centre)

    @property
    def sizes(self) -> dict[str, int]:
        return {factor.name: len(factor) for factor in self.factors}

    def columns(self) -> dict[str, Any]:
        """As a table, with the effects that complete the fitted equation."""
        return {
            "factor": [factor.name for factor in self.factors for _ in range(len(factor))],
            "level": [level for factor in self.factors for level in factor.labels()],
            "estimate": np.concatenate([table[2] for table in self.tables]),
        }

    def of_rows(self, codes: Sequence[Integers]) -> RowEffects:
        total = np.add.reduce([t[:, own] for t, own in zip(self.tables, codes, strict=True)])
        return RowEffects(total[1], np.abs(total[0]) < _CONNECTED, total[3:].T)

    def traced(self, row: TracedRow) -> tuple[Any, Any, list[Any]]:
        """As `of_rows`, with a doubt that is above one where the levels are not connected."""

        def total(place: int, name: str) -> Any:
            pairs = zip(self.factors, self.tables, strict=True)
            return reduce(operator.add, (row.effect(name, f, table[place]) for f, table in pairs))

        widest = max(abs(sum(end(table[0]) for table in self.tables)) for end in (np.min, np.max))
        doubt = 0 if widest < _CONNECTED else abs(total(0, "connection")) / _CONNECTED
        probed = [total(place, "dependency") for place in range(3, len(self.tables[0]))]
        return total(1, "effect"), doubt, probed


def _as_reported(estimate: Estimate, row: Block) -> tuple[Floats, float]:
    """The response less the reported terms: as a combination of the layout, and a constant."""
    design, coef = estimate.design, np.nan_to_num(estimate.coefficients())
    working = np.zeros(len(coef))
    working[estimate.kept] = estimate.working
    if len(estimate.aliased):
        from scipy.sparse.linalg import spsolve

        # A shift can put weight on an aliased column, which the reported effects then carry.
        working = spsolve(design.transform, coef)
    combination = estimate.residual(1.0)
    combination[design.columns] = -working
    with np.errstate(all="ignore"):
        gap = design.matrix(row) @ working - design.as_reported().matrix(row) @ coef
    return combination, estimate.level + float(gap[0])
