"""Which rows are fitted and with what values, and the account of all the others."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fitline.data.blocks import Block, Column, Kind, Labels
from fitline.design.absorbed import FactorLevels
from fitline.design.dates import calendar_order
from fitline.design.expressions import evaluate
from fitline.design.formula.parser import parse_expression
from fitline.design.formula.syntax import Name, Node, column_names
from fitline.design.latest import merge_latest
from fitline.numerics.merging import by_key, widest
from fitline.numerics.types import Floats, Integers, Mask
from fitline.text.errors import UnusableRows
from fitline.text.wording import MOST_LISTED, folded_label, quoted

MOST_NAMED = 100
Event: TypeAlias = Literal["missing", "zero weight", "imputed", "outlier", "singleton"]


class Marked(NamedTuple):
    """How many rows something happened to, and the positions of the first of them."""

    total: int
    positions: tuple[int, ...]

    @classmethod
    def of(cls, block: Block, rows: Mask) -> Marked:
        found = np.flatnonzero(rows)
        return cls(len(found), tuple(int(block.positions[at]) for at in found[:MOST_NAMED]))

    def then(self, later: Marked) -> Marked:
        return Marked(self.total + later.total, (self.positions + later.positions)[:MOST_NAMED])


@dataclass(frozen=True)
class RowCounts:
    """The account of some rows.

    `events` is keyed by what happened and in which column; None stands for any column.
    `ranges` holds the least and greatest value of each numeric column in the rows used.
    `latest` holds the last distinct times of the whole table, if the pass was asked for them.
    """

    offered: int
    used: int
    events: Mapping[tuple[Event, str | None], Marked]
    ranges: Mapping[str, tuple[float, float]]
    latest: Floats | None = field(default=None, compare=False)

    @classmethod
    def untouched(cls, rows: int) -> RowCounts:
        return cls(rows, rows, {}, {})

    def __add__(self, later: RowCounts) -> RowCounts:
        return RowCounts(
            offered=self.offered + later.offered,
            used=self.used + later.used,
            events=by_key(Marked.then)(self.events, later.events),
            ranges=by_key(widest)(self.ranges, later.ranges),
            latest=merge_latest(self.latest, later.latest),
        )


@dataclass(frozen=True)
class Cleaning:
    """Turns blocks as read into blocks fit for encoding.

    Attributes
    ----------
    wanted
        The columns to read, and as what.
    weights
        The column of weights. If it is not `wanted`, its name is an expression in those that are,
        and `apply` adds it to each block.
    time
        The column that puts the rows in order: the option `time`, or else the model's one date.
    optional
        Columns in which a missing value does not cost the row.
    names
        For each coded column, the name of each code.
    spellings
        For each column whose labels ignore letter case, the spelling shown for each folded label.
    fills
        What stands in for each column's missing values.
    gap_levels
        The categories whose fill is a level of its own.
    fences
        The bounds beyond which an observed value makes a training row an outlier.
    singletons
        The absorbed levels whose training rows are left out, since each would be fitted exactly.
    """

    wanted: Mapping[str, Kind]
    weights: str | None = None
    time: str | None = None
    optional: frozenset[str] = frozenset()
    names: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    spellings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    fills: Mapping[str, float | str] = field(default_factory=dict)
    gap_levels: frozenset[str] = frozenset()
    fences: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    singletons: Sequence[FactorLevels] = ()

    @cached_property
    def weighting(self) -> Node | None:
        if self.weights is None:
            return None
        return Name(self.weights) if self.weights in self.wanted else parse_expression(self.weights)

    @property
    def weight_columns(self) -> list[str]:
        """Those that the weights are made from."""
        return [] if self.weighting is None else column_names(self.weighting)

    @property
    def computes_weights(self) -> bool:
        return not isinstance(self.weighting, Name | None)

    def weights_of(self, block: Block) -> Any:
        assert self.weighting is not None
        with np.errstate(all="ignore"):
            return evaluate(self.weighting, block, {})

    def relabeled(self, name: str, column: Column) -> Column:
        if not isinstance(column, Labels) or not (name in self.names or name in self.spellings):
            return column
        names = self.names.get(name, {})
        shown = [self.respelled(name, names.get(level, level)) for level in column.levels]
        places = {level: place for place, level in enumerate(dict.fromkeys(shown))}
        lookup = np.array([*(places[level] for level in shown), -1], dtype=np.int32)
        return Labels(lookup[column.codes], tuple(places), column.declared)

    def respelled(self, name: str, label: str) -> str:
        spellings = self.spellings.get(name, {})
        # A saved model may have "inc" and "inc." as two labels.
        return spellings.get(label.casefold()) or spellings.get(folded_label(label), label)

    def filled(self, name: str, column: Column, missing: Mask) -> Column:
        fill = self.fills[name]
        if not isinstance(column, Labels):
            return np.where(missing, float(fill), column)
        levels = column.levels if fill in column.levels else (*column.levels, str(fill))
        codes = np.where(missing, np.int32(levels.index(str(fill))), column.codes)
        return Labels(codes, levels, column.declared)

    def gaps_last(self, name: str, levels: Iterable[str]) -> tuple[str, ...]:
        """The levels with that of the gaps at the end, where it is not the baseline."""
        return tuple(sorted(levels, key=lambda level: level == self._gap(name)))

    def by_calendar(self, name: str, levels: Sequence[str]) -> tuple[str, ...]:
        """The levels in calendar order if, but for that of the gaps, they are months or days."""
        named = calendar_order([level for level in levels if level != self._gap(name)]) or []
        return tuple(dict.fromkeys([*named, *levels]))

    def _gap(self, name: str) -> float | str | None:
        return self.fills[name] if name in self.gap_levels else None

    def apply(self, block: Block, *, strict: bool = True) -> tuple[Block, RowCounts]:
        """Keep the usable rows. Unless `strict`, those that would be refused are dropped too."""
        changed, marks, dropped = self.marked(block, strict=strict)
        events = {key: Marked.of(block, rows) for key, rows in marks.items() if rows.any()}
        if dropped.any():
            changed = changed.take(~dropped)
        ranges = _ranges(changed if events or self.computes_weights else block)
        return changed, RowCounts(len(block), len(changed), events, ranges)

    def marked(
        self, block: Block, *, strict: bool = True
    ) -> tuple[Block, dict[tuple[Event, str | None], Mask], Mask]:
        """All rows with their cleaned values, what happened to which, and those to drop."""
        columns = {name: self.relabeled(name, column) for name, column in block.columns.items()}
        marks: dict[tuple[Event, str | None], Mask] = {}
        ranges = _ranges(block)
        for name, column in columns.items():
            if isinstance(column, Labels):
                missing = column.codes < 0
            elif name not in ranges or np.isfinite(ranges[name]).all():
                continue
            else:
                if strict:
                    _refuse(block, name, np.isinf(column), "is infinite", "Correct or empty it.")
                missing = ~np.isfinite(column)
            if missing.any() and name in self.fills:
                columns[name], marks["imputed", name] = self.filled(name, column, missing), missing
            elif missing.any() and name not in self.optional:
                marks["missing", name] = missing
        dropped = _union(marks, "missing", len(block))
        if self.weights is not None:
            weights = columns[self.weights] = self.weights_of(block)
            if strict:
                self._check_weights(Block(columns, block.positions), dropped)
            marks["zero weight", None] = (weights <= 0) & ~dropped
            dropped = dropped | (weights <= 0) | ~np.isfinite(weights)
        changed = Block(columns, block.positions)
        for name, (low, high) in self.fences.items():
            values = block.numbers(name)
            marks["outlier", name] = ((values < low) | (values > high)) & ~dropped
        dropped = dropped | _union(marks, "outlier", len(block))
        if self.singletons:
            alone = np.any([levels.codes(changed) >= 0 for levels in self.singletons], axis=0)
            marks["singleton", None], dropped = alone & ~dropped, dropped | alone
        return changed, marks, dropped

    def _check_weights(self, block: Block, dropped: Mask) -> None:
        name = str(self.weights)
        weights = block.numbers(name)
        remedy = "Weights are inverse variances: zero or more."
        _refuse(block, name, weights < 0, "has a negative weight", remedy)
        if self.computes_weights:
            remedy = "Leave out those rows, or choose weights that are defined for them."
            _refuse(block, name, ~np.isfinite(weights) & ~dropped, "has no finite weight", remedy)


def label_counts(labels: Labels) -> dict[str, int]:
    """How many rows have each level that any row has."""
    counts: Integers = np.bincount(labels.codes + np.intp(1), minlength=1)[1:]
    used = np.flatnonzero(counts)
    return dict(
        zip(map(labels.levels.__getitem__, used.tolist()), counts[used].tolist(), strict=True)
    )


def _ranges(block: Block) -> dict[str, tuple[float, float]]:
    """A NaN or an infinity shows in the range, so finding it costs no further scan."""
    return {
        name: block.range_of(name)
        for name, column in block.columns.items()
        if not isinstance(column, Labels) and len(column)
    }


def _union(marks: dict[tuple[Event, str | None], Mask], event: Event, size: int) -> Mask:
    union = np.zeros(size, dtype=bool)
    for rows in [rows for (kind, _), rows in marks.items() if kind == event]:
        union |= rows
        marks[event, None] = union
    return union


def _refuse(block: Block, name: str, rows: Mask, problem: str, remedy: str) -> None:
    if rows.any():
        values = [f"{value:g}" for value in block.numbers(name)[rows][:MOST_LISTED]]
        positions = block.position_array()[rows].tolist()
        raise UnusableRows(f"Column {quoted(name)} {problem}", positions, values, remedy)
