"""Every difference between two adjusted means, with Tukey's adjustment."""

from __future__ import annotations

import math
from functools import partial
from itertools import combinations, groupby

import numpy as np

from fitline.effects.grid import MOST_ENTRIES
from fitline.effects.means import scale_column
from fitline.effects.question import Question, as_text
from fitline.model.answer import Answer, row_notes
from fitline.model.inference import estimates_with_offset, rows_with_offset
from fitline.model.reported import linearized_means, reported_name
from fitline.numerics.studentized_range import range_quantile, range_tail
from fitline.numerics.types import Floats, Integers
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, printable

_MOST_PAIRS = 50_000


def pairwise_differences(question: Question, level: float) -> Answer:
    """On the reported scale: the earlier level less the later, as in emmeans."""
    state = question.grid.state
    question.check_compares()
    first, second, family = _pairs(question).T
    means, doubts = question.matrix(partial(rows_with_offset, state.design)), question.doubts()
    if state.is_automatic:
        means = linearized_means(state, means)
    pieces, notes = [], []
    step = max(1, MOST_ENTRIES // means.shape[1])
    for start in range(0, len(first), step):
        left, right = first[start : start + step], second[start : start + step]
        with np.errstate(invalid="ignore"):
            matrix = means[left] - means[right]
        pieces.append(estimates_with_offset(state, matrix, level))
        either = [doubts[i] or doubts[j] for i, j in zip(left, right, strict=True)]
        notes += row_notes(state, matrix, pieces[-1], either)
    found = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    _adjust(found, family, level)

    labels, compared = question.labels(), question.compared[::-1]
    names = [_name([labels[n][row] for n in compared]) for row in range(len(question.rows))]
    contrasts = [f"{names[i]} - {names[j]}" for i, j in zip(first, second, strict=True)]
    within = {name: [labels[name][row] for row in first] for name in question.within}
    scale, caption = reported_name(state), ""
    if np.bincount(family).max() > 1 and state.uncertainty.root is not None:
        each = f", separately for each {listing(question.within)}" if within else ""
        what = "Intervals" if state.uncertainty.reason else "Intervals and p"
        caption = f"{what} allow for the number of pairs by Tukey's method{each}."
    figures = ("estimate", "std_err", "df", "lower", "upper", "p_value")
    return Answer(
        f"Differences in {state.predicted(scale)} between levels of {listing(compared)}",
        f"{question.held()} {caption}".strip(),
        {"pair" if "contrast" in within else "contrast": contrasts, **within},
        {name: found[name] for name in figures}
        | scale_column(state, scale, len(notes))
        | {"note": notes},
        level,
    )


def _pairs(question: Question) -> Integers:
    """A row for each pair: the places of its two means, and the number of its family."""
    runs = groupby(range(len(question.rows)), lambda at: question.rows[at][: len(question.within)])
    families = [list(rows) for _, rows in runs]
    total = sum(math.comb(len(rows), 2) for rows in families)
    compared = listing([printable(name) for name in question.compared])
    if not total:
        raise FitlineError(
            f"There is only one value of {compared} to compare. Give two or more in at, or ask "
            "for the slope of a number."
        )
    if total > _MOST_PAIRS:
        raise FitlineError(
            f"The levels of {compared} make {total:,} pairs, and {_MOST_PAIRS:,} is the most. "
            "Choose some levels with at."
        )
    return np.array(
        [(*pair, index) for index, rows in enumerate(families) for pair in combinations(rows, 2)]
    )


def _adjust(found: dict[str, Floats], family: Integers, level: float) -> None:
    """As in emmeans, a family counts all its means, even those that cannot be estimated."""
    tested = ~np.isnan(found["std_err"])
    sizes = np.bincount(family)[family]
    for size in np.unique(sizes[tested & (sizes > 1)]).tolist():
        rows, means = tested & (sizes == size), (1 + math.isqrt(1 + 8 * size)) // 2
        df, estimate = found["df"][rows], found["estimate"][rows]
        if not np.isnan(t := found["t"][rows]).all():
            found["p_value"][rows] = range_tail(math.sqrt(2) * np.abs(t), means, df)
        margin = found["std_err"][rows] * range_quantile(level, means, df) / math.sqrt(2)
        found["lower"][rows], found["upper"][rows] = estimate - margin, estimate + margin


def _name(values: list[float | str]) -> str:
    text = " ".join(map(as_text, values))
    return f"({text})" if " - " in text or text.startswith("-") else text
