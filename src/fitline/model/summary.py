"""A model's summary: as sections for people, and as a dictionary for programs."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fitline.design.formula.syntax import column_names, label
from fitline.model.equation import definitions, equation_pieces
from fitline.model.reported import reported_name
from fitline.model.state import State
from fitline.numerics.types import Mask
from fitline.text.display import (
    UNDEFINED,
    Code,
    Heading,
    Paragraph,
    Section,
    Table,
    degrees,
    number,
    p_statement,
    p_value,
    percent,
)
from fitline.text.wording import count, listing

_MOST_ROWS = 200
_LONGEST_EQUATION = 60
_LINE = 96
_UNUSED = "left out"


def summary_sections(state: State, ranking: Sequence[str] = ()) -> list[Section]:
    """Everything but the notes, which the command line sends to standard error."""
    sections: list[Section] = [
        Heading(state.record.formula),
        Paragraph(describe_fit(state)),
    ]
    if (table := coefficient_table(state, ranking)).rows:
        sections.append(table)
    sections += map(Paragraph, unused_columns(state))
    if (hidden := len(state.coef) - len(_shown_terms(state))) and not state.is_automatic:
        more = count(hidden, "more coefficient")
        sections.append(Paragraph(f"{more}: see table() in Python, or --json."))
    sections.append(statistics_table(state))
    if state.record.metrics:
        sections.append(metrics_table(state))
    if has_short_equation(state):
        sections += [Heading("Equation"), Code(equation_lines(state))]
    return sections


def describe_fit(state: State) -> str:
    used, offered, method = state.goodness.n_obs, state.record.rows_offered, state.method
    noun = "training row" if state.record.metrics else "row"
    rows = count(used, noun) if used == offered else f"{used:,} of {count(offered, noun)}"
    parts = [f"{method.name[0].upper()}{method.name[1:]} on {rows}"]
    if state.quantile is not None:
        parts.append(f"for the {state.centre()}")
    if state.cleaning.weights is not None:
        parts.append(f"weighted by {state.cleaning.weights}")
    if state.absorbed is not None:
        sizes = [f"{name} ({count(size, 'level')})" for name, size in state.absorbed.sizes.items()]
        parts.append(f"absorbing {listing(sizes)}")
    if settings := method.details.get("settings"):
        parts.append(f"with {settings}")
    if state.uncertainty.description:
        parts.append(f"with {state.uncertainty.description}")
    text = ", ".join(parts) + "."
    if held_out := method.details.get("held_out"):
        text += f" Held out for testing: {held_out}."
    return text


def coefficient_table(state: State, ranking: Sequence[str] = ()) -> Table:
    """For a model that found its own terms, what it chose stands in place of the coefficients."""
    if choices := ranked_choices(state, ranking):
        used = (choice for choice in choices if choice["form"] != _UNUSED)
        rows = [[choice[key] for key in ("column", "form", "why")] for choice in used]
        return Table(["Column", "Enters as", "Why"], rows[:_MOST_ROWS], text_columns=(0, 1, 2))
    level, scaled = state.record.level, state.record.scaled_coef
    shown = _shown_terms(state)
    values = {name: column[shown] for name, column in state.coefficient_columns(level).items()}
    columns = {
        "Term": [state.design.names[index] for index in shown],
        "Estimate": ["not estimable" if math.isnan(x) else number(x, 5) for x in values["coef"]],
    }
    if scaled is not None:
        columns[f"Scaled ({state.record.scale})"] = [number(x, 5) for x in scaled[shown]]
    if state.uncertainty.root is not None:
        # An interval needs more digits where it is narrow beside its centre.
        digits = 3 + np.log10(np.nan_to_num(np.abs(values["t"]), nan=1).clip(1, 1e12)).astype(int)
        ends = {end: list(map(number, values[end], digits.clip(4))) for end in ("lower", "upper")}
        columns |= {
            "Std. error": [number(x) for x in values["std_err"]],
            "t": [f"{t:.2f}" if abs(t) < 1e4 else number(t) for t in values["t"]],
        }
        if "df" in values:
            columns["df"] = [degrees(df) for df in values["df"]]
        columns |= {
            "p": [p_value(p) for p in values["p_value"]],
            f"Lower {percent(level)}": ends["lower"],
            f"Upper {percent(level)}": ends["upper"],
        }
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def ranked_choices(state: State, ranking: Sequence[str]) -> list[Mapping[str, str]]:
    """In the order of a `ranking` of the columns. Pairs, and what was left out, stay last."""
    places = {name: place for place, name in enumerate(ranking)}
    for factor in state.design.request.factors if ranking else ():
        places.setdefault(label(factor), places[column_names(factor)[0]])
    return sorted(
        state.method.details.get("choices", ()),
        key=lambda row: (row["form"] == _UNUSED, places.get(row["column"], math.inf)),
    )


def unused_columns(state: State) -> list[str]:
    """Those that a model left out as it found its own terms, in a sentence for each reason."""
    by_reason: dict[str, list[str]] = {}
    for choice in state.method.details.get("choices", ()):
        if choice["form"] == _UNUSED:
            by_reason.setdefault(choice["why"], []).append(choice["column"])
    sentences = []
    for why, names in by_reason.items():
        more = f" and {len(names) - _MOST_ROWS:,} more" if names[_MOST_ROWS:] else ""
        each = " For each" if names[1:] else ""
        reason = f"{each}: {why}" if each else f" {why[0].upper()}{why[1:]}"
        sentences.append(f"Left out: {', '.join(names[:_MOST_ROWS])}{more}.{reason}.")
    return sentences


def statistics_table(state: State) -> Table:
    if held_out := state.method.details.get("left_out"):
        return _left_out_table(state, held_out)
    goodness, test = state.goodness, state.uncertainty.overall
    fit = _share(goodness.r_squared)
    if not math.isnan(goodness.adj_r_squared):
        fit += f" (adjusted {_share(goodness.adj_r_squared)})"
    rows = [("R²" if goodness.is_centred else "R² (uncentred)", fit)]
    if goodness.absorbs:
        rows.append(("Within R²", _share(goodness.within_r_squared)))
    if state.quantile is not None:
        rows = _quantile_statistics(state.method.details)
    elif goodness.df_resid is None:
        rows.append(("RMSE", number(goodness.residual / math.sqrt(goodness.total_weight))))
    elif goodness.df_resid:
        freedom = count(goodness.df_resid, "degree")
        rows.append(("Residual std. error", f"{number(goodness.sigma)} on {freedom} of freedom"))
    if test is not None:
        result = f"{number(test.statistic)}, {p_statement(test.p_value)}"
        rows.append((f"F({test.df_num}, {degrees(test.df_den)})", result))
    if not math.isnan(goodness.log_likelihood):
        criteria = (goodness.information_criterion(k) for k in (2, math.log(goodness.n_obs)))
        rows.append(("AIC, BIC", ", ".join(f"{value:.1f}" for value in criteria)))
    return Table((), rows, text_columns=(0, 1))


def _quantile_statistics(details: Mapping[str, Any]) -> list[tuple[str, str]]:
    share = details["pseudo_r_squared"]
    return [
        ("Pseudo-R²", UNDEFINED if share is None else _share(share)),
        ("Pinball loss", number(details["pinball_loss"])),
        ("Below the fit", f"{details['share_below']:.1%}, and {details['share_on']:.1%} on it"),
    ]


def _left_out_table(state: State, found: Mapping[str, Any]) -> Table:
    plain = found["least_squares_rmse"]
    rows = [
        (f"Held-out RMSE of {reported_name(state)}", f"{number(found['rmse'])} ({found['how']})"),
        ("With plain least squares", number(plain) if plain else "too many columns for the rows"),
        ("Held-out R²", _share(math.nan if found["r_squared"] is None else found["r_squared"])),
    ]
    return Table((), rows, text_columns=(0, 1))


def metrics_table(state: State) -> Table:
    response = reported_name(state)
    if state.quantile is not None:
        rows = [
            [
                name.title(),
                f"{m['n_obs']:,}",
                number(m["pinball_loss"], 6),
                f"{m['share_below']:.1%}",
            ]
            for name, m in state.record.metrics.items()
        ]
        return Table([response, "Rows", "Pinball loss", "Below the fit"], rows)
    rows = [
        [name.title(), f"{m['n_obs']:,}", _share(m["r_squared"], 5)]
        + [number(m[key], 6) for key in ("mae", "mse", "rmse")]
        for name, m in state.record.metrics.items()
    ]
    return Table([reported_name(state), "Rows", "R²", "MAE", "MSE", "RMSE"], rows)


def has_short_equation(state: State) -> bool:
    if state.design.request.shrunk and (
        state.design.request.learned_variables or state.design.way_back.curved
    ):
        # The coefficients of its curves mean nothing to a reader, and its predictions are not
        # simply the equation turned back.
        return False
    return bool(np.count_nonzero(state.coef) <= _LONGEST_EQUATION)


def equation_lines(state: State) -> list[str]:
    first, *pieces = equation_pieces(state.design, state.coef, state.record.digits)
    lines = [first]
    for piece in pieces:
        if len(lines[-1]) + len(piece) > _LINE and lines != [first]:
            lines.append("   ")
        lines[-1] += f" {piece}"
    return lines + [f"where {line}" for line in definitions(state.design)]


def equation_text(state: State) -> str:
    pieces = equation_pieces(state.design, state.coef, state.record.digits)
    return "\nwhere ".join([" ".join(pieces), *definitions(state.design)])


def summary_dict(state: State) -> dict[str, Any]:
    goodness, record, test = state.goodness, state.record, state.uncertainty.overall
    columns = {k: state.by_term(v) for k, v in state.coefficient_columns(record.level).items()}
    lower, upper = columns.pop("lower"), columns.pop("upper")
    result: dict[str, Any] = {
        "formula": record.formula,
        "method": {"name": state.method.name, **state.method.details},
        "equation": equation_text(state),
        **columns,
        "conf_int": {term: [lower[term], upper[term]] for term in lower},
        "level": record.level,
        "cov": state.uncertainty.cov,
        "weights": state.cleaning.weights,
        "n_obs": goodness.n_obs,
        "df_resid": goodness.df_resid,
        "sigma": goodness.sigma,
        "r_squared": goodness.r_squared,
        "adj_r_squared": goodness.adj_r_squared,
        "f": None if test is None else test._asdict(),
        "log_likelihood": goodness.log_likelihood,
        "aic": goodness.information_criterion(2),
        "bic": goodness.information_criterion(math.log(goodness.n_obs)),
        "aliased": [state.design.names[index] for index in sorted(state.estimate.aliased)],
        "rows": record.rows,
        **record.metrics,
    }
    if state.absorbed is not None:
        result |= {"absorbed": state.absorbed.sizes, "within_r_squared": goodness.within_r_squared}
    if not goodness.is_centred:
        result["r_squared_centered"] = goodness.explained(centered=True)
        result["r_squared_uncentered"] = goodness.r_squared
    if record.scaled_coef is not None:
        result |= {"scale": record.scale, "scaled_coef": state.by_term(record.scaled_coef)}
    return result


def set_to_zero(state: State) -> Mask:
    """The coefficients that a penalty took out."""
    is_penalised = state.goodness.df_resid is None and state.uncertainty.root is None
    return (state.coef == 0) & (state.design.term_of >= 0) & is_penalised


def kept_first(state: State) -> list[int]:
    """The places of the coefficients, with those `set_to_zero` last."""
    return [int(at) for at in np.argsort(set_to_zero(state), kind="stable")]


def _shown_terms(state: State) -> list[int]:
    return kept_first(state)[:_MOST_ROWS]


def _share(value: float, places: int = 4) -> str:
    """Never round an imperfect fit up to 1."""
    if math.isnan(value):
        return UNDEFINED
    if 0.999 < value < 1:
        places = max(places, 1 - math.floor(math.log10(1 - value)))
    return f"{value:.{places}f}"
