"""Huber regression as R's `MASS::rlm` defines it: reweighting, with a MAD scale at each step."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.covariance.uncertainty import Uncertainty
from fitline.methods.base import Method, RowColumn, Solution, no_standard_errors
from fitline.numerics.types import Floats
from fitline.problem.formula import FormulaProblem
from fitline.problem.projection import Projection
from fitline.problem.reweighting import Converged, Reweighting
from fitline.text.display import plain_number
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count

K = 1.345
"""Residuals beyond this many scales lose weight; on normal errors it costs 5% in efficiency."""
_REASON = "those of least squares do not hold for a Huber fit"


def huber_weights(residuals: Floats, scale: float = 1.0) -> Floats:
    """Each row's weight, from 0 to 1."""
    return K * scale / np.fmax(np.abs(residuals), K * scale)


@dataclass(frozen=True)
class Huber(Method):
    name = "huber"
    title = "Huber regression"
    resists = "outliers"

    @classmethod
    def suggested_options(cls, rows: int, rank: int) -> dict[str, Any] | None:
        # With fewer, too few rows would be left with any weight.
        return {} if rows >= 3 * rank + 3 else None

    def fit(self, problem: FormulaProblem) -> Solution:
        start = Projection.of(problem)
        found = Reweighting(start, huber_weights).converge()
        if found is None:
            raise FitlineError(
                "Huber regression did not converge: too many of the rows are outliers, or too few "
                "are left for some coefficient. Use fewer terms, or correct the worst rows."
            )
        notes = [no_standard_errors(_REASON)]
        if found.scale_is_rounding and found.n_downweighted:
            text = "At least half of the rows lie exactly on the fit, so the rest have no weight."
            notes.append(Note(text))
        return Solution(
            estimate=found.estimate,
            coef=found.estimate.coefficients(),
            column_norms=start.column_norms,
            goodness=found.goodness,
            uncertainty=Uncertainty.undefined(len(problem.design.names), _REASON),
            details=_details(found),
            notes=tuple(notes),
            residual_scale=found.scale,
            row_columns={"weight": RowColumn("Huber weight", huber_weights)},
        )


def _details(found: Converged) -> dict[str, Any]:
    spread = "0" if found.scale_is_rounding else plain_number(found.scale, 4)
    return {
        "k": K,
        "scale": found.scale,
        "steps": found.steps,
        "n_downweighted": found.n_downweighted,
        "settings": f"k = {K} and a residual scale of {spread}, which gives "
        f"{count(found.n_downweighted, 'row')} less weight",
    }
