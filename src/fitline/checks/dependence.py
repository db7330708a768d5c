"""Whether residuals resemble their neighbours, in time or in the table."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from fitline.checks.findings import SIGNIFICANCE, Check
from fitline.checks.ordering import ENOUGH_CLUSTERS, Sorting, sortings
from fitline.checks.residual_view import ResidualView
from fitline.checks.residuals import linked_rows
from fitline.checks.series import MOST_TIMES, Series
from fitline.data.reading.options import option
from fitline.design.formula.syntax import column_names
from fitline.text.shortening import brief_listing

_CORRELATION = 0.15
_FEWEST_DF = 8
# Clusters hold the neighbours if they link this share of them; clusters of two rows link half.
_LINKED_SHARE = 1 / 3
# A panel's units share shocks if its means at each time have this many times their due variance.
_SHARED_SHOCKS = 2


def autocorrelation(view: ResidualView, curvature: Check) -> Check:
    """In time order where there is a time column, and otherwise in the order of the rows.

    A panel is tested in both, since its rows often run through one unit after another. So is a
    table whose date the model does not use, since that date may not be the time.
    """
    series, time = view.sums.series, view.shared.time
    statistic = view.sums.steps / float(view.sums.powers[1])
    by_row = _durbin_watson(statistic, view.size, view.rank)
    if series is None or time is None:
        return _in_row_order(view, by_row, curvature)
    if series.rises:
        return _in_time_order(view, by_row, time)
    by_time = _in_time_order(view, _of_series(series, view.rank), time)
    if not series.repeats and time == view.fit.state.cleaning.time:
        return by_time
    by_row = _in_row_order(view, by_row, curvature)
    checks = [by_row, by_time] if by_row.evidence.get("groups") else [by_time, by_row]
    return min(
        checks, key=lambda check: (not check.warns, not check.finding, math.isnan(check.size))
    )


def _of_series(series: Series, rank: int) -> Check:
    values = series.values
    # With a coefficient for each time, nothing is left of these sums.
    if values @ values < 1e-6 * len(values) or not len(values):
        return Check.not_run("the model has a coefficient for each time")
    statistic = float(np.square(np.diff(values)).sum() / (values @ values))
    rank = math.ceil(rank / series.counts.mean())
    check = _durbin_watson(statistic, len(values), rank)
    if check.status == "not run":
        return check
    summary = check.summary + (" for the mean at each time" if series.repeats else "")
    if len(values) == MOST_TIMES:
        summary += f" on the first {MOST_TIMES:,} times"
    return replace(check, summary=summary)


def _durbin_watson(statistic: float, size: int, rank: int) -> Check:
    """The status is "found" where it is significant; the caller words the finding."""
    from scipy.special import ndtr

    correlation = 1 - statistic / 2
    evidence = {"statistic": statistic, "correlation": correlation}
    if size - rank < _FEWEST_DF:
        return Check.not_run("it needs at least eight residual degrees of freedom", evidence)
    # Fitting alone pulls the correlation below zero, by up to rank / size.
    excess = max(correlation, -correlation - rank / size, 0)
    chance = excess < _CORRELATION or 2 * ndtr(-excess * math.sqrt(size)) >= SIGNIFICANCE
    summary = f"Durbin-Watson {statistic:.2f}"
    return Check("passed" if chance else "found", summary, evidence, size=excess)


def _in_time_order(view: ResidualView, check: Check, time: str) -> Check:
    if check.status == "not run":
        return check
    summary, evidence = f"{check.summary} in order of {time}", {**check.evidence, "time": time}
    check = replace(check, summary=summary, evidence=evidence)
    return _correlated(view, check, "times", "The") if check.status == "found" else check


def _in_row_order(view: ResidualView, check: Check, curvature: Check) -> Check:
    if check.status != "found":
        return check
    cause = _sorted_by(view, curvature)
    if cause is None:
        return _correlated(view, check, "rows", "If the rows are in time order, the")
    return _sorted(view, check, cause)


def _correlated(view: ResidualView, check: Check, neighbours: str, opening: str) -> Check:
    alike = "similar" if check.evidence["correlation"] > 0 else "opposite"
    seen = f"Neighbouring {neighbours} have {alike} residuals ({check.summary})."
    order = "over time" if neighbours == "times" else "from row to row"
    pattern = f"Its errors follow a pattern {order}"
    plain = f"{pattern}, so the results may look surer than they are."
    if view.fit.solution.projection is None:
        matters = "The rows hold less information than their number suggests."
        advice = "Look for a trend or a cause that the model leaves out."
        has_errors = view.fit.state.uncertainty.root is not None
        if view.fit.state.is_automatic:
            matters, advice = _for_automatic(view, check, opening, advice)
        elif has_errors:
            matters = f"{opening} standard errors and p-values are unreliable."
        return check.found(
            "autocorrelation", seen, matters, advice, plain=plain, serious=has_errors
        )
    if _errors_allow(view, check.evidence.get("time")):
        matters, advice = "The standard errors allow for it.", "Nothing more is needed."
        plain = f"{pattern}, which the margins allow for."
        return check.found("autocorrelation", seen, matters, advice, plain=plain, serious=False)
    matters = f"{opening} standard errors and p-values are unreliable."
    advice = "Use standard errors that follow time, or add the trend that the model leaves out."
    return check.found("autocorrelation", seen, matters, advice, plain=plain)


def _for_automatic(view: ResidualView, check: Check, opening: str, advice: str) -> tuple[str, str]:
    """Why it matters to a model with no tests, and what to do."""
    matters, options = f"{opening} intervals on effects are too narrow", view.fit.study.options
    if options.in_time or options.groups or options.split == "consecutive":
        return f"{matters}.", advice
    time = check.evidence.get("time")
    periods = option("split", "time") if time is None else option("time", time)
    return (
        f"{matters}, and later rows may be predicted worse than the held-out error says.",
        f"{advice} To leave out whole periods, give {periods}.",
    )


def _errors_allow(view: ResidualView, time: str | None) -> bool:
    state, series = view.fit.state, view.sums.series
    if state.uncertainty.cov == "HAC":
        return time in (None, state.cleaning.time) or (series is not None and series.rises)
    return state.uncertainty.cov == "cluster" and _clusters_allow(view, time)


def _clusters_allow(view: ResidualView, time: str | None) -> bool:
    """Clustered errors allow only for what the rows of one cluster have in common."""
    series, clusters = view.sums.series, view.shared.clusters
    if time is None or series is None or series.rises:
        return view.sums.linked > _LINKED_SHARE * view.size
    if not series.repeats:
        rows = view.random_sample.rows
        in_time = rows.take(np.argsort(rows.times(time)))
        return linked_rows(in_time, clusters) > _LINKED_SHARE * len(rows)
    if time in clusters:
        return len(clusters) > 1
    return bool(np.mean(series.values**2) < _SHARED_SHOCKS)


def _sorted_by(view: ResidualView, curvature: Check) -> Sorting | None:
    """The column, other than time, whose order may be all that neighbours have in common."""
    state = view.fit.state
    request = state.design.request
    found = sortings(view.fit.study.source, dict(state.cleaning.wanted))
    if any(sorting.is_time for sorting in found):
        return None
    responses = column_names(request.response)
    for sorting in sorted(found, key=lambda s: (s.column not in responses, -s.groups)):
        name = sorting.column
        if name in responses:
            return sorting
        if name in state.design.levels:
            continue
        if not sorting.is_counter or (name in request.kinds and curvature.finding):
            return sorting
    return None


def _sorted(view: ResidualView, check: Check, cause: Sorting) -> Check:
    name, study = cause.column, view.fit.study
    summary = f"{check.summary}, but the rows are sorted by {name}, so it says nothing of time"
    allowed_for = list(map(study.source.column, study.options.drop))
    state = view.fit.state
    if state.is_automatic and study.grouping:
        # Its search and its held-out error allow for the groups.
        allowed_for.append(study.source.column(study.grouping))
    if name in state.cleaning.wanted or name in allowed_for:
        # The model has the column, so the fault of leaving it out has no size.
        return replace(Check.not_run(summary, check.evidence), size=0.0)
    evidence = {**check.evidence, "sorted_by": name, "groups": cause.groups}
    seen = f"The rows are sorted by {name}, and their residuals follow it."
    matters = "The model leaves it out, so the rows are less independent than it assumes."
    advice = f"Add {name} to the model, or cluster the errors by it."
    if state.is_automatic:
        advice = f"To judge the model on new values of {name}, give {option('groups', name)}."
    elif view.fit.solution.projection is None:
        advice = f"Add {name} to the model."
    serious = cause.groups >= ENOUGH_CLUSTERS and view.fit.solution.projection is not None
    return replace(check, summary=summary, evidence=evidence).found(
        "grouping",
        seen,
        matters,
        advice,
        plain=f"Rows with the same {brief_listing([name])} are alike, and the model leaves it out.",
        serious=serious and not _errors_allow(view, None),
    )
