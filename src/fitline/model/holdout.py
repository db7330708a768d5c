"""Holding rows out, and scoring a fit on rows."""

from __future__ import annotations

import math
import operator
from dataclasses import replace
from numbers import Integral

import numpy as np

from fitline.data.blocks import Block
from fitline.model.prediction import Ask, predict_block
from fitline.model.state import State
from fitline.numerics.types import Mask
from fitline.problem.dataset import Dataset
from fitline.problem.trials import Errors
from fitline.text.errors import FitlineError
from fitline.text.wording import count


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


def held_out_rows(usable: Mask, test_size: float, seed: int) -> Mask:
    """The rows that `train_test_split` would hold out of the usable ones."""
    size = int(usable.sum())
    tested = int(test_size) if isinstance(test_size, Integral) else math.ceil(test_size * size)
    if tested >= size:
        raise FitlineError(
            f"A test_size of {test_size} leaves none of the {count(size, 'usable row')} to train "
            "on. Choose a smaller one."
        )
    chosen, held_out = np.zeros(size, dtype=bool), np.zeros_like(usable)
    chosen[shuffled(size, seed)[:tested]] = True
    held_out[usable] = chosen
    return held_out


def unfenced(dataset: Dataset, rows: Mask) -> Dataset:
    """Other rows under the training rows' cleaning; outliers are only removed in training."""
    return Dataset(dataset.source, replace(dataset.cleaning, fences={}), rows)


def score(state: State, dataset: Dataset) -> dict[str, float]:
    """On the scale that was fitted. `n_obs` rows were scored; `n_unscored` had no prediction."""

    def errors_in(block: Block) -> Errors:
        predicted = predict_block(state, block, Ask(transformed=True)).values["prediction"]
        weights = None if state.cleaning.weights is None else block.numbers(state.cleaning.weights)
        return Errors.of_predictions(state.design, block, weights, predicted)

    errors = dataset.reduce(errors_in, operator.add)
    rmse, deviation = float(errors.rmse[0]), errors.deviation
    return {
        "n_obs": int(errors.counts[0]),
        "n_unscored": len(errors.unscored),
        "r_squared": 1 - (rmse / deviation) ** 2 if deviation else math.nan,
        "mae": errors.mae,
        "mse": rmse * rmse,
        "rmse": rmse,
    }
