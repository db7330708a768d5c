"""Testing linear restrictions on a model's coefficients."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.data.tables import keyed_table
from fitline.model.answer import Answer
from fitline.model.inference import estimates
from fitline.model.restrictions import Restriction, restrictions
from fitline.model.state import State
from fitline.numerics.distributions import FTest
from fitline.numerics.types import Floats
from fitline.text.arguments import refuse
from fitline.text.display import (
    Heading,
    Paragraph,
    Section,
    Table,
    degrees,
    number,
    p_statement,
    p_value,
    percent,
)
from fitline.text.errors import FitlineError, Note
from fitline.text.result import Result
from fitline.text.wording import listing, quoted

_FIGURES = ("estimate", "std_err", "lower", "upper")


@dataclass(frozen=True, eq=False, repr=False)
class Hypothesis(Result):
    """The test of one restriction on the coefficients, or of several at once.

    Attributes
    ----------
    hypothesis : list of str
    estimate, std_err, lower, upper : float, or list of float for several
        Of each restriction's left side less its right.
    f, df_num, df_den, p_value : float
        The test that all of them hold.
    """

    hypothesis: list[str]
    estimate: Any
    std_err: Any
    lower: Any
    upper: Any
    f: float
    df_num: int
    df_den: float
    p_value: float
    level: float
    _columns: dict[str, Floats]
    _pandas: bool
    _notes: tuple[Note, ...]

    def table(self) -> Any:
        """One row for each restriction, tested alone."""
        return keyed_table({"hypothesis": self.hypothesis, **self._columns}, pandas=self._pandas)

    def body(self) -> list[Section]:
        level, columns = percent(self.level), self._columns
        header = ["Left less right", "Estimate", "Std. error", f"Lower {level}", f"Upper {level}"]
        shown = [map(number, columns[name]) for name in _FIGURES]
        rows = list(zip(self.hypothesis, *shown, map(p_value, columns["p_value"]), strict=True))
        sections: list[Section] = [Heading("Hypothesis"), Table([*header, "p"], rows)]
        if not math.isnan(self.f):
            lead = "All together: " if len(rows) > 1 else ""
            test = f"F({self.df_num}, {degrees(self.df_den)}) = {number(self.f)}"
            sections.append(Paragraph(f"{lead}{test}, {p_statement(self.p_value)}."))
        return sections


def hypothesis_test(state: State, texts: str | Sequence[str], level: float) -> Hypothesis:
    listed: list[Any] = list(texts) if isinstance(texts, list | tuple) else [texts]
    if not listed or not all(isinstance(text, str) for text in listed):
        refuse("hypothesis", 'text such as "a = b", or a list of them', texts)
    if state.uncertainty.reason is not None:
        raise FitlineError(f"No hypothesis can be tested: {state.uncertainty.reason}.")
    found, estimate = restrictions(listed, state.design.names), state.estimate
    multiples = np.array([restriction.multiples for restriction in found])
    used = np.count_nonzero(multiples, axis=0) > 0
    if unknown := [quoted(state.design.names[at]) for at in estimate.aliased if used[at]]:
        raise FitlineError(f"The data cannot identify {listing(unknown)}. The notes say why.")
    values = multiples[:, used] @ state.coef[used] + [each.constant for each in found]
    matrix = multiples[:, used] @ estimate.reported(np.eye(len(estimate.kept)))[used]
    columns = estimates(state, estimate.with_aliased(matrix), level, values=values)
    independent, test = _independent(found), None
    notes: tuple[Note, ...] = ()
    if not np.isnan(columns["std_err"]).any():
        test = state.uncertainty.wald_test(estimate, matrix[independent], values[independent])
    if test is None:
        test = FTest(math.nan, len(independent), math.nan, math.nan)
        why = "the rows or clusters are too few to show how these estimates vary"
        notes = (Note(f"The test is undefined: {why}.", "remark"),)
    figures: dict[str, Any] = {
        name: columns[name].tolist() if len(found) > 1 else float(columns[name][0])
        for name in _FIGURES
    }
    return Hypothesis(
        hypothesis=[restriction.text for restriction in found],
        **figures,
        f=test.statistic,
        df_num=test.df_num,
        df_den=test.df_den,
        p_value=test.p_value,
        level=level,
        _columns=columns,
        _pandas=state.record.pandas,
        _notes=notes,
    )


def hypothesis_answer(test: Hypothesis) -> Answer:
    """For a command or a report, beside the answers to other questions."""
    sentences = [section.text for section in test.body() if isinstance(section, Paragraph)]
    return Answer(
        "Hypothesis",
        " ".join(["Each estimate is the left side less the right.", *sentences, *test.notes]),
        {"hypothesis": test.hypothesis},
        {name: values for name, values in test._columns.items() if name != "t"},
        test.level,
        test.to_dict(),
    )


def _independent(found: list[Restriction]) -> list[int]:
    """Those that do not follow from earlier ones."""
    whole = np.array([[*each.multiples, each.constant] for each in found])
    whole = whole / np.maximum(np.abs(whole).max(axis=0), 1e-300)
    kept: list[int] = []
    for index, restriction in enumerate(found):
        rows = whole[[*kept, index]]
        if np.linalg.matrix_rank(rows[:, :-1]) > len(kept):
            kept.append(index)
        elif np.linalg.matrix_rank(rows) > len(kept):
            raise FitlineError(f"{quoted(restriction.text)} contradicts the hypotheses before it.")
    return kept
