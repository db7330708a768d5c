"""The saved form of a time column's spacing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fitline.data.blocks import Kind
from fitline.design.spacing import ClockSteps, MonthSteps, NumberSteps, Spacing
from fitline.model.state import TimeAxis


def saved_axis(axis: TimeAxis) -> dict[str, Any]:
    spacing = axis.spacing and _saved_spacing(axis.spacing)
    return {"column": axis.column, "kind": axis.kind, "spacing": spacing}


def axis_from(saved: Mapping[str, Any]) -> TimeAxis:
    spacing = saved["spacing"] and _spacing_from(saved["spacing"])
    return TimeAxis(saved["column"], Kind(saved["kind"]), spacing)


def _saved_spacing(spacing: Spacing) -> dict[str, Any]:
    steps = {"last": spacing.last, "step": spacing.step}
    if isinstance(spacing, MonthSteps):
        return {"unit": "month", **steps, "day": spacing.day, "roll": spacing.roll}
    if isinstance(spacing, ClockSteps):
        closed = {"closed_days": spacing.closed_days, "closed_times": spacing.closed_times}
        return {"unit": "millisecond", **steps, **closed}
    return {"unit": "number", **steps}


def _spacing_from(saved: Mapping[str, Any]) -> Spacing | None:
    """A later release's unit costs the model only its forecast."""
    unit, last, step = saved["unit"], saved["last"], saved["step"]
    if unit == "month":
        return MonthSteps(last, step, saved["day"], saved["roll"])
    if unit == "millisecond":
        return ClockSteps(last, step, tuple(saved["closed_days"]), tuple(saved["closed_times"]))
    return NumberSteps(last, step) if unit == "number" else None
