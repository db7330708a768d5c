"""Forecasting: the rows that come next in time, and the ordinary prediction for them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Kind, joined_blocks
from fitline.data.reading.names import match_name
from fitline.data.reading.options import ReadOptions, option
from fitline.data.sources import Source, open_source
from fitline.data.tables import plain_table
from fitline.design.spacing import DAY
from fitline.model.prediction import Ask, Predicted, predict_block
from fitline.model.state import State
from fitline.model.weights import weight_inputs
from fitline.numerics.types import Floats
from fitline.text.arguments import check_whole
from fitline.text.errors import FitlineError, warn_about
from fitline.text.wording import count, listing, quoted

_MOST_AHEAD = 1_000_000
_LAST_DAY = 2_932_896  # 9999-12-31
_OWN_COLUMNS = ("prediction", "lower", "upper", "note")


@dataclass(frozen=True)
class Forecast:
    """The `times` that follow the `last` in the column `time`."""

    state: State
    time: str
    kind: Kind
    last: float
    times: Floats

    @classmethod
    def of(cls, state: State, ahead: int) -> Forecast:
        ahead = check_whole("ahead", ahead, 1, _MOST_AHEAD)
        if reason := why_no_forecast(state):
            raise FitlineError(f"Cannot forecast with this model: {reason}.")
        axis = state.record.time_axis
        assert axis is not None
        assert axis.spacing is not None
        times = axis.spacing.after(ahead)
        if axis.kind == Kind.DATE and times[-1] > _LAST_DAY:
            raise FitlineError(f"{ahead:,} steps ahead is past the year 9999. Ask for fewer.")
        return cls(state, axis.column, axis.kind, axis.spacing.last, times)

    def time_column(self) -> dict[str, Any]:
        """The times for a table: dates, moments, whole numbers or fractions."""
        name = f"{self.time}_input" if self.time in _OWN_COLUMNS else self.time
        whole = not (self.times % 1).any() and np.abs(self.times).max() < 2**63
        if self.kind != Kind.DATE:
            return {name: self.times.astype(np.int64) if whole else self.times}
        moments = np.round(self.times * DAY).astype(np.int64).astype("M8[ms]")
        return {name: moments.astype("M8[D]") if whole else moments}

    def predict(self, inputs: Block, ask: Ask) -> Predicted:
        """`inputs` has the other columns, in one row for all times or in one for each."""
        size = len(self.times)
        columns = inputs.take(np.arange(size) % len(inputs)).columns
        rows = Block({**columns, self.time: self.times}, range(size))
        return predict_block(self.state, rows, replace(ask, ahead_in=self.time))

    def inputs(self, source: Source | None, ask: Ask) -> Block:
        """Read what the user supplies. A future value is never imputed for a whole column."""
        offered = {} if source is None else source.kinds
        found = {name: match_name(name, offered) for name in self._needed(ask)}
        if lacking := [name for name, column in found.items() if column is None]:
            self._refuse_lacking(lacking)
        if source is None:
            return Block({}, range(1))
        names = {name: source.column(name) for name in found}
        wanted = {column: self.state.cleaning.wanted[name] for name, column in names.items()}
        if dated := match_name(self.time, offered):
            wanted[dated] = self.kind
        if not wanted:
            raise FitlineError(
                f"This model's forecast needs only {quoted(self.time)}, so the other values would "
                "change nothing. Leave them out."
            )
        read = source.run(lambda: joined_blocks(list(source.map(wanted, lambda block: block))))
        if len(read) not in (1, len(self.times)):
            raise FitlineError(
                f"The forecast is for {count(len(self.times), 'step')}, but the other inputs have "
                f"{count(len(read), 'row')}. Give one row for each step, or one for all."
            )
        if dated:
            self._check_times(read.numbers(dated))
        return Block({name: read.columns[column] for name, column in names.items()}, read.positions)

    def _needed(self, ask: Ask) -> list[str]:
        weights = weight_inputs(self.state) if ask.needs_weights else []
        names = [*self.state.design.request.predictor_columns, *weights]
        return [name for name in names if name != self.time]

    def _refuse_lacking(self, names: list[str]) -> None:
        listed = listing(list(map(quoted, names)), len(names))
        if set(names) <= set(weight_inputs(self.state)):
            raise FitlineError(
                f"The model is weighted, so a prediction interval needs future values of {listed}. "
                f"Give them, or use {option('interval', 'confidence')}."
            )
        ahead = len(self.times)
        raise FitlineError(
            f"The forecast needs future values of {listed}. Give one value for all steps or one "
            f"for each: forecast({ahead}, {{{quoted(names[0])}: ...}}), or a file with "
            f"--ahead {ahead}."
        )

    def _check_times(self, given: Floats) -> None:
        """Inputs that are dated otherwise would be paired with the wrong times."""
        steps = np.diff(np.append(self.last, self.times))
        if len(given) != len(steps) or not (np.abs(given - self.times) < steps.min() / 12).all():
            first, last = map(self.kind.show, self.times[[0, -1]].tolist())
            raise FitlineError(
                f"The forecast runs from {first} to {last}, but the inputs have other values of "
                f"{quoted(self.time)}. Leave that column out, or use predict for those rows."
            )


def why_no_forecast(state: State) -> str | None:
    axis, request = state.record.time_axis, state.design.request
    if state.absorbed is not None:
        return "it absorbs effects, so each level has its own future. Use predict with the levels"
    if axis is None:
        dates = [name for name in request.numeric_columns if request.kinds[name] == Kind.DATE]
        if len(dates) == 1:
            return (
                f"it was saved by an older fitline, without the spacing of {quoted(dates[0])}. "
                "Fit it and save it again, or use predict with the dates that you want"
            )
        example = option("time", dates[0] if dates else "year")
        return f"it has no time column. Name one when you fit it, as in {example}"
    if axis.column in state.design.levels:
        return (
            f"{quoted(axis.column)} is a category in it, and later times have no coefficient. "
            "Fit it as a trend"
        )
    if axis.spacing is None:
        wanted = "dates" if axis.kind == Kind.DATE else "times"
        return (
            f"the latest values of {quoted(axis.column)} have no regular spacing to continue. Use "
            f"predict with the {wanted} that you want"
        )
    return None


def forecast_table(state: State, ahead: int, data: Any, ask: Ask, options: ReadOptions) -> Any:
    forecast, source = Forecast.of(state, ahead), None
    if isinstance(data, Mapping):
        data = {name: _single(values) for name, values in data.items()} or None
    if data is not None:
        source = open_source(data, options, state.hint)
    values, notes = forecast.predict(forecast.inputs(source, ask), ask)
    if source is not None:
        warn_about(source.notes())
    texts = [notes.levels[code] for code in notes.codes.tolist()]
    columns = {**forecast.time_column(), **values, "note": texts}
    return plain_table(columns, pandas=state.record.pandas)


def _single(values: Any) -> Any:
    return values[0] if isinstance(values, list | tuple) and len(values) == 1 else values
