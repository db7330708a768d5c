"""Partial effects: what a model predicts as one predictor moves and the others stand still."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fitline.data.blocks import Block, Column, Labels
from fitline.design.encoder import codes_among
from fitline.effects.contrasts import level_column, made_up_rows
from fitline.effects.inputs import apart_from_gaps
from fitline.model.prediction import Ask, predict_block
from fitline.model.state import State
from fitline.numerics.types import Floats, Integers

Places: TypeAlias = Mapping[str, Floats]
"""For some predictors, a number for each row: its value, or the index of its level."""


@dataclass(frozen=True)
class Effects:
    """`reference` is the one row at which the predictors that do not move are held."""

    state: State
    reference: Block

    @classmethod
    def of(cls, state: State, rows: Block, *, apart: bool = False) -> Effects:
        """Hold them at typical values or, if no prediction exists there, at a central real row.

        `apart` is as in `made_up_rows`.
        """
        typical = cls(state, made_up_rows(state, [{}], apart=apart))
        if not len(rows) or np.isfinite(typical.predict({})["prediction"][0]):
            return typical
        distance = np.zeros(len(rows))
        for name in typical.reference.columns:
            away = typical.places(rows, name) - typical.places(typical.reference, name)
            distance += np.abs(away) / (np.abs(away).max() or 1)
        return cls(state, rows.take(np.array([distance.argmin()])))

    def places(self, rows: Block, name: str) -> Floats:
        """NaN for a level that the model does not know."""
        levels = self.state.design.levels.get(name)
        if levels is None:
            return rows.numbers(name)
        labels = self.state.cleaning.relabeled(name, self.state.design.labels(rows, name))
        assert isinstance(labels, Labels)
        codes = codes_among(labels, levels)
        return np.where(codes < 0, np.nan, codes)

    def level_counts(self, rows: Block, name: str) -> Integers:
        codes = self.places(rows, name)
        known = codes[~np.isnan(codes)].astype(np.intp)
        return np.bincount(known, minlength=len(self.state.design.levels[name]))

    def predict(
        self, moved: Places, interval: str | None = None, *, transformed: bool = True
    ) -> dict[str, Floats]:
        """`prediction`, and `lower` and `upper` for an interval. `transformed` is as in `Ask`."""
        size = max(map(len, moved.values()), default=1)
        columns = dict(self.reference.take(np.zeros(size, dtype=np.intp)).columns)
        columns |= {name: self._column(name, places) for name, places in moved.items()}
        ask = Ask(interval, self.state.record.level, transformed, relative_to=self.reference)
        return predict_block(self.state, Block(columns, range(size)), ask).values

    def _column(self, name: str, places: Floats) -> Column:
        if name not in self.state.design.levels:
            return apart_from_gaps(self.state, name, places)
        return level_column(self.state, name, np.nan_to_num(places, nan=-1).astype(np.intp))
