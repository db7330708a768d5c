"""The questions that a command or a report puts to a fit, as options name them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from fitline.data.reading.names import match_name
from fitline.effects.grid import ReferenceGrid
from fitline.effects.means import adjusted_means
from fitline.effects.pairs import pairwise_differences
from fitline.effects.question import Question, as_list
from fitline.effects.reference import reference_grid
from fitline.effects.slopes import average_slope, slopes_on_grid
from fitline.model.anova import anova_answer
from fitline.model.answer import Answer
from fitline.model.fit import Fit
from fitline.model.hypothesis import hypothesis_answer, hypothesis_test
from fitline.problem.term_space import TermSpace
from fitline.text.arguments import refuse
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted


@dataclass(frozen=True)
class Inquiry:
    """Each of `means`, `pairs` and `slopes` is as "a", "a,b" or "a|b,c", which is a by b and c."""

    means: Sequence[str] = ()
    pairs: Sequence[str] = ()
    slopes: Sequence[str] = ()
    at: Mapping[str, Any] = field(default_factory=dict)
    anova: int | str | None = None
    hypothesis: Sequence[str] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Inquiry:
        known = [own.name for own in fields(cls)]
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() - known:
            raise FitlineError(
                f"There is no question {quoted(name)}. Ask for {listing(known, last='or')}."
            )
        for name in given.keys() - {"at", "anova"}:
            given[name] = as_list(given[name])
        questions = cls(**given)
        if questions.at and not (questions.means or questions.pairs or questions.slopes):
            raise FitlineError("at applies to means, pairs and slopes. Ask for one of them too.")
        return questions

    @property
    def options(self) -> dict[str, Any]:
        """Those that were given."""
        return {own.name: value for own in fields(self) if (value := getattr(self, own.name))}

    def answers(self, fit: Fit, space: TermSpace | None) -> dict[str, list[Answer]]:
        """By the option that asked for them."""
        state, found = fit.state, dict[str, list[Answer]]()
        if self.anova is not None:
            found["anova"] = [anova_answer(fit, space, self.anova)]
        if self.hypothesis:
            test = hypothesis_test(state, self.hypothesis, state.record.level)
            found["hypothesis"] = [hypothesis_answer(test)]
        if self.means or self.pairs or self.slopes:
            found |= self._effects(fit)
        return found

    def _effects(self, fit: Fit) -> dict[str, list[Answer]]:
        level, found = fit.state.record.level, dict[str, list[Answer]]()
        grid = reference_grid(fit)
        for name, answer in (("means", adjusted_means), ("pairs", pairwise_differences)):
            for text in getattr(self, name):
                question = Question.of(grid, *_split(grid, text), self.at)
                found.setdefault(name, []).append(answer(question, level))
        for text in self.slopes:
            columns, by = _split(grid, text)
            for column in columns:
                if by or self.at:
                    slopes = slopes_on_grid(Question.of(grid, None, by, self.at), column, level)
                else:
                    slopes = average_slope(fit, column, level)
                found.setdefault("slopes", []).append(slopes)
        return found


def _split(grid: ReferenceGrid, text: Any) -> tuple[list[str], list[str]]:
    """The columns before and after the bar. A name that holds a bar or a comma stays whole."""
    if not isinstance(text, str):
        refuse("A question", 'text such as "species" or "species|sex"', text)

    def names(listed: str) -> list[str]:
        if match_name(listed, grid.values):
            return [listed]
        found: list[str] = []
        for piece in listed.split(","):
            # A comma within brackets belongs to a term such as cut(x, 3).
            if found and found[-1].count("(") > found[-1].count(")"):
                found[-1] += f",{piece}"
            else:
                found.append(piece.strip())
        return found

    if match_name(text, grid.values) or "|" not in text:
        return names(text), []
    columns, _, by = text.partition("|")
    return names(columns), names(by)
