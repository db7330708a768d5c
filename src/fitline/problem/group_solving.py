"""Least squares for all groups at once, from their sums, with an estimate of each one's error."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.design.design import Design
from fitline.numerics.factors import EPSILON
from fitline.numerics.solver import SUM_ERROR, TOLERANCE
from fitline.numerics.stacked import cholesky_upper, inverse_upper
from fitline.numerics.types import Floats, Integers, Mask
from fitline.problem.group_sums import GroupSums

# A column that has less than this share of its size to itself may be rounding: the rows must tell.
_LEAST_SHARE = 1e-11
# A coefficient that is this small a share of its standard error is judged beside that share.
_NEGLIGIBLE_T = 0.01
# Beyond these, a fit scales its columns so that their squares keep all their digits.
_SAFE_NORMS = (2.0**-200, 2.0**200)


class GroupSolutions(NamedTuple):
    """Every array has a line for each group. Only those that are `accurate` mean anything.

    Attributes
    ----------
    coef, std_err : array of shape (groups, coefficients)
        As reported.
    working : array of shape (groups, coefficients)
        In the solving order.
    inverse : array of shape (groups, coefficients, coefficients)
        Of R, in the same order.
    error : array
        The estimated relative error of the least accurate result.
    is_binary : array of bool
        Whether the response has the mean of its squares, as one of zeros and ones does.
    """

    coef: Floats
    std_err: Floats
    sigma: Floats
    r_squared: Floats
    df_resid: Integers
    working: Floats
    inverse: Floats
    error: Floats
    is_binary: Mask

    @classmethod
    def of(cls, design: Design, sums: GroupSums) -> GroupSolutions:
        with np.errstate(all="ignore"):
            return _solve(design, sums)

    @property
    def accurate(self) -> Mask:
        return self.error <= TOLERANCE

    def predict(
        self, design: Design, sums: GroupSums, block: Block, groups: Integers, *, variances: bool
    ) -> tuple[Floats, Floats]:
        """Each row's fitted value by its group and, if asked, its variance over sigma²."""
        rows, columns = design.new_rows(block), _columns(design)
        fitted, leverage = np.empty(len(rows)), np.zeros(len(rows))
        for tile in rows.tiles(len(columns) ** 2):
            own = groups[tile.span]
            origins = sums.origins[own][:, columns]
            matrix = tile.dense()[columns[:-1]].T - origins[:, :-1]
            fitted[tile.span] = np.einsum("ij,ij->i", matrix, self.working[own]) + origins[:, -1]
            if variances:
                half = np.einsum("ij,ijk->ik", matrix, self.inverse[own])
                leverage[tile.span] = np.einsum("ik,ik->i", half, half)
        return fitted + design.offset(block), leverage


def _columns(design: Design) -> Integers:
    """Of the layout: the predictors in the solving order, and then the response."""
    return np.append(design.columns[design.solving_order], design.encoder.response_column)


def _solve(design: Design, sums: GroupSums) -> GroupSolutions:
    # From here the groups lie along the last axis, so that each operation is one long loop.
    columns = _columns(design)
    grams = sums.grams.transpose(1, 2, 0)[np.ix_(columns, columns)]
    origins, weight = sums.origins.T[columns], sums.grams[:, 0, 0]
    upper = cholesky_upper(grams)
    inverse = inverse_upper(upper[:-1, :-1])
    working = np.einsum("ijg,jg->ig", inverse, upper[:-1, -1])
    df_resid, residual = sums.counts - len(working), upper[-1, -1]
    sigma = residual / np.sqrt(df_resid)

    coef = _reported(design, working, origins[-1] - np.einsum("ig,ig->g", origins[:-1], working))
    readout = _reported(design, inverse, -np.einsum("ig,ijg->jg", origins[:-1], inverse))
    std_err = sigma * np.sqrt(np.einsum("ijg,ijg->ig", readout, readout))

    squares, total = grams[-1, -1], sums.grams[:, 0, columns[-1]]
    centered = squares - total**2 / weight
    uncentered = squares + origins[-1] * (2 * total + weight * origins[-1])
    explained = 1 - residual**2 / (centered if design.request.intercept else uncentered)
    if design.request.intercept and len(working) == 1:
        explained = np.zeros_like(explained)

    norms = np.sqrt(np.einsum("iig->ig", grams))
    raw_norms = norms + np.abs(origins) * np.sqrt(weight)
    scales = np.maximum(np.abs(coef), _NEGLIGIBLE_T * std_err)
    # The squared condition number, and how many times longer than the residuals are their terms.
    condition = np.einsum("ijg,ijg,ig->g", inverse, inverse, norms[:-1] ** 2)
    cancellation = np.sqrt(norms[-1] ** 2 + ((norms[:-1] * working) ** 2).sum(axis=0)) / residual
    coef_error = np.sqrt(condition * df_resid) * cancellation * (std_err / scales).max(axis=0)
    error = SUM_ERROR * np.maximum.reduce([condition, cancellation**2, coef_error])
    # A power or a product was rounded before the shift, unlike a column that was only read.
    rounded = (raw_norms / norms)[np.isin(columns, _computed_columns(design))].max(0, initial=0)
    error += EPSILON * rounded * np.sqrt(condition) * cancellation
    level = np.abs(origins[-1]) + np.abs(origins[:-1] * working).sum(axis=0)
    error += EPSILON * (_reported(design, np.abs(working), level, magnitudes=True) / scales).max(0)

    clear = (df_resid > 0) & (sums.level_counts > 0).all(axis=1)
    clear &= (np.einsum("iig->ig", upper) > _LEAST_SHARE * raw_norms).all(axis=0)
    clear &= residual > _LEAST_SHARE * (raw_norms[:-1] * np.abs(working)).sum(axis=0)
    clear &= ((norms > _SAFE_NORMS[0]) & (raw_norms < _SAFE_NORMS[1])).all(axis=0)
    clear &= ((std_err > _SAFE_NORMS[0] * sigma) & (std_err < np.inf)).all(axis=0)
    # A constant response has residuals only without an intercept, and then has no errors.
    clear &= centered > _LEAST_SHARE * squares
    return GroupSolutions(
        coef=coef.T,
        std_err=std_err.T,
        sigma=sigma,
        r_squared=np.maximum(explained, 0),
        df_resid=df_resid,
        working=working.T,
        inverse=inverse.transpose(2, 0, 1),
        error=np.where(clear, error, np.inf),
        is_binary=np.isclose(uncentered, total + weight * origins[-1], rtol=1e-6, atol=0),
    )


def _reported(
    design: Design, working: Floats, level: Floats, *, magnitudes: bool = False
) -> Floats:
    """From working coefficients in the solving order, to whose fit `level` is added."""
    ordered = working[np.argsort(design.solving_order)].reshape(len(working), -1)
    reported = design.expanded(ordered, magnitudes=magnitudes).reshape(working.shape)
    reported[list(design.constant)] += level
    return reported


def _computed_columns(design: Design) -> list[int]:
    slots = enumerate(design.encoder.slots.dense, start=1)
    return [column for column, slot in slots if not slot.is_plain]
