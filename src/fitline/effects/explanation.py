"""What a model says, in sentences that someone without statistics can repeat."""

from __future__ import annotations

from dataclasses import dataclass, field

from fitline.effects.accuracy import Misses, accuracy_sentence
from fitline.effects.contrasts import inseparable
from fitline.effects.sentences import story_of
from fitline.effects.steps import Claim
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.problem.importance import column_shares
from fitline.text.display import p_statement
from fitline.text.wording import listing, printable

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
        Each column's Shapley share of R², the largest first. Every ranking follows it.
    ranking : str
        Which predictors matter most, or why that cannot be said; empty for a lone predictor.
    caveat : str
    """

    accuracy: str
    effects: dict[str, str]
    importance: dict[str, float]
    ranking: str
    caveat: str
    _claims: dict[str, list[Claim]] = field(default_factory=dict, repr=False, compare=False)

    def sentences(self) -> list[str]:
        return [s for s in (self.accuracy, self.ranking, *self.effects.values(), self.caveat) if s]

    def __str__(self) -> str:
        return "\n".join(map(printable, self.sentences()))


def explain(fit: Fit, misses: Misses) -> Explanation:
    state, shrunk = fit.state, fit.study.options.method.depends_on_basis
    importance = column_shares(fit.problem, state.estimate, state.goodness, shrunk=shrunk)
    told = list(importance)[:MOST_EFFECTS]
    tangled, sample = inseparable(state, told), fit.problem.dataset.sample
    stories = {name: story_of(state, name, sample) for name in told if name not in tangled}
    effects = {name: story.text for name, story in stories.items()}
    caveat = "These are associations, which need not be causes." if effects else ""
    if effects and state.absorbed is not None:
        fixed = [*state.absorbed.sizes, *(["the other predictors"] if len(importance) > 1 else [])]
        caveat = f"Each effect holds {listing(fixed)} fixed. {caveat}"
    elif effects and len(importance) > 1:
        caveat = f"Each effect holds the other predictors fixed. {caveat}"
    return Explanation(
        accuracy=accuracy_sentence(fit, misses),
        effects=effects,
        importance=importance,
        ranking=_ranking(state, importance, tangled),
        caveat=caveat,
        _claims={name: story.claims for name, story in stories.items()},
    )


def _ranking(state: State, importance: dict[str, float], tangled: list[str]) -> str:
    if not importance:
        return f"With no predictor, every row gets the same prediction: the {state.centre()}."
    text, test = "", state.uncertainty.overall
    leaders = [name for name, size in importance.items() if size > max(importance.values()) / 4][:3]
    if len(importance) > 1 and test is not None and test.p_value > 1 - state.record.level:
        text = f"Taken together, the effects could be chance ({p_statement(test.p_value)})."
    elif len(importance) > 1 and leaders:
        verb = (
            "predictors that matter most are" if leaders[1:] else "predictor that matters most is"
        )
        text = f"The {verb} {listing(leaders)}."
    if len(tangled) > 1 and state.absorbed is not None:
        either = listing(tangled, last="or")
        return f"{text} The data cannot show the effect of {either} alone.".strip()
    if len(tangled) > 1:
        return f"{text} The data cannot tell apart the effects of {listing(tangled)}.".strip()
    return f"{text} The data cannot show the effect of {tangled[0]}.".strip() if tangled else text
