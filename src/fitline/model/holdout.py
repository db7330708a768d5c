"""Holding rows out, and scoring a fit on rows."""

from __future__ import annotations

import math
import operator
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.data.sources import Source
from fitline.model.options import FitOptions
from fitline.model.prediction import Ask, predict_block
from fitline.model.state import State
from fitline.model.structure import group_codes, periods
from fitline.numerics.types import Mask
from fitline.problem.dataset import Dataset
from fitline.problem.trials import Errors
from fitline.text.errors import FitlineError
from fitline.text.wording import count, printable, quoted


class HeldOut(NamedTuple):
    """The test rows, and how they were chosen in words."""

    rows: Mask
    description: str


def usable_rows(dataset: Dataset) -> Mask:
    """For each position, whether the row passes the cleaning."""
    usable = np.zeros(dataset.source.row_count(), dtype=bool)
    for positions in dataset.map(operator.attrgetter("positions")):
        whole = isinstance(positions, range)
        usable[slice(positions.start, positions.stop) if whole else positions] = True
    return usable


def shuffled(size: int, seed: int) -> np.ndarray:
    """The permutation that scikit-learn draws for `random_state=seed`."""
    order = np.arange(size, dtype=np.min_scalar_type(size))
    np.random.RandomState(seed).shuffle(order)
    return order


def hold_out(source: Source, usable: Mask, options: FitOptions, groups: str | None) -> HeldOut:
    """Choose test rows among the usable ones: whole `groups`, the latest, or any at random."""
    size, test_size = int(usable.sum()), options.test_size
    assert test_size is not None
    tested = int(test_size) if isinstance(test_size, Integral) else math.ceil(test_size * size)
    _check_some_are_left(test_size, tested, size, "usable row")
    if groups is not None:
        chosen, description = _whole_groups(source, usable, groups, test_size, options.seed)
    elif options.in_time or options.split == "consecutive":
        chosen = periods(source, options.time, usable, np.array([size - tested])) > 0
        rows = count(int(chosen.sum()), "row")
        description = f"the last {rows}"
        if options.time is not None:
            description = f"the latest {rows} by {printable(options.time)}"
    else:
        # These are the rows that `train_test_split` picks.
        chosen = np.zeros(size, dtype=bool)
        chosen[shuffled(size, options.seed)[:tested]] = True
        description = f"{count(tested, 'row')}, drawn with seed {options.seed}"
    held_out = np.zeros_like(usable)
    held_out[usable] = chosen
    return HeldOut(held_out, description)


def _whole_groups(
    source: Source, usable: Mask, groups: str, test_size: float, seed: int
) -> HeldOut:
    """A share is of the groups, as in `GroupShuffleSplit`; a number is still one of rows."""
    codes = group_codes(source, groups, usable)
    sizes = np.bincount(codes)
    order = shuffled(len(sizes), seed)
    if isinstance(test_size, Integral):
        tested = 1 + int(np.searchsorted(np.cumsum(sizes[order]), int(test_size)))
    else:
        tested = math.ceil(test_size * len(sizes))
    _check_some_are_left(test_size, tested, len(sizes), "group", f" in {quoted(groups)}")
    chosen = np.isin(codes, order[:tested])
    return HeldOut(
        chosen,
        f"{tested:,} of the {len(sizes):,} groups in {printable(groups)} "
        f"({count(int(chosen.sum()), 'row')}), drawn with seed {seed}",
    )


def _check_some_are_left(
    test_size: float, tested: int, size: int, noun: str, where: str = ""
) -> None:
    if tested >= size:
        remedy = (
            "Split the rows in another way." if where and size == 1 else "Choose a smaller one."
        )
        raise FitlineError(
            f"A test_size of {test_size} leaves none of the {count(size, noun)}{where} to train "
            f"on. {remedy}"
        )


def unfenced(dataset: Dataset, rows: Mask) -> Dataset:
    """Other rows under the training rows' cleaning; outliers are only removed in training."""
    return Dataset(dataset.source, replace(dataset.cleaning, fences={}, singletons=()), rows)


def prediction_errors(state: State, block: Block) -> Errors:
    """On the scale that was fitted or, if the model chose that itself, on the response's own."""
    own_scale, weights = state.is_automatic, state.cleaning.weights
    predicted = predict_block(state, block, Ask(transformed=not own_scale)).values["prediction"]
    own = None if weights is None else block.numbers(weights)
    return Errors.of_predictions(state.design, block, own, predicted, turned_back=own_scale)


def score(state: State, dataset: Dataset) -> dict[str, float]:
    """`n_obs` rows were scored; `n_unscored` had no prediction."""
    errors = dataset.reduce(partial(prediction_errors, state), operator.add)
    rmse, deviation = float(errors.rmse[0]), errors.deviation
    return {
        "n_obs": int(errors.counts[0]),
        "n_unscored": len(errors.unscored),
        "r_squared": 1 - (rmse / deviation) ** 2 if deviation else math.nan,
        "mae": errors.mae,
        "mse": rmse * rmse,
        "rmse": rmse,
        **({} if state.quantile is None else errors.quantile_scores(state.quantile)),
    }
