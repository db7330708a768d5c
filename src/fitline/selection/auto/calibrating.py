"""Learning the model of the errors from those of rows that were left out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fitline.data.blocks import Kind
from fitline.design.factors import Category, factor_of
from fitline.design.formula.syntax import Name
from fitline.model.error_model import NORMAL_SCORES, TWO_POINTS, Drift, ErrorModel
from fitline.numerics.types import Floats
from fitline.selection.auto.candidates import Candidates
from fitline.selection.auto.responses import ResponseScale, log_rms
from fitline.selection.auto.search import Search

_ROWS_PER_KNOT, _MOST_KNOTS = 35, 10
# How many rows' worth of the overall figure, and of the t distribution, each estimate leans on.
_PRIOR_ROWS_OF_SCALE, _PRIOR_ROWS_IN_TAIL = 8, 4
# The terms were chosen with the left-out rows in view, which flatters the errors as so many
# coefficients would, for each term that was taken and each input that was on offer.
_PER_TERM, _PER_INPUT = 1.5, 0.5
# A transformed fit is followed this share of the response's range beyond the data.
_REACH = 0.25
_DRIFT_PERIODS = 16


def optimism(search: Search, candidates: Candidates) -> float:
    """What left-out errors are multiplied by, to stand for those of new rows."""
    choices = _PER_TERM * len(search.terms) + _PER_INPUT * len(candidates.ramps)
    return float(np.sqrt(1 + choices / search.whitening.independent_rows))


def error_model(
    search: Search, candidates: Candidates, scale: ResponseScale, errors: Floats
) -> ErrorModel:
    """`errors` are the left-out ones, on the scale that is fitted."""
    weights, left_out = search.whitening.weights, scale.values - errors
    # A left-out prediction leans away from its own row, so it cannot be what sorts the errors.
    fitted = search.fitted
    alike, weight = np.sqrt(weights * (1 - search.leverages)), float(candidates.rows.weights.mean())
    time = _trend_column(search, candidates)
    model = ErrorModel([0.0], [1.0], weight, [], floor=0.0 if scale.actual.min() == 0 else None)
    model = _with_spread(model, scale, fitted, errors * alike)
    if time is None:
        model = _with_bounds(model, scale, left_out, weights)
    fitted, errors = model.held(fitted), (scale.values - model.held(left_out)) * alike
    model = _with_spread(model, scale, fitted, errors)
    standardized = errors / model.scale(fitted) * optimism(search, candidates)
    return replace(
        model,
        quantiles=_quantiles(standardized, len(errors) - 1 - search.fit.effective_df.sum()),
        unseen={name: own / weight for name, own in _level_variances(search, candidates).items()},
        drift=None if time is None else _drift(search, time, errors, weight),
    )


def _trend_column(search: Search, candidates: Candidates) -> str | None:
    lines = [term.inputs[0] for term in search.terms if term.form == "line"]
    names = [node.name for node in lines if isinstance(node, Name)]
    dates = [name for name in names if candidates.request.kinds[name] == Kind.DATE]
    time = candidates.rows.dataset.cleaning.time
    return time if time in names else next(iter(dates), None)


def _with_bounds(
    model: ErrorModel, scale: ResponseScale, fitted: Floats, weights: Floats
) -> ErrorModel:
    """Hold the fit at one of the most extreme responses, if left-out rows gain clearly by it."""
    ordered, rows = np.sort(scale.values), len(fitted)
    if scale.inverse.curved:
        model = _within_reach(model, scale)

    def loss(trial: ErrorModel) -> float:
        return log_rms(scale.actual - trial.mean(fitted, scale.inverse), weights)

    ranks = [rank - 1 for rank in (1, 2, 4, 8, 16, 32) if rank <= max(1, rows // 50)]
    for side, bounds in (("lowest", ordered[ranks]), ("highest", ordered[::-1][ranks])):
        best = min((replace(model, **{side: bound}) for bound in bounds.tolist()), key=loss)
        if loss(best) < loss(model) - 0.005 - 2 / rows:
            model = best
    return model


def _within_reach(model: ErrorModel, scale: ResponseScale) -> ErrorModel:
    """Turning back can blow up a fit that strays a little, so its mean is kept near the data."""
    low, high, reach = scale.values.min(), scale.values.max(), _REACH * np.ptp(scale.actual)
    places = np.linspace(2 * low - high, 2 * high - low, 1201)
    means = model.mean(places, scale.inverse)
    near = places[(scale.actual.min() - reach <= means) & (means <= scale.actual.max() + reach)]
    return replace(model, lowest=float(near[0]), highest=float(near[-1])) if len(near) else model


def _with_spread(
    model: ErrorModel, scale: ResponseScale, fitted: Floats, errors: Floats
) -> ErrorModel:
    """The mean size of the errors in runs of rows with like fitted values."""
    parts, sizes = int(np.clip(len(fitted) // _ROWS_PER_KNOT, 1, _MOST_KNOTS)), np.abs(errors)
    # Rows that differ only by rounding must share a run.
    places = np.round((fitted - fitted.min()) / (np.ptp(scale.values) or 1), 7)
    edges = np.quantile(places, np.arange(1, parts) / parts, method="lower")
    run_of = np.unique(np.searchsorted(edges, places), return_inverse=True)[1]
    counts, totals = np.bincount(run_of), np.bincount(run_of, sizes)
    knots = np.sort(fitted)[np.cumsum(counts) - (counts + 1) // 2]
    overall = max(float(sizes.mean()), 1e-300)
    typical = (totals + _PRIOR_ROWS_OF_SCALE * overall) / (counts + _PRIOR_ROWS_OF_SCALE)
    model = replace(model, knots=knots.tolist(), typical=typical.tolist())
    return replace(model, smear=_smear(model, scale, fitted, errors / model.scale(fitted)))


def _quantiles(standardized: Floats, df: float) -> list[float]:
    """The errors' own, giving way to those of t in the tails that few rows reach."""
    from scipy.special import ndtr, stdtrit

    chances, rows = ndtr(NORMAL_SCORES), len(standardized)
    observed = np.interp(chances * (rows + 1) - 1, np.arange(rows), np.sort(standardized))
    assumed = np.sqrt(np.mean(standardized**2)) * stdtrit(max(df, 3), chances)
    beyond = rows * np.minimum(chances, 1 - chances)
    blend = assumed + (observed - assumed) * beyond / (beyond + _PRIOR_ROWS_IN_TAIL)
    # Far out, the blend must not fall back inside what nearer chances have.
    middle = len(blend) // 2
    below, above = np.minimum.accumulate(blend[middle::-1]), np.maximum.accumulate(blend[middle:])
    return [*below[::-1].tolist(), *above[1:].tolist()]


def _smear(model: ErrorModel, scale: ResponseScale, fitted: Floats, standardized: Floats) -> float:
    """Such that, at a middling fit, two points give the mean that all the errors give (Duan's)."""
    if not scale.inverse.curved:
        return 0.0
    middle, inverse = np.median(fitted), scale.inverse
    spreads = model.scale(middle) * (smears := np.linspace(0, 4, 801))
    target = np.mean(inverse(middle + model.scale(middle) * standardized))
    with np.errstate(invalid="ignore"):
        misses = np.abs(TWO_POINTS.mean(middle, spreads, inverse) - target)
    return float(smears[np.nan_to_num(misses, nan=np.inf).argmin()])


def _level_variances(search: Search, candidates: Candidates) -> dict[str, float]:
    """The prior variance of a level's effect, as a share of the errors'."""
    variances = {}
    for term, unit, penalty in zip(search.terms, search.units, search.fit.penalties, strict=True):
        if term.form in ("category", "season"):
            category = factor_of(term.inputs[0], candidates.request.kinds)
            assert isinstance(category, Category)
            variances[category.column] = float(1 / (penalty * unit**2))
    return variances


def _drift(search: Search, time: str, errors: Floats, weight: float) -> Drift:
    """From the steps between the means, over even periods, of what a straight trend leaves."""
    times, left = search.whitening.rows.block.numbers(time), errors / search.sigma
    for index, term in enumerate(search.terms):
        if term.form == "curve" and term.inputs == (Name(time),):
            left = left + search.contribution(index) / search.sigma
    start, end = float(times.min()), float(times.max())
    periods = int(np.clip(len(times) // 4, 2, _DRIFT_PERIODS))
    period_of = np.minimum((times - start) / (end - start) * periods, periods - 1).astype(np.intp)
    counts = np.bincount(period_of)
    used = np.flatnonzero(counts)
    means = np.bincount(period_of, left)[used] / counts[used]
    noise = np.mean((errors / search.sigma) ** 2) / counts[used]
    excess = float((np.diff(means) ** 2 - noise[1:] - noise[:-1]).sum())
    # The means of a random walk over neighbouring periods differ by two thirds of its variance.
    elapsed = float((np.diff(used) - 1 / 3).sum()) * (end - start) / periods
    return Drift(time, start, end, max(excess, 0) / elapsed / weight)
