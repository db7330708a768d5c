"""Whether a curve in the fitted values, or the next power of a predictor, would help."""

from __future__ import annotations

import math
from dataclasses import replace

from fitline.checks.findings import NO_ROOM, SIGNIFICANCE, Check
from fitline.checks.residual_view import ResidualView
from fitline.checks.statistics import (
    Gain,
    gain_from,
)
from fitline.design.formula.syntax import label
from fitline.text.display import p_statement

_CURVED_SHARE = 0.01


def curvature(view: ResidualView) -> Check:
    if view.scorer is None:
        return Check.not_run(NO_ROOM)
    reset = gain_from(view.sums, view.across, [0, 1], view.df)
    gains = {
        power: gain
        for place, power in enumerate(view.shared.next_powers, start=2)
        if (gain := gain_from(view.sums, view.across, [place], view.df))
    }
    if reset is None and not gains:
        why = "no curve can be added: too few rows or different fitted values"
        return replace(Check.not_run(why), size=0.0 if view.df > 2 else math.nan)
    best = max(gains, key=lambda power: gains[power].share, default=None)
    evidence: dict[str, object] = {} if reset is None else {**reset.test._asdict()}
    summary = "no power of a predictor helps"
    if reset is not None:
        summary = f"RESET {p_statement(reset.test.p_value)}"
    if best is not None:
        evidence |= {"variable": label(best.variable), "variable_share": gains[best].share}
    size = max(gain.share for gain in (reset, *gains.values()) if gain is not None)
    check = Check("passed", summary, evidence, size=size)
    advice = "Look at the residual plots for a transform, a threshold or a missing column."
    if best is not None and _is_curved(gains[best], len(gains)):
        gain = gains[best]
        seen = (
            f"The effect of {label(best.variable)} bends more than the model allows: a further "
            f"power would remove {gain.share:.0%} of the unexplained variation "
            f"({p_statement(gain.test.p_value)})."
        )
        return found_curvature(check, seen, advice)
    if reset is None or not _is_curved(reset, 1):
        return check
    seen = (
        f"The residuals curve against the fitted values, by {reset.share:.0%} of the "
        f"unexplained variation ({summary})."
    )
    return found_curvature(check, seen, advice)


def found_curvature(check: Check, seen: str, advice: str) -> Check:
    matters = "Predictions are too high in places and too low in others."
    plain = "It misses a curve, so it predicts too high in places and too low in others."
    return check.found("curvature", seen, matters, advice, plain=plain)


def _is_curved(gain: Gain, tries: int) -> bool:
    return gain.test.p_value < SIGNIFICANCE / 2 / tries and gain.share >= _CURVED_SHARE
