"""Trying fits on rows that they have not seen."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitline.data.blocks import Block
from fitline.data.sources import Source
from fitline.design.cleaning import Cleaning
from fitline.design.design import Design
from fitline.design.encoder import codes_among
from fitline.numerics.merging import by_key
from fitline.numerics.moments import Moments
from fitline.numerics.scoring import squares_from_moments
from fitline.numerics.types import Floats, Integers, Mask
from fitline.problem.estimate import Estimate
from fitline.problem.folds import Fold, by_part
from fitline.problem.formula import FormulaProblem
from fitline.text.errors import OVERFLOW, FitlineError


@dataclass(frozen=True)
class Errors:
    """Those of one or more fits on some rows. The properties are in the response's own units.

    Attributes
    ----------
    counts, squares : array of shape (fits,)
        The rows that each fit predicts, and the weighted sum of its squared errors.
    sides : array of shape (3,)
        The weighted sums of the sizes of the first fit's errors above it and below it, and the
        weight of the rows below; NaN if the rows were not read.
    response : array of shape (3,)
        The weight, and the weighted sums of the response and its square, at `shift` and `scale`.
    unscored : array of int
        The positions for which the first fit has no prediction.
    """

    counts: Integers
    squares: Floats
    sides: Floats
    response: Floats
    unscored: Integers
    shift: float
    scale: float

    @classmethod
    def of(
        cls, design: Design, block: Block, weights: Floats | None, errors: Floats, known: Mask
    ) -> Errors:
        """`errors`, scaled as the response's column is, and `known` have a column for each fit."""
        origin = design.response_shift, design.response_scale
        return cls._of(block, design.target(block), origin, weights, errors, known)

    @classmethod
    def _of(
        cls,
        block: Block,
        actual: Floats,
        origin: tuple[float, float],
        weights: Floats | None,
        errors: Floats,
        known: Mask,
    ) -> Errors:
        shift, scale = origin
        used = known[:, 0] * (1.0 if weights is None else weights)
        errors = errors if known.all() else np.where(known, errors, 0)
        with np.errstate(all="ignore"):
            moved = (actual - shift) * scale
            response = np.array([used.sum(), used @ moved, used @ moved**2])
            squares = used @ errors**2
        first = errors[:, 0]
        # A row that the fit passes through is not below it, whatever the rounding.
        is_below = first < -1e-13 * np.abs(moved - first)
        return cls(
            counts=known.sum(axis=0),
            squares=squares,
            sides=np.array([first.clip(0), (-first).clip(0), is_below]) @ used,
            response=response,
            unscored=block.position_array()[~known[:, 0]],
            shift=shift,
            scale=scale,
        )

    @classmethod
    def of_predictions(
        cls,
        design: Design,
        block: Block,
        weights: Floats | None,
        predicted: Floats,
        *,
        turned_back: bool = False,
    ) -> Errors:
        """The predictions are on the scale that was fitted, unless they are `turned_back`."""
        actual, target = design.response(block), design.target(block)
        origin = design.response_shift, design.response_scale
        if turned_back and design.inverse is not None and design.inverse.steps:
            actual = target = block.numbers(design.inverse.column)
            middle = float(design.inverse(np.float64(design.response_shift)))
            origin = middle, 1 / (abs(middle) or 1.0)
        errors = (actual - predicted)[:, None] * origin[1]
        return cls._of(block, target, origin, weights, errors, ~np.isnan(errors))

    def __add__(self, other: Errors) -> Errors:
        return replace(
            self,
            counts=self.counts + other.counts,
            squares=self.squares + other.squares,
            sides=self.sides + other.sides,
            response=self.response + other.response,
            unscored=np.concatenate([self.unscored, other.unscored]),
        )

    def checked(self) -> Errors:
        if not np.isfinite(self.squares[0]):
            raise FitlineError(OVERFLOW)
        return self

    @property
    def weight(self) -> float:
        return float(self.response[0])

    @property
    def mean(self) -> float:
        """Of the response."""
        return self.shift + float(self._average(self.response[1])) / self.scale

    @property
    def deviation(self) -> float:
        """Of the response; zero where it is only rounding."""
        mean, square = self._average(self.response[1:]).tolist()
        variance = square - mean * mean
        return 0.0 if variance <= 1e-13 * square else math.sqrt(variance) / self.scale

    @property
    def rmse(self) -> Floats:
        """For each fit; NaN for one whose errors overflow."""
        squares = np.where(self.squares < np.inf, self.squares, np.nan)
        return np.sqrt(self._average(squares)) / self.scale

    @property
    def mae(self) -> float:
        return float(self._average(self.sides[:2].sum())) / self.scale

    def quantile_scores(self, tau: float) -> dict[str, float]:
        above, below, share = self._average(self.sides).tolist()
        loss = (tau * above + (1 - tau) * below) / self.scale
        return {"pinball_loss": loss, "share_below": share}

    def _average(self, sums: Floats | np.float64) -> Floats:
        return np.asarray(sums / (self.weight or math.nan))


@dataclass(frozen=True)
class Trial:
    """One fold's fits, as the combinations of the layout's columns that are their residuals.

    `deficient` holds, by index, the fits that cannot predict every row. `held` is as in `Fold`.
    """

    cleaning: Cleaning
    design: Design
    residuals: Floats
    deficient: Mapping[int, Estimate]
    held: Moments | None

    @classmethod
    def of(cls, problem: FormulaProblem, fits: Sequence[Estimate]) -> Trial:
        trial = cls.of_residuals(problem, np.column_stack([fit.residual() for fit in fits]))
        return replace(trial, deficient={k: fit for k, fit in enumerate(fits) if len(fit.aliased)})

    @classmethod
    def of_residuals(cls, problem: FormulaProblem, residuals: Floats) -> Trial:
        held = problem.held if isinstance(problem, Fold) else None
        return cls(problem.dataset.cleaning, problem.design, residuals, {}, held)

    def from_moments(self) -> Errors | None:
        if self.held is None or self.deficient:
            return None
        squares = squares_from_moments(self.held, self.residuals)
        if squares is None:
            return None
        sums, own = self.held.dense, self.design.encoder.response_column
        response = np.array([sums[0, 0], sums[0, own], sums[own, own]])
        counts = np.full(len(squares), self.held.count)
        shift, scale = self.design.response_shift, self.design.response_scale
        return Errors(counts, squares, np.full(3, np.nan), response, np.arange(0), shift, scale)

    def from_rows(self, block: Block) -> Errors:
        # Outliers are only removed in training.
        block, _ = replace(self.cleaning, fences={}).apply(block)
        rows = self.design.encoder.encode(block, self.design.levels, self.cleaning.weights)
        known = np.ones((len(block), self.residuals.shape[1]), dtype=bool)
        for name in {category.column for category in self.design.request.categories}:
            known[codes_among(self.design.labels(block, name), self.design.levels[name]) < 0] = (
                False
            )
        for index, fit in self.deficient.items():
            known[:, index] &= fit.estimable(rows)
        errors = rows.times(self.residuals)
        return Errors.of(self.design, block, rows.weights, errors, known).checked()


def errors_of(
    source: Source, parts: Integers, trials: Mapping[int, Trial], ignored: Integers | None = None
) -> list[Errors]:
    """Try each trial on its part, but for the rows at the `ignored` positions.

    The parts that cross-products cannot score share one pass over the rows.
    """
    found: dict[int, Errors | None] = dict.fromkeys(trials)
    if ignored is not None and len(ignored):
        parts = parts.copy()
        parts[ignored] = -1
    else:
        found = {part: trial.from_moments() for part, trial in trials.items()}
    rest = {k: replace(trials[k], held=None) for k, errors in found.items() if errors is None}

    def summarize(block: Block) -> dict[int, Errors]:
        return {k: rest[k].from_rows(rows) for k, rows in by_part(parts, block) if k in rest}

    if rest:
        wanted = next(iter(rest.values())).cleaning.wanted
        found |= source.reduce(wanted, summarize, by_key(operator.add))
    return [errors for errors in found.values() if errors is not None]
