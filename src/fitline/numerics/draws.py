"""Random draws of rows that do not depend on how the rows are cut into blocks."""

from __future__ import annotations

import numpy as np

from fitline.numerics.types import Floats, Integers


def lots_of(positions: Integers) -> Floats:
    """For each position, a hash that is uniform between 0 and 1."""
    mixed = (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) * 2.0**-53
