"""A sample of rows that a model was not fitted on, with what it predicts for them."""

from __future__ import annotations

from functools import partial

import numpy as np

from fitline.checks.residuals import RowFigures, Sample
from fitline.data.blocks import Block
from fitline.model.fit import Fit
from fitline.model.holdout import unfenced
from fitline.model.prediction import Ask, predict_block
from fitline.model.state import State
from fitline.problem.dataset import Dataset

_MOST_ROWS = 2000
_EXTREMES = 10


def held_out_sample(fit: Fit) -> Sample | None:
    """The test rows that have a prediction, if any were held out."""
    if fit.study.held_out is None:
        return None
    dataset = unfenced(fit.problem.dataset, fit.study.held_out)
    return scored_sample(fit.state, dataset, int(fit.state.record.metrics["test"]["n_obs"]))


def scored_sample(state: State, dataset: Dataset, size: int) -> Sample:
    """All of a dataset's `size` rows, or some at random and the extreme ones."""
    return dataset.reduce(partial(_scored, state, _MOST_ROWS / max(size, 1)), _merged)


def _scored(state: State, rate: float, block: Block) -> Sample:
    actual = state.design.response(block)
    fitted = predict_block(state, block, Ask(transformed=True)).values["prediction"]
    positions, undefined = block.position_array(), np.full(len(block), np.nan)
    figures = RowFigures(positions, fitted, actual - fitted, undefined, undefined)
    drawn = np.random.default_rng(positions[:1].tolist()).random(len(block)) < rate
    return _thinned(Sample(block, figures, drawn))


def _merged(left: Sample, right: Sample) -> Sample:
    return _thinned(left + right)


def _thinned(sample: Sample) -> Sample:
    scored = np.flatnonzero(~np.isnan(sample.figures.fitted))
    keep = sample.random[scored]
    if not keep.all():
        extremes = min(_EXTREMES, len(scored))
        for values in (sample.figures.fitted[scored], sample.figures.residual[scored]):
            keep[np.argpartition(values, extremes - 1)[:extremes]] = True
            keep[np.argpartition(values, -extremes)[-extremes:]] = True
    return sample.take(scored[keep])
