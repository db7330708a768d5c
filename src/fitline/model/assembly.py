"""Putting a model together from its coefficients, whichever method found them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fitline.data.blocks import Kind
from fitline.design.formula.printing import ALL_DIGITS, signed_sum
from fitline.design.formula.syntax import column_names, label
from fitline.design.polynomials import round_quartiles
from fitline.model.equation import digits_needed
from fitline.model.estimate import Estimate
from fitline.model.holdout import score, unfenced
from fitline.model.scaling import scaled_coefficients
from fitline.model.state import Extent, Method, Record, State
from fitline.model.statistics import Goodness, Uncertainty
from fitline.model.study import Study
from fitline.model.training import Training
from fitline.numerics.factors import is_rounding_noise
from fitline.numerics.types import Floats
from fitline.text.display import json_ready
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import MOST_LISTED, count, listing, printable, quoted


def goodness_of(training: Training, rss: float, df_resid: int | None, *, exact: bool) -> Goodness:
    """`rss` is in the working units of the response, as the solver gives it."""
    encoder, products, weight = training.design.encoder, training.products, training.total_weight
    scale = float(encoder.origin.scales()[-1])
    mean, squares = float(products.sums[-1]) / weight, float(products.squares[-1])
    centered = math.sqrt(max(squares - weight * mean**2, 0))
    uncentered = math.hypot(centered, math.sqrt(weight) * (mean + encoder.origin.shift[-1] * scale))
    ranges = [training.tally.ranges[name] for name in column_names(encoder.request.response)]
    constant = all(low == high for low, high in ranges) or bool(
        encoder.slots.has_constant
        and is_rounding_noise(*np.array([centered, centered, uncentered]))
    )
    exact = exact or df_resid == 0
    return Goodness(
        n_obs=training.tally.used,
        df_resid=df_resid,
        intercept=encoder.request.intercept,
        total_weight=weight,
        log_weights=training.log_weights,
        residual=0.0 if exact else math.sqrt(rss) / scale,
        centered=0.0 if constant else centered / scale,
        uncentered=uncentered / scale,
        exact=exact,
        constant_response=constant,
        fingerprint=training.fingerprint,
    )


def assemble(
    study: Study,
    training: Training,
    *,
    estimate: Estimate,
    coef: Floats,
    lengths: Floats,
    goodness: Goodness,
    uncertainty: Uncertainty,
    method: Method,
    notes: list[Note],
) -> State:
    """`lengths` are those of the reported columns; `notes` are the method's own."""
    options, dataset = study.options, training.dataset
    digits, extents = digits_needed(coef, lengths, goodness), _extents(training)
    if goodness.exact and goodness.df_resid:
        _refuse_dwarfing_values(extents)
    elif len(estimate.aliased):
        predictors = training.design.request.predictor_columns
        _refuse_dwarfing_values({name: extents[name] for name in predictors if name in extents})
    notes = [
        *study.source.notes(),
        *study.binding.notes,
        *dataset.notes(training.tally),
        *_identification_notes(estimate, goodness.n_obs),
        *_rounding_notes(extents, dataset.screen.wanted),
        *notes,
        *_reading_aids(training, goodness, digits),
    ]
    record = Record(
        formula=study.formula,
        level=float(options.level),
        notes=tuple(notes),
        rows_offered=training.tally.offered,
        rows=_row_events(training),
        digits=min(digits, ALL_DIGITS),
        conventions=study.source.conventions(),
        pandas=study.pandas,
        scale=options.scale,
        scaled_coef=scaled_coefficients(training, coef, options.scale) if options.scale else None,
    )
    state = State(dataset.screen, estimate, coef, goodness, uncertainty, extents, method, record)
    if study.held_out is None:
        return state
    test = score(state, unfenced(dataset, study.held_out))
    if unscored := int(test["n_unscored"]):
        why = "a level or a combination that the training rows lack"
        notes.append(Note(f"{count(unscored, 'test row')} could not be scored, for {why}."))
    metrics = {"train": score(state, dataset), "test": test}
    return replace(state, record=replace(record, notes=tuple(notes), metrics=metrics))


def _extents(training: Training) -> dict[str, Extent]:
    extents, sample = {}, training.dataset.sample
    for name, (low, high) in training.tally.ranges.items():
        first, middle, third = (
            min(max(q, low), high) for q in round_quartiles(sample.numbers(name))
        )
        extents[name] = Extent(low, high, (first, middle, third))
    return extents


def _refuse_dwarfing_values(extents: Mapping[str, Extent]) -> None:
    """Beside such a value the other rows vanish in rounding, which would pass for a dependency."""
    for name, extent in extents.items():
        first, middle, third = extent.typical
        far = max(extent.low, extent.high, key=lambda value: abs(value - middle))
        if 0 < 1e11 * (third - first) < abs(far - middle):
            raise FitlineError(
                f"Column {quoted(name)} holds {far:g}, which dwarfs its other values beyond what "
                "arithmetic can resolve. If it stands for a missing value, empty those cells."
            )


def _rounding_notes(extents: Mapping[str, Extent], wanted: Mapping[str, Kind]) -> list[Note]:
    """Times and huge whole numbers are rounded as they are read, to about 16 digits."""
    notes = []
    for name, extent in extents.items():
        size, span = max(-extent.low, extent.high), extent.high - extent.low
        if (wanted[name] == Kind.DATE or 2**53 < size < 2**64) and 0 < span < 1e7 * math.ulp(size):
            digits = max(0, round(math.log10(span / math.ulp(size))))
            text = f"Column {quoted(name)} varies so little for its size that only about {digits}"
            notes.append(Note(f"{text} digits of that are kept. Subtract its first value first."))
    return notes


def _row_events(training: Training) -> list[dict[str, Any]]:
    row_ids = training.dataset.source.row_ids
    return [
        {"event": event, "column": column, "count": total, "ids": json_ready(list(row_ids(at)))}
        for (event, column), (total, at) in training.dataset.ordered_events(training.tally)
    ]


def _identification_notes(estimate: Estimate, rows: int) -> list[Note]:
    design, texts = estimate.design, []
    names, fitted = design.names, set(design.term_of.tolist())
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
                "recognised? Write it in C() if this is meant."
            )
    ordered = np.argsort(estimate.aliased)
    for place in ordered[:MOST_LISTED].tolist():
        own, dependency = estimate.aliased[place], estimate.dependencies[:, place]
        others = [index for index in np.flatnonzero(dependency).tolist() if index != own]
        if not others:
            cause = "it is zero in every row"
        elif len(others) > MOST_LISTED:
            cause = f"it is a combination of {listing([names[index] for index in others])}"
        else:
            pieces = signed_sum([(-dependency[index], names[index]) for index in others], 6)
            cause = f"in every row, {names[own]} = {' '.join(pieces)}"
        texts.append(f"{names[own]} is not estimable: {cause}.")
    if rest := [names[index] for index in estimate.aliased[ordered[MOST_LISTED:]]]:
        texts.append(f"Also not estimable: {listing(rest)}.")
    return [Note(printable(text)) for text in texts]


def _reading_aids(training: Training, goodness: Goodness, digits: int) -> list[Note]:
    """Notes that change nothing in the fit but are needed to read it rightly."""
    request = training.design.request
    texts = [training.design.what_is_predicted]
    if goodness.constant_response:
        texts.append(f"{label(request.response)} is constant, so R² is undefined.")
    elif not request.intercept:
        texts.append(
            "With no intercept, R² is uncentred: it compares the fit with zero, not with the "
            f"mean. About the mean it would be {goodness.explained(centered=True):.4g}."
        )
    wanted = training.dataset.screen.wanted
    if dates := [name for name in request.kinds if wanted[name] == Kind.DATE]:
        texts.append(f"Dates ({listing(dates)}) count days since 1970-01-01: slopes are per day.")
    if digits > ALL_DIGITS:
        texts.append(
            "The equation's terms cancel so much that it cannot reproduce the fit in floating "
            "point. Use predict, or write the formula with center() or poly()."
        )
    return [Note(printable(text), changes_fit=False) for text in texts if text]
