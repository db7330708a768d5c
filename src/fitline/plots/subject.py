"""What the plots of a model are drawn from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fitline.blocks import Block, Floats, Kind, joined_blocks
from fitline.diagnostics.effects import Effects
from fitline.diagnostics.examination import Examination
from fitline.diagnostics.held_out import held_out_sample
from fitline.diagnostics.residuals import Sample
from fitline.display import percent
from fitline.formula.syntax import label
from fitline.lines import names_a_file
from fitline.model.prediction import Ask, predict_block
from fitline.model.response import Inverse, inverse_of
from fitline.model.state import State
from fitline.plots.panel import Panel
from fitline.plots.sheet import Sheet
from fitline.plots.ticks import Scale
from fitline.sources import open_source


@dataclass(frozen=True)
class Subject:
    """A model with some of its `size` training rows, and some test rows."""

    state: State
    train: Sample
    size: int
    test: Sample | None = None

    @classmethod
    def of(cls, examination: Examination) -> Subject:
        fit = examination.fit
        sums = examination.sums or examination.shared.run(fit, keep_rows=False)
        test = examination.held_out or held_out_sample(fit)
        return cls(fit.state, sums.sample, fit.state.goodness.n_obs, test)

    @cached_property
    def effects(self) -> Effects:
        return Effects.of(self.state, self.train.rows)

    @cached_property
    def inverse(self) -> Inverse:
        """From the scale that was fitted to the response's own, where there is a way back."""
        encoder = self.state.design.encoder
        found = inverse_of(encoder.request.response, encoder.learned.standardizations)
        return found or Inverse(self.response, [], curved=False)

    @property
    def response(self) -> str:
        return label(self.state.design.request.response)

    @property
    def level(self) -> str:
        return percent(self.state.record.level)

    @property
    def single_interval(self) -> str | None:
        """The interval for one new row; a weighted model has none without the row's weight."""
        return "prediction" if self.state.screen.weights is None else None

    def scale(self, name: str) -> Scale:
        return "date" if self.state.screen.wanted.get(name) == Kind.DATE else "number"

    def note_sample(self, sheet: Sheet, *, test: bool = False) -> None:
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
        """New rows as read, and their predictions on the scale that was fitted."""
        state, names = self.state, self.state.design.request.predictor_columns
        is_table = isinstance(new, Mapping) or hasattr(new, "columns") or names_a_file(new)
        if len(names) == 1 and not is_table:
            new = {names[0]: new}
        source = open_source(new, hint=state.hint)
        found = {name: source.column(name) for name in names}
        wanted = {found[name]: state.screen.wanted[name] for name in names}
        read = joined_blocks(list(source.map(wanted, _itself)))
        rows = Block({name: read.columns[found[name]] for name in names}, read.positions)
        ask = Ask(self.single_interval, state.record.level, transformed=True)
        return rows, predict_block(state, rows, ask).values


def mark_predictions(sheet: Sheet, panel: Panel, x: Floats, values: dict[str, Floats]) -> None:
    style: dict[str, Any] = {"zorder": 4}
    if "lower" in values:
        panel.strokes((x, x), (values["lower"], values["upper"]), "black", linewidth=1.2, **style)
    style |= {"marker": "D", "markersize": 6.5, "alpha": 1, "markeredgewidth": 1.3}
    panel.dots(x, values["prediction"], "black", "New prediction", markerfacecolor="white", **style)
    if lost := int(np.isnan(x + values["prediction"]).sum()):
        sheet.note(f"Not marked: {lost:,} of the new rows, for a missing value or an unseen level.")


def _itself(block: Block) -> Block:
    return block
