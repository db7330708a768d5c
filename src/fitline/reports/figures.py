"""The page's plots, one panel each so that they can reflow, with how to read them."""

from __future__ import annotations

from itertools import zip_longest
from typing import NamedTuple

from markupsafe import Markup
from matplotlib.figure import Figure

from fitline import plots
from fitline.checks.examination import Examination
from fitline.plots.subject import slope_count

WIDE, SMALL = (4.6, 3.3), (3.7, 2.6)
_MOST_EFFECTS, _MOST_PAIRS = 12, 6
# What an automatic model's intervals do not assume needs no picture.
_OF_ASSUMPTIONS = ("qq", "scale_location")
_GUIDES = {
    "fit": (
        "The data and the fit",
        "Each dot is a row. The closer they lie to the fit, the better it predicts.",
    ),
    "actual": (
        "Predicted against actual",
        "Each dot is a row. A perfect prediction would lie on the line.",
    ),
    "coefficients": (
        "The effects side by side",
        "The effects that the sentences tell, from the column that matters most down. They are "
        "drawn in standard deviations, and a slope is for one standard deviation of its column.",
    ),
    "residuals": (
        "Residuals against predictions",
        "A residual is the actual value less the predicted one. Look for a level, shapeless "
        "cloud: a bend means that the model misses a curve.",
    ),
    "qq": (
        "Are the residuals normal?",
        "Look for dots along the line. Ends that peel away mean that large errors are commoner, "
        "or rarer, than the prediction intervals assume.",
    ),
    "scale_location": (
        "Is the spread even?",
        "Look for a level trend. A rise or a fall means that some rows are predicted less "
        "precisely than others, which classical standard errors ignore.",
    ),
    "leverage": (
        "Does any row decide the fit?",
        "Rows on the right have unusual predictors. One that is also far from zero pulls the fit "
        "towards itself: check it for a mistake.",
    ),
}
_QUANTILE_GUIDES = {
    "fit": "Each dot is a row. The fit follows the {} of the rows, all along its length.",
    "actual": "Each dot is a row. Those above the line fell short of their predicted {}.",
    "residuals": "A residual is the actual value less the predicted one. Their {} should stay near "
    "zero: a bend means that the model misses a curve.",
}


class Picture(NamedTuple):
    title: str
    svg: Markup
    guide: str = ""

    @classmethod
    def of(cls, figure: Figure, name: str, title: str, guide: str = "") -> Picture:
        return cls(title, Markup(plots.inline_svg(figure, name, title)), guide)


def pictures_of(examination: Examination) -> dict[str, Picture]:
    """By kind, those that apply."""
    found, state = {}, examination.fit.state
    for kind in plots.kinds_of(examination):
        lone = kind == "coefficients" and slope_count(state) < 2
        needless = kind in _OF_ASSUMPTIONS and state.error_model is not None
        if kind in _GUIDES and not lone and not needless:
            size = (WIDE[0], None if kind == "coefficients" else WIDE[1])
            figure = plots.plot_analysis(examination, kind, size=size, title=False)
            title, guide = _GUIDES[kind]
            if state.quantile is not None:
                guide = _QUANTILE_GUIDES.get(kind, guide).format(
                    state.centre(turned_back=kind == "fit")
                )
            found[kind] = Picture.of(figure, kind, title, guide)
    return found


def forecast_picture(examination: Examination) -> Picture | None:
    if "forecast" not in plots.kinds_of(examination):
        return None
    figure = plots.plot_analysis(examination, "forecast", size=(2 * WIDE[0], WIDE[1]), title=False)
    guide = "The forecast assumes that the pattern of the past goes on."
    return Picture.of(figure, "forecast", "The series and its forecast", guide)


def effect_pictures(examination: Examination, sentences: dict[str, str]) -> list[Picture]:
    """The strongest predictors, each with its sentence. A lone one is shown by the fit itself."""
    state, pictures = examination.fit.state, list[Picture]()
    request, is_chosen = state.design.request, state.error_model is not None
    lone = len(sentences) < 2 and not (is_chosen and request.computed)
    if lone or "effects" not in plots.kinds_of(examination):
        return []
    size = WIDE if sum(len(request.inputs_from(n)) for n in sentences) in (1, 2, 4) else SMALL
    for column in list(sentences)[: None if is_chosen else _MOST_EFFECTS]:
        names, told = request.inputs_from(column), [sentences[column]]
        if is_chosen:
            told = list(examination.explanation._stories[column].parts)
        for name, sentence in zip_longest(names, told, fillvalue=""):
            figure = _effect(examination, name, size)
            pictures.append(Picture.of(figure, f"effect{len(pictures)}", name, sentence))
    return pictures


def pair_pictures(examination: Examination) -> list[Picture]:
    """The strongest of the pairs that an automatic model found, each with its sentence."""
    pairs, pictures = list(examination.explanation.pairs.items())[:_MOST_PAIRS], list[Picture]()
    size = WIDE if len(pairs) in (1, 2, 4) else SMALL
    for pair, sentence in pairs:
        figure = plots.plot_analysis(examination, "pairs", columns=[*pair], size=size, title=False)
        pictures.append(Picture.of(figure, f"pair{len(pictures)}", " with ".join(pair), sentence))
    return pictures


def strongest_picture(examination: Examination, name: str) -> Picture:
    guide = "The other predictors are held at typical values."
    return Picture.of(_effect(examination, name, WIDE), "strongest", f"The effect of {name}", guide)


def _effect(examination: Examination, name: str, size: tuple[float, float]) -> Figure:
    return plots.plot_analysis(examination, "effects", columns=[name], size=size, title=False)


def choice_pictures(examination: Examination) -> list[Picture]:
    """How cross-validation chose the degree or the penalty, if it did."""
    selection = examination.fit.selection
    if selection is None:
        return []
    from fitline.selection.degrees import DegreeSweep
    from fitline.selection.penalties import PenaltyPath

    if isinstance(selection, DegreeSweep):
        guide = "The simplest degree whose held-out error is close to the least was chosen."
        figure = plots.plot_degrees(selection, size=WIDE, title=False)
        return [Picture.of(figure, "degrees", "Error against degree", guide)]
    assert isinstance(selection, PenaltyPath)
    return [
        Picture.of(
            plots.plot_penalty_error(selection, size=WIDE, title=False),
            "penalty",
            "Error against the penalty",
            "The penalty with the least error on held-out rows was chosen."
            if selection.chosen_alpha == selection.alpha
            else "The strongest penalty within one standard error of the least error was chosen.",
        ),
        Picture.of(
            plots.plot_penalty_path(selection, size=WIDE, title=False),
            "path",
            "Coefficients against the penalty",
            "A stronger penalty pulls the coefficients towards zero.",
        ),
    ]
