"""The rows on which the model is sought: all of a small table, or a sample of a large one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from fitline.data.blocks import Block, Kind, Labels, joined_blocks
from fitline.design.cleaning import Cleaning, label_counts
from fitline.design.formula.syntax import column_names
from fitline.model.learned_cleaning import gap_label
from fitline.model.study import Study
from fitline.numerics.draws import lots_of
from fitline.numerics.merging import by_place
from fitline.numerics.types import Floats, Integers, Mask
from fitline.problem.dataset import Dataset
from fitline.text.errors import FitlineError
from fitline.text.wording import count, printable

Result = TypeVar("Result")
_MOST_ROWS, _FEWEST_ROWS = 20_000, 5
_GROUP_FOLDS, _TIME_FOLDS = 5, 10


@dataclass(frozen=True)
class SearchRows:
    """Clean rows with their gaps filled, as `dataset` now fills those of the whole table.

    Attributes
    ----------
    lowest_response
        In the whole table, since one zero there rules out a log.
    gaps
        For each numeric predictor that has some, how many were filled with a value of their own.
    groups, folds
        For each row, its group, and the part with which it is left out; None for single rows.
    how_left_out
        The same in words.
    """

    dataset: Dataset
    block: Block
    lowest_response: float
    gaps: dict[str, int]
    groups: Integers | None
    folds: Integers | None
    how_left_out: str

    @classmethod
    def of(cls, study: Study) -> SearchRows:
        dataset = study.cleaned()
        name = None if study.grouping is None else study.source.column(study.grouping)
        response = column_names(study.binding.request.response)[0]
        block, lowest = _with_groups(dataset, name).reduce(
            lambda block: (_drawn(block), _lowest(block, response)),
            by_place(lambda *both: _drawn(joined_blocks(both)), min),
        )
        if len(block) < _FEWEST_ROWS:
            dataset.sample  # noqa: B018  (With no rows at all, this names the cause.)
            raise FitlineError(
                f"A model cannot be found from {count(len(block), 'usable row')}. Gather at least "
                f"{_FEWEST_ROWS}, or write the formula and leave out method."
            )
        cleaning, gaps = _filling(dataset.cleaning, block, study.imputable)
        columns = dict(block.columns)
        for column in study.imputable:
            if (missing := _missing(block, column)).any():
                columns[column] = cleaning.filled(column, columns[column], missing)
        block = Block(columns, block.positions)
        dataset = replace(dataset, cleaning=cleaning)
        if name is not None:
            groups = np.unique(block.labels(name).codes, return_inverse=True)[1]
            if groups.any():
                how = f"leaving out whole groups of {printable(name)}"
                return cls(dataset, block, lowest, gaps, groups, groups % _GROUP_FOLDS, how)
        if study.options.in_time or study.options.split == "consecutive":
            periods = _periods(block, study.options.time and cleaning.time)
            if periods.any():
                return cls(dataset, block, lowest, gaps, None, periods, "leaving out whole periods")
        return cls(dataset, block, lowest, gaps, None, None, "leaving out each row")

    @property
    def weights(self) -> Floats:
        name = self.dataset.cleaning.weights
        return np.ones(len(self.block)) if name is None else self.block.numbers(name)

    @property
    def sample(self) -> Block:
        """With `reduce`, this lets a formula learn its constants from these rows."""
        return self.block

    def reduce(
        self, summarize: Callable[[Block], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        return summarize(self.block)


def _with_groups(dataset: Dataset, name: str | None) -> Dataset:
    cleaning = dataset.cleaning
    if name is None or name in cleaning.wanted:
        return dataset
    kind = Kind.LABEL if dataset.source.kinds[name] == Kind.LABEL else Kind.CODE
    wanted, optional = {**cleaning.wanted, name: kind}, cleaning.optional | {name}
    return replace(dataset, cleaning=replace(cleaning, wanted=wanted, optional=optional))


def _drawn(block: Block) -> Block:
    """The rows with the lowest lots, which are the same however the table is cut."""
    if len(block) <= _MOST_ROWS:
        return block
    lots = lots_of(block.position_array())
    return block.take(np.sort(np.argpartition(lots, _MOST_ROWS)[:_MOST_ROWS]))


def _lowest(block: Block, name: str) -> float:
    column = block.columns[name]
    return np.inf if isinstance(column, Labels) else float(column.min(initial=np.inf))


def _missing(block: Block, name: str) -> Mask:
    column = block.columns[name]
    return column.codes < 0 if isinstance(column, Labels) else np.isnan(column)


def _filling(cleaning: Cleaning, block: Block, names: list[str]) -> tuple[Cleaning, dict[str, int]]:
    """A category's gaps become a level, and a number's its median, unless `impute` filled them."""
    fills, gap_levels, gaps = dict(cleaning.fills), set(cleaning.gap_levels), {}
    for name in (name for name in names if name not in fills):
        column = block.columns[name]
        if isinstance(column, Labels):
            fills[name] = gap_label(label_counts(column))
            gap_levels.add(name)
            continue
        known = column[~np.isnan(column)]
        middle = float(np.partition(known, len(known) // 2)[len(known) // 2]) if len(known) else 0.0
        fills[name] = middle
        if 0 < len(known) < len(column) and cleaning.wanted[name] == Kind.NUMBER:
            # A hair off the median, so that a term can tell the gaps from the rows that have it.
            fills[name] = float(f"{middle + 2e-13 * (abs(middle) or np.ptp(known) or 1):.15g}")
            gaps[name] = len(column) - len(known)
    return replace(cleaning, fills=fills, gap_levels=frozenset(gap_levels)), gaps


def _periods(block: Block, time: str | None) -> Integers:
    times = block.times(time) if time else block.position_array()
    starts = np.unique(np.quantile(times, np.arange(1, _TIME_FOLDS) / _TIME_FOLDS, method="higher"))
    return np.searchsorted(starts[starts > times.min()], times, side="right")
