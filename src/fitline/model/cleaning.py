"""Learning the cleaning steps from the training rows: spellings, fills and fences."""

from __future__ import annotations

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fitline.blocks import Block, Floats, Kind
from fitline.design.screen import label_counts
from fitline.design.summary import numeric_order
from fitline.errors import FitlineError
from fitline.model.dataset import Dataset
from fitline.model.options import FitOptions
from fitline.numerics.quantiles import quantiles
from fitline.reading.options import option
from fitline.wording import listing, quoted

Result = TypeVar("Result")
_FENCE = 1.5
_NUMERIC = (Kind.NUMBER, Kind.DATE)


def learn_cleaning(
    dataset: Dataset, options: FitOptions, predictors: Sequence[str], categories: Iterable[str]
) -> Dataset:
    """Return the dataset with a screen that does what the options ask.

    Only `predictors` are imputed. Those among them that are used as `categories` get their most
    frequent value and no fences.
    """
    wanted, as_labels = dataset.screen.wanted, set(categories)
    numeric = [name for name in predictors if wanted[name] in _NUMERIC and name not in as_labels]
    gappy = _screened(dataset, optional=frozenset(predictors if options.impute else ()))
    if options.label_case == "merge":
        text = [name for name, kind in wanted.items() if kind == Kind.LABEL]
        spellings = {name: _spellings(found) for name, found in _counts(gappy, text).items()}
        dataset, gappy = (_screened(rows, spellings=spellings) for rows in (dataset, gappy))
    if options.impute is not None:
        averaged = [] if options.impute == "most_frequent" else numeric
        fills = _most_frequent(gappy, [name for name in predictors if name not in averaged])
        fills |= (_means if options.impute == "mean" else _medians)(gappy, averaged)
        dataset = _screened(dataset, fills={n: fills[n] for n in predictors if n in fills})
    if options.outlier_columns:
        numeric = [dataset.source.column(name) for name in options.outlier_columns]
        for name in numeric:
            if wanted.get(name) not in _NUMERIC:
                raise FitlineError(
                    f"Outliers can only be sought in numeric columns that are used, and "
                    f"{quoted(name)} is not one. Take it out of outlier_columns."
                )
    if (options.outliers or options.outlier_columns) and numeric:
        dataset = _screened(dataset, fences=_fences(dataset, numeric))
    return dataset


def check_letter_case(levels: Mapping[str, Iterable[str]], options: FitOptions) -> None:
    """Labels that differ only in letter case may be one thing or two; only the user knows."""
    for name, labels in levels.items() if options.label_case is None else ():
        twins = defaultdict(list)
        for text in labels:
            twins[text.casefold()].append(quoted(text))
        for spellings in twins.values():
            if len(spellings) > 1:
                raise FitlineError(
                    f"Column {quoted(name)} has the labels {listing(spellings)}, which differ only "
                    f"in letter case. Use {option('label_case', 'merge')} if they mean the same, "
                    f"or {option('label_case', 'keep')} if they do not."
                )


def iqr_fences(first: float, third: float) -> tuple[float, float]:
    """Tukey's fences, widened by their rounding error so that a value on one is inside."""
    reach = _FENCE * (third - first) + 8 * np.spacing(max(abs(first), abs(third)))
    return float(first - reach), float(third + reach)


def column_quantiles(
    dataset: Dataset, names: list[str], shares: Sequence[float]
) -> dict[str, Floats]:
    if not names:
        return {}
    return dict(zip(names, quantiles(partial(_column_pass, dataset, names), shares), strict=True))


def _screened(dataset: Dataset, **changes: Any) -> Dataset:
    return replace(dataset, screen=replace(dataset.screen, **changes))


def _column_pass(
    dataset: Dataset,
    names: list[str],
    summarize: Callable[[list[Floats]], Result],
    merge: Callable[[Result, Result], Result],
) -> Result:
    return dataset.reduce(partial(_on_columns, names, summarize), merge)


def _on_columns(
    names: list[str], summarize: Callable[[list[Floats]], Result], block: Block
) -> Result:
    return summarize([block.numbers(name) for name in names])


def _counts(dataset: Dataset, names: list[str]) -> dict[str, Counter[Any]]:
    return dataset.reduce(partial(_block_counts, names), _merge_counts) if names else {}


def _block_counts(names: list[str], block: Block) -> dict[str, Counter[Any]]:
    counts: dict[str, Counter[Any]] = {}
    for name in names:
        column = block.columns[name]
        if isinstance(column, np.ndarray):
            values, times = np.unique(column[~np.isnan(column)], return_counts=True)
            counts[name] = Counter(dict(zip(values.tolist(), times.tolist(), strict=True)))
        else:
            counts[name] = Counter(label_counts(column))
    return counts


def _merge_counts(
    left: dict[str, Counter[Any]], right: dict[str, Counter[Any]]
) -> dict[str, Counter[Any]]:
    for name, counts in left.items():
        counts.update(right[name])
    return left


def _spellings(counts: Counter[str]) -> dict[str, str]:
    """The commonest spelling of each label."""
    rarest_first = sorted(counts, key=lambda label: (-counts[label], label), reverse=True)
    return {label.casefold(): label for label in rarest_first}


def _most_frequent(dataset: Dataset, names: list[str]) -> dict[str, float | str]:
    """Ties go to the smallest value, as in scikit-learn."""
    fills = {}
    for name, counts in _counts(dataset, names).items():
        most = max(counts.values(), default=0)
        if tied := [value for value, times in counts.items() if times == most]:
            coded = dataset.screen.wanted[name] == Kind.CODE
            fills[name] = min(tied, key=numeric_order) if coded else min(tied)
    return fills


def _medians(dataset: Dataset, names: list[str]) -> dict[str, float | str]:
    found = column_quantiles(dataset, names, [0.5])
    return {name: float(median) for name, (median,) in found.items() if not np.isnan(median)}


def _means(dataset: Dataset, names: list[str]) -> dict[str, float | str]:
    totals = _column_pass(dataset, names, _sums_and_counts, operator.add) if names else []
    return {name: float(total / n) for name, (total, n) in zip(names, totals, strict=True) if n}


def _sums_and_counts(columns: list[Floats]) -> Floats:
    return np.array([[np.nansum(column), np.sum(~np.isnan(column))] for column in columns])


def _fences(dataset: Dataset, names: list[str]) -> dict[str, tuple[float, float]]:
    """No fences for a 0/1 column, nor for a mostly constant one, whose quartiles are equal."""
    quartiles = column_quantiles(dataset, names, [0.25, 0.75])
    flags = _column_pass(dataset, names, _are_flags, operator.and_)
    return {
        name: iqr_fences(first, third)
        for (name, (first, third)), is_flag in zip(quartiles.items(), flags, strict=True)
        if first < third and not is_flag
    }


def _are_flags(columns: list[Floats]) -> Any:
    return np.array([not ((c != 0) & (c != 1) & ~np.isnan(c)).any() for c in columns])
