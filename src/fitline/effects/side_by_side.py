"""The figures that the sentences state, named and scaled so that they can be compared."""

from __future__ import annotations

import math

import numpy as np

from fitline.effects.phrases import input_name, log_base, shown, signed_change
from fitline.effects.steps import Claim
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.problem.columns import column_means_and_deviations


def claim_label(state: State, claim: Claim) -> str:
    """Write "weight, year 73" for a slope, or "weight 2200→2800, Japan"."""
    settings = (
        value
        if isinstance(value, str) and value[:1].isalpha()
        else f"{name} {shown(state, name, value)}"
        for name, value in claim.at.items()
    )
    name = input_name(state, claim.column)
    moved = name if claim.step.along else f"{name} {claim.step.label}"
    return ", ".join([moved, *settings])


def claim_value(state: State, claim: Claim) -> str:
    """Write "-6.5 per 1000" for a slope, or "+2.1"."""
    if math.isnan(claim.contrast.change):
        return "not estimable"
    change = signed_change(state, claim.contrast.change)
    return f"{change} {claim.step.label}" if claim.step.along else change


def on_common_scale(fit: Fit, claims: list[Claim]) -> Floats:
    """Changes and their intervals in deviations of the response; slopes per one of the column."""
    goodness = fit.state.goodness
    deviations = fit.state.by_term(column_means_and_deviations(fit.problem)[1])
    repeats = np.array([_steps_per_deviation(fit, claim, deviations) for claim in claims])
    changes = np.array([claim.contrast for claim in claims]) * repeats[:, None]
    design = fit.state.design
    if fit.state.is_automatic and log_base(design.request.response) is None:
        return changes / design.way_back(design.response(fit.problem.dataset.sample)).std()
    return changes / (goodness.centered / math.sqrt(goodness.total_weight))


def _steps_per_deviation(fit: Fit, claim: Claim, deviations: dict[str, float]) -> float:
    name, step = claim.column, claim.step
    if step.along is None:
        return 1.0
    before, after = float(step.before), float(step.after)
    # The cross-products know only the model's own columns. For another, a sample will do.
    sample = fit.problem.dataset.sample.numbers(name)
    if step.along == "log":
        return deviations.get(f"log({name})", float(np.log(sample).std())) / math.log(
            after / before
        )
    if name in deviations:
        return deviations[name] / (after - before)
    return float((sample / (after - before)).std())
