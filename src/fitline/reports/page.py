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
from fitline.effects.explanation import MOST_EFFECTS
from fitline.effects.levels import rare_levels
from fitline.exploration.result import Exploration
from fitline.model import summary
from fitline.model.anova import anova_answer
from fitline.model.expression import Expression, Input
from fitline.model.fit import Fit
from fitline.model.reported import reported_name
from fitline.model.state import State
from fitline.plots.fits import DIAGNOSTICS
from fitline.reports.answers import Answers, answer_table, caption_of, in_order
from fitline.reports.columns import category_pictures, closer_looks, data_part, explore_used
from fitline.reports.content import (
    NO_CALCULATOR,
    Edition,
    Statements,
    basis_of,
    calculator_of,
    dropped_columns,
    effects_in,
    lone_number,
    title_of,
    trust_in,
)
from fitline.reports.direction import isolated
from fitline.reports.figures import (
    Picture,
    choice_pictures,
    effect_pictures,
    pair_pictures,
    pictures_of,
)
from fitline.reports.text import skipped_checks
from fitline.text.display import UNDEFINED, Table, json_ready, percent
from fitline.text.invocation import Invocation
from fitline.text.wording import count, listing

_MOST_TERMS_TESTED = 60
_MANY = 12
_TWO_SENTENCES = 260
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


def model_page(examination: Examination, answers: Answers, command: str, edition: Edition) -> str:
    """`command` is the one that writes the page."""
    state, expression = examination.fit.state, calculator_of(examination)
    pictures, slider = pictures_of(examination), None
    if lone_number(state) and state.quantile is None and not state.is_automatic:
        from fitline.reports.slider import slider_of

        slider = slider_of(examination)
    chose_degree = slider is not None and slider.sweep is examination.fit.selection
    found, opening = effects_in(examination), _opening(pictures)
    table = summary.coefficient_table(state, list(examination.explanation.importance))
    kept = int((~summary.set_to_zero(state)).sum())
    effects, unplotted = effect_pictures(examination, list(found.sentences))
    return _render(
        "model.html",
        examination.invocation,
        title=edition.title or title_of(examination),
        basis=basis_of(state),
        leading=_leading(examination, found),
        state=state,
        response=reported_name(state),
        described=summary.describe_fit(state),
        explanation=examination.explanation,
        share=_share(state),
        trust=trust_in(examination),
        findings=[
            (_PROBLEMS.get(f.check, f.check), f, edition.remedy(examination, f))
            for f in examination.findings
        ],
        checks=_other_checks(examination),
        baselines=_baselines(examination.fit),
        opening=opening,
        side_by_side=pictures.get("coefficients"),
        effects=effects,
        unplotted=unplotted,
        most_told=MOST_EFFECTS,
        pairs=pair_pictures(examination),
        unused=summary.unused_columns(state),
        found=found,
        diagnostics=[
            pictures[kind] for kind in ("fit", "actual", *DIAGNOSTICS) if kind in pictures
        ],
        choices=[] if chose_degree else choice_pictures(examination),
        coefficients=table,
        kept=Table(table.header, table.rows[:kept]),
        zeroed=Table(table.header, table.rows[kept:]),
        dropped=dropped_columns(state),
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


def data_page(found: Exploration, invocation: Invocation, edition: Edition) -> str:
    pairs, shapes = closer_looks(found)
    size = f"{count(found.n_rows, 'row')} and {count(len(found.summaries), 'column')}"
    return _render(
        "data.html",
        invocation,
        title=edition.title or size,
        size=size,
        categories=category_pictures(found),
        data=data_part(found),
        pairs=pairs,
        shapes=shapes,
        command=edition.reproduction(invocation, "explore"),
    )


def _render(template: str, invocation: Invocation, **content: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=isolated,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"asset": _asset, "count": count, "percent": percent, "many": _MANY}
    file = None if invocation.path in (None, "-") else PurePath(str(invocation.path)).name
    return environment.get_template(template).render(content, file=file, version=__version__)


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _opening(pictures: dict[str, Picture]) -> list[Picture]:
    """Take the two plots that say most, and need no statistics, out of `pictures`."""
    kinds = [kind for kind in ("forecast", "importance", "fit", "actual") if kind in pictures]
    return [pictures.pop(kind) for kind in kinds[:2]]


def _leading(examination: Examination, found: Statements) -> list[str]:
    """The sentences of the first card: two if they are short, and otherwise one."""
    stories = examination.explanation._stories
    sentences = [part for name in found.sentences for part in stories[name].parts]
    if found.ties and len(stories) < min(len(examination.explanation.importance), MOST_EFFECTS):
        # Some column has no sentence, and the tie is why.
        sentences.insert(0, f"In these rows, {found.ties}.")
    if found.dropped and not sentences:
        return [found.dropped]
    return sentences[: 2 if len("".join(sentences[:2])) < _TWO_SENTENCES else 1]


def _ordered(examination: Examination) -> list[str]:
    """The predictors as the formula has them or, if some are hidden or dropped, by strength."""
    state = examination.fit.state
    names = state.design.request.predictor_columns
    if len(names) <= _MANY and not dropped_columns(state):
        return list(names)
    return list(examination.explanation.importance)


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


def _baselines(fit: Fit) -> str:
    design, rare, found = fit.state.design, rare_levels(fit), []
    compared = {c for part in design.request.parts for c, full in part.coding if not full}
    for category, at in design.baselines.items():
        if category in compared:
            name, level = category.column, design.levels[category.column][at]
            rows = rare.get(name, {}).get(level)
            caution = f" (only {count(rows, 'row')}, so go by the sentences)" if rows else ""
            found.append(f"{level} for {name}{caution}")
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
        return f"{max(share, 0):.0%} less error"
    return f"{'Over 99%' if share > 0.994 else format(max(share, 0), '.0%')} explained"
