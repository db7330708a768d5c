"""The plots of a fitted model, by kind."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fitline.checks.examination import Examination
from fitline.checks.findings import TOO_MANY_LEVELS
from fitline.fitting.lines import Line
from fitline.model.forecast import why_no_forecast
from fitline.plots.accuracy import draw_actual
from fitline.plots.coefficients import MOST_TERMS, Bars, draw_coefficients
from fitline.plots.curves import draw_effect, draw_fit
from fitline.plots.forecast import draw_forecast
from fitline.plots.importance import draw_importance, leading_columns
from fitline.plots.pairs import draw_pair
from fitline.plots.residuals import ResidualPlots
from fitline.plots.rows import rows_height
from fitline.plots.sheet import (
    LARGE,
    MEDIUM,
    Look,
    PlotSheet,
    Where,
    asked_width,
    chosen_columns,
    expect,
    grid_size,
)
from fitline.plots.subject import (
    Subject,
    fit_columns,
    predictors_of,
    slope_count,
)
from fitline.text.arguments import choose
from fitline.text.errors import FitlineError
from fitline.text.wording import listing

DIAGNOSTICS = ("residuals", "qq", "scale_location", "leverage")
_OTHERS = ("importance", "coefficients", "effects", "pairs", "forecast")
_KINDS = ("overview", "fit", "actual", "diagnostics", *DIAGNOSTICS, *_OTHERS)
_MOST_EFFECTS = 12


def plot_analysis(
    analysis: Examination,
    kind: str = "overview",
    ax: Where = None,
    *,
    new: Any = None,
    columns: str | list[str] | None = None,
    drops: bool | None = None,
    standardized: bool = True,
    **look: Unpack[Look],
) -> Figure:
    """Draw a fit or its checks. `Analysis.plot` is the same.

    Parameters
    ----------
    analysis : Analysis
    kind : str, default "overview"
        "fit" is the data with the line or curve and its bands; "actual" is predicted against
        actual; "residuals", "qq", "scale_location" and "leverage" are the four "diagnostics";
        "importance" has the strongest columns' shares of R²;
        "coefficients" has the effects that the sentences tell, side by side with their intervals;
        "effects" has each predictor's partial effect; "pairs" has the inputs that an automatic
        model found to act together; "forecast" has the series, the fit and the next steps.
        "overview" is the four that say most about this model.
    ax : Axes or sequence of Axes, optional
        Where to draw, one for each panel. An overview on one `Axes` is its first panel.
    new : table, optional
        Rows whose predictions to mark, in "overview", "fit" or "actual". With one predictor,
        also a value or a sequence of values.
    columns : str or list of str, optional
        The predictors for "effects". By default the twelve strongest. For "pairs", one input or
        several, whose pairs to draw.
    drops : bool, optional
        Whether "fit" joins each point to the curve. By default, for up to 100 rows.
    standardized : bool, default True
        False draws in "coefficients" the table's coefficients, in their own units.
    size : (float, float), optional
        One panel's width and height, in inches.
    title : bool or str, default True

    Returns
    -------
    matplotlib.figure.Figure
    """
    examination, kind = _examination_of(analysis), choose("kind", kind, _KINDS)
    if reason := _why_not(examination, kind):
        raise FitlineError(f"There is no {kind!r} plot of this model: {reason}.")
    kinds = _panels(examination, kind)
    if new is not None and not {"fit", "actual"} & {*kinds}:
        raise FitlineError("New predictions are marked in the kinds overview, fit and actual.")
    if kind == "effects":
        return _plot_effects(examination, columns, ax, look)
    if kind == "pairs":
        return _plot_pairs(examination, columns, ax, look)
    if columns is not None:
        raise FitlineError('The option columns belongs to the kind "effects".')
    if not standardized and examination.fit.state.is_automatic:
        raise FitlineError(
            "An automatic model's coefficients mean little one by one. Leave out standardized."
        )
    if kind == "overview" and isinstance(ax, Axes):
        kinds = kinds[:1]
    size = MEDIUM if len(kinds) > 1 else LARGE
    if "coefficients" in kinds:
        bars = Bars.of_effects(examination) if standardized else Bars.of_coefficients(examination)
    if kind in ("coefficients", "importance"):
        names = leading_columns(examination) if kind == "importance" else bars.names[:MOST_TERMS]
        size = size[0], rows_height(names, asked_width(look, size[0]))
    sheet, subject = PlotSheet(ax, look, size, len(kinds)), Subject.of(examination)
    residual_plots = ResidualPlots(sheet, subject, examination)
    for panel, each in zip(sheet.panels, kinds, strict=True):
        if each == "fit":
            draw_fit(sheet, panel, subject, new, drops)
        elif each == "actual":
            draw_actual(sheet, panel, subject, None if "fit" in kinds else new)
        elif each == "coefficients":
            draw_coefficients(sheet, panel, subject, bars)
        elif each == "importance":
            draw_importance(sheet, panel, examination)
        elif each == "forecast":
            draw_forecast(sheet, panel, subject, examination)
        else:
            getattr(residual_plots, each)(panel)
    return sheet.finish()


def plot_line(
    line: Line,
    x: Any = (),
    y: Any = (),
    ax: Where = None,
    *,
    new: Any = None,
    drops: bool | None = None,
    **look: Unpack[Look],
) -> Figure:
    """Draw a line or a polynomial with its bands, through its points.

    Parameters
    ----------
    line : Line
        From `fitline.line`.
    x, y : sequences of numbers, optional
        The points, which a `Line` does not keep.
    ax, new, drops, size, title : optional
        As in `plot_analysis`.
    """
    expect(line, Line, "fitline.line")
    subject, sheet = Subject.of_line(line, x, y), PlotSheet(ax, look)
    draw_fit(sheet, sheet.panel, subject, new, drops)
    return sheet.finish()


def kinds_of(analysis: Examination) -> list[str]:
    """The kinds of `plot_analysis` that apply to a model."""
    return [kind for kind in _KINDS if not _why_not(_examination_of(analysis), kind)]


def strongest_predictors(analysis: Examination) -> list[str]:
    """The predictor columns, in order of their Shapley shares of R²."""
    return list(_examination_of(analysis).explanation.importance)


def _examination_of(analysis: Any) -> Examination:
    examination: Examination = getattr(analysis, "_examination", analysis)
    expect(examination, Examination, "fitline.analyze")
    return examination


def _why_not(examination: Examination, kind: str) -> str | None:
    state = examination.fit.state
    if kind in ("fit", "importance", "coefficients", "effects") and not slope_count(state):
        return "it has no predictor"
    if kind == "importance" and not leading_columns(examination):
        return "its columns explain nothing"
    if kind == "pairs" and not examination.explanation.pairs:
        return "it is not an automatic model that found a pair"
    if kind == "fit" and state.absorbed is not None:
        return 'each absorbed level has a line of its own. Ask for "effects" or "actual"'
    if kind == "fit" and fit_columns(state) is None:
        return 'it has too many predictors for one picture. Ask for "effects" or "actual"'
    if kind in DIAGNOSTICS[1:] and (reason := state.goodness.why_no_inference):
        return reason
    if kind in DIAGNOSTICS[1:] and state.quantile is not None:
        return "the fit of a quantile assumes nothing of the residuals' shape or spread"
    if kind == "forecast":
        return why_no_forecast(state)
    if kind == "leverage" and not examination.shared.has_leverage:
        return TOO_MANY_LEVELS if state.absorbed else "only a least-squares fit has leverages"
    return None


def _panels(examination: Examination, kind: str) -> list[str]:
    wanted: tuple[str, ...]
    if kind != "overview":
        wanted = DIAGNOSTICS if kind == "diagnostics" else (kind,)
    elif _why_not(examination, "fit"):
        wanted = ("actual", "coefficients", *DIAGNOSTICS)
    elif examination.fit.study.held_out is None:
        wanted = ("fit", "residuals", "qq", "leverage", "scale_location")
    else:
        wanted = ("fit", "actual", "residuals", "qq", "leverage", "scale_location")
    return [each for each in wanted if not _why_not(examination, each)][:4]


def _plot_pairs(
    examination: Examination, columns: str | list[str] | None, ax: Where, look: Look
) -> Figure:
    subject, pairs = replace(Subject.of(examination), apart=True), [*examination.explanation.pairs]
    if columns is not None:
        known = list(dict.fromkeys(name for pair in pairs for name in pair))
        names = set(chosen_columns(columns, known, "input of a pair"))
        pairs = [pair for pair in pairs if names.issuperset(pair) or names < set(pair)]
        if not pairs:
            raise FitlineError("The model has no pair of those columns. Leave out columns.")
    drawn = pairs[:_MOST_EFFECTS]
    sheet = PlotSheet(ax, look, grid_size(len(drawn)), len(drawn))
    if len(drawn) < len(pairs):
        sheet.note(f"Shows the {len(drawn)} strongest of {len(pairs)} pairs.")
    for panel, pair in zip(sheet.panels, drawn, strict=True):
        draw_pair(sheet, panel, subject, *pair, examination.fit.problem.dataset.sample)
    return sheet.finish()


def _plot_effects(
    examination: Examination, columns: str | list[str] | None, ax: Where, look: Look
) -> Figure:
    subject = replace(Subject.of(examination), apart=True)
    request, predictors = subject.state.design.request, predictors_of(subject.state)
    if columns is None:
        names = strongest_predictors(examination)[:_MOST_EFFECTS]
    else:
        names = chosen_columns(columns, [*predictors, *request.computed], "predictor")
    inputs = []
    for name in names:
        own = request.inputs_from(name)
        # One that is asked for by name comes without the categories computed from it.
        inputs += [name] if columns is not None and name in own else own
    sheet = PlotSheet(ax, look, grid_size(len(inputs)), len(inputs))
    if columns is None and len(predictors) > 1:
        sheet.note("Other predictors are held at typical values; dots are partial residuals.")
        if subject.has_intervals and subject.state.absorbed is None:
            sheet.note(f"Bands are {subject.level} confidence intervals.")
        if len(names) < len(predictors):
            sheet.note(f"Shows the {len(names)} strongest of {len(predictors):,} predictors.")
    if subject.state.absorbed is not None:
        sheet.note(f"With the effects of {listing(list(subject.state.absorbed.sizes))} taken out.")
        sheet.note(f"Bands are {subject.level} intervals for the gap to the average row.")
    for panel, name in zip(sheet.panels, inputs, strict=True):
        draw_effect(sheet, panel, subject, name)
    return sheet.finish()
