"""From each released format to the next, as plain data. No class of ours is involved."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

Saved: TypeAlias = dict[str, Any]


def _from_1(old: Saved) -> Saved:
    goodness = _renamed(
        old["goodness"],
        log_weights="sum_log_weights",
        residual="residual_norm",
        centered="centered_norm",
        uncentered="uncentered_norm",
    )
    del goodness["intercept"]
    uncertainty = _renamed(old["uncertainty"], blind="unknown_directions", reason="why_undefined")
    if uncertainty["overall"] is not None:
        keys = ("statistic", "df_num", "df_den", "p_value")
        uncertainty["overall"] = dict(zip(keys, uncertainty["overall"], strict=True))
    return {
        "formula": old["formula"],
        "names": old["names"],
        "coef": old["coef"],
        "cleaning": _renamed(old["columns"], wanted="kinds", names="codes"),
        "extents": {name: _renamed(e, typical="quartiles") for name, e in old["extents"].items()},
        "design": {"levels": old["levels"], "learned": _learned(old["learned"]), **old["origin"]},
        "working": old["working"],
        "goodness": goodness,
        "uncertainty": uncertainty,
        "method": _renamed(old["method"], name="title"),
        "record": old["record"] | {"notes": list(map(_note, old["record"]["notes"]))},
        "parts": {},
    }


def _learned(old: Saved) -> Saved:
    """Format 1 had a table for each transform."""
    constants = {}
    for call, (centre, spread) in old["standardizations"].items():
        constants[call] = {"centre": centre, "spread": spread}
    for argument, (recurrence, norms) in old["orthogonal"].items():
        constants[f"poly({argument})"] = recurrence | {"norms": norms}
    return {"constants": constants, "shifted": old["shifted"], "unshifted": old["unshifted"]}


def _note(old: Saved) -> Saved:
    """Format 1 had no kinds, but its wording is fixed and tells them."""
    text = old["text"]
    if old["changes_fit"]:
        return {"text": text, "kind": "dependency" if "not estimable: " in text else "change"}
    return {"text": text, "kind": "unit" if text.startswith("Dates (") else "remark"}


def _renamed(old: Saved, **new_keys: str) -> Saved:
    return {new_keys.get(key, key): value for key, value in old.items()}


MIGRATIONS: dict[int, Callable[[Saved], Saved]] = {1: _from_1}
"""By the version that each starts from."""
