"""The absorbed effects of a fit, as predictions need them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitline.design.absorbed import FactorLevels
from fitline.numerics.types import Floats, Integers, Mask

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
    tables : for each factor, an array of shape (2 or 4, levels)
        The first row sums to zero over a combination of levels if the training rows identify
        that. The second holds the effects. With aliased coefficients, the others hold the
        effects in `Estimate.probes`.
    average : float
        Of the training rows' effects.
    centre : array of shape (rank,)
        The means of the kept working columns.
    """

    factors: Sequence[FactorLevels]
    tables: Sequence[Floats]
    average: float
    centre: Floats

    @property
    def sizes(self) -> dict[str, int]:
        return {factor.name: len(factor) for factor in self.factors}

    def of_rows(self, codes: Sequence[Integers]) -> RowEffects:
        total = np.add.reduce([t[:, own] for t, own in zip(self.tables, codes, strict=True)])
        return RowEffects(total[1], np.abs(total[0]) < _CONNECTED, total[2:].T)
