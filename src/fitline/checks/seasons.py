"""Whether the residuals follow the calendar: the quarter, the month, the weekday or the hour."""

from __future__ import annotations

import numpy as np

from fitline.checks.findings import SIGNIFICANCE, Check
from fitline.checks.residual_view import ResidualView
from fitline.numerics.distributions import FTest
from fitline.numerics.types import Floats, Integers
from fitline.text.display import p_statement

_SHARE = 0.02
_LAST_DAY = 2.9e6


def season(view: ResidualView, date: str) -> Check:
    days = view.random_sample.rows.times(date)
    known = np.abs(days) < _LAST_DAY
    residuals, tests = view.random_residuals[known], {}
    for unit, (periods, length) in _periods(days[known]).items():
        if (p := _p_value(periods, length, residuals)) is not None:
            tests[unit] = p, _between(periods % length, residuals)[0] / float(residuals @ residuals)
    if not tests:
        return Check.not_run(f"{date} does not cover two rounds of any season")
    found = [u for u, (p, share) in tests.items() if p < SIGNIFICANCE / 2 and share >= _SHARE]
    unit = max(found or tests, key=lambda unit: round(tests[unit][1], 9))
    p, share = tests[unit]
    evidence = {"date": date, "seasons": found, "share": share, "p_value": p}
    check = Check("passed", f"{unit} of {date} {p_statement(p)}", evidence, size=share)
    if not found:
        return check
    seen = (
        f"The residuals follow the {unit} of {date}, which accounts for {share:.0%} of the "
        f"unexplained variation ({p_statement(p)})."
    )
    matters = "Predictions miss the season, and other effects may be hidden or distorted by it."
    plain = f"It misses a pattern that comes round with the {unit}."
    return check.found("season", seen, matters, f"Add the {unit} as a category.", plain=plain)


def _periods(days: Floats) -> dict[str, tuple[Integers, int]]:
    """For each unit, the number of each row's period, and how many periods make a round."""
    hours = np.floor(days * 24 + 1e-6).astype(np.int64)
    months = (hours // 24).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    periods: dict[str, tuple[Integers, int]] = {
        "quarter": (months // 3, 4),
        "month": (months, 12),
        "hour": (hours, 24),
    }
    # The weekdays of monthly dates are an accident, and say nothing of the week.
    if len(np.unique(hours // 24)) > 2 * len(np.unique(months)):
        periods["weekday"] = hours // 24, 7
    return periods


def _p_value(periods: Integers, length: int, residuals: Floats) -> float | None:
    """Tests each period's mean, since the rows of one period may share much else.

    A season must show both within the rounds and in the steps from one period to the next:
    a wandering series can pass for one in the first, and plain noise in the second.
    """
    distinct, places = np.unique(periods, return_inverse=True)
    means = np.bincount(places, residuals) / np.bincount(places)
    seasons, rounds = distinct % length, np.unique(distinct // length, return_inverse=True)[1]
    levels = len(np.unique(seasons))
    if levels < 2 or len(distinct) < 2 * levels:
        return None
    within = means - (np.bincount(rounds, means) / np.bincount(rounds))[rounds]
    p_values = []
    for groups, values, spent in (seasons, within, rounds.max()), (seasons[1:], np.diff(means), 0):
        between, rest = _between(groups, values)
        df = len(values) - levels - int(spent)
        if df < 2:
            return None
        statistic = between / (levels - 1) / max(rest / df, 1e-12)
        p_values.append(FTest.of(statistic, levels - 1, df).p_value)
    return max(p_values)


def _between(groups: Integers, values: Floats) -> tuple[float, float]:
    """The sums of squares between the groups and within them."""
    centred = values - values.mean()
    between = float((np.bincount(groups, centred) ** 2 / np.bincount(groups).clip(1)).sum())
    return between, float(centred @ centred) - between
