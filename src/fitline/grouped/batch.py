"""The groups that are solved together, and how one of them becomes a model when it is asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitline.data.blocks import Block
from fitline.data.sources.held import AsRead, HeldRows
from fitline.design.cleaning import Cleaning, Marked, RowCounts
from fitline.design.design import Design
from fitline.grouped.survey import events_of
from fitline.model.binding import Binding
from fitline.model.fit import fit_as_asked
from fitline.model.options import FitOptions
from fitline.model.state import State, TimeAxis, tested_columns
from fitline.model.study import Study
from fitline.numerics.distributions import t_multiplier
from fitline.numerics.types import Floats, Integers
from fitline.problem.dataset import Dataset
from fitline.problem.group_solving import GroupSolutions
from fitline.problem.group_sums import GroupSums, SummedProblem


@dataclass(frozen=True)
class GroupBatch:
    """Every array has a line for each group of the table, but only `members` are solved here.

    Attributes
    ----------
    events : array of shape (groups, events)
        How many rows each of `events_of` cost.
    marked, ids
        The group and event of the first of those rows, sorted, and what the user calls them.
    """

    formula: str
    options: FitOptions
    pandas: bool
    as_read: AsRead
    design: Design
    cleaning: Cleaning
    sums: GroupSums
    solutions: GroupSolutions
    members: Integers
    time_axes: Mapping[int, TimeAxis]
    events: Integers
    marked: Integers
    ids: Sequence[Any]

    def state(self, group: int, offered: int) -> State:
        """The ordinary fit, of a problem that has the group's sums in place of its rows."""
        source = HeldRows(Block({}, range(0)), self._ids_of, self.as_read)
        account = RowCounts(offered, int(self.sums.counts[group]), self._events(group), {})
        problem = SummedProblem.of_group(
            self.design,
            Dataset(source, self.cleaning),
            self.sums,
            group,
            account,
            float(self.solutions.error[group]),
        )
        binding = Binding(self.design.request, self.cleaning, ())
        study = Study(self.formula, source, self.options, binding, self.pandas)
        state = fit_as_asked(study, problem).state
        return replace(state, record=replace(state.record, time_axis=self.time_axes.get(group)))

    def coefficient_columns(self, level: float, groups: Integers) -> dict[str, Floats]:
        """As those of a `State`, with a line for each group."""
        solved, multipliers = self.solutions, self.multipliers(level, groups)[:, None]
        df = solved.df_resid[groups, None]
        return tested_columns(solved.coef[groups], solved.std_err[groups], df, multipliers)

    def multipliers(self, level: float, groups: Integers) -> Floats:
        """How many standard errors make half of each group's intervals."""
        distinct, which = self._distinct_df
        return np.asarray(t_multiplier(level, distinct))[which[groups]]

    @cached_property
    def _distinct_df(self) -> tuple[Integers, Integers]:
        return np.unique(self.solutions.df_resid, return_inverse=True)

    def _events(self, group: int) -> dict[Any, Marked]:
        """The positions are those in `ids`."""
        start, stop = np.searchsorted(self._marked_groups, [group, group + 1])
        own, found = self.marked[start:stop, 1], {}
        for place, event in enumerate(events_of(self.cleaning)):
            if total := int(self.events[group, place]):
                found[event] = Marked(total, tuple(start + np.flatnonzero(own == place)))
        return found

    @cached_property
    def _marked_groups(self) -> Integers:
        return np.ascontiguousarray(self.marked[:, 0])

    def _ids_of(self, positions: Integers) -> list[Any]:
        return [self.ids[at] for at in positions.tolist()]
