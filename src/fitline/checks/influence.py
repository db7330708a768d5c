"""Rows that lie far from the fit, or that steer it."""

from __future__ import annotations

import numpy as np

from fitline.checks.findings import SIGNIFICANCE, Check
from fitline.checks.residual_view import ResidualView
from fitline.checks.residuals import RowFigures
from fitline.effects.phrases import capitalized
from fitline.numerics.distributions import two_sided_p
from fitline.numerics.sandwich import LEVERAGE_SLACK
from fitline.numerics.types import Floats, Integers
from fitline.text.display import plain_number
from fitline.text.wording import count

_COOKS_DISTANCE = 1.0
_OUTLIER_SHARE = 0.02
# With so few, a sound row often has a Cook's distance above 1, so it must be beyond chance too.
_FEW_DF, _COOKS_CHANCE = 20, 0.035


def influence(view: ResidualView) -> Check:
    source, figures = view.fit.study.source, _figures(view)
    if figures is None:
        return Check.not_run(view.why_no_leverage)
    cooks = np.nan_to_num(figures.cooks_distance(view.rank))
    far = outliers(view)
    flagged = np.union1d(_steering(view, figures, cooks), far)
    alone = figures.positions[figures.leverage > 1 - LEVERAGE_SLACK]
    evidence = {
        "max_cooks_distance": float(cooks.max()),
        "rows": list(source.row_ids(figures.positions[flagged])),
        "leverage_one": list(source.row_ids(alone)),
    }
    size = float(max(cooks.max(), _shares(figures, view.df).max()))
    summary = f"largest Cook's distance {plain_number(cooks.max(), 2)}"
    check = Check("passed", summary, evidence, size=size)
    if len(flagged):
        rows, one = source.name_rows(figures.positions[flagged]), len(flagged) == 1
        steering = cooks.max() > _COOKS_DISTANCE / 2
        verb = ("pull" if steering else "lie") + ("s" if one else "")
        what = "the fit far from where the rest put it" if steering else "far from the fit"
        seen = f"{capitalized(rows)} {verb} {what} ({summary})."
        matters = "The coefficients" if steering else "The standard errors"
        matters += f" rest heavily on {count(len(flagged), 'row')}."
        advice = check_for_typing(len(flagged))
        plain = f"The result leans heavily on {count(len(flagged), 'unusual row')}."
        return check.found("influence", seen, matters, advice, plain=plain)
    if not len(alone):
        return check
    rows = source.name_rows(alone, max(view.sums.isolated, len(alone)))
    seen = f"The fit is forced through {rows} (leverage 1)."
    matters = "A coefficient rests on a single row, and nothing can check it."
    advice = "Gather more rows like it, or merge rare levels."
    plain = "Part of the result rests on a single row, so nothing can confirm it."
    return check.found("leverage", seen, matters, advice, plain=plain)


def check_for_typing(rows: int) -> str:
    return f"Check for a typing error, and compare the fit without {'it' if rows == 1 else 'them'}."


def outliers(view: ResidualView) -> Integers:
    """The sampled rows that are too far out to be chance, and that inflate sigma."""
    if view.yes_no or not view.shared.has_sigma:
        return np.zeros(0, dtype=np.intp)
    shares = _shares(view.sums.sample.figures, view.df)
    rare = _p_values(shares, view.df) * view.size < SIGNIFICANCE / 2
    return np.flatnonzero(rare & (shares >= _OUTLIER_SHARE))


def _figures(view: ResidualView) -> RowFigures | None:
    """A resistant fit caps the residuals, but a row of high leverage can still steer it."""
    figures = view.sums.sample.figures
    if view.shared.has_sigma:
        return figures
    if view.shared.resistance is None or view.scorer is None:
        return None
    leverage = np.minimum(np.square(view.basis).sum(axis=1), 1)
    return figures._replace(scaled=view.residuals, leverage=leverage)


def _steering(view: ResidualView, figures: RowFigures, cooks: Floats) -> Integers:
    rows = np.flatnonzero(cooks > _COOKS_DISTANCE)
    if view.df > _FEW_DF or not view.shared.has_sigma:
        return rows
    # Bonferroni's bound on the chance that any row has so large a distance and so small a p.
    room = np.nan_to_num(figures.room, nan=1.0)
    needed = _COOKS_DISTANCE * view.rank * room / np.maximum(1 - room, 1e-12) / view.df
    chances, own = _p_values(needed, view.df), _p_values(_shares(figures, view.df), view.df)
    return rows[np.minimum(chances, own[rows, None]).sum(axis=1) < _COOKS_CHANCE]


def _shares(figures: RowFigures, df: int) -> Floats:
    """The share of the unexplained variation that would go with each row."""
    return np.nan_to_num(figures.standardized**2 / df)


def _p_values(shares: Floats, df: int) -> Floats:
    """Of the studentised residuals, which are infinite where the other rows fit exactly."""
    return two_sided_p(np.sqrt((df - 1) * shares / np.maximum(1 - shares, 1e-15)), df - 1)
