"""Predicting new rows, with intervals and with a note on each row that deserves doubt."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fitline.data.blocks import Block, Column, Kind, Labels
from fitline.data.reading.names import match_name
from fitline.data.sources import Source
from fitline.design.design import Design
from fitline.design.encoder import codes_among
from fitline.design.response import Inverse
from fitline.model.ask import Ask as Ask
from fitline.model.inference import degrees_of_freedom
from fitline.model.state import State
from fitline.model.weights import GIVEN, GivenWeights, given_weights, new_weights, weight_inputs
from fitline.model.yes_no import is_yes_no
from fitline.numerics.distributions import t_multiplier
from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats, Integers, Mask
from fitline.text.errors import FitlineError
from fitline.text.wording import folded_label, printable, quoted

if TYPE_CHECKING:
    from fitline.problem.level_effects import LevelEffects, RowEffects


class Predicted(NamedTuple):
    """`values` holds prediction and perhaps lower and upper, with NaN where there is none."""

    values: dict[str, Floats]
    notes: Labels


class RowNotes:
    """Notes as codes, so that ten million rows need not be ten million strings."""

    def __init__(self, size: int) -> None:
        self.codes: Integers = np.zeros(size, dtype=np.int32)
        self.texts = [""]

    def add(self, rows: Mask, text: str) -> None:
        if rows.any():
            self.add_each(np.flatnonzero(rows), np.intp(0), [text])

    def add_each(self, rows: Integers, which: Integers | np.intp, texts: list[str]) -> None:
        pairs, codes = np.unique(
            self.codes[rows] * np.intp(len(texts)) + which, return_inverse=True
        )
        self.codes[rows] = len(self.texts) + codes
        for before, new in (divmod(pair, len(texts)) for pair in pairs.tolist()):
            self.texts.append("; ".join(filter(None, [self.texts[before], texts[new]])))

    def labels(self) -> Labels:
        return Labels(self.codes, tuple(self.texts))


def predictions(state: State, source: Source, ask: Ask) -> Iterator[Predicted]:
    """Predict each block of a table, whose columns are matched by name."""
    names = {name: source.column(name) for name in state.design.request.input_columns}
    if ask.needs_weights and ask.weights is None:
        names |= {name: _weight_column(source, name) for name in weight_inputs(state)}
    wanted = {found: state.cleaning.wanted[name] for name, found in names.items()}
    if state.by_group is not None:
        names |= {name: source.column(name) for name in state.by_group.wanted}
        wanted |= {names[name]: kind for name, kind in state.by_group.wanted.items()}
    given = None if ask.weights is None else given_weights(ask.weights, source)
    if given is not None:
        wanted = given.wanted | wanted
    # With no predictors, some column must still be read to count the rows.
    wanted = wanted or dict.fromkeys(list(source.kinds)[:1], Kind.CODE)
    predict = partial(_predict_renamed, state, ask, names, given)
    return _noting_totals(source, source.map(wanted, predict))


def _weight_column(source: Source, name: str) -> str:
    found = match_name(name, source.kinds)
    if found is None:
        raise FitlineError(
            "The model is weighted, so a prediction interval needs each new row's weight, as does "
            f"a mean that is turned back. Add the column {quoted(name)}, or give weights "
            "(--weights)."
        )
    return found


def _noting_totals(source: Source, blocks: Iterator[Predicted]) -> Iterator[Predicted]:
    start = 0
    for block in blocks:
        size = len(block.notes.codes)
        if rows := [at - start for at in source.kept_totals() if start <= at < start + size]:
            notes = RowNotes(size)
            notes.codes, notes.texts = block.notes.codes, list(block.notes.levels)
            notes.add_each(np.array(rows), np.intp(0), ["the row looks like totals"])
            block = block._replace(notes=notes.labels())
        start += size
        yield block


def _predict_renamed(
    state: State, ask: Ask, names: dict[str, str], given: GivenWeights | None, block: Block
) -> Predicted:
    columns = {name: block.columns[found] for name, found in names.items()}
    if given is not None:
        columns[GIVEN] = given.of(block)
    if state.by_group is not None:
        return state.by_group.predict_block(Block(columns, block.positions), ask)
    return predict_block(state, Block(columns, block.positions), ask)


def predict_block(state: State, block: Block, ask: Ask) -> Predicted:
    notes, design = RowNotes(len(block)), state.design
    answered = np.ones(len(block), dtype=bool)
    request = design.request
    names = request.input_columns if ask.relative_to is None else request.predictor_columns
    columns = {
        name: block.columns[name]
        if name == ask.ahead_in
        else _checked(state, name, block.columns[name], notes, answered)
        for name in names
    }
    # A made-up row may set a computed category apart from the columns that it comes from.
    columns |= {n: block.columns[n] for n in design.request.computed if n in block.columns}
    inputs = Block(columns, block.positions)
    for name in design.levels:
        _check_levels(design, name, design.labels(inputs, name), notes, answered)
    with np.errstate(all="ignore"):
        rows = design.new_rows(inputs)
        fitted = state.combinations.values(rows)
        if design.request.offsets:
            fitted += design.offset(inputs)
        _withhold(~np.isfinite(fitted), "a term is undefined for these values", notes, answered)
        probed: Floats | float = 0.0
        if state.absorbed is not None and ask.relative_to is not None:
            fitted += state.absorbed.average
            probed = state.estimate.probed(design.new_rows(ask.relative_to))
        elif state.absorbed is not None:
            effects = _level_effects(state.absorbed, inputs, notes, answered)
            fitted, probed = fitted + effects.values, effects.probed
        why = "the training rows cannot identify a prediction for this combination of values"
        _withhold(~state.estimate.estimable(rows, probed), why, notes, answered)
        fitted[~answered] = np.nan
        values, variance = {"prediction": fitted}, np.zeros(0)
        noise = _noise(state, block, fitted, ask, notes, answered)
        if ask.interval is not None:
            variance = _variance(state, rows, notes, answered)
            if ask.interval == "prediction":
                variance += noise
            elif ask.smeared:
                variance += _smearing_variance(state, fitted, noise)
            variance += _novelty(state, inputs)
            margin = _margin(state, rows, variance, ask, answered)
            values |= {"lower": fitted - margin, "upper": fitted + margin}
        if state.is_automatic:
            return Predicted(_calibrated(state, values, variance, ask, notes), notes.labels())
    if state.quantile is None and is_yes_no(design, state.goodness, state.extents):
        # A group that is all 0 or all 1 is predicted as that, but for rounding.
        notes.add(np.abs(fitted - 0.5) > 0.5 + 1e-9, "the predicted probability is outside 0 to 1")
    inverse = design.inverse
    if ask.smeared:
        values = _smeared(state, values, noise, ask, notes, answered)
    elif inverse is not None and inverse.steps and not ask.transformed:
        values = turned_back(inverse, values, notes, answered)
    return Predicted(values, notes.labels())


def _calibrated(
    state: State, values: dict[str, Floats], variance: Floats, ask: Ask, notes: RowNotes
) -> dict[str, Floats]:
    errors, inverse, fitted = state.error_model, state.design.way_back, values["prediction"]
    assert errors is not None
    if ask.transformed:
        if ask.interval == "prediction":
            values["lower"], values["upper"] = errors.ends(fitted, variance, ask.level)
        return values
    found = {"prediction": errors.mean(fitted, inverse)}
    if errors.highest is not None:
        notes.add(
            fitted > errors.highest, "the prediction is held at the most that the data support"
        )
    if ask.interval == "prediction":
        ends = errors.prediction_interval(fitted, variance, ask.level, inverse)
    elif ask.interval == "confidence":
        ends = errors.confidence_interval(fitted, values["upper"] - fitted, inverse)
    else:
        return found
    return found | {"lower": ends[0], "upper": ends[1]}


def _novelty(state: State, inputs: Block) -> Floats | float:
    """The variance that comes of levels that the model lacks, and of times beyond its own."""
    errors, design = state.error_model, state.design
    if errors is None:
        return 0.0
    variance: Floats | float = 0.0
    for name, own in errors.unseen.items():
        variance += own * (codes_among(design.labels(inputs, name), design.levels[name]) < 0)
    if errors.drift is not None:
        variance += errors.drift.variance(inputs.numbers(errors.drift.column))
    return variance


def _level_effects(
    absorbed: LevelEffects, block: Block, notes: RowNotes, answered: Mask
) -> RowEffects:
    codes = [factor.codes(block) for factor in absorbed.factors]
    for factor, own in zip(absorbed.factors, codes, strict=True):
        present = np.min([block.labels(name).codes for name in factor.columns], axis=0) >= 0
        why = f"no effect was fitted for this level of {printable(factor.name)}"
        notes.add((own < 0) & present, why)
        answered &= own >= 0
    effects = absorbed.of_rows(codes)
    _withhold(~effects.connected, "no training rows connect these levels", notes, answered)
    return effects


def turned_back(
    inverse: Inverse, fitted: dict[str, Floats], notes: RowNotes, answered: Mask
) -> dict[str, Floats]:
    name, prediction = printable(inverse.column), inverse(fitted["prediction"])
    lost = ~np.isfinite(prediction) & answered
    notes.add(lost, f"no value of {name} corresponds to the prediction")
    prediction[lost] = np.nan
    notes.add(
        np.isin(prediction, inverse.limits),
        f"the fit is beyond what the transform can reach, so {name} is at its limit",
    )
    if "lower" not in fitted:
        return {"prediction": prediction}
    lower, upper = inverse.interval(prediction, fitted["lower"], fitted["upper"])
    return _with_interval(prediction, lower, upper, notes)


@np.errstate(all="ignore")
def _smeared(
    state: State,
    fitted: dict[str, Floats],
    noise: Floats | float,
    ask: Ask,
    notes: RowNotes,
    answered: Mask,
) -> dict[str, Floats]:
    """As `turned_back`, but to the mean. Where one new row may fall does not depend on that."""
    assert state.smear is not None
    inverse = state.design.way_back
    mean_at = partial(state.smear.mean, scale=np.sqrt(noise), inverse=inverse)
    mean = mean_at(fitted["prediction"])
    why = f"some errors would put {printable(inverse.column)} at infinity, so it has no mean"
    notes.add(np.isinf(mean) & answered, why)
    mean[np.isinf(mean)] = np.nan
    if ask.interval is None:
        return {"prediction": mean}
    ends = fitted["lower"], fitted["upper"]
    if ask.interval == "prediction":
        lower, upper = inverse.interval(mean, *ends)
    else:
        lower, upper = np.sort([mean_at(end) for end in ends], axis=0) + mean * 0
    return _with_interval(mean, lower, upper, notes)


def _smearing_variance(state: State, fitted: Floats, noise: Floats | float) -> Floats:
    """In units of sigma²."""
    assert state.smear is not None
    added = state.smear.added_variance(fitted, np.sqrt(noise), state.design.way_back)
    return added / state.goodness.n_obs / state.error_unit**2


def _with_interval(
    prediction: Floats, lower: Floats, upper: Floats, notes: RowNotes
) -> dict[str, Floats]:
    notes.add(np.isinf(lower), "the interval has no lower limit")
    notes.add(np.isinf(upper), "the interval has no upper limit")
    return {"prediction": prediction, "lower": lower, "upper": upper}


def _withhold(rows: Mask, why: str, notes: RowNotes, answered: Mask) -> None:
    notes.add(rows & answered, why)
    answered &= ~rows


def _checked(state: State, name: str, column: Column, notes: RowNotes, answered: Mask) -> Column:
    """Clean one input as in training, noting what is missing, imputed or out of range."""
    cleaning, shown, kind = state.cleaning, printable(name), state.cleaning.wanted[name]
    column = cleaning.relabeled(name, column)
    if isinstance(column, Labels):
        missing = column.codes < 0
    else:
        extent = state.extents[name]
        if not len(column) or (extent.low <= column.min() and column.max() <= extent.high):
            return column
        missing, infinite = np.isnan(column), np.isinf(column)
        outside = ((column < extent.low) | (column > extent.high)) & ~infinite
        notes.add(outside, outside_range(name, kind, extent.low, extent.high))
        notes.add(infinite, f"{shown} is infinite")
        if name not in state.design.learned.limits:
            answered &= ~infinite
        else:
            low, high = state.design.learned.limits[name]
            for limit, beyond in ((low, column < low), (high, column > high)):
                notes.add(beyond, f"it counts as {kind.show(float(f'{limit:.6g}'))}")
    if name in cleaning.fills and missing.any():
        notes.add(
            missing, f"{shown} is missing and was imputed as {kind.show(cleaning.fills[name])}"
        )
        return cleaning.filled(name, column, missing)
    notes.add(missing, f"{shown} is missing")
    answered &= ~missing
    return column


def outside_range(name: str, kind: Kind, low: float, high: float) -> str:
    span = f"{kind.show(low)} to {kind.show(high)}"
    return f"{printable(name)} is outside the training range ({span})"


def _check_levels(
    design: Design, name: str, labels: Labels, notes: RowNotes, answered: Mask
) -> None:
    levels = design.levels[name]
    if name in design.request.computed:
        _withhold(labels.codes < 0, f"{printable(name)} has no level for this row", notes, answered)
    shrunk = design.request.shrunk
    unseen = np.flatnonzero((codes_among(labels, levels) < 0) & (labels.codes >= 0))
    if not len(unseen):
        return
    codes, which = np.unique(labels.codes[unseen], return_inverse=True)
    by_folded = {folded_label(level): level for level in levels}
    texts = []
    for level in map(labels.levels.__getitem__, codes.tolist()):
        twin = by_folded.get(folded_label(level))
        hint = "" if twin is None else f", only {quoted(twin)}"
        text = f"{printable(name)} had no level {quoted(level)} in training{hint}"
        if shrunk:
            text = f"{printable(name)} had few or no rows of {quoted(level)} in training{hint}"
        texts.append(f"{text}, so it counts as average" if shrunk else text)
    notes.add_each(unseen, which, texts)
    # A comparison has an answer for any label.
    if not shrunk and any(category.column == name for category in design.request.categories):
        answered[unseen] = False


def _variance(state: State, rows: Rows, notes: RowNotes, answered: Mask) -> Floats:
    """Of the fit, in units of sigma²; NaN, with a note, where there is no interval."""
    uncertainty = state.uncertainty
    if uncertainty.root is None:
        notes.add(answered, f"no interval: {uncertainty.reason}")
        return np.full(len(rows), np.nan)
    variance = state.combinations.variances(rows)
    notes.add(np.isnan(variance) & answered, "no interval: the robust variance is undefined here")
    return variance


def _noise(
    state: State, block: Block, fitted: Floats, ask: Ask, notes: RowNotes, answered: Mask
) -> Floats | float:
    """The variance of each new row's own error, in units of sigma², where that is needed."""
    if ask.weights is not None:
        weight, problem = block.numbers(GIVEN), "the weight is not a positive number"
    elif ask.needs_weights and state.cleaning.weights is not None:
        weight = new_weights(state, block.columns, fitted)
        problem = f"{printable(state.cleaning.weights)} is not a positive weight"
    else:
        return 1.0
    usable = (weight > 0) & (weight < np.inf)
    notes.add(~usable & answered, f"no {'mean' if ask.smeared else 'interval'}: {problem}")
    return np.where(usable, 1 / weight, np.nan)


def _margin(state: State, rows: Rows, variance: Floats, ask: Ask, answered: Mask) -> Floats:
    df: Floats | int = state.uncertainty.df
    if ask.interval == "confidence" and state.uncertainty.freedom is not None:
        df = _df_of_rows(state, rows, ~np.isnan(variance) & answered)
    return np.sqrt(variance) * (state.error_unit * t_multiplier(ask.level, df))


def _df_of_rows(state: State, rows: Rows, wanted: Mask) -> Floats:
    df = np.empty(len(rows))
    for tile in rows.tiles(rows.width):
        matrix = tile.dense()[state.design.columns].T
        df[tile.span] = degrees_of_freedom(state, matrix, wanted[tile.span])
    return df
