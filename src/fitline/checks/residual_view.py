"""What several checks ask of the residuals, worked out once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitline.checks.findings import NOT_LEAST_SQUARES, TOO_MANY_LEVELS
from fitline.checks.residuals import ResidualPass, ResidualSums, Sample
from fitline.model.fit import Fit
from fitline.model.yes_no import is_yes_no
from fitline.numerics.sandwich import Scorer
from fitline.numerics.types import Floats
from fitline.problem.projection import Projection, scorer_of
from fitline.text.errors import FitlineError

_MOST_COLUMNS = 50


@dataclass(frozen=True)
class ResidualView:
    """The residuals that are checked are weighted, and capped where the method caps them."""

    fit: Fit
    shared: ResidualPass
    sums: ResidualSums

    @property
    def size(self) -> int:
        return self.fit.state.goodness.n_obs

    @property
    def rank(self) -> int:
        return self.fit.state.rank

    @property
    def df(self) -> int:
        return self.size - self.rank

    @property
    def why_no_leverage(self) -> str:
        return NOT_LEAST_SQUARES if self.fit.solution.projection is None else TOO_MANY_LEVELS

    @cached_property
    def yes_no(self) -> bool:
        state = self.fit.state
        return is_yes_no(state.design, state.goodness, state.extents)

    @cached_property
    def projection(self) -> Projection | None:
        """Least squares on the same columns, whatever the method; None if that cannot be had."""
        if self.fit.solution.projection is not None or not self.shared.has_room:
            return self.fit.solution.projection
        try:
            return Projection.of(self.fit.problem)
        except FitlineError:
            return None

    @cached_property
    def scorer(self) -> Scorer | None:
        projection = self.projection
        if projection is self.fit.solution.projection:
            return None if projection is None else self.shared.scorer
        assert projection is not None
        return scorer_of(projection.estimate, self.shared.unit, projection)

    @cached_property
    def across(self) -> Floats:
        """`sums.added_across` in orthonormal coordinates."""
        assert self.scorer is not None
        return self.scorer.basis.root.T @ self.sums.added_across

    @cached_property
    def residuals(self) -> Floats:
        """Of every row of the sample, the extreme ones too."""
        scaled = self.sums.sample.figures.residual * self.root_weights / self.shared.unit
        return self.shared.capped(scaled)

    @cached_property
    def root_weights(self) -> Floats:
        rows, weights = self.sums.sample.rows, self.fit.state.cleaning.weights
        return np.ones(len(rows)) if weights is None else np.sqrt(rows.numbers(weights))

    @cached_property
    def basis(self) -> Floats:
        """The sample's rows in orthonormal coordinates."""
        assert self.scorer is not None
        tiles = self.scorer.tiles(self.shared.encode(self.sums.sample.rows))
        return np.hstack([columns for _, columns, _ in tiles]).T

    @cached_property
    def random_sample(self) -> Sample:
        return self.sums.sample.take(np.flatnonzero(self.sums.sample.random))

    @property
    def random_residuals(self) -> Floats:
        return self.residuals[self.sums.sample.random]

    @property
    def random_root_weights(self) -> Floats:
        return self.root_weights[self.sums.sample.random]

    @property
    def random_basis(self) -> Floats:
        return self.basis[self.sums.sample.random]

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """The numeric predictors that vary in the random sample, standardised."""
        state, columns = self.fit.state, {}
        names = [name for name in state.design.request.predictor_columns if name in state.extents]
        for name in names[:_MOST_COLUMNS]:
            values = self.random_sample.rows.numbers(name)
            if span := np.ptp(values):
                centred = (values - values.mean()) / span
                columns[name] = centred / centred.std()
        return columns

    @cached_property
    def spread_trends(self) -> dict[str, float]:
        """How the size of the residuals rises with each numeric predictor."""
        sizes = np.abs(self.random_residuals)
        return {name: float(values @ sizes) for name, values in self.numbers.items()}
