"""The rows that `means`, `pairs` and `slopes` are asked for, and what their answers share."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Kind, number_label
from fitline.data.reading.names import match_name
from fitline.design.formula.syntax import column_names
from fitline.effects.grid import Cell, ReferenceGrid
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.text.arguments import is_number, refuse
from fitline.text.display import plain_number
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, printable, quoted


@dataclass(frozen=True)
class Question:
    """`rows` hold the values of `names`: the predictors `within`, then those that are compared.

    Rows that share the values of the predictors `within` are adjacent.
    """

    grid: ReferenceGrid
    compared: list[str]
    within: list[str]
    rows: list[Cell]

    @classmethod
    def of(cls, grid: ReferenceGrid, columns: Any, by: Any, at: Any) -> Question:
        state = grid.state
        if not isinstance(at, Mapping | None):
            refuse("at", 'a dictionary such as {"age": [30, 50]}', type(at))
        chosen = {predictor(state, name): given for name, given in (at or {}).items()}
        values = {name: _values(state, name, given) for name, given in chosen.items()}
        compared, named = _predictors(state, columns, values), _predictors(state, by, values)
        grid = _with_values(grid, values, {*compared, *named})
        for name in set(compared).intersection(named):
            raise FitlineError(f"{quoted(name)} is both compared and in by. Take it out of by.")
        within = grid.with_parents([*named, *(name for name in values if name not in compared)])
        within = [name for name in within if name not in compared]
        # As in emmeans, the first predictor varies fastest, and parents join their children.
        compared = [name for name in grid.with_parents(compared[::-1]) if name not in within]
        names = [*within, *compared]
        order = grid.with_parents(names)
        rows = [tuple(cell[order.index(name)] for name in names) for cell in grid.cells(order)]
        if not rows:
            raise FitlineError("No row fitted has the nested values in at. Choose others.")
        families: dict[Cell, list[Cell]] = {}
        for row in rows:
            families.setdefault(row[: len(within)], []).append(row)
        return cls(grid, compared, within, [row for own in families.values() for row in own])

    @property
    def names(self) -> list[str]:
        return [*self.within, *self.compared]

    def check_compares(self) -> None:
        if not self.compared:
            raise FitlineError('Name the column whose levels to compare, such as "species".')

    def matrix(self, encode: Callable[[Block], Any]) -> Floats:
        return self.grid.averages(self.names, self.rows, encode)

    def labels(self) -> dict[str, list[Any]]:
        """The columns that name the rows."""
        columns = dict(zip(self.names, zip(*self.rows, strict=True), strict=True))
        return {
            name: [self.grid.shown(name, value) for value in columns[name]]
            for name in (*self.compared[::-1], *self.within)
        }

    def doubts(self) -> list[str]:
        """For each row, the values that lie outside the rows fitted."""
        state, doubts = self.grid.state, []
        for row in self.rows:
            outside = [
                f"{printable(name)} is outside the training range"
                for name, value in zip(self.names, row, strict=True)
                if name not in state.design.levels
                and not state.extents[name].low <= value <= state.extents[name].high
            ]
            doubts.append("; ".join(outside))
        return doubts

    def held(self, sharing: str | None = None) -> str:
        """Say how the other predictors are held: all, or those `sharing` a term with one."""
        terms = [names for names in self.grid.by_term() if sharing is None or sharing in names]
        among = [name for names in terms for name in names]
        others = {name: self.grid.values[name] for name in among if name not in self.names}
        averaged = [printable(name) for name, values in others.items() if len(values) > 1]
        means = [
            f"{printable(name)} = {as_text(self.grid.shown(name, values[0]), 4)}"
            for name, values in others.items()
            if len(values) == 1
        ]
        sentences = []
        if averaged:
            sentences.append(f"Averaged with equal weights over {listing(averaged)}.")
        if means:
            sentences.append(f"At the mean{'s' if means[1:] else ''}: {listing(means)}.")
        return " ".join(sentences)


def predictor(state: State, name: Any) -> str:
    """The predictor that the user calls `name`, which may be spelt as its term, `C(x)`."""
    request = state.design.request
    if not isinstance(name, str):
        refuse("A predictor", "named by its column", name)
    terms = {category.label: category.column for category in request.categories}
    found = match_name(name, request.predictor_columns)
    if found is None:
        unspaced = {"".join(label.split()): column for label, column in terms.items()}
        found = unspaced.get("".join(name.split()))
    if found is None:
        known = listing(
            [quoted(column) for column in (*request.predictor_columns, *request.computed)]
        )
        remedy = f"Choose from {known}." if known else "It has none: add some to the formula."
        raise FitlineError(f"{quoted(name)} is not a predictor of the model. {remedy}")
    return found


def as_text(value: float | str, digits: int = 12) -> str:
    return value if isinstance(value, str) else plain_number(value, digits)


def as_list(given: Any) -> Sequence[Any]:
    """None, one thing or several."""
    if given is None:
        return []
    return list(given) if np.iterable(given) and not isinstance(given, str) else [given]


def _predictors(state: State, names: Any, chosen: Collection[str]) -> list[str]:
    """Unless its values are `chosen`, x stands for `cut(x, 3)` if it enters in no other way."""
    found = []
    for name in (predictor(state, name) for name in as_list(names)):
        inputs = state.design.request.inputs_from(name)
        found.append(inputs[0] if len(inputs) == 1 and name not in chosen else name)
    return list(dict.fromkeys(found))


def _with_values(
    grid: ReferenceGrid, chosen: Mapping[str, list[float]], named: set[str]
) -> ReferenceGrid:
    """Where the columns of a computed category are given, so is its level."""
    given = {*named, *chosen}
    following = {
        name
        for name, node in grid.state.design.request.computed.items()
        if name not in given and given.issuperset(column_names(node))
    }
    values = {name: own for name, own in {**grid.values, **chosen}.items() if name not in following}
    nests = {n: nest for n, nest in grid.nests.items() if following.isdisjoint([n, *nest.parents])}
    return ReferenceGrid(grid.state, values, nests)


def _values(state: State, name: str, given: Any) -> list[float]:
    read = _level if name in state.design.levels else _number
    values = [read(state, name, value) for value in as_list(given)]
    if not values:
        raise FitlineError(f"at has no value for {quoted(name)}. Give one, or leave it out.")
    return list(dict.fromkeys(values))


def _level(state: State, name: str, value: Any) -> float:
    levels = state.design.levels[name]
    text = number_label(float(value)) if is_number(value) else str(value).strip()
    text = state.cleaning.names.get(name, {}).get(text, text)
    found = match_name(text, levels)
    if found is None and isinstance(value, bool | np.bool_):
        found = match_name(str(int(value)), levels)
    if found is None:
        raise FitlineError(
            f"{quoted(text)} is not a level of {quoted(name)} in the rows fitted. "
            f"Choose from {listing([quoted(level) for level in levels])}."
        )
    return levels.index(found)


def _number(state: State, name: str, value: Any) -> float:
    is_date = state.cleaning.wanted[name] == Kind.DATE
    try:
        if is_date:
            number = float((np.datetime64(value) - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
        else:
            number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        refuse(f"In at, {quoted(name)}", "a date as 2024-03-31" if is_date else "a number", value)
    return number
