"""Scoring each fold's fits on its test rows, and pooling the folds."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fitline.data.blocks import Block
from fitline.data.sources import Source
from fitline.design.design import Design
from fitline.design.encoder import codes_among
from fitline.design.screen import Screen
from fitline.model.estimate import Estimate
from fitline.model.training import Training
from fitline.numerics.moments import Moments
from fitline.numerics.rows import Rows
from fitline.numerics.scoring import squares_from_moments
from fitline.numerics.types import Floats, Integers, Mask
from fitline.selection.rounds import by_part, merge_parts
from fitline.text.errors import OVERFLOW, FitlineError, Note
from fitline.text.wording import count


@dataclass(frozen=True)
class Sums:
    """Over some test rows, in working units; `counts` and `squares` have an entry for each fit.

    `response` is the weight, and the weighted sum of the shifted response and of its square.
    `unscored` holds the positions for which the first fit has no prediction.
    """

    counts: Integers
    squares: Floats
    response: Floats
    unscored: Integers

    @classmethod
    def of(cls, rows: Rows, errors: Floats, known: Mask, positions: Integers) -> Sums:
        """`errors` and `known` have a column for each fit."""
        origin = rows.origin
        weights = known[:, 0] * (1.0 if rows.weights is None else rows.weights)
        moved = (rows.columns[-1] - origin.shift[-1]) * origin.scales()[-1]
        errors = errors if known.all() else np.where(known, errors, 0)
        with np.errstate(all="ignore"):
            response = np.array([weights.sum(), weights @ moved, weights @ moved**2])
            squares = weights @ errors**2
        if not np.isfinite(squares[0]):
            raise FitlineError(OVERFLOW)
        return cls(
            known.sum(axis=0),
            np.where(squares < np.inf, squares, np.nan),
            response,
            positions[~known[:, 0]],
        )

    def __add__(self, other: Sums) -> Sums:
        return Sums(
            self.counts + other.counts,
            self.squares + other.squares,
            self.response + other.response,
            np.concatenate([self.unscored, other.unscored]),
        )


@dataclass(frozen=True)
class Trial:
    """One fold's fits, as the combinations of the layout's columns that are their residuals.

    `deficient` holds, by index, the fits that cannot predict every row.
    """

    screen: Screen
    design: Design
    residuals: Floats
    deficient: Mapping[int, Estimate]
    held: Moments | None = None

    @classmethod
    def of(cls, training: Training, fits: Sequence[Estimate], held: Moments | None = None) -> Trial:
        residuals = np.column_stack([residual_of(fit) for fit in fits])
        deficient = {index: fit for index, fit in enumerate(fits) if len(fit.aliased)}
        return cls(training.dataset.screen, training.design, residuals, deficient, held)

    def from_moments(self) -> Sums | None:
        if self.held is None or self.deficient:
            return None
        squares = squares_from_moments(self.held, self.residuals)
        if squares is None:
            return None
        sums, own = self.held.dense, self.design.encoder.response_column
        response = np.array([sums[0, 0], sums[0, own], sums[own, own]])
        return Sums(np.full(len(squares), self.held.count), squares, response, np.arange(0))

    def from_rows(self, block: Block) -> Sums:
        # Outliers are only removed in training.
        block, _ = replace(self.screen, fences={}).apply(block)
        rows = self.design.encoder.encode(block, self.design.levels, self.screen.weights)
        known = np.ones((len(block), self.residuals.shape[1]), dtype=bool)
        for name, levels in self.design.levels.items():
            known[codes_among(block.labels(name), levels) < 0] = False
        for index, fit in self.deficient.items():
            known[:, index] &= fit.estimable(rows)
        return Sums.of(rows, rows.times(self.residuals), known, block.position_array())


@dataclass(frozen=True)
class Scores:
    """Held-out errors in the response's units. `fold_rmse` has shape (folds, fits).

    A fit that predicts fewer rows than the first is NaN, since it would be judged on easier rows.
    """

    rows: Integers
    weights: Floats
    means: Floats
    deviations: Floats
    fold_rmse: Floats
    unscored: Integers

    @classmethod
    def of(cls, folds: Sequence[tuple[Design, Sums]]) -> Scores:
        origins, sums = [design.encoder.origin for design, _ in folds], [s for _, s in folds]
        units = np.array([origin.scales()[-1] for origin in origins])
        counts = np.array([s.counts for s in sums])
        if not counts[:, 0].any():
            raise FitlineError(
                "No held-out row can be predicted: each has a level, or a combination of values, "
                "that its training rows lack. Leave out the term that tells the folds apart."
            )
        weights, first, second = np.array([s.response for s in sums]).T
        with np.errstate(all="ignore"):
            variances = second / weights - (first / weights) ** 2
            deviations = np.sqrt(variances * (variances > 1e-13 * second / weights)) / units
            means = np.array([origin.shift[-1] for origin in origins]) + first / weights / units
            rmse = np.sqrt(np.array([s.squares for s in sums]) / weights[:, None]) / units[:, None]
        rmse[:, (counts < counts[:, :1]).any(axis=0)] = np.nan
        unscored = np.sort(np.concatenate([s.unscored for s in sums]))
        return cls(counts[:, 0], weights, means, deviations, rmse, unscored)

    @property
    def rmse(self) -> Floats:
        """Over all the scored rows together."""
        return self._pooled(self.fold_rmse)

    @property
    def rmse_se(self) -> Floats:
        """How far the RMSE rises when its square rises by one standard error among the folds."""
        rmse, folds = self.rmse, int(np.count_nonzero(self.rows))
        with np.errstate(all="ignore"):
            spread = self._pooled((self.fold_rmse / rmse) ** 2 - 1) / math.sqrt(max(folds - 1, 0))
            return np.where(rmse == 0, 0, rmse * (np.sqrt(1 + spread) - 1))

    @property
    def deviation(self) -> float:
        """Of the response in the scored rows."""
        used = self.rows > 0
        moved = self.means - self.means[used][0]
        between = moved - np.average(moved[used], weights=self.weights[used])
        return float(self._pooled(np.hypot(self.deviations, between)[:, None])[0])

    def choose(self) -> tuple[int, int]:
        """The best fit, and the first within a standard error of it."""
        rmse = self.rmse
        best = int(np.nanargmin(rmse))
        return best, int(np.argmax(rmse <= self.limit(rmse[best], self.rmse_se[best])))

    def limit(self, rmse: float, std_err: float) -> float:
        """The most error that is as good as this. Between exact fits, rounding must not decide."""
        return float(rmse + np.nan_to_num(std_err) + 1e-11 * self.deviation)

    def notes(self, source: Source) -> list[Note]:
        if not len(self.unscored):
            return []
        return [
            Note(
                f"{count(len(self.unscored), 'held-out row')} could not be scored, for a level or "
                f"a combination that the training rows lack: {source.name_rows(self.unscored)}."
            )
        ]

    def _pooled(self, values: Floats) -> Floats:
        """The weighted root mean square over the folds, with no overflow."""
        used = self.rows > 0
        largest = np.abs(values[used]).max(axis=0)
        shares = values[used] / np.where(largest > 0, largest, 1)
        return largest * np.sqrt(np.average(shares**2, axis=0, weights=self.weights[used]))


def residual_of(fit: Estimate) -> Floats:
    encoder = fit.design.encoder
    combination = fit.in_layout(-fit.working * encoder.origin.scales()[-1])
    combination[encoder.response_column] = 1
    return combination


def sums_of(source: Source, parts: Integers, trials: Mapping[int, Trial]) -> dict[int, Sums]:
    """Score each part. Those that cross-products cannot score share one pass over the rows."""
    found = {part: trial.from_moments() for part, trial in trials.items()}
    rest = {part: replace(trials[part], held=None) for part, s in found.items() if s is None}
    if rest:
        wanted = next(iter(rest.values())).screen.wanted
        found |= source.reduce(wanted, partial(_block_sums, parts, rest), _merge_sums)
    return {part: sums for part, sums in found.items() if sums is not None}


def score(
    source: Source, parts: Integers, trials: Mapping[int, Trial], ignored: Integers | None = None
) -> Scores:
    """The rows at the `ignored` positions are not scored."""
    if ignored is not None and len(ignored):
        parts = parts.copy()
        parts[ignored] = -1
        trials = {part: replace(trial, held=None) for part, trial in trials.items()}
    sums = sums_of(source, parts, trials)
    return Scores.of([(trials[part].design, found) for part, found in sums.items()])


def _block_sums(parts: Integers, trials: Mapping[int, Trial], block: Block) -> dict[int, Sums]:
    return {k: trials[k].from_rows(rows) for k, rows in by_part(parts, block) if k in trials}


_merge_sums = partial(merge_parts, operator.add)
