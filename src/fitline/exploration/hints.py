"""What deserves a look before fitting, in words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fitline.data.blocks import Kind
from fitline.data.reading.options import option
from fitline.data.sources import Source
from fitline.exploration.columns import ColumnSummary
from fitline.exploration.survey import Survey
from fitline.model.learned_cleaning import letter_case_doubt, named_like_identifier
from fitline.numerics.types import Floats
from fitline.text.shortening import brief_listing
from fitline.text.wording import MOST_LISTED, count, listing, printable, quoted

_NEAR_DUPLICATE = 0.95
_FEWEST_ROWS = 10
_MOST_CODES = 10
_MOST_CODED_HINTS = 3
_STRONG_SKEW = 2


def is_identifier(name: str, kind: Kind, survey: Survey, has_ties: bool) -> bool:
    """Text with more labels than half its rows, as in a fit, or whole numbers that name rows."""
    if kind == Kind.LABEL:
        return survey.levels is None or len(survey.levels) > max(2, survey.count / 2)
    if kind == Kind.DATE or not survey.is_whole or not survey.count:
        return False
    low, high = survey.range
    counts_rows = low in (0, 1) and high - low + 1 == survey.count >= _FEWEST_ROWS
    return named_like_identifier(name) or (counts_rows and not has_ties)


def column_hints(source: Source, summary: ColumnSummary, survey: Survey) -> Iterator[str]:
    column, spread = f"Column {quoted(summary.name)}", summary.distribution
    drop = f"leave it out with {option('drop', printable(summary.name))}."
    if survey.unusable.total:
        where = source.name_rows(survey.unusable.positions, survey.unusable.total)
        yield (
            f"{column} has no usable {summary.kind} in {where} "
            f"({', '.join(map(quoted, survey.cells))}). The figures here leave that out, but a "
            "fit will refuse it: fix or empty each cell."
        )
    if not summary.count:
        yield f"{column} is empty: {drop}"
        return
    if summary.n_levels == 1 or (spread and spread.min == spread.max):
        yield f"{column} has one value throughout, so it can explain nothing."
    elif summary.is_identifier and summary.kind == Kind.LABEL:
        yield f"{column} looks like an identifier: most rows have their own label."
    elif summary.is_identifier:
        yield f"{column} looks like an identifier or a row number. If so, {drop}"
    elif summary.kind == Kind.LABEL:
        if doubt := letter_case_doubt(summary.name, sorted(survey.levels or ())):
            yield doubt
    elif _looks_coded(summary):
        return
    elif spread and spread.skew > _STRONG_SKEW and spread.min > 0 and summary.kind == Kind.NUMBER:
        yield f"{column} is positive with a long right tail; log({_term(summary)}) may fit better."


def coded_hints(predictors: Sequence[ColumnSummary]) -> Iterator[str]:
    """A survey may have dozens of such columns, so many share one hint."""
    coded = [own for own in predictors if _looks_coded(own)]
    if len(coded) > _MOST_CODED_HINTS:
        yield (
            f"Columns {brief_listing([quoted(own.name) for own in coded])} each hold only a few "
            "whole numbers. Where these are codes for categories, write the column in C()."
        )
        return
    for own in coded:
        yield (
            f"Column {quoted(own.name)} holds only {listing(sorted(own.levels, key=float))}. "
            f"If these are codes for categories, write C({_term(own)})."
        )


def missing_hints(source: Source, surveys: Mapping[str, Survey]) -> Iterator[str]:
    gaps = [
        f"{printable(name)}: {source.name_rows(found.missing.positions, found.missing.total)}"
        for name, found in surveys.items()
        if found.missing.total and found.count
    ]
    if gaps:
        advice = (
            f"Values are missing in {count(len(gaps), 'column')}. A fit leaves such rows out, "
            f"unless {option('impute', 'median')} fills the predictors."
        )
        lines = [advice, *gaps[:MOST_LISTED]]
        if len(gaps) > MOST_LISTED:
            lines.append(f"and {len(gaps) - MOST_LISTED:,} more")
        yield "\n".join(lines)


def duplicate_hints(
    names: Sequence[str], target: str | None, pearson: Floats, counts: Floats
) -> Iterator[str]:
    # A few rows may be in line by chance.
    close = np.abs(pearson) >= np.where(counts >= _FEWEST_ROWS, _NEAR_DUPLICATE, 0.999)
    pairs = np.argwhere(np.triu(close & (counts > 3), 1))
    pairs = pairs[np.argsort(-np.abs(pearson[tuple(pairs.T)]), kind="stable")]
    for i, j in pairs[:MOST_LISTED]:
        advice = "A fit with both can hardly tell their effects apart."
        if target in (names[i], names[j]):
            advice = "Check that the predictor is not computed from the target."
        yield (
            f"Columns {quoted(names[i])} and {quoted(names[j])} are near-duplicates "
            f"(r = {pearson[i, j]:.3f}). {advice}"
        )
    if len(pairs) > MOST_LISTED:
        yield f"The matrix shows {count(len(pairs) - MOST_LISTED, 'more pair')} of near-duplicates."


def _term(summary: ColumnSummary) -> str:
    return printable(summary.name if summary.name.isidentifier() else f"`{summary.name}`")


def _looks_coded(summary: ColumnSummary) -> bool:
    """Two codes fit the same as numbers and as categories."""
    levels = summary.n_levels or 0
    is_number = summary.kind != Kind.LABEL and not summary.is_identifier
    return is_number and 2 < levels <= _MOST_CODES and summary.count >= 3 * levels
