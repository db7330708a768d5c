"""The ways of fitting. To add one, write its file and list it here."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

from fitline.data.reading.options import option
from fitline.methods.base import Method
from fitline.text.arguments import choose
from fitline.text.errors import FitlineError
from fitline.text.wording import listing

# Each is imported on first use, so that a plain fit does not wait for the others.
_HOMES = {
    "ols": "least_squares.LeastSquares",
    "ridge": "penalties.Ridge",
    "lasso": "penalties.Lasso",
    "elasticnet": "penalties.ElasticNet",
    "huber": "huber.Huber",
    "quantile": "quantile.Quantile",
    "auto": "auto.Auto",
}


def method_named(name: object) -> type[Method]:
    """By default, the first."""
    given = next(iter(_HOMES)) if name is None else str(name)
    joined = re.sub("elastic[-_ ]net", "elasticnet", given, flags=re.IGNORECASE)
    module, title = _HOMES[choose("method", joined, list(_HOMES))].split(".")
    found: type[Method] = getattr(importlib.import_module(f"{__name__}.{module}"), title)
    return found


def finding_method() -> str:
    """The name of the method for a response that comes with no formula."""
    return next(method.name for method in all_methods() if method.finds_terms)


def all_methods() -> Iterator[type[Method]]:
    return map(method_named, _HOMES)


def options_of(method: type[Method]) -> list[str]:
    return [field.name for field in fields(method) if not field.name.startswith("_")]


def method_from(keywords: Mapping[str, Any]) -> Method:
    """The method that some keywords name, with those of them that are its options."""
    method = method_named(keywords.get("method"))
    return method(**{name: keywords[name] for name in options_of(method) if name in keywords})


def refuse_if_for_others(name: str, chosen: Method) -> None:
    """Refuse an option that only other methods have."""
    takers = [method.name for method in all_methods() if name in options_of(method)]
    if takers:
        first, *others = takers
        methods = listing([option("method", first), *others], last="or")
        raise FitlineError(
            f"{name} only applies to {methods}, not to {chosen.title}. Leave it out, or change "
            "the method."
        )
