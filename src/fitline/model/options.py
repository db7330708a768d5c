"""The options of a fit, checked in one place for Python and the command line alike."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NoReturn

from fitline.data.reading.options import ReadOptions, option
from fitline.design.formula.syntax import MOST_DEGREE
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, nearest, quoted

CHOICES = {
    "cov": ("classical", "HC0", "HC1", "HC2", "HC3", "HAC"),
    "impute": ("median", "mean", "most_frequent"),
    "outliers": ("iqr",),
    "label_case": ("merge", "keep"),
    "scale": ("minmax", "standard"),
    "split": ("shuffled", "consecutive", "time"),
}
PENALTIES = ("ridge", "lasso", "elasticnet")
METHODS = ("ols", *PENALTIES, "huber")
FOLD_OPTIONS = ("folds", "split", "groups", "time")
METHOD_OPTIONS = ("method", "alpha", "l1_ratio")
INFERENCE_OPTIONS = ("level", "cov", "cluster", "lags")
MOST_FOLDS = 2000


@dataclass(frozen=True)
class FitOptions:
    """See `fitline.fit` for the meaning of each. `scale="none"` is kept as `unscaled`."""

    weights: Any = None
    level: float = 0.95
    cov: str | None = None
    cluster: str | None = None
    lags: int | None = None
    drop: Sequence[str] = ()
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    label_case: str | None = None
    impute: str | None = None
    outliers: str | None = None
    outlier_columns: Sequence[str] = ()
    scale: str | None = None
    test_size: float | None = None
    seed: int = 0
    degree: int | str | None = None
    method: str = "ols"
    alpha: float | None = None
    l1_ratio: float | None = None
    folds: int | str | None = None
    split: str | None = None
    groups: str | None = None
    time: str | None = None
    unscaled: bool = False
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of(cls, keywords: Mapping[str, Any], without: Sequence[str] = ()) -> FitOptions:
        """Sort a public function's keywords; None always means the default.

        Those named in `without` mean nothing to that function, and are refused.
        """
        for name in without:
            if keywords.get(name) is not None:
                raise FitlineError(f"The option {name} does not apply here. Leave it out.")
        own = [field.name for field in fields(cls) if field.name not in ("reading", "unscaled")]
        given = {name: keywords[name] for name in own if keywords.get(name) is not None}
        return cls(**given, reading=read_options(keywords, beside=own))

    @property
    def penalized(self) -> bool:
        return self.method in PENALTIES

    @property
    def chooses(self) -> bool:
        """Whether the fit cross-validates, to choose its degree or its penalty."""
        return self.degree == "auto" or (self.penalized and self.alpha is None)

    def __post_init__(self) -> None:
        if isinstance(self.scale, str) and self.scale.casefold() == "none":
            object.__setattr__(self, "scale", None)
            object.__setattr__(self, "unscaled", True)
        for name, choices in CHOICES.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, choose(name, getattr(self, name), choices))
        for name in ("cluster", "groups", "time"):
            if not isinstance(getattr(self, name), str | None):
                refuse(name, "the name of a column of the table", type(getattr(self, name)))
        for name in ("drop", "outlier_columns"):
            value = getattr(self, name)
            many = isinstance(value, Iterable) and not isinstance(value, str)
            object.__setattr__(self, name, tuple(map(str, value if many else [value])))
        check_level(self.level)
        check_whole("seed", self.seed, 0, 2**32 - 1)
        if self.lags is not None:
            check_whole("lags", self.lags, 0, 10_000)
        if self.lags is not None and self.cov != "HAC":
            raise FitlineError('lags only applies to Newey-West errors: add cov="HAC" (--cov HAC).')
        if self.cluster is not None and self.cov not in (None, "HC0", "HC1"):
            raise FitlineError(
                f"Clustered errors cannot also be {self.cov}. Leave out cov, or choose HC0 or HC1."
            )
        size = self.test_size
        if size is not None and not (
            isinstance(size, Real) and (0 < size < 1 or (isinstance(size, Integral) and size > 0))
        ):
            refuse("test_size", "a share between 0 and 1, or a number of rows", size)
        if not isinstance(self.labels, Mapping) or not all(
            isinstance(names, Mapping) for names in self.labels.values()
        ):
            refuse("labels", 'a mapping such as {"origin": {1: "American"}}', self.labels)
        self._check_method()
        self._check_folds()

    def _check_method(self) -> None:
        method = re.sub("elastic[-_ ]net", "elasticnet", str(self.method), flags=re.IGNORECASE)
        object.__setattr__(self, "method", choose("method", method, METHODS))
        self._check_count("degree", 1, MOST_DEGREE, "auto")
        if self.alpha is not None and not (is_number(self.alpha) and 0 < self.alpha < math.inf):
            refuse("alpha", "a number above 0 (no penalty at all is least squares)", self.alpha)
        if self.l1_ratio is not None and not (is_number(self.l1_ratio) and 0 < self.l1_ratio <= 1):
            refuse("l1_ratio", "above 0 (which would be ridge) and at most 1", self.l1_ratio)
        if self.alpha is not None and not self.penalized:
            raise FitlineError(
                f"alpha is the strength of a penalty: add {option('method', 'ridge')}, "
                "or lasso or elasticnet."
            )
        if self.l1_ratio is not None and self.method != "elasticnet":
            raise FitlineError(f"l1_ratio only applies to {option('method', 'elasticnet')}.")
        if self.method != "ols" and (self.cov or self.cluster):
            raise FitlineError(
                f"A {self.method} fit has no standard errors, so cov and cluster do not apply. "
                "Leave them out; groups keeps related rows in one fold."
            )
        if self.method != "ols" and self.degree == "auto":
            raise FitlineError(
                f"The degree is chosen for least squares only. With {self.method}, give a number, "
                f"such as {option('degree', 3)}."
            )

    def _check_folds(self) -> None:
        self._check_count("folds", 2, MOST_FOLDS, "loo")
        ways = [name for name in ("split", "groups", "time") if getattr(self, name) is not None]
        if self.time is not None and self.split == "time":
            ways.remove("split")
        if len(ways) > 1:
            raise FitlineError(f"{listing(ways)} each say how to make the folds. Choose one.")
        if ways and self.folds == "loo":
            raise FitlineError(
                f"Leave-one-out holds out single rows, so {ways[0]} does not apply. Give a number "
                "of folds."
            )

    def _check_count(self, name: str, least: int, most: int, word: str) -> None:
        value = getattr(self, name)
        if isinstance(value, str) and value.casefold() == word:
            object.__setattr__(self, name, word)
        elif is_number(value) and isinstance(value, Integral) and least <= int(value) <= most:
            object.__setattr__(self, name, int(value))
        elif value is not None:
            refuse(name, f'a whole number from {least} to {most:,}, or "{word}"', value)


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def read_options(keywords: Mapping[str, Any], beside: Sequence[str] = ()) -> ReadOptions:
    """The reading options among some keywords; any other that is not `beside` them is refused."""
    reading = [field.name for field in fields(ReadOptions)]
    known = [*beside, *reading]
    for name in sorted(keywords.keys() - known):
        guess = nearest(name, known)
        hint = f"Did you mean {guess}?" if guess else f"The options are {', '.join(known)}."
        raise FitlineError(f"There is no option {quoted(name)}. {hint}")
    return ReadOptions(**{name: keywords[name] for name in reading if name in keywords})


def refuse(name: str, expected: str, value: object) -> NoReturn:
    shown = f"a {value.__name__}" if isinstance(value, type) else quoted(value)
    raise FitlineError(f"{name} must be {expected}, not {shown}.")


def choose(name: str, value: object, choices: Sequence[str]) -> str:
    """The choice that a value names, in any letter case and with - or a space for _."""
    spelt = str(value).casefold().replace("-", "_").replace(" ", "_")
    for choice in choices:
        if choice.casefold() == spelt:
            return choice
    refuse(name, listing(choices, last="or"), value)


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        refuse("level", "between 0 and 1, such as 0.95", level)
    return float(level)


def check_whole(name: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        refuse(name, f"a whole number from {least} to {most:,}", value)
    return int(value)
