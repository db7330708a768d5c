"""What is wanted of a prediction, and whether a model can give it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from fitline.data.blocks import Block
from fitline.data.reading.options import option
from fitline.model.state import State
from fitline.model.weights import checked_weights
from fitline.numerics.types import Floats
from fitline.text.arguments import check_level, choose
from fitline.text.errors import FitlineError

INTERVALS = ("confidence", "prediction")


@dataclass(frozen=True)
class Ask:
    """What is wanted of a prediction; `transformed` leaves it on the scale that was fitted.

    `ahead_in` is a forecast's time column, which is meant to be outside its training range.
    Rows that are made up, by moving the one row `relative_to`, have no absorbed levels. They get
    the average effect, and an answer if the data identify that move.
    `smeared` turns the fit back to the mean, and `weights` replace the model's own for new rows.
    """

    interval: str | None = None
    level: float = 0.95
    transformed: bool = False
    ahead_in: str | None = None
    relative_to: Block | None = None
    smeared: bool = False
    weights: str | Floats | None = None

    @classmethod
    def of(
        cls,
        state: State,
        interval: str | None = None,
        level: float | None = None,
        transformed: bool = False,
        mean: bool = False,
        weights: Any = None,
    ) -> Ask:
        kind = None if interval is None else choose("interval", interval, INTERVALS)
        if kind == "prediction" and state.quantile is not None:
            raise FitlineError(
                f"A model of the {state.centre()} has no prediction interval: it knows nothing of "
                "the other quantiles. Ask for a confidence interval or, for a range that holds 90% "
                "of new rows, fit the quantiles 0.05 and 0.95."
            )
        if kind is not None:
            state.refuse_absorbed("intervals for predictions, since its effects have no errors")
        if mean:
            _check_mean(state, transformed)
        ask = cls(
            kind,
            check_level(state.record.level if level is None else level),
            transformed,
            smeared=mean and state.needs_smear,
            weights=None if weights is None else checked_weights(weights),
        )
        if weights is not None and not ask.needs_weights:
            raise FitlineError(
                "The weights of new rows would change nothing here. Leave them out, or add "
                f"{option('interval', 'prediction')}."
            )
        return ask

    @property
    def needs_weights(self) -> bool:
        """Whether the answer depends on how widely a new row's errors spread."""
        return self.interval == "prediction" or self.smeared


def _check_mean(state: State, transformed: bool) -> None:
    if state.quantile is not None:
        raise FitlineError(
            f"A model of the {state.centre()} knows nothing of the mean. Fit it by least squares."
        )
    if transformed:
        raise FitlineError(
            "mean turns predictions back, and transformed leaves them as they were fitted, where "
            "they are means already. Choose one."
        )
    if state.needs_smear and (state.smear is None or state.by_group is not None):
        raise FitlineError(
            "The mean needs the spread of the residuals, which is kept neither by fits of groups "
            "nor in a model saved by an older fitline. Fit this model again, by itself, with "
            "fitline.fit (fitline fit)."
        )
