"""A table's rows with the effects of some factors subtracted from every column.

By the theorem of Frisch, Waugh and Lovell, least squares on these rows has the coefficients and
the residuals of least squares with an indicator for each level.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.design.request import Request
from fitline.numerics.absorbing import NormalEquations
from fitline.numerics.factors import rounding_noise
from fitline.numerics.moments import moments_of
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Layout, Solved
from fitline.numerics.types import Floats
from fitline.problem.dataset import Dataset
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem, Products
from fitline.problem.goodness import Goodness
from fitline.problem.level_effects import LevelEffects
from fitline.problem.level_passes import is_nested, level_sums
from fitline.problem.singletons import without_singletons
from fitline.problem.within import Indicators, Within
from fitline.text.errors import FitlineError
from fitline.text.wording import count, listing, quoted

# As shares of a column's norm: what a solve aims to leave, what it may, and what rounding adds.
_GOAL, _TOLERANCE = 1e-12, 1e-10
_SOLVE_ROUNDING, _ROW_ROUNDING = 1e-13, 4e-15
_MOST_SOLVES = 4
# With fewer rows, a second solve costs nothing that anyone would notice.
_SMALL_ROWS = 5000
_MOST_CELLS = 1000
_MOST_LEVERAGE_WORK = 10**9


@dataclass(frozen=True, kw_only=True)
class AbsorbedProblem(FormulaProblem):
    """`moments` are those of the rows less their effects, and `plain` is the problem before that.

    `errors` bounds, for each column of the layout, the weighted norm of what `within` gets wrong.
    """

    plain: FormulaProblem
    equations: NormalEquations
    within: Within
    errors: Floats

    @classmethod
    def of(cls, request: Request, dataset: Dataset) -> AbsorbedProblem:
        dataset.source.keep_labels()
        dataset, factors = without_singletons(dataset, request.absorbed)
        plain = FormulaProblem.of(request, dataset)
        _check_width(plain)
        within = Within(plain.encoding(), sorted(factors, key=len, reverse=True))
        weights = dataset.cleaning.weights
        sums, pairs = level_sums(
            plain.dataset, within.factors, within.columns, weights=weights, paired=True
        )
        problem = cls(
            **{field.name: getattr(plain, field.name) for field in fields(plain)},
            plain=plain,
            equations=NormalEquations([own[0] for own in sums], pairs),
            within=within,
            errors=np.zeros(plain.design.width),
        )
        for solves in range(1, _MOST_SOLVES + 1):
            problem, converged = problem._less_effects(sums)
            is_final = solves > 1 or (problem.row_count > _SMALL_ROWS and problem._is_accurate())
            if converged and is_final:
                return problem._without_noise()
            # What is left of a column is now small, and so is the error of a further solve.
            columns = problem.within.columns
            sums, _ = level_sums(plain.dataset, within.factors, columns, weights=weights)
        raise problem._too_thin()

    def _less_effects(self, sums: list[Floats]) -> tuple[AbsorbedProblem, bool]:
        """With whether the solve met its tolerance."""
        norms = _norms(self)[1:]
        effects, left = self.equations.solve([own[1:].T for own in sums], _GOAL * norms)
        within = self.within.less(effects)
        total_sizes = self._sizes([own.T for own in within.effects])
        floor = _ROW_ROUNDING * (_norms(self.plain)[1:] + total_sizes)
        errors = np.append(0, left + _SOLVE_ROUNDING * self._sizes(effects) + floor)
        moments = self.dataset.reduce(lambda block: moments_of(within(block)), operator.add)
        converged = bool((left <= _TOLERANCE * norms + floor).all())
        return replace(self, within=within, moments=moments, errors=errors), converged

    def _sizes(self, effects: Sequence[Floats]) -> Floats:
        """The weighted norm of each column's effects, summed over the factors."""
        pairs = zip(self.equations.weights, effects, strict=True)
        return np.add.reduce([np.sqrt(np.einsum("i,ij,ij->j", w, own, own)) for w, own in pairs])

    def _too_thin(self) -> FitlineError:
        names = listing([factor.name for factor in self.within.factors])
        return FitlineError(
            f"The effects of {names} cannot be found accurately: too few rows connect their "
            "levels. Absorb fewer or coarser factors, or fit the well connected levels alone."
        )

    def _is_accurate(self) -> bool:
        """Whether every combination of the columns is far larger than its error."""
        columns = self.layout.columns
        errors = np.maximum(self.errors[columns], 1e-150)
        gram = self.moments.dense[np.ix_(columns, columns)] / errors / errors[:, None]
        return bool(np.linalg.eigvalsh(gram)[0] > _TOLERANCE**-2)

    def _without_noise(self) -> AbsorbedProblem:
        """A column that the effects determine leaves only rounding, which is made exactly zero."""
        norms = _norms(self.plain)
        raw_norms = norms + self.layout.offsets(len(norms)) * math.sqrt(self.total_weight)
        errors = self.errors + rounding_noise(norms, raw_norms)
        kept = _norms(self) > errors
        moments = replace(self.moments, dense=self.moments.dense * kept * kept[:, None])
        within = replace(self.within, determined=tuple(np.flatnonzero(~kept[1:]).tolist()))
        return replace(self, moments=moments, within=within, errors=errors)

    @property
    def layout(self) -> Layout:
        return replace(super().layout, errors=self.errors)

    @property
    def products(self) -> Products:
        return Products(
            *(own[: self.design.encoder.response_column + 1] for own in super().products)
        )

    @property
    def response_mean(self) -> float:
        return self.plain.response_mean

    @property
    def text_levels(self) -> Mapping[str, Iterable[str]]:
        wanted, found = self.dataset.cleaning.wanted, dict(super().text_levels)
        for factor in self.within.factors:
            found |= {n: own for n, own in factor.texts().items() if wanted[n] == Kind.LABEL}
        return found

    @cached_property
    def absorbed_count(self) -> int:
        """As in fixest, each factor after the first loses one level, however they are connected."""
        counted = sum(len(factor) - 1 for factor in self.within.factors) + 1
        leaves_room = counted + len(self.design.names) < self.row_count
        return counted if leaves_room else self.equations.rank

    def nested_count(self, clusters: Sequence[str]) -> int:
        nested = [
            len(factor) - 1
            for factor in self.within.factors
            if any(is_nested(self.dataset, factor, name) for name in clusters)
        ]
        return min(sum(nested), self.absorbed_count - 1)

    @cached_property
    def indicators(self) -> Indicators | None:
        others = self.equations.rank - len(self.within.factors[0])
        basis = self.equations.basis() if others * self.row_count <= _MOST_LEVERAGE_WORK else None
        if basis is None:
            return None
        tables = [np.ascontiguousarray(own.T) for own in basis]
        return Indicators(self.within.factors, tables, self.equations.weights[0])

    @property
    def knows_leverage(self) -> bool:
        return self.indicators is not None

    def indicators_beside(self, cluster: str) -> tuple[int, Callable[[Block], Floats]] | None:
        if self.indicators is None:
            return None
        # Without weights, effects inside a cluster make no difference (Pustejovsky and Tipton).
        weighted = self.dataset.cleaning.weights is not None
        needed = weighted or not is_nested(self.dataset, self.within.factors[0], cluster)
        matrix = partial(self.indicators.matrix, with_first=needed)
        return self.indicators.width(with_first=needed), matrix

    def encoding(self, *, precise: bool = False, leverage: bool = False) -> Callable[[Block], Rows]:
        if leverage and self.indicators is not None:
            return partial(self.indicators.with_leverage, self.within)
        return self.within

    def solve(self) -> Solved:
        solved, columns = super().solve(), self.layout.predictors
        kept = columns[solved.factor.kept]
        shares = self.errors[kept] / solved.factor.upper.diagonal()
        return replace(solved, error=float(shares.max(initial=solved.error)))

    def centring(self) -> Callable[[Rows], Floats]:
        scale = self.design.response_scale
        return lambda rows: rows.columns[-1] / scale

    def centred_factor(self) -> Floats:
        return self.plain.centred_factor()

    def estimate_from(self, solved: Solved) -> Estimate:
        estimate = super().estimate_from(solved)
        columns, root_weight = self.design.columns, math.sqrt(self.total_weight)
        kept, aliased, sizes = estimate.kept, estimate.aliased, estimate.sizes.copy()
        # A dependency is known only as well as its columns were before the effects were taken off.
        sizes[aliased] = _norms(self.plain)[columns[aliased]] / root_weight
        shares = np.abs(estimate.mix) * sizes[kept, None] * root_weight
        mix = np.where(shares > self.errors[columns[aliased]], estimate.mix, 0.0)
        return replace(estimate, sizes=sizes, mix=mix)

    def level_effects(self, estimate: Estimate) -> LevelEffects:
        nulls = self.equations.null_effects()
        if nulls is None:
            raise self._too_thin()
        means = self.plain.moments.matrix()[0] / self.total_weight
        row = self.dataset.sample.take(np.arange(1))
        return LevelEffects.of(estimate, self.within, nulls, means, row)

    def goodness(self, rss: float, df_resid: int | None = None, *, exact: bool = False) -> Goodness:
        within = math.sqrt(self.products.squares[-1]) / self.design.response_scale
        return replace(self.plain.goodness(rss, df_resid, exact=exact), within=within)

    def check_enough_rows(self) -> None:
        """Columns beyond what the rows can identify are found to be dependent."""


def _norms(problem: FormulaProblem) -> Floats:
    return np.sqrt(problem.moments.matrix().diagonal())


def _check_width(plain: FormulaProblem) -> None:
    """Once effects are subtracted, the indicators of a category are no longer sparse."""
    design = plain.design
    if design.width - design.encoder.response_column > _MOST_CELLS:
        name = max(design.levels, key=lambda name: len(design.levels[name]))
        raise FitlineError(
            f"Beside absorbed effects, categories may have {_MOST_CELLS:,} coefficients, and "
            f"{quoted(name)} has {count(len(design.levels[name]), 'level')}. Move it after the |."
        )
