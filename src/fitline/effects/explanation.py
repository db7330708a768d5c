"""What a model says, in sentences that someone without statistics can repeat."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fitline.design.formula.syntax import column_names, label
from fitline.effects.contrasts import (
    inseparable,
)
from fitline.effects.sentences import effect_sentence, growth, log_base, percentage
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.problem.columns import column_means_and_deviations
from fitline.problem.term_space import TermSpace
from fitline.text.display import p_statement, plain_number
from fitline.text.wording import count, listing, printable

MOST_EFFECTS = 50


@dataclass(frozen=True)
class Explanation:
    """A model in words.

    Attributes
    ----------
    accuracy : str
        How much the model explains, and its typical error.
    effects : dict of str to str
        A sentence for each column with an effect of its own, most important first; at most 50.
    importance : dict of str to float
        For least squares, the share of the variation that is lost without each column; for other
        methods, the size of its standardised coefficients.
    ranking : str
        Which predictors matter most, or why that cannot be said; empty for a lone predictor.
    caveat : str
    """

    accuracy: str
    effects: dict[str, str]
    importance: dict[str, float]
    ranking: str
    caveat: str

    def sentences(self) -> list[str]:
        return [s for s in (self.accuracy, self.ranking, *self.effects.values(), self.caveat) if s]

    def __str__(self) -> str:
        return "\n".join(map(printable, self.sentences()))


def explain(fit: Fit, space: TermSpace | None) -> Explanation:
    state = fit.state
    importance = _importance(fit, space)
    told = list(importance)[:MOST_EFFECTS]
    tangled = inseparable(state, told)
    effects = {name: effect_sentence(state, name) for name in told if name not in tangled}
    caveat = "These are associations, which need not be causes." if effects else ""
    if effects and len(importance) > 1:
        caveat = f"Each effect holds the other predictors fixed. {caveat}"
    return Explanation(
        _accuracy(state), effects, importance, _ranking(state, importance, tangled), caveat
    )


def _ranking(state: State, importance: dict[str, float], tangled: list[str]) -> str:
    if not importance:
        return "With no predictor, every row gets the same prediction: the average."
    if len(tangled) > 1:
        return f"The data cannot tell apart the effects of {listing(tangled)}."
    text, test = "", state.uncertainty.overall
    leaders = [name for name, size in importance.items() if size > max(importance.values()) / 4][:3]
    if len(importance) > 1 and test is not None and test.p_value > 1 - state.record.level:
        text = f"Taken together, the effects could be chance ({p_statement(test.p_value)})."
    elif len(importance) > 1 and leaders:
        verb = (
            "predictors that matter most are" if leaders[1:] else "predictor that matters most is"
        )
        text = f"The {verb} {listing(leaders)}."
    return f"{text} The data cannot show the effect of {tangled[0]}.".strip() if tangled else text


def _importance(fit: Fit, space: TermSpace | None) -> dict[str, float]:
    state = fit.state
    request, goodness = state.design.request, state.goodness
    terms: dict[str, list[int]] = {name: [] for name in request.predictor_columns}
    for index, term in enumerate(request.terms):
        for name in column_names(*term):
            terms[name].append(index)
    total = (goodness.centered if goodness.intercept else goodness.uncentered) or math.inf
    owned = {name: np.isin(state.design.term_of, at) for name, at in terms.items()}
    if space is not None:
        sizes = {name: (space.loss_without(own) / total) ** 2 for name, own in owned.items()}
    else:
        standardized = np.nan_to_num(standardized_coefficients(fit))
        sizes = {name: float(np.linalg.norm(standardized[own])) for name, own in owned.items()}
    return dict(sorted(sizes.items(), key=lambda item: -item[1]))


def standardized_coefficients(fit: Fit) -> np.ndarray:
    """Each coefficient in deviations of the response per deviation of its column."""
    goodness = fit.state.goodness
    deviations = column_means_and_deviations(fit.problem)[1]
    return (
        fit.state.coef
        * deviations
        * math.sqrt(goodness.total_weight)
        / (goodness.centered or np.nan)
    )


def _accuracy(state: State) -> str:
    goodness, response = state.goodness, state.design.request.response
    name, test = label(response), state.record.metrics.get("test")
    if goodness.constant_response:
        return f"{name} never varies, so there is nothing to explain."
    if goodness.exact:
        return f"The model passes through every row, so it shows nothing of its error on {name}."
    error = goodness.residual / math.sqrt(goodness.total_weight)
    error *= math.sqrt(goodness.n_obs / (goodness.df_resid or goodness.n_obs))
    share, where = goodness.explained(centered=True), "A"
    if test and not math.isnan(test["r_squared"]):
        error, share = test["rmse"], test["r_squared"]
        where = f"On {count(int(test['n_obs']), 'held-out row')}, a"
    base = log_base(response)
    size = plain_number(error, 2) if base is None else percentage(abs(growth(error * base)), 2)
    typical = f"{where} prediction is typically off by about {size}"
    if not share > 0.005:
        return f"{typical}: no better than guessing the average {name}."
    shown = "over 99%" if share > 0.994 else f"{share:.0%}"
    return f"{typical}, and the model accounts for {shown} of the variation in {name}."
