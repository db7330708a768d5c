"""Some candidate terms fitted to the rows searched, with the errors of rows that are left out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from fitline.numerics.shrinkage import Shrinkage
from fitline.numerics.types import Floats, Integers, Mask
from fitline.selection.auto.candidates import Candidate
from fitline.selection.auto.sample import SearchRows

# With more rows than this for each column, all leverages are taken to be the average one.
_ROWS_FOR_EVEN_LEVERAGE = 25


@dataclass(frozen=True)
class Whitening:
    """Makes the errors of the rows independent and alike, for their weights and their groups.

    The rows of a group share an error, whose variance is `shared` times that of their own.
    """

    rows: SearchRows
    shared: float = 0.0

    @cached_property
    def weights(self) -> Floats:
        weights = self.rows.weights
        return weights / weights.mean()

    @property
    def independent_rows(self) -> float:
        """How many independent rows would tell as much of a mean."""
        if self.rows.groups is None:
            return len(self.weights)
        totals = np.bincount(self.rows.groups, self.weights)
        return float((totals * (1 + self.shared) / (1 + self.shared * totals)).sum())

    def centred(self, columns: Floats) -> Floats:
        return columns - (columns @ self.weights / len(self.weights))[:, None]

    def __call__(self, centred: Floats) -> Floats:
        groups, weights = self.rows.groups, self.weights
        if groups is not None and self.shared:
            totals = np.bincount(groups, weights)
            taken = (1 - (1 + self.shared * totals) ** -0.5) / totals
            sums = [np.bincount(groups, weights * column) * taken for column in centred]
            centred = centred - np.array(sums).reshape(len(centred), len(totals))[:, groups]
        return centred if self.rows.dataset.cleaning.weights is None else centred * np.sqrt(weights)

    def for_errors(self, left_out: Floats) -> Whitening:
        """With the share that the errors of groups left out show."""
        groups, weights = self.rows.groups, self.weights
        assert groups is not None
        totals = np.bincount(groups, weights)
        means = np.bincount(groups, weights * left_out) / totals
        own = weights @ (left_out - means[groups]) ** 2 / max(len(groups) - len(totals), 1)
        shared = float(np.mean(means**2 - own / totals))
        return replace(self, shared=float(np.clip(shared / own, 0, 1e4)) if own else 0.0)


@dataclass(frozen=True)
class Search:
    """`columns` are centred, a row for each, and `whitened` are what is fitted.

    Each term's columns are scaled together to a variance of about 1, by its `units`.
    """

    whitening: Whitening
    terms: list[Candidate]
    units: Floats
    columns: Floats
    whitened: Floats
    response: Floats
    fit: Shrinkage

    @classmethod
    def empty(cls, whitening: Whitening, response: Floats) -> Search:
        nothing, size = np.zeros(0), len(response)
        columns = np.zeros((0, size))
        fit = Shrinkage(np.zeros((0, 0)), nothing, 0.0, size, np.zeros(0, dtype=np.intp), nothing)
        return cls(whitening, [], nothing, columns, columns, response, fit).of_response(response)

    def of_response(self, response: Floats) -> Search:
        (target,) = self.whitening(self.whitening.centred(response[None] / _unit_of(response)))
        fit = replace(self.fit, across=self.whitened @ target, total=float(target @ target))
        return replace(self, response=response, fit=fit)

    def adding(self, terms: list[Candidate], blocks: list[Floats], penalties: Floats) -> Search:
        sizes, before = np.array([len(block) for block in blocks], dtype=np.intp), len(self.columns)
        columns = np.empty((before + sizes.sum(), len(self.response)))
        columns[:before], units, start = self.columns, [], before
        for block in blocks:
            own = columns[start : start + len(block)]
            units.append(_standardize(block, self.whitening.weights, own))
            start += len(block)
        new = self.whitening(columns[before:])
        whitened = columns if np.shares_memory(new, columns) else np.vstack([self.whitened, new])
        across = self.whitened @ new.T
        fit = replace(
            self.fit,
            gram=np.block([[self.fit.gram, across], [across.T, new @ new.T]]),
            sizes=np.append(self.fit.sizes, sizes),
            penalties=np.append(self.fit.penalties, penalties),
        )
        grown = replace(
            self,
            terms=[*self.terms, *terms],
            units=np.append(self.units, units),
            columns=columns,
            whitened=whitened,
            fit=fit,
        )
        return grown.of_response(self.response)

    def keeping(self, kept: Mask, fit: Shrinkage) -> Search:
        """`fit` is that of the terms kept."""
        terms = [term for term, keep in zip(self.terms, kept, strict=True) if keep]
        if kept.all():
            return replace(self, fit=fit)
        rows = np.repeat(kept, self.fit.sizes)
        columns = self.columns[rows]
        whitened = columns if self.whitened is self.columns else self.whitened[rows]
        units = self.units[kept]
        return replace(self, terms=terms, units=units, columns=columns, whitened=whitened, fit=fit)

    @property
    def fitted(self) -> Floats:
        level = np.average(self.response, weights=self.whitening.weights)
        return self.fit.coef @ self.columns * _unit_of(self.response) + level

    def contribution(self, index: int) -> Floats:
        own = self.span(index)
        return self.fit.coef[own] @ self.columns[own] * _unit_of(self.response)

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.fit.variance)) * _unit_of(self.response)

    def span(self, index: int) -> slice:
        start = int(self.fit.starts[index])
        return slice(start, start + int(self.fit.sizes[index]))

    @cached_property
    def leverages(self) -> Floats:
        """Zero where rows are left out in parts."""
        size, weights = len(self.response), self.whitening.weights
        if self.whitening.rows.folds is not None:
            return np.zeros(size)
        if size > _ROWS_FOR_EVEN_LEVERAGE * len(self.columns):
            return np.minimum((1 + self.fit.effective_df.sum()) * weights / size, 0.5)
        image = blas.dtrmm(1.0, self.fit.root, self.whitened.T, side=1, lower=1, trans_a=1)
        return np.minimum(np.einsum("ij,ij->i", image, image) + weights / size, 1 - 1e-12)

    def left_out_errors(self, responses: Floats) -> Floats:
        """For each row of responses, with the penalties as they are."""
        centred, folds = self.whitening.centred(responses), self.whitening.rows.folds
        targets = self.whitening(centred)
        across = self.whitened @ targets.T
        if folds is None:
            return (centred - self.fit.solve(across).T @ self.columns) / (1 - self.leverages)
        errors = np.empty_like(centred)
        for part in np.unique(folds).tolist():
            tested: Integers = np.flatnonzero(folds == part)
            held = self.whitened[:, tested]
            fit = replace(self.fit, gram=self.fit.gram - held @ held.T)
            residuals = centred - fit.solve(across - held @ targets[:, tested].T).T @ self.columns
            level = np.average(residuals, axis=1, weights=self.whitening.weights * (folds != part))
            errors[:, tested] = residuals[:, tested] - level[:, None]
        return errors


def _unit_of(response: Floats) -> float:
    """What it is fitted in multiples of, so that its squares cannot overflow."""
    return float(np.ptp(response)) or 1.0


def _standardize(block: Floats, weights: Floats, out: Floats) -> float:
    """Centre a term's columns into `out`, scale them, and return what they were divided by."""
    out[:] = block
    unit = 1.0
    if len(block) == 1:
        # A line is in the data's own units, whose squares may overflow.
        out -= out[0, 0]
        unit = float(np.abs(out).max()) or 1.0
        out /= unit
    out -= (out @ weights / len(weights))[:, None]
    deviation = float(np.sqrt(np.einsum("ij,ij->j", out, out) @ weights / len(weights))) or 1.0
    out /= deviation
    return unit * deviation
