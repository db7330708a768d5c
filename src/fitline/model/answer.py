"""A table of estimates that answers one question, with the words that say how to read it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.data.reading.names import distinct_names
from fitline.model.state import State
from fitline.numerics.types import Floats


@dataclass(frozen=True)
class Answer:
    """`labels` name the rows. `figures` may end with `note`, which says why to doubt a row.

    `overall` holds the figures that belong to the rows together, if any do.
    """

    title: str
    caption: str
    labels: Mapping[str, Sequence[Any]]
    figures: Mapping[str, Any]
    level: float
    overall: Mapping[str, Any] | None = None

    @property
    def columns(self) -> dict[str, Any]:
        return labelled(self.labels, self.figures)


def labelled(labels: Mapping[str, Any], figures: Mapping[str, Any]) -> dict[str, Any]:
    """A user's column that has a figure's name gives way, and becomes `note_2`, say."""
    names = distinct_names([*figures, *labels])[0][len(figures) :]
    return dict(zip(names, labels.values(), strict=True)) | dict(figures)


def row_notes(
    state: State, matrix: Floats, found: Mapping[str, Floats], doubts: Sequence[str]
) -> list[str]:
    """For each row of `estimates`, its doubts and the reason for any figure that it lacks."""
    reasons = np.select(
        [~np.isfinite(matrix).all(axis=1), np.isnan(found["estimate"]), np.isnan(found["lower"])],
        [
            "undefined at these values",
            "not estimable: it needs an empty cell, or predictors that the data cannot tell apart",
            no_interval(state),
        ],
        "",
    )
    return ["; ".join(filter(None, pair)) for pair in zip(doubts, reasons.tolist(), strict=True)]


def no_interval(state: State) -> str:
    return f"no interval: {state.uncertainty.reason or 'the robust variance is undefined here'}"
