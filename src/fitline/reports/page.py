"""The HTML page: one file that needs no network."""

from __future__ import annotations

import base64
import math
from dataclasses import asdict
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fitline import __version__
from fitline.checks.all_checks import TITLES
from fitline.checks.examination import Examination
from fitline.data.blocks import Kind, number_label
from fitline.effects.accuracy import explained_share
from fitline.exploration.result import Exploration
from fitline.model import summary
from fitline.model.anova import anova_answer
from fitline.model.expression import Expression, Input
from fitline.model.reported import reported_name
from fitline.model.state import State
from fitline.plots.fits import DIAGNOSTICS
from fitline.reports.answers import Answers, answer_table, caption_of, in_order
from fitline.reports.columns import closer_looks, data_part, explore_used
from fitline.reports.content import (
    NO_CALCULATOR,
    calculator_of,
    effects_in,
    lone_number,
    remedy_in_report,
    reproduction,
    title_of,
    trust_in,
)
from fitline.reports.figures import (
    Picture,
    choice_pictures,
    effect_pictures,
    forecast_picture,
    pair_pictures,
    pictures_of,
    strongest_picture,
)
from fitline.reports.text import skipped_checks
from fitline.text.display import UNDEFINED, Table, json_ready, percent
from fitline.text.invocation import Invocation
from fitline.text.wording import count, listing

_MOST_TERMS_TESTED = 60
_MANY = 12
# Where a check is named for what it hopes to see, its finding needs another name.
_PROBLEMS = TITLES | {
    "leakage": "Possible leakage",
    "sample_size": "Few rows",
    "unequal_variance": "Unequal variance",
    "overfitting": "Overfitting",
    "normality": "Non-normal residuals",
    "season": "A missed season",
    "signal": "No more than chance",
    "leverage": "Rows that cannot be checked",
    "grouping": "Grouped rows",
}


def model_page(examination: Examination, answers: Answers, command: str, name: str) -> str:
    """`command` is the one that writes the page, to a file called `name`."""
    state, expression = examination.fit.state, calculator_of(examination)
    pictures, slider = pictures_of(examination), None
    if lone_number(state) and state.quantile is None and state.error_model is None:
        from fitline.reports.slider import slider_of

        slider = slider_of(examination)
    chose_degree = slider is not None and slider.sweep is examination.fit.selection
    found = effects_in(examination)
    return _render(
        "model.html",
        examination.invocation,
        title=title_of(examination),
        state=state,
        response=reported_name(state),
        described=summary.describe_fit(state),
        explanation=examination.explanation,
        share=_share(state),
        trust=trust_in(examination),
        findings=[
            (_PROBLEMS.get(f.check, f.check), f, remedy_in_report(examination, f, name))
            for f in examination.findings
        ],
        checks=_other_checks(examination),
        baselines=_baselines(state),
        opening=_opening(examination, pictures, list(found.sentences)),
        forecast=forecast_picture(examination),
        side_by_side=pictures.get("coefficients"),
        effects=effect_pictures(examination, found.sentences),
        pairs=pair_pictures(examination),
        unused=summary.unused_columns(state),
        found=found,
        diagnostics=[pictures[kind] for kind in DIAGNOSTICS if kind in pictures],
        choices=[] if chose_degree else choice_pictures(examination),
        coefficients=summary.coefficient_table(state),
        statistics=summary.statistics_table(state),
        metrics=summary.metrics_table(state) if state.record.metrics else None,
        anova=_anova(examination),
        equation=summary.equation_text(state) if summary.has_short_equation(state) else "",
        expression=expression,
        no_calculator=NO_CALCULATOR,
        fields=expression and _fields(examination, expression),
        script_data=expression and _for_script(expression),
        slider=slider,
        predicted=state.design.what_is_predicted(state.quantile),
        notes=[note.text for note in state.record.notes],
        data=data_part(explore_used(examination.fit, _ordered(examination))),
        answers=[
            (answer.title, answer_table(answer), caption_of(answer)) for answer in in_order(answers)
        ],
        command=command,
    )


def data_page(found: Exploration, invocation: Invocation, name: str) -> str:
    pairs, shapes = closer_looks(found)
    return _render(
        "data.html",
        invocation,
        title=f"{count(found.n_rows, 'row')} and {count(len(found.summaries), 'column')}",
        data=data_part(found),
        pairs=pairs,
        shapes=shapes,
        command=reproduction(invocation, name, "explore"),
    )


def _render(template: str, invocation: Invocation, **content: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"asset": _asset, "count": count, "percent": percent, "many": _MANY}
    file = None if invocation.path in (None, "-") else PurePath(str(invocation.path)).name
    return environment.get_template(template).render(content, file=file, version=__version__)


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _opening(
    examination: Examination, pictures: dict[str, Picture], strongest: list[str]
) -> list[Picture]:
    """Take the two plots that say most out of `pictures`."""
    state, kinds = examination.fit.state, ["fit", "actual", "coefficients", "residuals"]
    is_long = len(state.coef) > _MANY or state.error_model is not None
    if len(state.estimate.aliased):
        # Effects that the data cannot tell apart would leave the plot half empty.
        kinds.remove("coefficients")
    elif is_long and len(strongest) > 1 and "fit" not in pictures:
        return [pictures.pop("actual"), strongest_picture(examination, strongest[0])]
    return [pictures.pop(kind) for kind in [kind for kind in kinds if kind in pictures][:2]]


def _ordered(examination: Examination) -> list[str]:
    """The predictors as the formula has them or, where some must be folded away, by strength."""
    names = examination.fit.state.design.request.predictor_columns
    return list(names if len(names) <= _MANY else examination.explanation.importance)


def _fields(examination: Examination, expression: Expression) -> list[tuple[int, Input, str]]:
    ranks = {name: rank for rank, name in enumerate(_ordered(examination))}
    fields = [(place, given, _field_value(given)) for place, given in enumerate(expression.inputs)]
    return sorted(
        fields, key=lambda field: ranks.get(field[1].name, min(len(ranks), _MANY - 1) - 0.5)
    )


def _other_checks(examination: Examination) -> list[tuple[str, str, str]]:
    """Those that found nothing: status, title and evidence. A shared reason is given once."""
    rows = [
        ("Passed", TITLES[name], check.summary)
        for name, check in examination.checks.items()
        if check.status == "passed"
    ]
    for reason, titles in skipped_checks(examination).items():
        if len(titles) == 1:
            rows.append(("Not run", titles[0], reason))
        else:
            why = reason.replace("it applies", "they apply")
            rows.append(
                ("Not run", count(len(titles), "check"), f"{listing(titles).lower()}: {why}")
            )
    return rows


def _baselines(state: State) -> str:
    design = state.design
    compared = {c for part in design.request.parts for c, full in part.coding if not full}
    found = [
        f"{design.levels[category.column][at]} for {category.column}"
        for category, at in design.baselines.items()
        if category in compared
    ]
    return f"A level marked T. is compared with the baseline: {listing(found)}." if found else ""


def _anova(examination: Examination) -> Table | None:
    terms = examination.fit.state.design.request.terms
    if examination.space is None or not 0 < len(terms) <= _MOST_TERMS_TESTED:
        return None
    return answer_table(anova_answer(examination.fit, examination.space, 2))


def _field_value(given: Input) -> str:
    if isinstance(given.start, str):
        return given.start
    if given.kind == "number":
        return number_label(float(given.start))
    text = Kind.DATE.show(given.start)
    if given.kind == "date":
        return text[:10]
    return text if " " in text else f"{text} 00:00:00"


def _for_script(expression: Expression) -> dict[str, Any]:
    """The tables go as bytes: exact, and half the size of decimals."""
    tables = {
        name: {
            "width": table.shape[1],
            "bytes": base64.b64encode(table.astype("<f8").tobytes()).decode(),
        }
        for name, table in expression.tables.items()
    }
    return json_ready(
        {
            "inputs": [asdict(given) | {"levels": None} for given in expression.inputs],
            "steps": expression.steps,
            "terms": [(term.value, term.row) for term in expression.terms],
            "tables": tables,
            "prediction": expression.prediction,
            "response_kind": expression.response_kind,
            "intervals": [interval._asdict() for interval in expression.intervals],
            "refusals": expression.refusals,
        }
    )


def _share(state: State) -> str:
    """The headline figure: on held-out rows if there are any, as the explanation has it."""
    if state.goodness.exact:
        return "Exact fit"
    share = explained_share(state)
    if math.isnan(share):
        return UNDEFINED
    if state.quantile is not None:
        return f"Pseudo-R² {share:.2f}"
    return f"{'Over 99%' if share > 0.994 else format(max(share, 0), '.0%')} explained"
