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
from fitline.numerics.merging import by_key, by_place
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

    Only `predictors` are imputed. Those among them that are used as `categories` have no fences.
    Fills and fences both come from the observed values.
    """
    wanted, as_labels = dataset.cleaning.wanted, set(categories)
    numeric = [name for name in predictors if wanted[name] in _NUMERIC and name not in as_labels]
    optional = dataset.cleaning.optional.union(predictors if options.impute else ())
    gappy = _cleaned(dataset, optional=optional)
    if options.label_case == "merge":
        text = [name for name, kind in wanted.items() if kind == Kind.LABEL]
        spellings = {name: _spellings(found) for name, found in level_counts(gappy, text).items()}
        dataset, gappy = (_cleaned(rows, spellings=spellings) for rows in (dataset, gappy))
    fenced = [dataset.source.column(name) for name in options.outlier_columns]
    for name in fenced:
        if wanted.get(name) not in _NUMERIC:
            raise FitlineError(
                f"Outliers can only be sought in numeric columns that are used, and "
                f"{quoted(name)} is not one. Take it out of outlier_columns."
            )
    if fenced or (options.outliers and numeric):
        dataset = _cleaned(dataset, fences=_fences(_cleaned(gappy, fills={}), fenced or numeric))
    if options.impute is None:
        return dataset
    labelled = [name for name in predictors if wanted[name] not in _NUMERIC]
    if options.impute == "most_frequent":
        fills, gap_levels = _label_fills(gappy, labelled, own_level=False)
    else:
        # Gaps that are all in rows with an outlier would give a level with no coefficient.
        inside = _cleaned(gappy, fences=dataset.cleaning.fences)
        fills, gap_levels = _label_fills(inside, labelled, own_level=True)
    fills |= _modes(gappy, [n for n in predictors if wanted[n] in _NUMERIC and n in as_labels])
    average = {"mean": _means, "median": _medians, "most_frequent": _modes}[options.impute]
    fills |= average(gappy, numeric)
    fills = {name: fills[name] for name in predictors if name in fills}
    return _cleaned(dataset, fills=fills, gap_levels=gap_levels)


def check_letter_case(levels: Mapping[str, Iterable[str]], options: FitOptions) -> None:
    """Labels that differ only in letter case may be one thing or two; only the user knows."""
    if options.label_case is not None:
        return
    for name, labels in levels.items():
        if doubt := letter_case_doubt(name, labels):
            raise FitlineError(doubt)


def letter_case_doubt(name: str, labels: Iterable[str]) -> str | None:
    # Folding thousands of labels as one text is far quicker, and mostly shows that none are twins.
    labels = list(labels)
    folded = folded_label("\n".join([*labels, ""])).replace(".\n", "\n").split("\n")
    if len(set(folded)) == len(folded):
        return None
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

    A column of two values has none, nor has a mostly constant one, whose quartiles are equal.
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
    return _level_and_row_counts(dataset, names)[0]


def _level_and_row_counts(
    dataset: Dataset, names: list[str]
) -> tuple[dict[str, Counter[str]], int]:
    def counts_in(block: Block) -> tuple[dict[str, Counter[str]], int]:
        return {name: Counter(label_counts(block.labels(name))) for name in names}, len(block)

    if not names:
        return {}, 0
    return dataset.reduce(counts_in, by_place(by_key(operator.iadd), operator.add))


def _spellings(counts: Counter[str]) -> dict[str, str]:
    """The commonest spelling of each label."""
    rarest_first = sorted(counts, key=lambda label: (-counts[label], label), reverse=True)
    return {folded_label(label): label for label in rarest_first}


def _label_fills(
    dataset: Dataset, names: list[str], *, own_level: bool
) -> tuple[dict[str, float | str], frozenset[str]]:
    """Each category's fill, and the categories whose fill is a level of its own.

    With no gaps to fit such a level to, a later gap gets the commonest label.
    """
    found, rows = _level_and_row_counts(dataset, names)
    fills: dict[str, float | str] = {}
    gap_levels = set()
    for name, counts in found.items():
        if own_level and 0 < counts.total() < rows:
            fills[name] = gap_label(counts)
            gap_levels.add(name)
        elif counts:
            fills[name] = _commonest(counts, coded=dataset.cleaning.wanted[name] == Kind.CODE)
    return fills, frozenset(gap_levels)


def gap_label(labels: Iterable[str]) -> str:
    """A label that is unlike all of these, in any letter case."""
    taken, label = set(map(folded_label, labels)), "(missing)"
    while label in taken:
        label = f"({label})"
    return label


def _commonest(counts: Counter[str], *, coded: bool) -> str:
    """Ties go to the smallest value, as in scikit-learn."""
    most = max(counts.values())
    tied = [label for label, times in counts.items() if times == most]
    return min(tied, key=numeric_order) if coded else min(tied)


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
    found = column_quantiles(dataset, names, [0, 0.25, 0.75, 1])
    # Only a column with a quartile at one of its ends is worth a pass to see if it is a flag.
    ends = {
        name: (low, high)
        for name, (low, first, third, high) in found.items()
        if first < third and (first == low or third == high)
    }
    are_flags = partial(_are_flags, list(ends.values()))
    verdicts = column_pass(dataset, list(ends), are_flags, operator.and_) if ends else []
    flags = dict(zip(ends, verdicts, strict=True))
    return {
        name: fences
        for name, (_, first, third, _) in found.items()
        if (fences := iqr_fences(first, third, flags.get(name, False)))
    }


def _are_flags(ends: list[tuple[float, float]], columns: list[Floats]) -> Any:
    pairs = zip(columns, ends, strict=True)
    return np.array([not ((low < values) & (values < high)).any() for values, (low, high) in pairs])
