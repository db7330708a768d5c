"""Huber regression as R's `MASS::rlm` defines it: reweighting, with a MAD scale at each step."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from fitline.model.assembly import assemble, goodness_of
from fitline.model.estimate import Estimate, reported_factor
from fitline.model.least_squares import Fit
from fitline.model.state import Method
from fitline.model.statistics import Uncertainty
from fitline.model.study import Study
from fitline.model.training import Training
from fitline.numerics.factors import EPSILON
from fitline.numerics.moments import moments_of
from fitline.numerics.quantiles import quantiles
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Solution, solve
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_lengths
from fitline.text.display import plain_number
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count

Result = TypeVar("Result")
K = 1.345
"""Residuals beyond this many scales lose weight; on normal errors it costs 5% in efficiency."""
_NORMAL_MAD = 0.6745
_TOLERANCE = 1e-10
_MOST_STEPS = 2000
# Up to this many cells, the rows are kept between steps and not read again.
_KEPT_CELLS = 2**24
_REASON = "those of least squares do not hold for a Huber fit"


def huber_weights(
    residuals: Floats, scale: float, k: float = K, weights: Floats | None = None
) -> Floats:
    """Each row's weight, from 0 to 1. `weights` are the fit's own inverse variances, if any."""
    sizes = np.abs(residuals if weights is None else residuals * np.sqrt(weights))
    return k * scale / np.maximum(sizes, k * scale)


@dataclass(frozen=True)
class _Reweighting:
    """The rows, weighted by the residuals that a combination of their columns gives."""

    residual: Floats
    scale: float

    def __call__(self, summarize: Callable[[Rows], Result], rows: Rows) -> Result:
        return summarize(self.weighted(rows, _sizes(self.residual, rows)))

    def weighted(self, rows: Rows, sizes: Floats) -> Rows:
        weights = huber_weights(sizes, self.scale)
        return rows.weighted(weights if rows.weights is None else weights * rows.weights)


class _Steps:
    """One step at a time, on rows in memory if they are few enough and otherwise in passes."""

    def __init__(self, training: Training, start: Solution) -> None:
        self.training = training
        whole, slots = training.problem, training.design.encoder.slots
        self.problem = replace(
            whole, predictors=whole.predictors[start.factor.kept], inference=False
        )
        self.blocks: list[Rows] | None = None
        if training.tally.used * (len(slots.all) + 2) <= _KEPT_CELLS:
            self.blocks = training.row_pass(_listed, operator.add)

    def residual(self, coef: Floats) -> Floats:
        combination = np.zeros(self.training.design.width)
        combination[self.problem.predictors], combination[self.problem.responses] = -coef, 1
        return combination

    def take(self, coef: Floats, least_scale: float) -> tuple[Solution, float]:
        """The scale of these coefficients' residuals, and the fit under the weights it gives."""
        residual = self.residual(coef)
        if self.blocks is None:
            median = quantiles(partial(self._size_pass, residual), [0.5])[0][0]
        else:
            sizes = [_sizes(residual, rows) for rows in self.blocks]
            median = _median(np.concatenate(sizes))
        weigh = _Reweighting(residual, max(float(median) / _NORMAL_MAD, least_scale))

        def row_pass(
            summarize: Callable[[Rows], Result],
            merge: Callable[[Result, Result], Result],
            *,
            precise: bool = False,
        ) -> Result:
            return self.training.row_pass(partial(weigh, summarize), merge, precise=precise)

        if self.blocks is None:
            moments = row_pass(moments_of, operator.add)
        else:
            first, *rest = map(moments_of, map(weigh.weighted, self.blocks, sizes))
            moments = sum(rest, first)
        return solve(self.problem, moments, row_pass), weigh.scale

    def _size_pass(
        self,
        residual: Floats,
        summarize: Callable[[list[Floats]], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        return self.training.row_pass(partial(_on_sizes, residual, summarize), merge)


def fit_huber(study: Study, training: Training) -> Fit:
    design, start, weight = training.design, training.solve(), training.total_weight
    steps, unit = _Steps(training, start), float(design.encoder.origin.scales()[-1])
    coef, scale, rounding, taken = _converge(steps, start)
    rss, lowered = training.row_pass(
        partial(_outcome, _Reweighting(steps.residual(coef), scale)), operator.add
    )
    estimate = replace(Estimate.of(design, start, weight), working=coef / unit)
    notes = [Note(f"There are no standard errors or p-values: {_REASON}.", changes_fit=False)]
    if scale <= rounding and lowered:
        notes.append(
            Note("At least half of the rows lie exactly on the fit, so the rest have no weight.")
        )
    spread = "0" if scale <= rounding else plain_number(scale / unit, 4)
    details = {
        "k": K,
        "scale": scale / unit,
        "steps": taken,
        "n_downweighted": int(lowered),
        "settings": f"k = {K} and a residual scale of {spread}, which gives "
        f"{count(int(lowered), 'row')} less weight",
    }
    state = assemble(
        study,
        training,
        estimate=estimate,
        coef=estimate.coefficients(),
        lengths=row_lengths(reported_factor(design, start.factor.projected).T),
        goodness=goodness_of(training, float(rss), None, exact=bool(start.exact[0])),
        uncertainty=Uncertainty.undefined(len(design.names), _REASON),
        method=Method("Huber regression", details),
        notes=notes,
    )
    return Fit(study, training, state)


def _converge(steps: _Steps, start: Solution) -> tuple[Floats, float, float, int]:
    """The coefficients, their scale, the scale that is only rounding, and the steps taken."""
    training, upper, coef = steps.training, start.factor.upper, start.coef.high[:, 0]
    origin, root_count = training.design.encoder.origin, np.sqrt(training.tally.used)
    lengths = np.linalg.norm(upper, axis=0) / root_count
    root_weight = training.total_weight**0.5
    offset = abs(origin.shift[-1] * origin.scales()[-1]) * root_weight
    # Where most responses are equal, the coefficients and the scale shrink to zero together.
    sample = training.encoding()(training.dataset.sample).times(steps.residual(0 * coef))
    apart = np.abs(sample[np.isfinite(sample) & (sample != 0)])
    typical = float(np.median(apart)) * root_weight / root_count if len(apart) else 0.0
    previous = np.inf
    for taken in range(1, _MOST_STEPS + 1):
        size = float(lengths @ np.abs(coef))
        rounding = max(EPSILON * (64 * max(size, typical) + offset / root_count), 1e-150)
        solution, scale = steps.take(coef, rounding)
        if len(solution.aliased):
            break
        moved = float(np.linalg.norm(upper @ (solution.coef.high[:, 0] - coef))) / root_count
        coef = solution.coef.high[:, 0]
        stalled = previous <= moved <= 10 * max(solution.error, EPSILON) * size
        if moved <= _TOLERANCE * scale or stalled:
            noise = (scale <= rounding) & (lengths * np.abs(coef) <= 16 * rounding)
            return np.where(noise, 0, coef), scale, rounding, taken
        previous = moved
    raise FitlineError(
        "Huber regression did not converge: too many of the rows are outliers, or too few are "
        "left for some coefficient. Use fewer terms, or correct the worst rows."
    )


def _median(values: Floats) -> float:
    """Reorders the values. One partition and a maximum is far faster than `np.median`."""
    half = len(values) // 2
    values.partition(half)
    return float(values[half] if len(values) % 2 else (values[:half].max() + values[half]) / 2)


def _listed(rows: Rows) -> list[Rows]:
    return [rows]


def _sizes(residual: Floats, rows: Rows) -> Floats:
    sizes = np.abs(rows.times(residual))
    return sizes if rows.weights is None else sizes * np.sqrt(rows.weights)


def _on_sizes(residual: Floats, summarize: Callable[[list[Floats]], Result], rows: Rows) -> Result:
    return summarize([_sizes(residual, rows)])


def _outcome(weigh: _Reweighting, rows: Rows) -> Floats:
    sizes = _sizes(weigh.residual, rows)
    return np.array([sizes @ sizes, np.count_nonzero(sizes > K * weigh.scale)])
