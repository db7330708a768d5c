"""The findings in words, and the tables as Excel's Analysis ToolPak lays them out."""

from __future__ import annotations

import math
from typing import Any

from fitline import __version__
from fitline.checks.examination import Examination
from fitline.model.state import State
from fitline.model.summary import (
    describe_fit,
    equation_text,
    has_short_equation,
    kept_first,
    ranked_choices,
    statistics_table,
)
from fitline.reports.content import Edition, effects_in, title_of, trust_in
from fitline.reports.text import verdict
from fitline.reports.workbook.rows import cut_short
from fitline.reports.workbook.sheets import Cell, Worksheet, width_for
from fitline.text.display import percent

_TEXT_WIDTH, _TITLE_WIDTH = 92, 62
_LONGEST_EQUATION = 1500
_OF_MEANS = {"R Square": "r_squared", "MAE": "mae", "MSE": "mse", "RMSE": "rmse"}
_OF_QUANTILES = {"Pinball Loss": "pinball_loss", "Share Below": "share_below"}


def write_summary(
    sheet: Worksheet, examination: Examination, command: str, edition: Edition
) -> None:
    state, explanation, trust = (
        examination.fit.state,
        examination.explanation,
        trust_in(examination),
    )
    sheet.lay_out([_TEXT_WIDTH, 3], ruled=False)
    sheet.grid.set_landscape()

    def say(text: str, style: str = "") -> None:
        # Set heights keep the charts beside the text where they were put, in every viewer.
        lines = sum(
            len(line) // (_TEXT_WIDTH + (-8 if style else 4)) + 1 for line in text.split("\n")
        )
        sheet.grid.set_row(sheet.rows, min(409, 15 * lines + 4))
        sheet.add(text, style=f"wrap {style}")

    def section(heading: str, *texts: str, style: str = "") -> None:
        if any(texts):
            sheet.add()
            sheet.add(heading, style="heading")
            for text in filter(None, texts):
                say(text, style)

    title = edition.title or title_of(examination)
    sheet.grid.set_row(0, 6 + 22 * (1 + len(title) // _TITLE_WIDTH))
    sheet.add(title, style="title wrap")
    say(f"{state.record.formula}   ·   {describe_fit(state)}", "quiet")
    section("How well it predicts", explanation.accuracy)
    found = effects_in(examination)
    effects = *found.sentences.values(), *explanation.pairs.values(), found.dropped
    section("What was found", found.headline, *effects, *found.dependencies, explanation.caveat)
    section(f"Whether to trust it: {trust.headline.lower()}", verdict(examination))
    for finding in examination.findings:
        say(f"{finding.severity.title()}: {finding.plain}\n{finding}")
        if remedy := edition.remedy(examination, finding):
            say(remedy, "code")
    section("Notes", cut_short(state), *(note.text for note in state.record.notes))
    is_readable = not state.is_automatic or has_short_equation(state)
    if is_readable and len(equation := equation_text(state)) <= _LONGEST_EQUATION:
        section("Equation", equation, style="code")
    section(f"To reproduce this with fitline {__version__}", command, style="code")


def write_regression(sheet: Worksheet, examination: Examination) -> None:
    """For least squares, every figure is in the cell where the ToolPak puts it."""
    state = examination.fit.state
    goodness, uncertainty = state.goodness, state.uncertainty
    sheet.lay_out([width_for(state.design.names, 22), *[15] * 7], ruled=False)
    sheet.grid.set_landscape()
    sheet.add("SUMMARY OUTPUT", style="bold")
    sheet.add()
    r_squared = goodness.r_squared
    statistics = [
        ["Multiple R", math.sqrt(r_squared) if r_squared >= 0 else math.nan],
        ["R Square", r_squared],
        ["Adjusted R Square", goodness.adj_r_squared],
        ["Standard Error", goodness.sigma],
        ["Observations", goodness.n_obs],
    ]
    if goodness.absorbs:
        statistics.insert(3, ["Within R Square", goodness.within_r_squared])
    if state.quantile is not None:
        figures = {"Quantile": "quantile", "Pseudo R Square": "pseudo_r_squared", **_OF_QUANTILES}
        statistics[:-1] = [[name, state.method.details[key]] for name, key in figures.items()]
    _table(sheet, ["Regression Statistics", None], statistics)
    if goodness.df_resid is not None:
        sheet.add("ANOVA", style="bold")
        _table(sheet, [None, "df", "SS", "MS", "F", "Significance F"], _anova(state))
    level, scaled = state.record.level, state.record.scaled_coef
    columns: list[Any] = [c.tolist() for c in state.coefficient_columns(level).values()]
    columns[0] = [Cell("not estimable", "right") if math.isnan(x) else x for x in columns[0]]
    header = [None, "Coefficients", "Standard Error", "t Stat", "P-value"]
    header += [f"Lower {percent(level)}", f"Upper {percent(level)}"]
    if uncertainty.freedom is not None:
        header.append("df")
    if scaled is not None:
        header, columns = [*header, f"Scaled ({state.record.scale})"], [*columns, scaled.tolist()]
    rows = list(zip(state.design.names, *columns, strict=True))
    _table(sheet, header, [rows[at] for at in kept_first(state)])
    _write_metrics(sheet, state)
    sheet.add(describe_fit(state), style="quiet")
    if uncertainty.reason:
        sheet.add(f"A dash is undefined: {uncertainty.reason}.", style="quiet")
    elif uncertainty.cov != "classical" and goodness.df_resid is not None:
        sheet.add("F is the Wald test with those errors, not the ratio of the MS.", style="quiet")
    if goodness.absorbs:
        sheet.add("The ANOVA is of the variation that the absorbed effects leave.", style="quiet")
    if not goodness.is_centred and state.quantile is None:
        sheet.add("With no intercept, R Square and the total are about zero.", style="quiet")


def write_choices(sheet: Worksheet, examination: Examination) -> None:
    """For a model that found its own terms, in place of the coefficients."""
    state, ranking = examination.fit.state, list(examination.explanation.importance)
    choices, statistics = ranked_choices(state, ranking), statistics_table(state).rows
    rows = [[choice[key] for key in ("column", "form", "why")] for choice in choices]
    sheet.lay_out([width_for([row[0] for row in (*rows, *statistics)], 22), 28, 58], ruled=False)
    sheet.grid.set_landscape()
    sheet.add("Column", "Enters as", "Why", style="header")
    for row in (*rows, (), *statistics, ()):
        sheet.add(*row)
    _write_metrics(sheet, state)
    sheet.add(describe_fit(state), style="quiet")


def _write_metrics(sheet: Worksheet, state: State) -> None:
    if metrics := state.record.metrics:
        titles = _OF_MEANS if state.quantile is None else _OF_QUANTILES
        keys = ("n_obs", *titles.values())
        rows = [[name.title(), *(found[key] for key in keys)] for name, found in metrics.items()]
        _table(sheet, [None, "Observations", *titles], rows)


def _anova(state: State) -> list[list[Any]]:
    goodness, test = state.goodness, state.uncertainty.overall
    length = goodness.centered if goodness.intercept else goodness.uncentered
    if goodness.within is not None:
        length = goodness.within
    total, residual = length * length, goodness.residual * goodness.residual
    df, df_resid = len(state.estimate.kept) - goodness.intercept, goodness.df_resid or 0
    explained = max(total - residual, 0.0) if df else 0.0
    tested = (math.nan, math.nan) if test is None else (test.statistic, test.p_value)
    return [
        ["Regression", df, explained, explained / (df or math.nan), *tested],
        ["Residual", df_resid, residual, residual / (df_resid or math.nan), None, None],
        ["Total", df + df_resid, total, None, None, None],
    ]


def rounded(value: Any) -> Any:
    """Shown to about six digits; the cell holds them all."""
    if not isinstance(value, float) or value == 0 or not math.isfinite(value):
        return value
    magnitude = math.floor(math.log10(abs(value)))
    decimals = "0." + "0" * max(1, 5 - magnitude)
    return Cell(value, decimals if -5 < magnitude < 11 else "0.0000E+00")


def _table(sheet: Worksheet, header: list[Any], rows: list[Any]) -> None:
    sheet.add(header[0], *(Cell(title, "right") for title in header[1:]), style="toolpak")
    for place, row in enumerate(rows, start=1):
        sheet.add(*map(rounded, row), style="last" if place == len(rows) else "")
    sheet.add()
