"""Learning the cleaning steps from the training rows: spellings, fills and fences."""

from __future__ import annotations

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.data.reading.options import option
from fitline.data.sources import Source
from fitline.design.cleaning import label_counts
from fitline.design.summary import numeric_order
from fitline.model.options import FitOptions
from fitline.numerics.merging import by_key
from fitline.numerics.quantiles import Tallied, quantiles
from fitline.numerics.types import Floats
from fitline.problem.dataset import Dataset
from fitline.text.arguments import refuse
from fitline.text.errors import FitlineError
from fitline.text.wording import folded_label, listing, quoted

Result = TypeVar("Result")
_FENCE = 1.5
_NUMERIC = (Kind.NUMBER, Kind.DATE)
_MOST_COUNTED = 2_000_000
_IDENTIFIER = re.compile(r"(?i:(?:^|[\W_])(?:id|key|uid|zip|zipcode|postcode))$|[a-z]I[dD]$")


def learn_cleaning(
    dataset: Dataset, options: FitOptions, predictors: Sequence[str], categories: Iterable[str]
) -> Dataset:
    """Return the dataset with a cleaning that does what the options ask.

    Only `predictors` are imputed. Those among them that are used as `categories` get their most
    frequent value and no fences.
    """
    wanted, as_labels = dataset.cleaning.wanted, set(categories)
    numeric = [name for name in predictors if wanted[name] in _NUMERIC and name not in as_labels]
    optional = dataset.cleaning.optional.union(predictors if options.impute else ())
    gappy = _cleaned(dataset, optional=optional)
    if options.label_case == "merge":
        text = [name for name, kind in wanted.items() if kind == Kind.LABEL]
        spellings = {name: _spellings(found) for name, found in level_counts(gappy, text).items()}
        dataset, gappy = (_cleaned(rows, spellings=spellings) for rows in (dataset, gappy))
    if options.impute is not None:
        average = {"mean": _means, "median": _medians, "most_frequent": _modes}[options.impute]
        fills = _commonest_labels(gappy, [n for n in predictors if wanted[n] not in _NUMERIC])
        fills |= _modes(gappy, [n for n in predictors if wanted[n] in _NUMERIC and n in as_labels])
        fills |= average(gappy, numeric)
        dataset = _cleaned(dataset, fills={n: fills[n] for n in predictors if n in fills})
    if options.outlier_columns:
        numeric = [dataset.source.column(name) for name in options.outlier_columns]
        for name in numeric:
            if wanted.get(name) not in _NUMERIC:
                raise FitlineError(
                    f"Outliers can only be sought in numeric columns that are used, and "
                    f"{quoted(name)} is not one. Take it out of outlier_columns."
                )
    if (options.outliers or options.outlier_columns) and numeric:
        dataset = _cleaned(dataset, fences=_fences(dataset, numeric))
    return dataset


def check_letter_case(levels: Mapping[str, Iterable[str]], options: FitOptions) -> None:
    """Labels that differ only in letter case may be one thing or two; only the user knows."""
    if options.label_case is not None:
        return
    for name, labels in levels.items():
        if doubt := letter_case_doubt(name, labels):
            raise FitlineError(doubt)


def letter_case_doubt(name: str, labels: Iterable[str]) -> str | None:
    twins = defaultdict(list)
    for text in labels:
        twins[folded_label(text)].append(text)
    for spellings in twins.values():
        if len(spellings) > 1:
            return (
                f"Column {quoted(name)} has the labels {listing(list(map(quoted, spellings)))}, "
                f"which differ only in {_difference(spellings)}. Use "
                f"{option('label_case', 'merge')} if they mean the same, or "
                f"{option('label_case', 'keep')} if they do not."
            )
    return None


def _difference(spellings: list[str]) -> str:
    if len({text.casefold() for text in spellings}) == 1:
        return "letter case"
    return "letter case, width or a final full stop"


def kept_columns(
    source: Source, options: FitOptions, target: object
) -> tuple[list[str], str | None]:
    """The columns that are not dropped, and the target, as the source spells them."""
    if not isinstance(target, str | int | None):
        refuse("target", "the name of a column of the table", type(target))
    dropped = set(map(source.column, options.drop))
    found = None if target is None else source.column(str(target))
    if found in dropped:
        raise FitlineError(f"Column {quoted(found)} is both dropped and the target. Choose one.")
    if len(dropped) == len(source.kinds):
        raise FitlineError("Every column is dropped. Keep at least one.")
    return [name for name in source.kinds if name not in dropped], found


def named_like_identifier(name: str) -> bool:
    return _IDENTIFIER.search(name) is not None


def iqr_fences(first: float, third: float, is_flag: bool) -> tuple[float, float] | None:
    """Tukey's fences, widened by their rounding error so that a value on one is inside.

    A 0/1 column has none, nor has a mostly constant one, whose quartiles are equal.
    """
    if is_flag or not first < third:
        return None
    reach = _FENCE * (third - first) + 8 * np.spacing(max(abs(first), abs(third)))
    return float(first - reach), float(third + reach)


def column_quantiles(
    dataset: Dataset, names: list[str], shares: Sequence[float]
) -> dict[str, Floats]:
    if not names:
        return {}
    return dict(zip(names, quantiles(partial(column_pass, dataset, names), shares), strict=True))


def _cleaned(dataset: Dataset, **changes: Any) -> Dataset:
    return replace(dataset, cleaning=replace(dataset.cleaning, **changes))


def column_pass(
    dataset: Dataset,
    names: list[str],
    summarize: Callable[[list[Floats]], Result],
    merge: Callable[[Result, Result], Result],
) -> Result:
    return dataset.reduce(lambda block: summarize([block.numbers(name) for name in names]), merge)


def level_counts(dataset: Dataset, names: list[str]) -> dict[str, Counter[str]]:
    def counts_in(block: Block) -> dict[str, Counter[str]]:
        return {name: Counter(label_counts(block.labels(name))) for name in names}

    return dataset.reduce(counts_in, by_key(operator.iadd)) if names else {}


def _spellings(counts: Counter[str]) -> dict[str, str]:
    """The commonest spelling of each label."""
    rarest_first = sorted(counts, key=lambda label: (-counts[label], label), reverse=True)
    return {folded_label(label): label for label in rarest_first}


def _commonest_labels(dataset: Dataset, names: list[str]) -> dict[str, float | str]:
    """Ties go to the smallest value, as in scikit-learn."""
    fills: dict[str, float | str] = {}
    for name, counts in level_counts(dataset, names).items():
        most = max(counts.values(), default=0)
        if tied := [value for value, times in counts.items() if times == most]:
            coded = dataset.cleaning.wanted[name] == Kind.CODE
            fills[name] = min(tied, key=numeric_order) if coded else min(tied)
    return fills


def _modes(dataset: Dataset, names: list[str]) -> dict[str, float | str]:
    found = column_pass(dataset, names, _tallies, partial(_merge_tallies, names)) if names else []
    return {
        name: float(tallied.values[tallied.counts.argmax()])
        for name, tallied in zip(names, found, strict=True)
        if len(tallied.values)
    }


def _tallies(columns: list[Floats]) -> list[Tallied]:
    return [Tallied.of(column) for column in columns]


def _merge_tallies(names: list[str], left: list[Tallied], right: list[Tallied]) -> list[Tallied]:
    merged = list(map(operator.add, left, right))
    for name, tallied in zip(names, merged, strict=True):
        if len(tallied.values) > _MOST_COUNTED:
            raise FitlineError(
                f"Column {quoted(name)} has more than {_MOST_COUNTED:,} different values, too many "
                f"to find the most frequent. Use {option('impute', 'median')}."
            )
    return merged


def _medians(dataset: Dataset, names: list[str]) -> dict[str, float | str]:
    found = column_quantiles(dataset, names, [0.5])
    return {name: float(median) for name, (median,) in found.items() if not np.isnan(median)}


def _means(dataset: Dataset, names: list[str]) -> dict[str, float | str]:
    totals = column_pass(dataset, names, _sums_and_counts, operator.add) if names else []
    return {name: float(total / n) for name, (total, n) in zip(names, totals, strict=True) if n}


def _sums_and_counts(columns: list[Floats]) -> Floats:
    return np.array([[np.nansum(column), np.sum(~np.isnan(column))] for column in columns])


def _fences(dataset: Dataset, names: list[str]) -> dict[str, tuple[float, float]]:
    quartiles = column_quantiles(dataset, names, [0.25, 0.75])
    # Only a column with a quartile at 0 or 1 is worth a pass to see whether it is all 0 and 1.
    suspects = [n for n, (low, high) in quartiles.items() if low < high and (low == 0 or high == 1)]
    verdicts = column_pass(dataset, suspects, _are_flags, operator.and_) if suspects else []
    flags = dict(zip(suspects, verdicts, strict=True))
    return {
        name: fences
        for name, (first, third) in quartiles.items()
        if (fences := iqr_fences(first, third, flags.get(name, False)))
    }


def _are_flags(columns: list[Floats]) -> Any:
    return np.array([not ((c != 0) & (c != 1) & ~np.isnan(c)).any() for c in columns])
