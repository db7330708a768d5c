"""Training arrays as they were given."""

from __future__ import annotations

from typing import Any, NamedTuple, NoReturn

import numpy as np
from scipy import sparse

from fitline.numerics.types import Floats
from fitline.problem.arrays.validation import check_finite
from fitline.text.errors import OVERFLOW, FitlineError


class TrainingArrays(NamedTuple):
    """X is dense or CSR, of any real type; Y is 2-D, and `flat` says whether y was 1-D."""

    X: Any
    Y: Any
    weights: Floats | None
    flat: bool

    def refuse_non_finite(self) -> NoReturn:
        """Explain sums that came out NaN or infinite."""
        check_finite(self.X, "X")
        check_finite(self.Y, "y")
        raise FitlineError(OVERFLOW)

    def centred(self, *, intercept: bool) -> tuple[Floats, Floats, Floats, Floats]:
        """Dense copies of X and Y, centred and times the root of the weights, and their means."""
        found = []
        for values in (self.X.toarray() if sparse.issparse(self.X) else self.X, self.Y):
            # Taking off one row first keeps the mean exact where the values are far from zero.
            first = values[0 if self.weights is None else self.weights.argmax()] * float(intercept)
            with np.errstate(all="ignore"):
                moved = np.subtract(values, first, dtype=np.float64)
                mean = np.average(moved, axis=0, weights=self.weights)
            if not np.isfinite(mean).all():
                self.refuse_non_finite()
            moved -= mean * intercept
            if self.weights is not None:
                moved *= np.sqrt(self.weights)[:, None]
            found.append((moved, first + mean * intercept))
        return found[0][0], found[1][0], found[0][1], found[1][1]
