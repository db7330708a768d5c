"""The options of a fit, checked in one place for Python and the command line alike."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from fitline.data.reading.options import ReadOptions, option
from fitline.design.formula.syntax import MOST_DEGREE
from fitline.methods import (
    all_methods,
    finding_method,
    method_from,
    options_of,
    refuse_if_for_others,
)
from fitline.methods.base import Method
from fitline.text.arguments import check_level, check_whole, choose, is_number, refuse
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, nearest, quoted

CHOICES = {
    "impute": ("median", "mean", "most_frequent"),
    "outliers": ("iqr",),
    "label_case": ("merge", "keep"),
    "scale": ("minmax", "standard"),
    "split": ("shuffled", "consecutive", "time"),
}
METHOD_OPTIONS = ("method", "alpha", "l1_ratio", "quantile")
INFERENCE_OPTIONS = ("level", "cov", "cluster", "lags")
MOST_FOLDS = 2000
_WHERE_FOLDS_APPLY = (
    "where cross-validation chooses something: an automatic degree, or a penalty with no alpha. "
    "To score this model, use cross_validate (fitline cross-validate)."
)


@dataclass(frozen=True)
class FitOptions:
    """See `fitline.fit` for the meaning of each. Those of one method are held by `method`."""

    weights: Any = None
    level: float = 0.95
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
    method: Method = field(default_factory=lambda: method_from({}))
    folds: int | str | None = None
    split: str | None = None
    groups: str | None = None
    time: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def for_formula(
        cls, formula: object, keywords: Mapping[str, Any], without: Sequence[str] = ()
    ) -> FitOptions:
        """As `of`, but a response alone asks for the method that finds its own terms."""
        if is_response_alone(formula) and keywords.get("method") is None:
            keywords = {**keywords, "method": finding_method()}
        return cls.of(keywords, without)

    @classmethod
    def of(cls, keywords: Mapping[str, Any], without: Sequence[str] = ()) -> FitOptions:
        """Sort a public function's keywords; None always means the default.

        Those named in `without` mean nothing to that function, and are refused.
        """
        for name in without:
            if keywords.get(name) is not None:
                raise FitlineError(f"The option {name} does not apply here. Leave it out.")
        given = {name: value for name, value in keywords.items() if value is not None}
        method = method_from(given)
        own = [field.name for field in fields(cls) if field.name not in ("reading", "method")]
        known = ["method", *own, *options_of(type(method))]
        others = keywords.keys() - {*known, *(field.name for field in fields(ReadOptions))}
        if others:
            # The other methods are loaded only to name the mistake.
            known += [name for each in all_methods() for name in options_of(each)]
            for name in sorted(others & given.keys()):
                refuse_if_for_others(name, method)
        reading = read_options(keywords, beside=list(dict.fromkeys(known)))
        return cls(method=method, reading=reading, **{n: given[n] for n in own if n in given})

    @property
    def undecided(self) -> str | None:
        """What the fit cross-validates to choose, if anything."""
        return "the degree" if self.degree == "auto" else self.method.undecided

    @property
    def clusters(self) -> tuple[str, ...]:
        return self.method.label_columns

    @property
    def in_time(self) -> bool:
        """Whether later rows are tested on a model of earlier ones."""
        return self.split == "time" or self.time is not None

    def check_splits_are_used(self) -> None:
        """Refuse to be told how to split the rows, where nothing cross-validates."""
        if self.folds is not None:
            raise FitlineError(f"folds only applies {_WHERE_FOLDS_APPLY}")
        for name in ("split", "groups"):
            if self.test_size is None and getattr(self, name) is not None:
                raise FitlineError(f"{name} only applies with a test_size, or {_WHERE_FOLDS_APPLY}")

    def __post_init__(self) -> None:
        if isinstance(self.scale, str) and self.scale.casefold() == "none":
            object.__setattr__(self, "scale", None)
        for name, choices in CHOICES.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, choose(name, getattr(self, name), choices))
        for name in ("groups", "time"):
            if not isinstance(getattr(self, name), str | None):
                refuse(name, "the name of a column of the table", type(getattr(self, name)))
        for name in ("drop", "outlier_columns"):
            value = getattr(self, name)
            many = isinstance(value, Iterable) and not isinstance(value, str)
            object.__setattr__(self, name, tuple(map(str, value if many else [value])))
        check_level(self.level)
        check_whole("seed", self.seed, 0, 2**32 - 1)
        size = self.test_size
        if size is not None and not (
            is_number(size) and (0 < size < 1 or (isinstance(size, Integral) and size > 0))
        ):
            refuse("test_size", "a share between 0 and 1, or a number of rows", size)
        if not isinstance(self.labels, Mapping) or not all(
            isinstance(names, Mapping) for names in self.labels.values()
        ):
            refuse("labels", 'a mapping such as {"origin": {1: "American"}}', self.labels)
        self._check_count("degree", 1, MOST_DEGREE, "auto")
        if self.degree == "auto" and not self.method.is_projection:
            raise FitlineError(
                f"The degree is chosen for least squares only. With {self.method.name}, give a "
                f"number, such as {option('degree', 3)}."
            )
        self._check_folds()
        if self.method.finds_terms and (self.degree is not None or self.scale is not None):
            raise FitlineError(
                f"The {self.method.title} chooses its own curves and scales. Leave out degree "
                "and scale."
            )

    def _check_folds(self) -> None:
        self._check_count("folds", 2, MOST_FOLDS, "loo")
        ways = [name for name in ("split", "groups", "time") if getattr(self, name) is not None]
        if self.time is not None and self.split == "time":
            ways.remove("split")
        if len(ways) > 1:
            raise FitlineError(f"{listing(ways)} each say how to split the rows. Choose one.")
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


def is_response_alone(formula: object) -> bool:
    return isinstance(formula, str) and "~" not in formula


def read_options(keywords: Mapping[str, Any], beside: Sequence[str] = ()) -> ReadOptions:
    """The reading options among some keywords; any other that is not `beside` them is refused."""
    reading = [field.name for field in fields(ReadOptions)]
    known = [*beside, *reading]
    for name in sorted(keywords.keys() - known):
        if name == "by":
            raise FitlineError(
                "The option by does not apply here. For a fit for each group, use fitline.fit_by "
                "(fitline fit --by); for one group's checks or report, give its rows alone."
            )
        guess = nearest(name, known)
        hint = f"Did you mean {guess}?" if guess else f"The options are {', '.join(known)}."
        raise FitlineError(f"There is no option {quoted(name)}. {hint}")
    return ReadOptions(**{name: keywords[name] for name in reading if name in keywords})
