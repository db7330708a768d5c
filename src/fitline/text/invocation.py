"""A fit as the command, or the Python call, that runs it."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.text.escaping import escaped


@dataclass(frozen=True)
class Invocation:
    """`path` is None where the table was given in memory."""

    formula: str
    path: str | None
    options: Mapping[str, Any]

    @classmethod
    def of(cls, formula: str, data: object, options: Mapping[str, Any]) -> Invocation:
        path = os.fspath(data) if isinstance(data, str | os.PathLike) else None
        given = {n: v if n == "weights" else _plain(v) for n, v in options.items() if v is not None}
        empty = [
            name for name, value in given.items() if isinstance(value, list | dict) and not value
        ]
        return cls(formula, path, {name: given[name] for name in given if name not in empty})

    def changed(self, formula: str | None = None, **options: Any) -> Invocation:
        """An option set to None is taken out."""
        return Invocation.of(formula or self.formula, self.path, {**self.options, **options})

    def command(self, verb: str = "fit") -> str | None:
        if self.path is None:
            return None
        words = [self.path, self.formula] if self.formula else [self.path]
        for name, value in self.options.items():
            if name == "labels":
                value = [
                    _assignment(column, [_named_code(*pair) for pair in names.items()])
                    for column, names in value.items()
                ]
            if name == "at":
                listed = {n: own if isinstance(own, list) else [own] for n, own in value.items()}
                value = [
                    _assignment(n, [escaped(x, ",") for x in own]) for n, own in listed.items()
                ]
            for each in value if isinstance(value, list) else [value]:
                words += [f"--{name.replace('_', '-')}", str(each)]
        return " ".join(["fitline", verb, *map(_shell_word, words)])

    def call(self, function: str = "fit") -> str:
        """A table given in memory is called `data`, and a sequence of weights `weights`."""
        table = "data" if self.path is None else _literal(self.path)
        return f"fitline.{function}({', '.join([_literal(self.formula), table, *self.keywords()])})"

    def keywords(self) -> list[str]:
        shown = {name: _literal(value) for name, value in self.options.items() if name != "weights"}
        if (weights := self.options.get("weights")) is not None:
            shown["weights"] = _literal(weights) if isinstance(weights, str) else "weights"
        return [f"{name}={text}" for name, text in shown.items()]


def _assignment(column: object, items: list[str]) -> str:
    return f"{escaped(column, '=')}={','.join(items)}"


def _named_code(code: object, name: object) -> str:
    return f"{escaped(code, ',:')}:{escaped(name, ',')}"


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.generic):
        return value.item()
    many = hasattr(value, "__iter__") and not isinstance(value, str)
    return [_plain(item) for item in value] if many else value


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _shell_word(word: str) -> str:
    """Double quotes where they are safe, since Windows' shells take those too."""
    if shlex.quote(word) == word or re.search(r'["$`\\!]', word):
        return shlex.quote(word)
    return f'"{word}"'
