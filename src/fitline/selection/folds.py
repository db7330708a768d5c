"""Which fold each row is in. The folds are those of scikit-learn's splitters."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.model.holdout import shuffled
from fitline.model.options import MOST_FOLDS
from fitline.model.structure import group_codes, periods
from fitline.model.study import Study
from fitline.numerics.types import Integers, Mask
from fitline.text.errors import FitlineError
from fitline.text.wording import count, printable, quoted

LEAVE_ONE_OUT = "leave-one-out cross-validation"
_DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class Folds:
    """`part` gives each position's part, from 0 to `parts - 1`, or -1 for a row in none.

    Each part is tested on a model of the others. If they are `in_time`, the model is of the
    earlier parts alone, and the first part is never tested.
    """

    part: Integers
    parts: int
    description: str
    in_time: bool = False

    @property
    def tested(self) -> range:
        return range(1 if self.in_time else 0, self.parts)

    def training_rows(self, part: int) -> Mask:
        return (self.part >= 0) & (self.part < part if self.in_time else self.part != part)


def make_folds(study: Study, usable: Mask) -> Folds:
    options, size = study.options, int(np.count_nonzero(usable))
    check_enough_rows(study, size)
    in_time = options.in_time
    if options.folds == "loo" and size > MOST_FOLDS:
        raise FitlineError(
            f"Leave-one-out would refit this model {size:,} times, past the limit of "
            f"{MOST_FOLDS:,}. Give a number of folds, such as 10."
        )
    if options.folds != "loo" and (groups := study.grouping):
        codes = group_codes(study.source, groups, usable)
        parts = _fold_count(options.folds, int(codes.max()) + 1, f"groups in {quoted(groups)}")
        own, how = _balanced(codes, parts), f"grouped by {printable(groups)}"
    elif in_time:
        # The first model gets a share of the rows too, so small tables need fewer folds.
        folds = options.folds or max(2, min(_DEFAULT_FOLDS, size // 10))
        own = _in_time(study, usable, _fold_count(folds, size - 1, "rows after the first"))
        parts = int(own.max()) + 1
        how = "in time order" if options.time is None else f"in order of {printable(options.time)}"
    else:
        parts = size if options.folds == "loo" else _fold_count(options.folds, size, "usable rows")
        sizes = size // parts + (np.arange(parts) < size % parts)
        own, how = np.repeat(np.arange(parts, dtype=_small(parts)), sizes), "in consecutive runs"
        if options.split != "consecutive" and options.folds != "loo":
            own[shuffled(size, options.seed)] = own.copy()
            how = f"shuffled with seed {options.seed}"
    part = np.full(len(usable), -1, dtype=_small(parts))
    part[usable] = own
    if options.folds == "loo":
        return Folds(part, parts, LEAVE_ONE_OUT)
    tested = parts - 1 if in_time else parts
    return Folds(part, parts, f"{tested}-fold cross-validation, {how}", in_time)


def check_enough_rows(study: Study, size: int) -> None:
    if size < 3:
        study.cleaned().sample  # noqa: B018  (With no rows at all, this names the cause.)
        raise FitlineError(
            f"Cross-validation needs 3 rows or more, not {count(size, 'usable row')}."
        )


def _small(parts: int) -> Any:
    return np.int8 if parts < 127 else np.int16


def _fold_count(asked: int | str | None, available: int, what: str) -> int:
    folds = asked if isinstance(asked, int) else max(2, min(_DEFAULT_FOLDS, available))
    if folds > available:
        remedy = "Use fewer folds." if available > 1 else "Split the rows in another way."
        raise FitlineError(
            f"{folds} folds need as many {what}, and there are {available}. {remedy}"
        )
    return folds


def _balanced(codes: Integers, parts: int) -> Integers:
    """As `GroupKFold`: the largest group left goes to the fold with the fewest rows."""
    sizes, loads = np.bincount(codes), [(0, part) for part in range(parts)]
    homes = np.empty(len(sizes), dtype=_small(parts))
    for group in np.argsort(sizes, kind="stable")[::-1].tolist():
        load, part = loads[0]
        homes[group] = part
        heapq.heapreplace(loads, (load + int(sizes[group]), part))
    return homes[codes]


def _in_time(study: Study, usable: Mask, folds: int) -> Integers:
    """As `TimeSeriesSplit`, except that rows of the same moment stay together."""
    size = int(np.count_nonzero(usable))
    starts = size - size // (folds + 1) * np.arange(folds, 0, -1)
    return periods(study.source, study.options.time, usable, starts)
