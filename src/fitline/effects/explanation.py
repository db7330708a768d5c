"""What a model says, in sentences that someone without statistics can repeat."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import chain

from fitline.data.blocks import Block
from fitline.effects.accuracy import Misses, accuracy_sentence
from fitline.effects.chosen import chosen_pairs, chosen_story, pair_sentence, twins_caveat
from fitline.effects.contrasts import inseparable
from fitline.effects.joint import joint_sentences, only_in_products
from fitline.effects.levels import rare_levels
from fitline.effects.phrases import input_name
from fitline.effects.sentences import story_of
from fitline.effects.steps import LONGEST_STORY, Story
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.problem.importance import column_shares
from fitline.text.display import p_statement
from fitline.text.shortening import brief_listing, renamed, within
from fitline.text.wording import listing, printable

MOST_EFFECTS = 50
_LONGEST_ACCURACY, _LONGEST_RANKING = 240, 200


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
        With absorbed effects, it ends with any difference in differences.
    caveat : str
    pairs : dict of (str, str) to str
        For an automatic model, a sentence for each two inputs that act together, strongest first.
    """

    accuracy: str
    effects: dict[str, str]
    importance: dict[str, float]
    ranking: str
    caveat: str
    pairs: dict[tuple[str, str], str] = field(default_factory=dict)
    _stories: dict[str, Story] = field(default_factory=dict, repr=False, compare=False)

    def sentences(self) -> list[str]:
        effects = *self.effects.values(), *self.pairs.values()
        return [s for s in (self.accuracy, self.ranking, *effects, self.caveat) if s]

    def __str__(self) -> str:
        return "\n".join(map(printable, self.sentences()))


def explain(fit: Fit, misses: Misses) -> Explanation:
    state, shrunk = fit.state, fit.study.options.method.depends_on_basis
    importance = column_shares(fit.problem, state.estimate, state.goodness, shrunk=shrunk)
    told = list(importance)[:MOST_EFFECTS]
    tangled, sample = inseparable(state, told), fit.problem.dataset.sample
    tell = chosen_story if state.is_automatic else story_of
    hidden = [*tangled, *only_in_products(state, told)]
    rare = rare_levels(fit)
    stories = {
        name: _readable_story(state, tell(state, name, sample, rare))
        for name in told
        if name not in hidden
    }
    effects = {name: story.text for name, story in stories.items()}
    joint = joint_sentences(state, hidden, rare)
    pairs = chosen_pairs(state) if state.is_automatic else []
    ranking = _readable(state, _ranking(state, importance, tangled), _LONGEST_RANKING)
    return Explanation(
        accuracy=_readable(state, accuracy_sentence(fit, misses), _LONGEST_ACCURACY),
        effects=effects,
        importance=importance,
        ranking=" ".join([ranking, *(_readable(state, text) for text in joint)]).strip(),
        caveat=_caveat(state, list(importance), sample) if effects or joint else "",
        pairs={pair: _readable(state, pair_sentence(state, *pair, sample)) for pair in pairs},
        _stories=stories,
    )


def _caveat(state: State, columns: list[str], sample: Block) -> str:
    """For a model with some effect to tell. `columns` are its predictors, as ranked."""
    held = ["the other predictors"] if len(columns) > 1 else []
    if state.absorbed is not None:
        held = [*state.absorbed.sizes, *held]
    sentences = ["These are associations, which need not be causes."]
    if held:
        how = "at typical values" if state.is_automatic else "fixed"
        sentences.insert(0, f"Each effect holds {listing(held)} {how}.")
    if state.is_automatic:
        sentences.append(twins_caveat(state, columns[:MOST_EFFECTS], sample))
    return " ".join(sentences).strip()


def _readable(state: State, text: str, most: int = LONGEST_STORY) -> str:
    """With computed categories named in words, and long names shortened in a long sentence."""
    design = state.design
    text = renamed(text, {name: input_name(state, name) for name in design.request.computed})
    return within(text, most, chain(state.cleaning.wanted, *design.levels.values()))


def _readable_story(state: State, story: Story) -> Story:
    parts = tuple(_readable(state, part) for part in story.parts)
    return Story(" ".join(parts), story.claims, parts)


def _ranking(state: State, importance: dict[str, float], tangled: list[str]) -> str:
    if not importance and state.is_automatic:
        return "No column predicts better than chance, so every row gets the same prediction."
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
        either = brief_listing(tangled, last="or")
        return f"{text} The data cannot show the effect of {either} alone.".strip()
    if len(tangled) > 1:
        return f"{text} The data cannot tell apart the effects of {brief_listing(tangled)}.".strip()
    return f"{text} The data cannot show the effect of {tangled[0]}.".strip() if tangled else text
