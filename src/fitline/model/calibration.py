"""Inverse prediction: the x at which the curve gives a measured y.

The interval holds every x around the estimate whose prediction interval covers the measurement.
For a line that is Fieller's. The standard error is the delta method's.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.data.reading.names import match_name
from fitline.data.sources import Source
from fitline.design.expressions import values_of
from fitline.design.formula.syntax import column_names, label
from fitline.model.answer import labelled, no_interval
from fitline.model.curve import MonotoneCurve, bisect
from fitline.model.inference import estimates, estimates_with_offset, rows_with_offset
from fitline.model.prediction import Predicted, RowNotes
from fitline.model.state import State
from fitline.numerics.distributions import t_multiplier
from fitline.numerics.types import Floats, Mask
from fitline.text.arguments import check_whole, refuse
from fitline.text.display import p_statement, percent
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, printable, quoted


@dataclass(frozen=True)
class Calibration:
    """Each measurement is of the column `response`, and is the mean of `replicates` readings."""

    curve: MonotoneCurve
    response: str
    replicates: int
    level: float

    @classmethod
    def of(cls, state: State, replicates: Any, level: float) -> Calibration:
        if state.quantile is not None:
            raise FitlineError(
                f"The inverse needs to know how readings scatter, and a model of the "
                f"{state.centre()} does not. Fit the curve by least squares."
            )
        if state.is_automatic:
            raise FitlineError(
                "The inverse needs a curve of your own choosing, not an automatic model. "
                "Write the formula, as in signal ~ conc."
            )
        state.refuse_absorbed("inverse, since each level has its own")
        request = state.design.request
        predictors, responses = request.predictor_columns, column_names(request.response)
        if len(predictors) != 1 or state.design.levels:
            has = listing([quoted(name) for name in predictors]) or "none"
            raise FitlineError(
                f"The inverse needs a model of one numeric predictor, and this one has {has}. "
                "Fit the measured column on the known one alone, as in signal ~ conc."
            )
        if len(responses) != 1 or responses == predictors:
            raise FitlineError(
                f"The inverse needs a response made of one measured column, which "
                f"{quoted(label(request.response))} is not. Make it a column of its own."
            )
        curve = MonotoneCurve(state, predictors[0])
        with np.errstate(all="ignore"):
            _check_rise(curve, level)
        return cls(curve, responses[0], check_whole("replicates", replicates, 1, 10**9), level)

    @property
    def weight_inputs(self) -> list[str]:
        """The columns of the weight that neither the measurement nor the estimate gives."""
        known = (self.response, self.curve.column)
        return [name for name in self.curve.state.cleaning.weight_columns if name not in known]

    def of_values(self, measured: Any, weights: Any) -> dict[str, Any]:
        values = _numbers("The measured values", measured)
        if weights is not None:
            weights = _numbers("weights", weights)
            if self.curve.state.cleaning.weights is None:
                raise FitlineError("The model is not weighted. Leave out weights.")
            if len(weights) not in (1, len(values)):
                refuse("The number of weights", f"1 or {len(values):,}", len(weights))
        found, notes = self.read(Block({self.response: values}, range(len(values))), weights)
        texts = [notes.levels[code] for code in notes.codes.tolist()]
        return labelled({self.response: values}, {**found, "note": texts})

    def of_table(self, source: Source) -> Iterator[Predicted]:
        names = {name: match_name(name, source.kinds) for name in self.weight_inputs}
        found = {name: own for name, own in names.items() if own is not None}
        found[self.response] = source.column(self.response)
        wanted = {own: self.curve.state.cleaning.wanted[name] for name, own in found.items()}
        return source.map(wanted, partial(self._read_renamed, found))

    def read(self, block: Block, weights: Floats | None = None) -> Predicted:
        """`weights` take the place of the model's own rule for them."""
        curve, design, notes = self.curve, self.curve.state.design, RowNotes(len(block))
        response, constants = design.request.response, design.learned.constants
        with np.errstate(all="ignore"):
            targets = values_of(response, block, constants, strict=False)
            x = curve.solve(targets)
            self._note_estimates(block.numbers(self.response), x, notes)
            variance = 1 / (self._weights(block, x, weights, notes) * self.replicates)
            return Predicted(
                {"estimate": x, **self._errors(x, targets, variance, notes)}, notes.labels()
            )

    def _read_renamed(self, names: dict[str, str], block: Block) -> Predicted:
        columns = {name: block.columns[own] for name, own in names.items()}
        return self.read(Block(columns, block.positions))

    def _note_estimates(self, measured: Floats, x: Floats, notes: RowNotes) -> None:
        state, column = self.curve.state, self.curve.column
        name, extent, kind = printable(column), state.extents[column], state.cleaning.wanted[column]
        notes.add(np.isnan(measured), f"{printable(self.response)} is missing")
        notes.add(np.isnan(x) & ~np.isnan(measured), f"the curve gives this value at no {name}")
        span = f"{kind.show(extent.low)} to {kind.show(extent.high)}"
        slack = 1e-12 * (extent.high - extent.low)
        outside = (x < extent.low - slack) | (x > extent.high + slack)
        notes.add(outside, f"{name} is outside the calibrated range ({span})")
        if kind == Kind.DATE:
            notes.add(~np.isnan(x), f"{name} is in days since 1970-01-01")

    def _weights(self, block: Block, x: Floats, given: Floats | None, notes: RowNotes) -> Floats:
        cleaning, answered = self.curve.state.cleaning, ~np.isnan(x)
        if cleaning.weights is None:
            return np.ones(len(x))
        shown = printable(cleaning.weights)
        if given is None and not all(name in block.columns for name in self.weight_inputs):
            notes.add(answered, f"no interval: give the sample's weight ({shown})")
            return np.full(len(x), np.nan)
        if given is None:
            columns = {**block.columns, self.curve.column: x}
            given = cleaning.weights_of(Block(columns, block.positions))
        usable = np.broadcast_to((given > 0) & (given < np.inf), len(x))
        notes.add(~usable & answered, f"no interval: {shown} is not a positive weight")
        return np.where(usable, given, np.nan)

    def _errors(
        self, x: Floats, targets: Floats, variance: Floats, notes: RowNotes
    ) -> dict[str, Floats]:
        """`variance` is that of each measurement, in units of sigma²."""
        curve, state = self.curve, self.curve.state
        sigma, asked = state.goodness.sigma, ~np.isnan(x + variance)
        # The design's matrix needs at least one row.
        rows = state.design.matrix(curve.block(np.append(x, 0)))
        df = estimates(state, rows, self.level)["df"][:-1]
        std_err = sigma * np.sqrt(variance + curve.variances(x)) / np.abs(curve.slopes(x))
        notes.add(asked & np.isnan(df), no_interval(state))
        width = sigma * t_multiplier(self.level, df)

        def covers(at: Floats) -> Mask:
            margin = width * np.sqrt(variance + curve.variances(at))
            return np.abs(curve.values(at) - targets) <= margin

        found = {"std_err": std_err}
        for end, limit in (("lower", curve.knots[0]), ("upper", curve.knots[-1])):
            inner = x
            outer = np.clip(x + np.sign(limit - x) * std_err, *curve.knots[[0, -1]])
            while (short := covers(outer) & (outer != limit) & (outer != x)).any():
                further = np.clip(x + 1.5 * (outer - x), *curve.knots[[0, -1]])
                # Beside a large x, a longer step may round to the same place.
                further = np.where(further == outer, np.nextafter(outer, limit), further)
                inner, outer = np.where(short, outer, inner), np.where(short, further, outer)
            endless = covers(outer) & (outer == limit)
            notes.add(endless, f"the interval has no {end} end, since the curve flattens or stops")
            found[end] = np.where(endless | np.isnan(outer), np.nan, bisect(covers, inner, outer))
        return found


def _check_rise(curve: MonotoneCurve, level: float) -> None:
    """Refuse a curve that may be flat. For a line, this is where Fieller's interval has no ends."""
    state, name = curve.state, printable(curve.column)
    extent = state.extents[curve.column]
    low, high = rows_with_offset(state.design, curve.block(np.array([extent.low, extent.high])))
    # A curve that turns is refused for that first.
    rise = estimates_with_offset(state, curve.direction * (high - low)[None], level)
    if rise["lower"][0] <= 0:
        raise FitlineError(
            f"The slope could be zero ({p_statement(rise['p_value'][0])}), so a measurement puts "
            f"no {percent(level)} limits on {name}. Add standards, or spread them wider."
        )


def _numbers(name: str, given: Any) -> Floats:
    try:
        values = np.atleast_1d(np.asarray(given, dtype=np.float64))
    except (TypeError, ValueError):
        refuse(name, "a number or a sequence of numbers", type(given))
    if values.ndim > 1:
        refuse(name, "a number or a sequence of numbers", type(given))
    return values
