"""The one pass: it finds the groups, accounts for their rows and, given a design, sums them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fitline.data.blocks import Block, Column
from fitline.data.groups import Groups
from fitline.data.sources import Source
from fitline.design.cleaning import MOST_NAMED, Cleaning, Event, RowCounts
from fitline.design.design import Design
from fitline.design.formula.syntax import column_names
from fitline.grouped.histories import Histories
from fitline.numerics.types import Integers, Mask
from fitline.problem.group_sums import GroupSums
from fitline.problem.shared_design import without_refused

Parts = TypeVar("Parts", "Accounts", GroupSums)


class Accounts(NamedTuple):
    """For each group: its rows, those that a fit refuses, the position of one, and `events_of`."""

    offered: Integers
    refused: Integers
    member: Integers
    events: Integers

    def take(self, groups: Integers) -> Accounts:
        parts: list[Any] = [part.take(groups, axis=0) for part in self]
        return Accounts(*parts)

    def merged(self, later: Accounts) -> Accounts:
        offered, refused = self.offered + later.offered, self.refused + later.refused
        return Accounts(offered, refused, self.member, self.events + later.events)


def events_of(cleaning: Cleaning) -> list[tuple[Event, str | None]]:
    """All that can happen to rows under a cleaning that learns nothing."""
    return [*(("missing", name) for name in (None, *cleaning.wanted)), ("zero weight", None)]


@dataclass(frozen=True)
class GroupSurvey:
    """`marked` has a line for each of the first rows of each event: group, event and position.

    `ungrouped` is the account of the rows that have no group. `declared` names the keys whose
    levels have an order of their own.
    """

    keys: tuple[Column, ...]
    accounts: Accounts
    sums: GroupSums | None
    marked: Integers
    ungrouped: RowCounts
    declared: set[str]
    histories: Histories

    @classmethod
    def of(
        cls, source: Source, by: Cleaning, cleaning: Cleaning, design: Design | None
    ) -> GroupSurvey:
        summarize = partial(_survey_block, by, cleaning, design)
        return source.reduce({**cleaning.wanted, **by.wanted}, summarize, _merged)

    def reordered(self, order: Integers) -> GroupSurvey:
        return replace(
            self,
            keys=tuple(column[order] for column in self.keys),
            accounts=self.accounts.take(order),
            sums=self.sums and self.sums.take(order),
            marked=_first_marked(_renumbered(self.marked, np.argsort(order))),
            histories=self.histories.renumbered(np.argsort(order)).latest(),
        )


def _survey_block(
    by: Cleaning, cleaning: Cleaning, design: Design | None, block: Block
) -> GroupSurvey:
    keyed, ungrouped = by.apply(Block({n: block.columns[n] for n in by.wanted}, block.positions))
    groups = Groups.of(list(keyed.columns.values()))
    block = replace(block, columns={name: block.columns[name] for name in cleaning.wanted})
    if ungrouped.events:
        block = block.take(np.isin(block.position_array(), keyed.positions))
    # Counted from 0, a row's position also finds its group.
    positions, block = block.position_array(), replace(block, positions=range(len(block)))
    member = np.empty(groups.size, dtype=np.int64)
    member[groups.of_row] = positions

    def per_group(rows: Integers | Mask | slice) -> Integers:
        return np.bincount(groups.of_row[rows], minlength=groups.size)

    events = np.zeros((groups.size, len(events_of(cleaning))), dtype=np.int64)
    marked = [np.zeros((0, 3), dtype=np.int64)]
    if design is None:
        accounts = Accounts(per_group(slice(None)), np.zeros_like(member), member, events)
        sums, histories = None, Histories(np.arange(0), np.zeros(0))
    else:
        summed = partial(_cleaned_sums, design, cleaning, groups)
        (sums, left_out, dropped), accepted = without_refused(summed, block)
        for event, rows in left_out.items():
            events[:, event] = per_group(rows)
            lines = [groups.of_row[rows], np.full(len(rows), event), positions[rows]]
            marked.append(np.column_stack(lines))
        refused = per_group(~accepted)
        accounts = Accounts(sums.counts + refused + per_group(dropped), refused, member, events)
        responses = column_names(design.request.response)
        histories = Histories.of(block, cleaning.time, responses, groups.of_row)
    return GroupSurvey(
        keys=groups.keys,
        accounts=accounts,
        sums=sums,
        marked=_first_marked(np.vstack(marked)),
        ungrouped=ungrouped,
        declared={name for name in by.wanted if keyed.labels(name).declared},
        histories=histories,
    )


def _cleaned_sums(
    design: Design, cleaning: Cleaning, groups: Groups, block: Block
) -> tuple[GroupSums, dict[int, Integers], Integers]:
    """The sums, the positions of the rows of each event, and those of all that are dropped."""
    cleaned, marks, dropped = cleaning.marked(block)
    left_out: dict[int, Integers] = {}
    gone: Integers = np.arange(0)
    if dropped.any():
        at, events = block.position_array(), events_of(cleaning)
        left_out = {events.index(event): at[rows] for event, rows in marks.items()}
        cleaned, gone = cleaned.take(~dropped), at[dropped]
    of_row = groups.of_row
    if len(cleaned) < len(of_row):
        of_row = of_row[cleaned.position_array()]
    return GroupSums.of(design, cleaning, cleaned, of_row, groups.size), left_out, gone


def _merged(left: GroupSurvey, right: GroupSurvey) -> GroupSurvey:
    groups = Groups.of_both(left.keys, right.keys)
    places = np.split(groups.of_row, [len(left.accounts.offered)])
    marked = [_renumbered(left.marked, places[0]), _renumbered(right.marked, places[1])]
    earlier, later = left.histories.renumbered(places[0]), right.histories.renumbered(places[1])
    return GroupSurvey(
        keys=groups.keys,
        accounts=_joined(left.accounts, right.accounts, places, groups.size),
        sums=left.sums and right.sums and _joined(left.sums, right.sums, places, groups.size),
        marked=_first_marked(np.vstack(marked)),
        ungrouped=left.ungrouped + right.ungrouped,
        declared=left.declared | right.declared,
        histories=earlier.joined(later).latest(),
    )


def _joined(left: Parts, right: Parts, places: list[Any], size: int) -> Parts:
    """Put each side's groups in their `places`, and merge those that both have."""
    both, in_left, in_right = np.intersect1d(places[0], places[1], True, return_indices=True)
    merged = left.take(in_left).merged(right.take(in_right))
    if len(both) == size:
        return merged
    joined: list[Any] = []
    first: Any
    for first, second, shared in zip(left, right, merged, strict=True):
        whole = np.empty((size, *first.shape[1:]), dtype=first.dtype)
        whole[places[0]], whole[places[1]], whole[both] = first, second, shared
        joined.append(whole)
    return type(left)(*joined)


def _renumbered(marked: Integers, groups: Integers) -> Integers:
    return np.column_stack([groups[marked[:, 0]], marked[:, 1:]])


def _first_marked(marked: Integers) -> Integers:
    """Sort by group and event, and keep as many rows of each as a fit names."""
    marked = marked[np.lexsort([marked[:, 1], marked[:, 0]])]
    kept = np.ones(len(marked), dtype=bool)
    kept[MOST_NAMED:] = (marked[MOST_NAMED:, :2] != marked[:-MOST_NAMED, :2]).any(axis=1)
    return marked[kept]
