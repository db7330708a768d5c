"""What a reader should know of any fit, whichever method made it."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from fitline.data.blocks import Kind
from fitline.design.design import Design
from fitline.design.formula.printing import ALL_DIGITS, signed_sum
from fitline.design.formula.syntax import label
from fitline.model.state import Extent
from fitline.model.yes_no import is_yes_no
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.goodness import Goodness
from fitline.text.errors import Note
from fitline.text.wording import MOST_LISTED, listing, printable, quoted


def rounding_notes(extents: Mapping[str, Extent], wanted: Mapping[str, Kind]) -> list[Note]:
    """Times and huge whole numbers are rounded as they are read, to about 16 digits."""
    notes = []
    for name, extent in extents.items():
        size, span = max(-extent.low, extent.high), extent.high - extent.low
        is_date = wanted.get(name) == Kind.DATE
        if (is_date or 2**53 < size < 2**64) and 0 < span < 1e7 * math.ulp(size):
            digits = max(0, round(math.log10(span / math.ulp(size))))
            text = f"Column {quoted(name)} varies so little for its size that only about {digits}"
            notes.append(Note(f"{text} digits of that are kept. Subtract its first value first."))
    return notes


def category_notes(design: Design, rows: int) -> list[Note]:
    texts = []
    fitted = set(design.term_of.tolist())
    for index in range(len(design.request.terms)):
        if index not in fitted:
            term = quoted(design.request.term_label(index))
            texts.append(f"The term {term} has no coefficient: its category has only one level.")
    for category in design.request.categories:
        levels = len(design.levels[category.column])
        if category.label == category.column and levels > max(5, rows / 2):
            texts.append(
                f"Column {quoted(category.column)} was fitted as {levels:,} categories for "
                f"{rows:,} rows: is it an identifier, or numbers or dates in a form that was not "
                "recognised? Write it in C(), or absorb it after a |, if this is meant."
            )
    for name, level in design.request.compared_labels:
        if level not in (levels_found := design.levels[name]):
            choices = listing([quoted(found) for found in levels_found])
            texts.append(f"No row has {quoted(level)} for {name}, whose levels are {choices}.")
    return [Note(printable(text)) for text in texts]


def dependency_notes(estimate: Estimate) -> list[Note]:
    names, texts = estimate.design.names, []
    ordered = np.argsort(estimate.aliased)
    for place in ordered[:MOST_LISTED].tolist():
        own, dependency = estimate.aliased[place], estimate.dependencies[:, place]
        others = [index for index in np.flatnonzero(dependency).tolist() if index != own]
        if estimate.design.request.absorbed:
            factors = listing(["^".join(own) for own in estimate.design.request.absorbed])
            beside = f", with {listing([names[index] for index in others])}," if others else ""
            cause = f"the effects of {factors}{beside} determine it"
        elif not others:
            cause = "it is zero in every row"
        elif len(others) > MOST_LISTED:
            cause = f"it is a combination of {listing([names[index] for index in others])}"
        else:
            pieces = signed_sum([(-dependency[index], names[index]) for index in others], 6)
            cause = f"in every row, {names[own]} = {' '.join(pieces)}"
        texts.append(f"{names[own]} is not estimable: {cause}.")
    if rest := [names[index] for index in estimate.aliased[ordered[MOST_LISTED:]]]:
        texts.append(f"Also not estimable: {listing(rest)}.")
    return [Note(printable(text), "dependency") for text in texts]


def yes_no_notes(design: Design, goodness: Goodness, extents: Mapping[str, Extent]) -> list[Note]:
    if not is_yes_no(design, goodness, extents):
        return []
    text = (
        f"{label(design.request.response)} is yes or no, so this is a linear probability model: "
        "a prediction is the chance of 1 (true), and may fall outside 0 to 1."
    )
    return [Note(printable(text), "remark")]


def reading_aids(
    problem: FormulaProblem, goodness: Goodness, digits: int, quantile: float | None
) -> list[Note]:
    """Notes that change nothing in the fit but are needed to read it rightly."""
    request = problem.design.request
    texts = [problem.design.what_is_predicted(quantile)]
    if request.offsets:
        texts.append(
            f"R² and the sums of squares are those of {label(request.target)}: the offset gets no "
            "credit. Predictions and fitted values include it."
        )
    if goodness.constant_response:
        texts.append(f"{label(request.target)} is constant, so R² is undefined.")
    elif not goodness.is_centred and quantile is None:
        texts.append(
            "With no intercept, R² is uncentred: it compares the fit with zero, not with the "
            f"mean. About the mean it would be {goodness.explained(centered=True):.4g}."
        )
    for name in request.calendar_columns:
        if any(end % 1 for end in problem.row_counts.ranges[name]):
            texts.append(f"If the times in {name} have a zone, their days and hours are UTC's.")
    notes = [Note(printable(text), "remark") for text in texts if text]
    wanted = problem.dataset.cleaning.wanted
    if dates := [n for n in request.kinds if wanted[n] == Kind.DATE and request.has_slope_in(n)]:
        text = (
            f"Dates ({listing(dates)}) count days since 1970-01-01, so a coefficient is per day: "
            "multiply it by 365.25 for a year."
        )
        notes.append(Note(printable(text), "unit"))
    if digits > ALL_DIGITS:
        text = (
            "The equation's terms cancel so much that it cannot reproduce the fit in floating "
            "point. Use predict, or write the formula with center() or poly()."
        )
        notes.append(Note(text, "remark"))
    return notes
