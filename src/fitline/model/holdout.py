"""Holding rows out, and scoring a fit on rows."""

from __future__ import annotations

import math
import operator
from dataclasses import replace
from functools import partial
from numbers import Integral

import numpy as np

from fitline.data.blocks import Block
from fitline.model.dataset import Dataset
from fitline.model.prediction import Ask, predict_block
from fitline.model.state import State
from fitline.numerics.types import Floats, Mask
from fitline.text.errors import FitlineError
from fitline.text.wording import count


def usable_rows(dataset: Dataset) -> Mask:
    """For each position, whether the row passes the screen."""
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
    return Dataset(dataset.source, replace(dataset.screen, fences={}), rows)


def error_sums(state: State, block: Block) -> Floats:
    """Sums from which `metrics_of` scores screened rows, on the scale that was fitted."""
    encoder = state.design.encoder
    shift, scale = encoder.origin.shift[-1], encoder.origin.scales()[-1]
    actual = state.design.response(block)
    predicted = predict_block(state, block, Ask(transformed=True)).values["prediction"]
    known = ~np.isnan(predicted)
    errors, moved = (actual - predicted)[known] * scale, (actual[known] - shift) * scale
    weights = state.screen.weights
    weight = np.ones(len(errors)) if weights is None else block.numbers(weights)[known]
    terms = (np.abs(errors), errors**2, moved, moved**2)
    return np.array([len(errors), len(block), weight.sum(), *(weight @ term for term in terms)])


def metrics_of(state: State, sums: Floats) -> dict[str, float]:
    """`n_obs` rows were scored; `n_unscored` had no prediction."""
    scored, offered, weight, absolute, squared, moved, moved_squared = sums.tolist()
    scale, weight = float(state.design.encoder.origin.scales()[-1]), weight or math.nan
    total = moved_squared - moved * moved / weight
    rmse = math.sqrt(squared / weight) / scale
    return {
        "n_obs": int(scored),
        "n_unscored": int(offered - scored),
        "r_squared": 1 - squared / total if total > 1e-13 * moved_squared else math.nan,
        "mae": absolute / weight / scale,
        "mse": rmse * rmse,
        "rmse": rmse,
    }


def score(state: State, dataset: Dataset) -> dict[str, float]:
    return metrics_of(state, dataset.reduce(partial(error_sums, state), operator.add))
