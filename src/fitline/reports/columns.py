"""The data part of a page: a card for each column, their tables, and how they move together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from fitline import plots
from fitline.data.blocks import Kind
from fitline.design.formula.syntax import column_names
from fitline.exploration.columns import ColumnSummary, Distribution
from fitline.exploration.describing import describe
from fitline.exploration.printing import column_sections, ranking_table, spread_cells
from fitline.exploration.result import Exploration
from fitline.model.fit import Fit
from fitline.plots.categories import MOST_CATEGORIES
from fitline.reports.figures import SMALL, WIDE, Picture
from fitline.text.display import Section, Table
from fitline.text.wording import count

_MOST_CARDS, _MOST_SHAPES = 60, 12
# A category shows all its levels if they are few, and otherwise the commonest.
_FEW_LEVELS, _COMMONEST = 12, 5


class Card(NamedTuple):
    """`bars` is a histogram's outline in a box of 100 by 100; `levels` has rows and shares."""

    name: str
    type: str
    remarks: list[str]
    bars: str = ""
    marks: tuple[str, ...] = ()
    levels: tuple[tuple[str, int, float], ...] = ()


@dataclass(frozen=True)
class DataPart:
    found: Exploration
    cards: list[Card]
    tables: list[Section]
    correlations: Table | None
    heatmap: Picture | None


def explore_used(fit: Fit, predictors: list[str]) -> Exploration:
    """The model's own columns, as they are in the table: before any cleaning."""
    state, source = fit.state, fit.study.source
    request, cleaning = state.design.request, state.cleaning
    response = column_names(request.response)
    names = [*response, *predictors, *cleaning.weight_columns]
    kinds = {name: source.kinds[name] for name in names}
    found = describe(
        source, kinds, response[0], fit.study.options.seed, pandas=False, by_category=False
    )
    summaries = dict(found.summaries)
    for name in state.design.column_levels:
        summary, called = summaries[name], cleaning.names.get(name, {})
        levels = {f"{k} ({called[k]})" if k in called else k: n for k, n in summary.levels.items()}
        if levels:
            summaries[name] = replace(
                summary, kind=Kind.LABEL, levels=levels, distribution=None, is_identifier=False
            )
    # Codes that the model takes for categories have no correlation worth showing.
    at = [place for place, name in enumerate(found.numeric) if name not in state.design.levels]
    return replace(
        found,
        summaries=summaries,
        numeric=[found.numeric[place] for place in at],
        pearson=found.pearson[at][:, at],
        ranked=[row for row in found.ranked if row.column not in state.design.levels],
    )


def data_part(found: Exploration) -> DataPart:
    summaries = list(found.summaries.values())
    tables = column_sections(found.n_rows, summaries)[1:]
    heatmap = None
    if len(found.numeric) > 2:
        guide = "Near 1 or −1, two columns rise or fall together; near 0, not in a straight line."
        figure = plots.plot_correlations(found, title=False)
        heatmap = Picture.of(figure, "heatmap", "How the columns move together", guide)
    return DataPart(
        found,
        [_card(summary) for summary in summaries[:_MOST_CARDS]],
        tables,
        ranking_table(found.target, found.ranked) if found.ranked else None,
        heatmap,
    )


def closer_looks(found: Exploration) -> tuple[Picture | None, list[tuple[Picture, Picture]]]:
    """The pair plot, and the first columns' box plots and normal plots."""
    pairs, shapes = None, []
    if len(found.numeric) > 1:
        guide = "Look for bends, clusters and stray dots, which a correlation does not show."
        pairs = Picture.of(plots.plot_pairs(found, title=False), "pairs", "Pair by pair", guide)
    for place, name in enumerate(found.numeric[:_MOST_SHAPES]):
        box = plots.plot_boxes(found, columns=[name], size=(SMALL[0], 1.1), title=False)
        normal = plots.plot_normal(found, columns=[name], size=SMALL, title=False)
        shapes.append(
            (Picture.of(box, f"box{place}", name), Picture.of(normal, f"normal{place}", name))
        )
    return pairs, shapes


def category_pictures(found: Exploration) -> list[Picture]:
    """The target by each of the categories whose levels differ most."""
    pictures = []
    for place, name in enumerate(list(found.by_category)[:MOST_CATEGORIES]):
        figure = plots.plot_by_category(found, columns=name, size=(WIDE[0], None), title=False)
        pictures.append(Picture.of(figure, f"category{place}", f"By {name}"))
    return pictures


def _card(summary: ColumnSummary) -> Card:
    spread, name = summary.distribution, summary.name
    counted = {"missing": summary.missing.total, "unusable": summary.unusable.total}
    remarks = [f"{rows:,} {what}" for what, rows in counted.items() if rows]
    if spread is not None:
        if spread.outliers.total:
            remarks.append(count(spread.outliers.total, "outlier"))
        cells = spread_cells(summary)
        marks = cells["Min"], cells["Median"], cells["Max"]
        return Card(name, summary.type, remarks, _bars(spread), marks)
    if summary.count:
        different = "many" if summary.n_levels is None else f"{summary.n_levels:,}"
        remarks.insert(0, f"{different} different")
    shown = [] if summary.is_identifier else list(summary.levels.items())
    if len(shown) > _FEW_LEVELS:
        shown = shown[:_COMMONEST]
        remarks.insert(1, f"the {_COMMONEST} commonest")
    levels = tuple((level, rows, round(100 * rows / shown[0][1], 1)) for level, rows in shown)
    return Card(name, summary.type, remarks, levels=levels)


def _bars(spread: Distribution) -> str:
    counts = spread.histogram.counts.tolist()
    step, most = 100 / len(counts), max(counts)
    return "".join(
        f"M{(place + 0.06) * step:.2f} 100v-{max(100 * rows / most, 2):.0f}h{0.88 * step:.2f}V100z"
        for place, rows in enumerate(counts)
        if rows
    )
