"""The scales on which the response may be fitted, judged by left-out errors on its own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Kind
from fitline.design.encoder import Evaluation
from fitline.design.formula.syntax import Call, Name, Node, label
from fitline.design.learning import with_response_range
from fitline.design.response import Inverse, inverse_of
from fitline.numerics.types import Floats
from fitline.selection.auto.candidates import Candidates
from fitline.selection.auto.search import Search

# In units of twice the log likelihood: the least that a scale must gain over the presumed one, and
# what makes a transform the presumed one.
_MARGIN, _DECISIVE = 4.0, 8.0


@dataclass(frozen=True)
class ResponseScale:
    """`values` are those that are fitted, and `actual` the response's own."""

    node: Node
    inverse: Inverse
    values: Floats
    actual: Floats

    def means(self, fitted: Floats, errors: Floats) -> Floats:
        """Near enough to compare the scales, and held close to the range of the response."""
        if not self.inverse.curved:
            return self.inverse(fitted)
        spread, room = np.exp(log_rms(errors, np.ones(len(errors)))), 0.1 * np.ptp(self.actual)
        means = (self.inverse(fitted - spread) + self.inverse(fitted + spread)) / 2
        return np.nan_to_num(means).clip(self.actual.min() - room, self.actual.max() + room)

    def log_slopes(self) -> float:
        """The mean log of the transform's slope, which makes likelihoods comparable."""
        if not self.inverse.steps:
            return 0.0
        # A root is infinitely steep at zero, so zeros count as the lowest tenth of the rest does.
        lowest = self.actual.min() or np.quantile(self.actual[self.actual > 0], 0.1)
        values = np.maximum(self.values, self.values[self.actual >= lowest].min())
        step = 1e-6 * np.ptp(values) + 1e-12 * np.abs(values).max()
        return -float(np.mean(np.log((self.inverse(values + step) - self.inverse(values)) / step)))


def response_scales(candidates: Candidates) -> list[ResponseScale]:
    """As written and, for a plain column, as its root and its log where those are defined."""
    request, block = candidates.request, candidates.rows.block
    response, nodes = request.response, [request.response]
    if isinstance(response, Name) and request.kinds[response.name] == Kind.NUMBER:
        lowest = candidates.rows.lowest_response
        has_shape = len(np.unique(block.numbers(response.name))) > 2
        if has_shape and lowest >= 0:
            nodes.append(Call("sqrt", (response,), ()))
        if has_shape and lowest > 0:
            nodes.append(Call("log", (response,), ()))
    learned = with_response_range(request, candidates.rows, candidates.learned)
    scales = []
    for node in nodes:
        values, inverse = Evaluation(block, learned).variable(node), inverse_of(node, learned)
        actual = values if inverse is None else block.numbers(inverse.column)
        scales.append(
            ResponseScale(node, inverse or Inverse(label(node), [], False), values, actual)
        )
    return scales


class ScaleChoice(NamedTuple):
    """The scale that predicts best, and the one on which the errors are the most like normal."""

    best: ResponseScale
    likeliest: ResponseScale


def judged(search: Search, scales: list[ResponseScale]) -> ScaleChoice:
    """One scale is presumed, and another must predict better by more than a standard error.

    That is the first, unless the likelihood is decisively for a transform. Then it is the root:
    where the two predict alike, a log is the likelier to blow up on a new row.
    """
    if len(scales) == 1:
        return ScaleChoice(scales[0], scales[0])
    weights, rows = search.whitening.weights, len(search.response)
    errors = search.left_out_errors(np.array([scale.values for scale in scales]))
    losses, likelihoods = np.empty_like(errors), np.empty(len(scales))
    for index, (scale, missed) in enumerate(zip(scales, errors, strict=True)):
        predicted = scale.means(scale.values - missed, missed)
        losses[index] = weights * ((scale.actual - predicted) / np.ptp(scale.actual)) ** 2
        likelihoods[index] = 2 * rows * (scale.log_slopes() - log_rms(missed, weights))
    likelihoods[0] += _DECISIVE
    presumed = min(int(likelihoods.argmax()), 1)
    gains = (losses[presumed] - losses) / max(losses[presumed].mean(), 1e-300)
    clear_gains = gains.sum(axis=1) - np.maximum(gains.std(axis=1) * np.sqrt(rows), _MARGIN)
    best = int(clear_gains.argmax()) if clear_gains.max() > 0 else presumed
    return ScaleChoice(scales[best], scales[int(likelihoods.argmax())])


def log_rms(errors: Floats, weights: Floats) -> float:
    unit = max(float(np.abs(errors).max()), 1e-300)
    return float(
        np.log(unit) + np.log(np.average((errors / unit) ** 2, weights=weights) + 1e-300) / 2
    )
