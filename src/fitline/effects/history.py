"""The latest stretch of a series, with the fit and the forecast that a chart shows."""

from __future__ import annotations

import operator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fitline.data.blocks import Block
from fitline.design.encoder import codes_among
from fitline.design.spacing import DAY, ClockSteps, MonthSteps, Spacing
from fitline.effects.contrasts import made_up_rows
from fitline.model.fit import Fit
from fitline.model.forecast import Forecast
from fitline.model.prediction import Ask, predict_block
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.problem.dataset import Dataset

_FEWEST_SHOWN = 250
_HORIZONS_SHOWN = 6


@dataclass(frozen=True)
class RecentSeries:
    """The mean response and the mean prediction at each time, in the response's own units.

    Attributes
    ----------
    levels
        For a panel, the one series that is shown: that of the commonest levels.
    averaged
        Whether some times have several rows.
    held
        The predictors that the forecast holds still: numbers at their recent means.
    """

    times: Floats
    actual: Floats
    fitted: Floats
    levels: dict[str, str]
    averaged: bool
    forecast: Forecast
    ahead: dict[str, Floats]
    held: list[str]

    @classmethod
    def of(cls, fit: Fit, interval: str) -> RecentSeries:
        """It takes a pass, since a sample of the rows would leave holes in the series."""
        state, times, axis = fit.state, fit.problem.row_counts.latest, fit.state.record.time_axis
        assert times is not None
        assert axis is not None
        assert axis.spacing is not None
        horizon = int(np.clip(len(times) // 5, 2, _season(axis.spacing)))
        times = times[-max(_FEWEST_SHOWN, _HORIZONS_SHOWN * horizon) :]
        others = [name for name in state.design.request.predictor_columns if name != axis.column]
        levels = {
            name: state.typical_levels[name] for name in others if name in state.design.levels
        }
        numbers = [name for name in others if name not in levels]
        every_row = Dataset(fit.study.source, replace(state.cleaning, fences={}))
        summarize = partial(_sums, state, axis.column, times, levels, numbers)
        sums, own = every_row.reduce(summarize, operator.add)
        seen = np.count_nonzero(sums[0])
        if sums[0].sum() >= 1.5 * seen and 2 * np.count_nonzero(own[0]) >= seen:
            sums = own
        else:
            levels = {}
        shown = sums[0] > 0
        actual, fitted, *inputs = sums[1:, shown] / sums[0, shown]
        # A predictor that grows with time is far from its median by now.
        recent = {
            name: float(means[-horizon:].mean())
            for name, means in zip(numbers, inputs, strict=True)
            if len(means)
        }
        forecast = Forecast.of(state, horizon)
        ahead = forecast.predict(made_up_rows(state, [recent]), Ask(interval, state.record.level))
        return cls(
            times=times[shown],
            actual=actual,
            fitted=fitted,
            levels=levels,
            averaged=bool(sums[0].max() > 1),
            forecast=forecast,
            ahead=ahead.values,
            held=[name for name in others if name not in levels],
        )


def _season(spacing: Spacing) -> int:
    """The most steps worth showing: enough for the pattern that such data have to come round."""
    if isinstance(spacing, MonthSteps):
        return max(24 // spacing.step, 10)
    if not isinstance(spacing, ClockSteps):
        return 24
    span = 365 * DAY if spacing.step >= DAY else 2 * DAY
    return int(np.clip(span // spacing.step, 12, 365))


def _sums(
    state: State, time: str, times: Floats, levels: dict[str, str], numbers: list[str], block: Block
) -> Floats:
    """At each time the count, response, prediction and `numbers`: of all rows, and at `levels`."""
    block = block.take(block.times(time) >= times[0]) if len(block) else block
    if not len(block):
        return np.zeros((2, 3 + len(numbers), len(times)))
    at = times.searchsorted(block.times(time)).clip(max=len(times) - 1)
    inverse = state.design.inverse
    actual = state.design.response(block) if inverse is None else block.numbers(inverse.column)
    fitted = predict_block(state, block, Ask()).values["prediction"]
    own = np.ones(len(block), dtype=bool)
    for name, level in levels.items():
        own &= codes_among(block.labels(name), (level,)) == 0
    columns = (np.ones(len(block)), actual, fitted, *map(block.numbers, numbers))
    known = np.isfinite(fitted) & (times[at] == block.times(time))
    return np.array(
        [
            [np.bincount(at[rows], column[rows], len(times)) for column in columns]
            for rows in (known, known & own)
        ]
    )
