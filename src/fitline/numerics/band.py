"""Portnoy and Koenker's band: the rows near a pilot fit, whose side of the optimum is in doubt.

The rows above the band are summed into one, and so are those below. That cannot raise the loss of
any fit, and keeps the loss of one that leaves them all on their sides. So if the optimum of the
small program does, it is the optimum of all the rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitline.numerics.pinball import Program, Vertex
from fitline.numerics.types import Floats, Mask


class Run(NamedTuple):
    """Some rows. An error of the pilot moves each one's residual in proportion to its `length`."""

    program: Program
    lengths: Floats


@dataclass(frozen=True)
class Band:
    """`limits` bound the residuals over their lengths: for rows off the pilot, and for rows on it.

    A row that one of the `guards` puts on the other side is kept too.
    """

    pilot: Vertex
    limits: Floats
    guards: tuple[Vertex, ...]

    @classmethod
    def around(
        cls, pilot: Vertex, sample: Run, counts: Floats, reach: float, guards: list[Vertex]
    ) -> Band:
        """With about `reach` rows on each side, where a row of the sample stands for `counts`."""
        distances, is_tied = _distances(pilot, sample)
        limits = np.full((2, 2), np.inf)
        for tied, above in np.ndindex(2, 2):
            rows = np.flatnonzero((is_tied == tied) & ((distances > 0) == above))
            rows = rows[np.argsort(np.abs(distances[rows]))]
            beyond = rows[np.cumsum(counts[rows]) > reach]
            if len(beyond):
                limits[tied, above] = abs(distances[beyond[0]])
        return cls(pilot, limits, tuple(guards))

    def outside(self, run: Run) -> tuple[Mask, Mask]:
        """The rows below the band, and those above it."""
        distances, is_tied = _distances(self.pilot, run)
        below, above = distances <= -self.limits[0, 0], distances >= self.limits[0, 1]
        below |= is_tied & (distances <= -self.limits[1, 0])
        above |= is_tied & (distances >= self.limits[1, 1])
        for vertex in self.guards:
            kept = ~misplaced(run.program, vertex, below, above)
            below, above = below & kept, above & kept
        return below, above


def misplaced(program: Program, vertex: Vertex, below: Mask, above: Mask) -> Mask:
    """The rows on the wrong side of a fit. One that lies on it may count for either."""
    residuals, is_tied = program.residuals(vertex)
    is_above = residuals > 0
    return ((below & is_above) | (above & ~is_above)) & ~is_tied


def _distances(pilot: Vertex, run: Run) -> tuple[Floats, Mask]:
    residuals, is_tied = run.program.residuals(pilot)
    with np.errstate(all="ignore"):
        return residuals / run.lengths, is_tied
