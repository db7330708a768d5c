"""How far off a prediction typically is, by the most honest figure at hand."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Kind
from fitline.design.formula.syntax import column_names
from fitline.effects.phrases import growth, log_base, own_name, percentage, told_name
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.text.display import plain_number
from fitline.text.wording import count, listing

_MEDIAN_PER_SCALE = 0.6745
# Weights that make some errors this many times others leave no one error typical.
_UNEVEN = 3.0


class Misses(NamedTuple):
    """What the rows showed, if they were read again, as errors times the root of their weight.

    `left_out` is the root mean square of leave-one-out errors; `tested` are random test rows'.
    """

    left_out: float | None
    tested: Floats | None


class _Typical(NamedTuple):
    """The error of a row of weight 1, and the rows that showed it, if they were held out."""

    error: float
    where: str = ""
    is_median: bool = False


def explained_share(state: State) -> float:
    """R² about the mean: of held-out rows, if there are any. For a quantile, the pseudo-R²."""
    if state.quantile is not None:
        share = state.method.details["pseudo_r_squared"]
        return math.nan if share is None else float(share)
    share = state.record.metrics.get("test", {}).get("r_squared", math.nan)
    if math.isnan(share) and (left_out := state.method.details.get("left_out")):
        return math.nan if left_out["r_squared"] is None else left_out["r_squared"]
    return state.goodness.explained(centered=True) if math.isnan(share) else share


def accuracy_sentence(fit: Fit, misses: Misses) -> str:
    state = fit.state
    goodness, name = state.goodness, told_name(state)
    if offsets := column_names(*state.design.request.offsets):
        name += f" given {listing(offsets)}"
    if goodness.constant_response:
        return f"{name} never varies, so there is nothing to explain."
    if goodness.exact:
        return f"The model passes through every row, so it shows nothing of its error on {name}."
    if state.quantile is not None:
        return _quantile_sentence(state, name)
    if state.is_automatic:
        return _beside_least_squares(state, name)
    typical, share = _median_error(fit, misses) or _rms_error(fit, misses), explained_share(state)
    opening = f"{typical.where}, a" if typical.where else "A"
    text = f"{opening} prediction is typically off by {_amount(fit, typical.error)}"
    accounts = _accounts(share, name)
    if log_base(state.design.request.response) is not None:
        accounts += ", on a percentage scale"
    if state.absorbed is not None:
        within, groups = f"{goodness.within_r_squared:.0%}", listing(list(state.absorbed.sizes))
        accounts += f". That counts {groups}; the other columns explain {within} of what is left"
    if typical.is_median:
        if share > 0.005:
            return f"{text} (the median error), and {accounts}."
        return f"{text} (the median error). Counting the largest errors too, R² is not above zero."
    useless = f"{text}: no better than guessing the average {name.removeprefix('the ')}"
    if not share > 0.005:
        return f"{useless}."
    if not typical.where or _tested_rows(state):
        return f"{text}, and {accounts}."
    guess = goodness.centered * math.sqrt(goodness.n_obs) / (goodness.n_obs - 1)
    if typical.error >= guess:
        return f"{useless}, though in the rows fitted {accounts}."
    return f"{text}. In the rows fitted, {accounts}."


def _quantile_sentence(state: State, name: str) -> str:
    """A quantile is judged by the share of rows below it, and by the pinball loss."""
    details, centre, share = state.method.details, state.centre(), explained_share(state)
    whole = "the rows fitted" if state.cleaning.weights is None else "the rows' weight"
    text = f"The model predicts the {centre} of {name}: {_about(details['share_below'])} of {whole}"
    text += " lie below it" if state.cleaning.weights is None else " lies below it"
    if details["share_on"] >= 0.005:
        text += f" and {_about(details['share_on'])} on it"
    if (test := state.record.metrics.get("test")) and test["n_obs"]:
        rows = count(int(test["n_obs"]), "held-out row")
        text += f". Of {rows}, {_about(test['share_below'])} lie below"
    if not state.design.request.terms:
        return f"{text}."
    if not share > 0.005:
        return f"{text}. It fits no better than one {centre} for all rows."
    less = f"{_share(share)} less than with one {centre} for all"
    return f"{text}. In the rows fitted, its error is {less}."


def _about(share: float) -> str:
    return percentage(share, 2 if share < 0.985 else 4)


def _share(share: float) -> str:
    return "over 99%" if share > 0.994 else f"{share:.0%}"


def _accounts(share: float, name: str) -> str:
    return f"the model accounts for {_share(share)} of the variation in {name}"


def _beside_least_squares(state: State, name: str) -> str:
    """For a model that found its own terms, and measured its errors as it did so."""
    left_out, share = state.method.details["left_out"], explained_share(state)
    tested, plain = _tested_rows(state), left_out["least_squares_rmse"]
    error = state.record.metrics["test"]["rmse"] if tested else left_out["rmse"]
    days = _unit(state)
    text = f"{tested or 'On rows left out of the fit'}, a prediction is typically off by "
    text += f"about {_roughly(error)}{days}"
    if not share > 0.005:
        return f"{text}: no better than guessing the average {name}."
    text += f", and {_accounts(share, name)}."
    if not plain:
        return text
    own, other = _roughly(left_out["rmse"]), _roughly(plain)
    if tested:
        both = f"it is off by {own} and a plain straight-line fit by {other}"
        return f"{text} On training rows left out in turn, {both}."
    if own == other:
        return f"{text} A plain straight-line fit does about as well."
    return f"{text} A plain straight-line fit is off by about {other}{days}."


def _roughly(error: float) -> str:
    return plain_number(float(f"{error:.2g}"), 2)


def _tested_rows(state: State) -> str:
    test = state.record.metrics.get("test")
    if not test or math.isnan(test["r_squared"]):
        return ""
    return f"On {count(int(test['n_obs']), 'held-out row')}"


def _median_error(fit: Fit, misses: Misses) -> _Typical | None:
    """A fit that discounts outliers is not judged by squares, which they would decide."""
    scale = fit.solution.residual_scale
    if scale is None or fit.study.options.method.resists != "outliers":
        return None
    if misses.tested is not None and (where := _tested_rows(fit.state)):
        return _Typical(float(np.median(np.abs(misses.tested))), where, is_median=True)
    return _Typical(_MEDIAN_PER_SCALE * scale, is_median=True)


def _rms_error(fit: Fit, misses: Misses) -> _Typical:
    state, goodness = fit.state, fit.state.goodness
    root_weight = math.sqrt(goodness.total_weight / goodness.n_obs)
    if where := _tested_rows(state):
        if misses.tested is not None and _uneven_weights(fit):
            # The test rows' mean weight may be far from the training rows'.
            return _Typical(math.hypot(*misses.tested) / math.sqrt(len(misses.tested)), where)
        return _Typical(state.record.metrics["test"]["rmse"] * root_weight, where)
    if math.isfinite(validated := getattr(fit.selection, "chosen_rmse", math.nan)):
        return _Typical(validated * root_weight, "In cross-validation")
    if misses.left_out is not None:
        return _Typical(misses.left_out, "For a row left out of the fit")
    return _Typical(goodness.residual / math.sqrt(goodness.df_resid or goodness.n_obs))


def _uneven_weights(fit: Fit) -> tuple[float, float] | None:
    """The least and the greatest weight, if they say that errors differ greatly."""
    name = fit.state.cleaning.weights
    if name is None:
        return None
    weights = fit.problem.dataset.sample.numbers(name)
    least, greatest = fit.problem.row_counts.ranges.get(name, (weights.min(), weights.max()))
    return (least, greatest) if greatest > _UNEVEN**2 * least > 0 else None


def _amount(fit: Fit, error: float) -> str:
    goodness, base = fit.state.goodness, log_base(fit.state.design.request.response)

    def at(weight: float) -> str:
        size = error / math.sqrt(weight)
        return plain_number(size, 2) if base is None else percentage(growth(size * base), 2)

    if weights := _uneven_weights(fit):
        least, greatest = weights
        return f"between {at(greatest)} at the greatest weight and {at(least)} at the least"
    return f"about {at(goodness.total_weight / goodness.n_obs)}{_unit(fit.state)}"


def _unit(state: State) -> str:
    """What an error counts, where a reader might take it for something else."""
    name = told_name(state)
    if name != own_name(state):
        return f" in {name}"
    return " days" if state.cleaning.wanted.get(name) == Kind.DATE else ""
