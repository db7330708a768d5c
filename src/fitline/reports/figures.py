"""The page's plots, one panel each so that they can reflow, with how to read them."""

from __future__ import annotations

from typing import NamedTuple

from markupsafe import Markup
from matplotlib.figure import Figure

from fitline import plots
from fitline.checks.examination import Examination
from fitline.effects.phrases import input_name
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
    "importance": (
        "Which columns matter most",
        "How much of the variation each column accounts for, in the rows fitted. Columns that move "
        "together share the credit.",
    ),
    "forecast": (
        "The series and its forecast",
        "The forecast assumes that the pattern of the past goes on.",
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
    """`width` is the one it was drawn for, in points: much narrower, its text is too small."""

    title: str
    svg: Markup
    width: int
    guide: str = ""

    @classmethod
    def of(cls, figure: Figure, name: str, title: str, guide: str = "") -> Picture:
        svg = Markup(plots.inline_svg(figure, name, title))
        return cls(title, svg, round(72 * figure.get_figwidth()), guide)


def pictures_of(examination: Examination) -> dict[str, Picture]:
    """By kind, those that apply."""
    found, state = {}, examination.fit.state
    for kind in plots.kinds_of(examination):
        lone = kind == "coefficients" and slope_count(state) < 2
        lone |= kind == "importance" and len(examination.explanation.importance) < 2
        needless = kind in _OF_ASSUMPTIONS and state.is_automatic
        if kind in _GUIDES and not lone and not needless:
            size = (WIDE[0], None if kind in ("coefficients", "importance") else WIDE[1])
            figure = plots.plot_analysis(examination, kind, size=size, title=False)
            title, guide = _GUIDES[kind]
            if state.quantile is not None:
                guide = _QUANTILE_GUIDES.get(kind, guide).format(
                    state.centre(turned_back=kind != "residuals")
                )
            found[kind] = Picture.of(figure, kind, title, guide)
    return found


def effect_pictures(
    examination: Examination, columns: list[str]
) -> tuple[list[Picture], list[str]]:
    """A dozen plots for the first `columns`, each with its sentence, and the sentences of the rest.

    A lone predictor is shown by the fit itself.
    """
    state, stories = examination.fit.state, examination.explanation._stories
    told = [
        (name, sentence)
        for column in columns
        for name, sentence in zip(
            state.design.request.inputs_from(column), stories[column].parts, strict=True
        )
    ]
    kinds = plots.kinds_of(examination)
    if "effects" not in kinds or (len(told) == 1 and "fit" in kinds):
        return [], [sentence for _, sentence in told]
    size, pictures = WIDE if len(told) in (1, 2, 4) else SMALL, list[Picture]()
    for name, sentence in told[:_MOST_EFFECTS]:
        figure = plots.plot_analysis(examination, "effects", columns=[name], size=size, title=False)
        title = input_name(state, name)
        pictures.append(Picture.of(figure, f"effect{len(pictures)}", title, sentence))
    return pictures, [sentence for _, sentence in told[_MOST_EFFECTS:]]


def pair_pictures(examination: Examination) -> list[Picture]:
    """The strongest of the pairs that an automatic model found, each with its sentence."""
    pairs, pictures = list(examination.explanation.pairs.items())[:_MOST_PAIRS], list[Picture]()
    size = WIDE if len(pairs) in (1, 2, 4) else SMALL
    for pair, sentence in pairs:
        figure = plots.plot_analysis(examination, "pairs", columns=[*pair], size=size, title=False)
        title = " with ".join(input_name(examination.fit.state, name) for name in pair)
        pictures.append(Picture.of(figure, f"pair{len(pictures)}", title, sentence))
    return pictures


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
