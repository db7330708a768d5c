"""What the plots of a model are drawn from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fitline.checks.examination import Examination
from fitline.checks.held_out import held_out_sample, scored_sample
from fitline.checks.residuals import Sample
from fitline.data.blocks import Block, Kind, joined_blocks
from fitline.data.sources import open_sequences, open_source
from fitline.design.response import Inverse
from fitline.effects.accuracy import explained_share
from fitline.effects.inputs import tame_extent
from fitline.effects.partial import Effects, Places
from fitline.fitting.lines import Line, as_column, is_table
from fitline.model.prediction import Ask, predict_block
from fitline.model.reported import reported_name, reported_rows
from fitline.model.state import State
from fitline.numerics.types import Floats, Integers
from fitline.plots.panel import COLORS, Panel
from fitline.plots.sheet import PlotSheet
from fitline.plots.ticks import Scale
from fitline.problem.dataset import Dataset
from fitline.text.display import percent

_FEW_VALUES = 12


@dataclass(frozen=True)
class Subject:
    """A model with some of its `size` training rows, and some test rows.

    With `apart`, as in a plot of one effect, computed categories stand still as their columns move.
    """

    state: State
    train: Sample
    size: int
    test: Sample | None = None
    apart: bool = False

    @classmethod
    def of(cls, examination: Examination) -> Subject:
        fit = examination.fit
        sums = examination.sums or examination.shared.run(fit, keep_rows=False)
        test = examination.held_out or held_out_sample(fit)
        return cls(fit.state, sums.sample, fit.state.goodness.n_obs, test)

    @classmethod
    def of_line(cls, line: Line, x: Any, y: Any) -> Subject:
        state = line._state
        wanted = {name: state.cleaning.wanted[name] for name in ("x", "y")}
        source = open_sequences({"x": as_column(x), "y": as_column(y)})
        dataset = Dataset(source, replace(state.cleaning, wanted=wanted, weights=None, fences={}))
        size = source.row_count()
        return cls(state, scored_sample(state, dataset, size), size)

    @cached_property
    def effects(self) -> Effects:
        return Effects.of(self.state, self.train.rows, apart=self.apart)

    @cached_property
    def inverse(self) -> Inverse:
        """From the scale that was fitted to the response's own, where there is a way back."""
        return self.state.design.way_back

    @property
    def response(self) -> str:
        return reported_name(self.state)

    @property
    def fit_label(self) -> str:
        return self.state.centre("fit", turned_back=True).capitalize()

    @property
    def levels(self) -> Mapping[str, tuple[str, ...]]:
        """Those of each categorical predictor."""
        return self.state.design.levels

    @property
    def exact(self) -> bool:
        return self.state.goodness.exact

    @property
    def has_intervals(self) -> bool:
        return self.state.uncertainty.root is not None

    @property
    def level(self) -> str:
        return percent(self.state.record.level)

    @property
    def single_interval(self) -> str | None:
        """The interval for one new row; a weighted model has none without the row's weight."""
        if self.state.quantile is not None:
            return None
        return "prediction" if self.state.cleaning.weights is None else None

    def scale(self, name: str) -> Scale:
        return "date" if self.state.cleaning.wanted.get(name) == Kind.DATE else "number"

    def extent(self, name: str) -> tuple[float, float]:
        """A numeric predictor's range in training, but for values that the model holds back."""
        extent = tame_extent(self.state, name)
        return extent.low, extent.high

    def few_values(self, name: str, grid: Floats) -> Floats:
        """A column's own values in place of a grid, if they are few: between them is no row."""
        values = np.unique(self.train.rows.numbers(name))
        values = values[(grid[0] <= values) & (values <= grid[-1])]
        is_few = 2 < len(values) <= min(_FEW_VALUES, len(self.train.rows) / 4)
        return np.union1d(values, grid[[0, -1]]) if is_few else grid

    def extreme_levels(self, name: str, most: int) -> tuple[Integers, Integers]:
        """The places of the levels at each end, the highest first, and their ranks among all.

        Those that sentences may compare with are there too: the baseline and the commonest.
        """
        levels, state = self.levels[name], self.state
        predictions = self.effects.predict({name: np.arange(float(len(levels)))})["prediction"]
        order = np.argsort(-self.inverse(predictions), kind="stable")
        known = order[: np.count_nonzero(~np.isnan(predictions))]
        from_the_ends = np.column_stack([known, known[::-1]]).ravel()
        compared = state.design.baseline_levels.get(name, levels[0]), state.typical_levels[name]
        wanted = [*from_the_ends[:2], *map(levels.index, compared), *from_the_ends, *order]
        ranks = np.flatnonzero(np.isin(order, list(dict.fromkeys(wanted))[:most]))
        return order[ranks], ranks

    def fitted_and_residual(self, sample: Sample) -> tuple[Floats, Floats]:
        return reported_rows(self.state, sample.figures.fitted, sample.figures.residual)

    def about(self, curve: Floats, sample: Sample) -> Floats:
        """Each row's residual added to a curve, on the response's own scale."""
        errors, figures = self.state.error_model, sample.figures
        if errors is None:
            return self.inverse(curve + figures.residual)
        residual = figures.fitted + figures.residual - errors.held(figures.fitted)
        return self.inverse(errors.held(curve) + residual)

    def predicted(self, moved: Places, interval: str | None) -> dict[str, Floats]:
        """`Effects.predict`, on the response's own scale."""
        values = self.effects.predict(moved, interval, transformed=not self.state.is_automatic)
        return self.turned_back(values)

    def turned_back(self, values: dict[str, Floats]) -> dict[str, Floats]:
        """From the reported scale to the response's own."""
        if self.state.is_automatic:
            return values
        return {name: self.inverse(column) for name, column in values.items()}

    def r_squared(self, part: str) -> float:
        """Of the "train" or the "test" rows. A quantile is not judged by it."""
        if self.state.quantile is not None:
            return np.nan
        if self.test is None:
            return explained_share(self.state)
        return self.state.record.metrics[part]["r_squared"]

    def note_sample(self, sheet: PlotSheet, *, test: bool = False) -> None:
        samples = {"rows" if self.test is None else "training rows": (self.train, self.size)}
        if test and self.test is not None:
            samples["test rows"] = self.test, int(self.state.record.metrics["test"]["n_obs"])
        shares = [
            f"{len(sample.rows):,} of {size:,} {noun}"
            for noun, (sample, size) in samples.items()
            if len(sample.rows) < size and not sample.random.all()
        ]
        if shares:
            sheet.note(f"Shows {' and '.join(shares)}: a random sample and the extremes.", "sample")

    def predict(self, new: Any) -> tuple[Block, dict[str, Floats]]:
        """New rows as read, and their predictions on the reported scale."""
        state, names = self.state, self.state.design.request.input_columns
        if len(names) == 1 and not is_table(new):
            new = {names[0]: new}
        source = open_source(new, hint=state.hint)
        found = {name: source.column(name) for name in names}
        wanted = {found[name]: state.cleaning.wanted[name] for name in names}
        read = joined_blocks(list(source.map(wanted, lambda block: block)))
        rows = Block({name: read.columns[found[name]] for name in names}, read.positions)
        interval = None if state.absorbed else self.single_interval
        ask = Ask(interval, state.record.level, transformed=not self.state.is_automatic)
        return rows, predict_block(state, rows, ask).values


class StandardizedResiduals(NamedTuple):
    """For the rows of a `Subject`. Only least squares has `cooks_distance`."""

    standardized: Floats
    cooks_distance: Floats | None
    rank: int

    @classmethod
    def of(cls, examination: Examination, sample: Sample) -> StandardizedResiduals:
        """A fit with no leverages has its residuals over its own scale, or else their RMS."""
        state, figures = examination.fit.state, sample.figures
        rank = state.rank
        if examination.shared.has_sigma:
            return cls(figures.standardized, figures.cooks_distance(rank), rank)
        if not np.isnan(figures.scaled).all():
            return cls(figures.scaled, None, rank)
        scaled = figures.residual
        if state.cleaning.weights is not None:
            scaled = scaled * np.sqrt(sample.rows.numbers(state.cleaning.weights))
        rms = state.goodness.residual / np.sqrt(state.goodness.n_obs)
        return cls(scaled / (rms or 1), None, rank)


def row_names(examination: Examination, positions: Integers) -> list[str]:
    source = examination.fit.study.source
    names = [str(id_).removesuffix(" 00:00:00") for id_ in source.row_ids(positions)]
    return [f"{source.row_noun} {name}" if name.isdigit() else name for name in names]


def predictors_of(state: State) -> list[str]:
    return state.design.request.predictor_columns


def slope_count(state: State) -> int:
    """How many coefficients there are besides the intercept."""
    return int(np.sum(state.design.term_of >= 0))


def fit_columns(state: State) -> tuple[str, str | None] | None:
    """The predictor along the axis and the one that colours, if two can show the whole model."""
    levels = state.design.levels
    names = sorted(predictors_of(state), key=lambda name: name in levels)
    if len(names) == 2 and names[0] not in levels and can_color(state, names[1]):
        return names[0], names[1]
    return (names[0], None) if len(names) == 1 else None


def can_color(state: State, name: str) -> bool:
    return 0 < len(state.design.levels.get(name, ())) <= len(COLORS)


def mark_predictions(sheet: PlotSheet, panel: Panel, x: Floats, values: dict[str, Floats]) -> None:
    style: dict[str, Any] = {"zorder": 4}
    if "lower" in values:
        panel.segments((x, x), (values["lower"], values["upper"]), "black", linewidth=1.2, **style)
    style |= {"marker": "D", "markersize": 6.5, "alpha": 1, "markeredgewidth": 1.3}
    panel.points(
        x, values["prediction"], "black", "New prediction", markerfacecolor="white", **style
    )
    if lost := int(np.isnan(x + values["prediction"]).sum()):
        sheet.note(f"Not marked: {lost:,} of the new rows, for a missing value or an unseen level.")
