"""R² from sums of squares, by scikit-learn's convention."""

from __future__ import annotations

import numpy as np

from fitline.numerics.types import Floats


def r_squared(residual: Floats, total: Floats) -> Floats:
    """Of a constant target, it is 1 if the target is met exactly and otherwise 0."""
    unexplained = residual / np.where(total > 0, total, 1)
    return 1 - np.where(total > 0, unexplained, residual > 0)
