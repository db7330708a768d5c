"""For each finding, the changes that are worth a trial, the plainest first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fitline.checks.changes import Change
from fitline.checks.findings import Finding
from fitline.checks.inspection import Inspection
from fitline.checks.leakage import has_lone_predictor
from fitline.checks.ordering import ENOUGH_CLUSTERS
from fitline.data.blocks import Kind
from fitline.design.formula.syntax import Name, column_names, spell
from fitline.methods import all_methods
from fitline.methods.base import Trouble
from fitline.problem.additions import helpful_terms

_MOST_LEVELS = 12
_LEAST_RATIO = 100


def candidates(seen: Inspection, finding: Finding) -> Iterator[Change]:
    """A change may well be refused or be of no use: the trial decides."""
    if seen.fit.study.options.method.finds_terms and finding.check != "leakage":
        # It has tried the terms and the scales itself.
        return
    for propose in _PROPOSERS.get(finding.check, ()):
        yield from propose(seen, finding)


def _more_terms(seen: Inspection, _: Finding) -> Iterator[Change]:
    """The best term alone, then with more and more of the next best."""
    assert seen.residuals is not None
    sample, basis = seen.residuals.random_sample, seen.residuals.random_basis
    steps = helpful_terms(seen.fit.problem, sample.rows, basis, seen.residuals.random_residuals)
    for size in sorted({min(size, len(steps)) for size in (1, 2, 4, len(steps))} - {0}):
        terms = tuple(dict.fromkeys(term for step in steps[:size] for term in step))
        yield Change(f"Add {' + '.join(terms)}.", added=terms)


def _as_category(seen: Inspection, _: Finding) -> Iterator[Change]:
    """For a lone number with a few settings, which no curve may follow."""
    assert seen.residuals is not None
    state = seen.fit.state
    numbers = [n for n in state.design.request.predictor_columns if n not in state.design.levels]
    if len(numbers) != 1:
        return
    without = _without(seen, numbers[0], "")
    values = np.unique(seen.residuals.random_sample.rows.numbers(numbers[0]))
    if len(values) <= _MOST_LEVELS and not any(":" in term for term in without.removed):
        term = f"C({spell(Name(numbers[0]))})"
        advice = f"Give each value its own {state.centre('mean')}, with {term}."
        yield replace(without, advice=advice, added=(term,))


def _log_response(seen: Inspection, _: Finding) -> Iterator[Change]:
    state = seen.fit.state
    response = state.design.request.response
    if isinstance(response, Name) and _is_positive(seen, response.name):
        logged = f"log({spell(response)})"
        yield Change(f"Use {logged} as the response.", response=logged)


def _log_predictor(seen: Inspection, _: Finding) -> Iterator[Change]:
    """Of the plain column that spans the most powers of ten, which no polynomial follows."""
    state = seen.fit.state
    terms = state.design.request.terms
    uses = Counter(name for term in terms for name in column_names(*term))
    ratios = {
        name: extent.high / extent.low
        for name, extent in state.extents.items()
        if (Name(name),) in terms and uses[name] == 1 and _is_positive(seen, name)
    }
    name = max(ratios, key=ratios.__getitem__, default=None)
    if name is not None and ratios[name] >= _LEAST_RATIO:
        column = spell(Name(name))
        logged = f"log({column})"
        yield Change(f"Use {logged} in place of {column}.", added=(logged,), removed=(column,))


def _weights(seen: Inspection, _: Finding) -> Iterator[Change]:
    """By the column that the size of the residuals follows most closely."""
    assert seen.residuals is not None
    if seen.fit.state.cleaning.weights is not None or seen.residuals.yes_no:
        return
    if seen.checks["unequal_variance"].finding is None:
        return
    trends = seen.residuals.spread_trends
    name = max(trends, key=lambda name: abs(trends[name]), default=None)
    if name is None or not _is_positive(seen, name):
        return
    extent, column = seen.fit.state.extents[name], spell(Name(name))
    if extent.high < 2 * extent.low:
        # Such weights would be nearly equal.
        return
    for power in (column, f"{column}^2"):
        weights = f"1/{power}" if trends[name] > 0 else power
        yield Change(f"Weight the rows by {weights}.", options={"weights": weights})


def _robust_errors(seen: Inspection, finding: Finding) -> Iterator[Change]:
    if finding.severity != "warning":
        return
    yield Change("Use robust standard errors.", options={"cov": "HC3"}, errors_only=True)
    # Errors that allow for dependent rows allow for unequal variance too.
    dependence = seen.checks["autocorrelation"].finding
    if dependence is not None:
        for change in _dependent_errors(seen, dependence):
            yield replace(change, advice=f"{change.advice} They allow for this too.")


def _dependent_errors(seen: Inspection, finding: Finding) -> Iterator[Change]:
    evidence, clusters = finding.evidence, seen.fit.study.options.clusters
    if finding.severity != "warning" or seen.fit.state.uncertainty.cov == "HAC":
        return
    options: dict[str, Any]
    name = evidence["sorted_by"] if evidence.get("groups", 0) >= ENOUGH_CLUSTERS else None
    if clusters:
        # The user's own clusters stay.
        if name := name or evidence.get("time"):
            options = {"cluster": [*clusters, name]}
            yield Change(f"Cluster the errors by {name} too.", options=options, errors_only=True)
    elif name:
        options = {"cluster": name, "cov": None}
        yield Change(f"Use errors that are clustered by {name}.", options=options, errors_only=True)
    elif finding.check == "autocorrelation":
        options = {"cov": "HAC"}
        if evidence.get("time") not in (None, seen.fit.state.cleaning.time):
            options["time"] = evidence["time"]
        yield Change("Use Newey-West standard errors.", options=options, errors_only=True)


def _sorting_column(seen: Inspection, finding: Finding) -> Iterator[Change]:
    name, groups = finding.evidence["sorted_by"], finding.evidence["groups"]
    if groups >= ENOUGH_CLUSTERS:
        return
    column = spell(Name(name))
    yield Change(f"Add {column}.", added=(column,))
    if groups:
        yield Change(f"Add C({column}).", added=(f"C({column})",))


def _seasons(_: Inspection, finding: Finding) -> Iterator[Change]:
    for unit in finding.evidence["seasons"]:
        term = f"{unit}({spell(Name(finding.evidence['date']))})"
        yield Change(f"Add {term}.", added=(term,))


def _fewer_columns(seen: Inspection, finding: Finding) -> Iterator[Change]:
    if len(seen.fit.state.estimate.aliased) == 0:
        for name in sorted(finding.evidence, key=lambda name: -finding.evidence[name])[:2]:
            yield _without(seen, name, f"Leave out {name}.")


def _without_leak(seen: Inspection, finding: Finding) -> Iterator[Change]:
    request = seen.fit.state.design.request
    if has_lone_predictor(seen.fit.state):
        return
    for index, term in enumerate(request.terms):
        if request.term_label(index) == finding.evidence["term"]:
            yield _without(seen, column_names(*term)[0], finding.remedy.advice)


def _resisting_outliers(seen: Inspection, _: Finding) -> Iterator[Change]:
    assert seen.residuals is not None
    # It would take a yes/no response's rarer answers for outliers, and has no standard errors to
    # mend for dependent rows.
    if not seen.residuals.yes_no and not seen.checks["autocorrelation"].warns:
        yield from _methods(seen, "outliers", "Check for a typing error, or use {}.")


def _penalties(seen: Inspection, _: Finding) -> Iterator[Change]:
    if len(seen.fit.state.coef) > 3:
        yield from _methods(seen, "overfitting", "Gather more rows, use fewer terms, or use {}.")


def _methods(seen: Inspection, trouble: Trouble, advice: str) -> Iterator[Change]:
    """Every option is kept, so a method that cannot keep the standard errors is refused."""
    state, current = seen.fit.state, seen.fit.study.options.method
    if current.resists is not None or state.quantile is not None:
        return
    for method in all_methods():
        options = method.suggested_options(state.goodness.n_obs, len(state.estimate.kept))
        if method.resists == trouble and options is not None:
            yield Change(advice.format(method.title), options={"method": method.name, **options})


def _without(seen: Inspection, name: str, advice: str) -> Change:
    state = seen.fit.state
    terms = state.design.request.terms
    gone = tuple(":".join(map(spell, term)) for term in terms if name in column_names(*term))
    if seen.fit.study.options.method.finds_terms:
        gone = (spell(Name(name)),)
    if not seen.fit.study.options.outlier_columns:
        return Change(advice, removed=gone)
    sought = [column for column in state.cleaning.fences if column != name]
    return Change(advice, removed=gone, options={"outlier_columns": sought})


def _is_positive(seen: Inspection, name: str) -> bool:
    state = seen.fit.state
    return state.cleaning.wanted[name] == Kind.NUMBER and state.extents[name].low > 0


_PROPOSERS: dict[str, tuple[Callable[[Inspection, Finding], Iterator[Change]], ...]] = {
    "leakage": (_without_leak,),
    "sample_size": (_penalties,),
    "season": (_seasons,),
    "curvature": (_more_terms, _log_response, _log_predictor, _as_category),
    "lack_of_fit": (_more_terms, _log_response, _log_predictor, _as_category),
    "influence": (_resisting_outliers, _log_response, _weights),
    "unequal_variance": (_robust_errors, _log_response, _weights),
    "autocorrelation": (_dependent_errors,),
    "grouping": (_dependent_errors, _sorting_column),
    "collinearity": (_fewer_columns,),
    "overfitting": (_penalties,),
    "normality": (_log_response, _weights),
}
