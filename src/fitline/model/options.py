"""The options of a fit, checked in one place for Python and the command line alike."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NoReturn

from fitline.errors import FitlineError
from fitline.reading.options import ReadOptions
from fitline.wording import listing, nearest, quoted

CHOICES = {
    "cov": ("classical", "HC0", "HC1", "HC2", "HC3", "HAC"),
    "impute": ("median", "mean", "most_frequent"),
    "outliers": ("iqr",),
    "label_case": ("merge", "keep"),
    "scale": ("minmax", "standard"),
}


@dataclass(frozen=True)
class FitOptions:
    """See `fitline.fit` for the meaning of each."""

    weights: str | None = None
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
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> FitOptions:
        """Sort a public function's keywords; None always means the default."""
        own = [option.name for option in fields(cls) if option.name != "reading"]
        given = {name: keywords[name] for name in own if keywords.get(name) is not None}
        return cls(**given, reading=read_options(keywords, beside=own))

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, choose(name, getattr(self, name), choices))
        for name in ("weights", "cluster"):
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


def read_options(keywords: Mapping[str, Any], beside: Sequence[str] = ()) -> ReadOptions:
    """The reading options among some keywords; any other that is not `beside` them is refused."""
    reading = [option.name for option in fields(ReadOptions)]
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
