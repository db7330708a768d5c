"""Running the passes over a table and putting their figures together."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind, joined_numbers
from fitline.data.sources import Source
from fitline.design.cleaning import Marked
from fitline.exploration.categories import target_by_category
from fitline.exploration.columns import (
    ColumnSummary,
    Distribution,
    FlaggedRows,
    Histogram,
    NormalPlot,
    Shapiro,
)
from fitline.exploration.correlation import pearson_matrix, ranked_correlations
from fitline.exploration.hints import (
    coded_hints,
    column_hints,
    duplicate_hints,
    is_identifier,
    missing_hints,
)
from fitline.exploration.measuring import Measure, Ruler, measure, moments
from fitline.exploration.normality import normal_plot, sampled_shapiro
from fitline.exploration.passes import NumericColumns
from fitline.exploration.result import Exploration
from fitline.exploration.survey import Survey, survey
from fitline.numerics.normality import MOST_VALUES
from fitline.numerics.parallel import map_in_order
from fitline.numerics.quantiles import in_order, quantiles, sorted_quantiles
from fitline.numerics.types import Floats, Integers
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import quoted

_QUARTILES = (0.25, 0.5, 0.75)
_PLOTTED_ROWS = 1000
_SAMPLED_ROWS, _SAMPLED_CELLS = 200_000, 8_000_000
_KEPT_LEVELS = 100


class _Ordered(NamedTuple):
    """What a column shows once it is sorted."""

    quartiles: Floats
    shapiro: Shapiro
    normal_plot: NormalPlot
    has_ties: bool


def describe(
    source: Source,
    kinds: Mapping[str, Kind],
    target: str | None,
    seed: int,
    pandas: bool,
    *,
    by_category: bool = True,
) -> Exploration:
    """`by_category` asks for the target at each level, which takes one more pass."""
    surveyed = survey(source, kinds)
    surveys, kinds, _, objections = surveyed
    if target in objections and kinds.get(target, Kind.LABEL) is Kind.LABEL:
        raise FitlineError(objections[target])
    size = source.row_count()
    if not size:
        raise FitlineError("The table has no rows to explore.")
    if target is not None and not surveys[target].count:
        raise FitlineError(f"The target {quoted(target)} has no values. Name another column.")
    numbers = NumericColumns(source, surveyed, size)
    names, rows = numbers.names, numbers.held
    extremes = [end[1] for n in names for end in (surveys[n].least, surveys[n].greatest)]
    samples = [np.union1d(_drawn(size, _PLOTTED_ROWS, seed), np.array(extremes, np.int64))]
    if rows is None:
        quartiles = quantiles(numbers.column_pass, _QUARTILES)
        samples.append(_drawn(size, min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(names)), seed))
    else:
        ordered = _ordered_columns(rows, names, seed)
        quartiles = [column.quartiles for column in ordered.values()]
    rulers = {n: Ruler.of(surveys[n], found) for n, found in zip(names, quartiles, strict=True)}
    measures = numbers.reduce(partial(measure, rulers, samples), operator.add)
    notes = list(source.notes())
    if rows is None:
        rows = measures.samples[1]
        ordered = _ordered_columns(rows, names, seed)
        text = (
            "The table is too large to rank in memory, so Spearman's correlations come from a "
            f"random sample of {len(samples[1]):,} rows (seed {seed})."
        )
        notes.append(Note(text, "remark"))
    if any(surveys[name].count > ordered[name].shapiro.n for name in names):
        text = (
            f"Shapiro–Wilk tests a random sample of at most {MOST_VALUES:,} values of each column "
            f"(seed {seed})."
        )
        notes.append(Note(text, "remark"))
    summaries, hints = {}, list(objections.values())
    for name, found in surveys.items():
        spread = None
        if name in rulers:
            spread = _distribution(
                source, found, rulers[name], measures.columns[name], ordered[name]
            )
        has_ties = name in ordered and ordered[name].has_ties
        identifier = name != target and is_identifier(name, kinds[name], found, has_ties)
        summaries[name] = _summary(source, name, kinds[name], found, identifier, spread)
        hints += column_hints(source, summaries[name], found)
    pearson, counts = pearson_matrix(measures.pairs), measures.pairs[0]
    hints += coded_hints([own for name, own in summaries.items() if name != target])
    hints += missing_hints(source, surveys)
    hints += duplicate_hints(names, target, pearson, counts)
    ranked = ranked_correlations(names, target, pearson, counts, rows)
    sample = {name: joined_numbers(measures.samples[0], name) for name in names}
    by_level = {}
    if target is not None and by_category and target in rulers:
        by_level = target_by_category(source, surveyed, summaries, target, rulers[target])
    return Exploration(
        size, target, summaries, names, pearson, ranked, by_level, sample, hints, notes, pandas
    )


def _drawn(size: int, most: int, seed: int) -> Integers:
    return np.sort(np.random.default_rng(seed).choice(size, min(size, most), replace=False))


def _ordered_columns(rows: list[Block], names: list[str], seed: int) -> dict[str, _Ordered]:
    def study(name: str) -> _Ordered:
        values = in_order(joined_numbers(rows, name))
        return _Ordered(
            sorted_quantiles(values, _QUARTILES),
            sampled_shapiro(values, seed),
            normal_plot(values),
            bool((values[1:] == values[:-1]).any()),
        )

    return dict(zip(names, map_in_order(study, names), strict=True))


def _rows(source: Source, marked: Marked) -> FlaggedRows:
    return FlaggedRows(marked.total, list(source.row_ids(marked.positions)) if marked.total else [])


def _distribution(
    source: Source, surveyed: Survey, ruler: Ruler, found: Measure, ordered: _Ordered
) -> Distribution:
    mean, std, skew = moments(ruler, found, surveyed.count)
    (low, high), (q1, median, q3) = surveyed.range, ruler.quartiles.tolist()
    return Distribution(
        mean=mean,
        std=std,
        min=low,
        q1=q1,
        median=median,
        q3=q3,
        max=high,
        skew=skew,
        shapiro=ordered.shapiro,
        fences=ruler.fences,
        outliers=_rows(source, found.outliers),
        whiskers=found.whiskers,
        outlier_values=found.outlier_values,
        histogram=Histogram(ruler.edges, found.bins),
        normal_plot=ordered.normal_plot,
    )


def _summary(
    source: Source,
    name: str,
    kind: Kind,
    found: Survey,
    identifier: bool,
    spread: Distribution | None,
) -> ColumnSummary:
    commonest = sorted((found.levels or {}).items(), key=lambda level: (-level[1], level[0]))
    return ColumnSummary(
        name=name,
        kind=kind,
        count=found.count,
        missing=_rows(source, found.missing),
        unusable=_rows(source, found.unusable),
        unusable_cells=list(found.cells),
        is_whole=found.is_whole,
        is_identifier=identifier,
        n_levels=None if found.levels is None else len(found.levels),
        levels=dict(commonest[:_KEPT_LEVELS]),
        distribution=spread,
    )
