"""A least-squares fit with its inference."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fitline.model.assembly import assemble, goodness_of
from fitline.model.covariance import uncertainty_of
from fitline.model.estimate import Estimate, reported_factor
from fitline.model.state import Method, State
from fitline.model.study import Study
from fitline.model.training import Training
from fitline.numerics.factors import EPSILON, invert_upper
from fitline.numerics.solver import Solution
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_lengths
from fitline.text.display import Shown
from fitline.text.errors import Note


@dataclass(frozen=True)
class Fit:
    """A model together with the rows that it came from.

    `solution` is for least squares only. `selection` is the sweep or the path that chose the
    degree or the penalty, if one did.
    """

    study: Study
    training: Training
    state: State
    solution: Solution | None = None
    selection: Shown | None = None


def fit_least_squares(study: Study, training: Training) -> Fit:
    design, solution = training.design, training.solve()
    estimate = Estimate.of(design, solution, training.total_weight)
    df_resid = training.tally.used - len(estimate.kept)
    goodness = goodness_of(
        training, float(solution.rss[0]), df_resid, exact=bool(solution.exact[0])
    )
    low: Floats = solution.coef.low[:, 0] / design.encoder.origin.scales()[-1]
    coef, inverse = estimate.coefficients(low), invert_upper(solution.factor.upper)
    lengths = row_lengths(reported_factor(design, solution.factor.projected).T)
    if goodness.exact:
        # What the rounding of the response alone could cause is zero, not 3e-17.
        noise = EPSILON * goodness.uncentered * row_lengths(estimate.reported(inverse))
        coef[(np.abs(coef) <= noise) & (np.abs(coef) * lengths <= 1e-12 * goodness.uncentered)] = 0
    uncertainty, notes = uncertainty_of(study, training, solution, estimate, goodness, inverse)
    if uncertainty.reason is not None:
        text = f"Standard errors, p-values and intervals are undefined: {uncertainty.reason}."
        notes.append(Note(text, changes_fit=False))
    state = assemble(
        study,
        training,
        estimate=estimate,
        coef=coef,
        lengths=lengths,
        goodness=goodness,
        uncertainty=uncertainty,
        method=Method("least squares", {"route": solution.route, "error": float(solution.error)}),
        notes=notes,
    )
    return Fit(study, training, state, solution)
