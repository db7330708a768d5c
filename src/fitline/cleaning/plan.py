"""Deciding what happens to each column, and learning the figures that it takes."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fitline.cleaning.scaling import column_scalings
from fitline.cleaning.written import Written, study_writing
from fitline.data.blocks import Block, Kind, Labels
from fitline.data.reading.cells import EXACT_IN_FLOAT
from fitline.data.sources import Source
from fitline.design.cleaning import Cleaning, Marked
from fitline.design.formula.syntax import MOST_COLUMNS
from fitline.design.summary import numeric_order
from fitline.model.binding import code_names
from fitline.model.dot import identifier_columns
from fitline.model.learned_cleaning import (
    check_letter_case,
    kept_columns,
    learn_cleaning,
    letter_case_doubt,
    level_counts,
    named_like_identifier,
)
from fitline.model.options import FitOptions
from fitline.numerics.merging import by_key, by_place
from fitline.problem.dataset import Dataset
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count, listing, printable, quoted

_FEW_ROWS = 20


@dataclass
class Plan:
    """Everything that turns a row as read into a clean row.

    Attributes
    ----------
    names
        The columns that are kept, in order.
    gaps
        Where each column that has missing values has them.
    whole
        The columns of whole numbers or whole days.
    scalings
        What to subtract from each scaled column, and then divide by.
    dummies
        The levels of each column that becomes dummies, the baseline first.
    """

    names: list[str]
    written: Written
    dataset: Dataset
    gaps: dict[str, Marked] = field(default_factory=dict)
    whole: set[str] = field(default_factory=set)
    scalings: dict[str, tuple[float, float]] = field(default_factory=dict)
    dummies: dict[str, list[str]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def reading(self, names: Collection[str]) -> Dataset:
        """The rows as cleaned so far, with just the columns that a step needs."""
        cleaning = self.dataset.cleaning
        needed = {*names, *cleaning.fences}
        wanted = {name: kind for name, kind in cleaning.wanted.items() if name in needed}
        return Dataset(self.dataset.source, replace(cleaning, wanted=wanted))

    def adopt(self, learned: Dataset) -> None:
        cleaning = replace(learned.cleaning, wanted=self.dataset.cleaning.wanted)
        self.dataset = Dataset(learned.source, cleaning)


def make_plan(
    source: Source, target: object, options: FitOptions, dummies: bool | Sequence[str]
) -> Plan:
    names, target = kept_columns(source, options, target)
    codes = code_names(source, options.labels)
    dummied = [] if isinstance(dummies, bool) else [source.column(name) for name in dummies]
    fenced = [source.column(name) for name in options.outlier_columns]
    for name in (*codes, *dummied, *fenced):
        if name not in names:
            raise FitlineError(f"Column {quoted(name)} is dropped, but another option names it.")
    written = study_writing(source, names)
    written.verbatim -= {*codes, *dummied, *fenced}
    wanted = {name: source.kinds[name] for name in names if name not in written.verbatim}
    wanted |= {name: Kind.CODE for name in (*codes, *dummied) if wanted[name] != Kind.LABEL}
    cleaning = Cleaning(wanted, optional=frozenset(wanted), names=codes)
    plan = Plan(names, written, Dataset(source, cleaning))
    plan.gaps, plan.whole = plan.dataset.reduce(
        _gaps_and_whole, by_place(by_key(Marked.then), operator.and_)
    )
    if dropped := [printable(name) for name in source.kinds if name not in written.dtypes]:
        plan.notes.append(Note(f"Dropped {count(len(dropped), 'column')}: {listing(dropped)}."))

    named = {target, *codes, *dummied, *fenced}
    spared = _identifiers(plan, [name for name in wanted if name not in named]) | written.verbatim
    if spared and (options.impute or options.outliers or options.scale or dummies is True):
        shown = listing([printable(name) for name in names if name in spared])
        plan.notes.append(Note(f"Left as written, being identifiers, codes or times: {shown}."))
    predictors = [name for name in wanted if name != target and name not in spared]
    categories = [name for name in predictors if wanted[name] in (Kind.LABEL, Kind.CODE)]
    if dummies is True:
        dummied = categories

    _learn_fills(plan, options, predictors, categories)
    _check_spellings(plan, options, categories, dummied)
    unmeasured = {*categories, *written.truths}
    measured = [name for name in predictors if name not in unmeasured]
    _learn_fences(plan, options, fenced or measured)
    if options.scale:
        scaled = [name for name in measured if wanted[name] == Kind.NUMBER]
        plan.scalings = column_scalings(plan.reading(scaled), scaled, options.scale)
    plan.dummies = _dummy_levels(plan, dummied)
    return plan


def dummy_name(column: str, level: str) -> str:
    return f"{column}_{level}"


def _gaps_and_whole(block: Block) -> tuple[dict[str, Marked], set[str]]:
    gaps, whole = {}, set()
    for name, column in block.columns.items():
        missing = column.codes < 0 if isinstance(column, Labels) else np.isnan(column)
        if missing.any():
            gaps[name] = Marked.of(block, missing)
        if not isinstance(column, Labels) and not any(
            ((np.floor(part) < part) | (np.abs(part) >= EXACT_IN_FLOAT)).any()
            for part in (column[:100], column)
        ):
            whole.add(name)
    return gaps, whole


def _identifiers(plan: Plan, names: list[str]) -> set[str]:
    source = plan.dataset.source
    texts = identifier_columns(source, names)
    if source.row_count() < _FEW_ROWS:
        # In a handful of rows, a category too has more labels than half of them.
        found = level_counts(plan.reading(texts), texts)
        texts = [name for name, counts in found.items() if max(counts.values()) == 1]
    numbers = (n for n in names if n in plan.whole and source.kinds[n] == Kind.NUMBER)
    labels = (n for n in names if source.kinds[n] == Kind.LABEL)
    return {*texts, *filter(named_like_identifier, (*numbers, *labels))}


def _learn_fills(
    plan: Plan, options: FitOptions, predictors: list[str], categories: list[str]
) -> None:
    gappy = [name for name in predictors if name in plan.gaps] if options.impute else []
    filling = replace(options, outliers=None, outlier_columns=())
    rows = plan.reading(gappy + categories if options.label_case == "merge" else gappy)
    learned = learn_cleaning(rows, filling, gappy, [*categories, *plan.written.truths])
    fills = dict(learned.cleaning.fills)
    for name in plan.whole.intersection(fills):
        if learned.cleaning.wanted[name] == Kind.DATE:
            fills[name] = float(fills[name]) // 1
        elif not float(fills[name]).is_integer():
            plan.whole.remove(name)
    plan.adopt(replace(learned, cleaning=replace(learned.cleaning, fills=fills)))


def _check_spellings(
    plan: Plan, options: FitOptions, categories: list[str], dummied: list[str]
) -> None:
    """Labels that differ only in case are refused where a result would depend on them."""
    if options.label_case is None:
        levels = level_counts(plan.reading(categories), categories)
        decisive = {*dummied, *plan.dataset.cleaning.fills}
        check_letter_case({name: levels[name] for name in levels if name in decisive}, options)
        doubts = (letter_case_doubt(name, found) for name, found in levels.items())
        plan.notes += [Note(doubt) for doubt in doubts if doubt]


def _learn_fences(plan: Plan, options: FitOptions, names: list[str]) -> None:
    if options.outliers or options.outlier_columns:
        fencing = replace(options, impute=None, label_case=None)
        plan.adopt(learn_cleaning(plan.reading(names), fencing, names, ()))
        if free := [printable(name) for name in names if name not in plan.dataset.cleaning.fences]:
            text = f"Sought no outliers in 0/1 or mostly constant columns: {listing(free)}."
            plan.notes.append(Note(text))


def _dummy_levels(plan: Plan, names: list[str]) -> dict[str, list[str]]:
    """The baseline is the first level, as in a fit."""
    rows, cleaning = plan.reading(names), plan.dataset.cleaning
    levels, taken = {}, set(plan.names).difference(names)
    for name, counts in level_counts(rows, names).items():
        if len(counts) > MOST_COLUMNS:
            raise FitlineError(
                f"Column {quoted(name)} would make more than {MOST_COLUMNS:,} dummies. Group its "
                "levels, or drop it."
            )
        by_value = cleaning.wanted[name] == Kind.CODE
        levels[name] = sorted(counts, key=numeric_order if by_value else None)
        levels[name] = list(cleaning.by_calendar(name, levels[name]))
        if declared := list(_declared_levels(rows, name)):
            levels[name] = [
                level for level in dict.fromkeys([*declared, *counts]) if level in counts
            ]
        levels[name] = list(cleaning.gaps_last(name, levels[name]))
        for dummy in (dummy_name(name, level) for level in levels[name][1:]):
            if dummy in taken:
                raise FitlineError(
                    f"A dummy of {quoted(name)} would be called {quoted(dummy)}, like another "
                    "column. Rename or drop that column."
                )
            taken.add(dummy)
    # A single level has no dummy, and the column would vanish.
    return {name: found for name, found in levels.items() if len(found) > 1}


def _declared_levels(rows: Dataset, name: str) -> Iterable[str]:
    sample = rows.source.sample({name: rows.cleaning.wanted[name]})
    column = rows.cleaning.relabeled(name, sample.columns[name])
    return column.levels if isinstance(column, Labels) and column.declared else ()
