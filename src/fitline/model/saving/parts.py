"""The parts of a saved model that only some models have, each under a name of its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fitline.covariance.freedom import Freedom
from fitline.model.saving import absorbed
from fitline.model.state import State
from fitline.numerics.bias_reduction import Batch, ClusterDesign
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted

_MOST_CLUSTER_CELLS = 200_000
# From the cross-products of fewer rows, the rows themselves could be worked out.
_FEWEST_CLUSTER_ROWS = 3


def parts_of(state: State) -> dict[str, Any]:
    parts = {name: write(state) for name, (write, _) in _PARTS.items()}
    return {name: part for name, part in parts.items() if part is not None}


def with_parts(state: State, parts: Mapping[str, Any]) -> State:
    for name, part in parts.items():
        state = _PARTS[name][1](state, part)
    return state


def refuse_unknown_parts(parts: Mapping[str, Any]) -> None:
    """Each part changes what the model predicts, so none may be passed over."""
    if unknown := [quoted(name) for name in parts if name not in _PARTS]:
        raise FitlineError(f"The model holds {listing(unknown)}.")


def _freedom(state: State) -> dict[str, Any] | None:
    freedom = state.uncertainty.freedom
    if freedom is None:
        return None
    return {"coef": freedom.coef_df, "clusters": _clusters(freedom.clusters)}


def _clusters(design: ClusterDesign | None) -> dict[str, Any] | None:
    """Each cluster as the triangular factor of its cross-products, which hides its rows."""
    if design is None or sum(batch.plain.size for batch in design.batches) > _MOST_CLUSTER_CELLS:
        return None
    if min(batch.plain.shape[1] for batch in design.batches) < _FEWEST_CLUSTER_ROWS:
        return None
    stacks = [np.concatenate(b, axis=2) if design.is_weighted else b.plain for b in design.batches]
    return {
        "factors": [np.linalg.qr(stack, mode="r") for stack in stacks],
        "inverse": design.inverse,
        "weighted": design.is_weighted,
    }


def _with_freedom(state: State, saved: Mapping[str, Any]) -> State:
    design = None
    if (clusters := saved["clusters"]) is not None:
        inverse = np.array(clusters["inverse"], dtype=np.float64)
        stacks = [np.array(stack, dtype=np.float64) for stack in clusters["factors"]]
        rank = inverse.shape[1]
        batches = [Batch(s[..., :rank], s[..., -rank:]) for s in stacks]
        design = ClusterDesign(batches, inverse, clusters["weighted"])
    freedom = Freedom(np.array(saved["coef"], dtype=np.float64), design)
    return replace(state, uncertainty=replace(state.uncertainty, freedom=freedom))


def _response_range(state: State) -> tuple[float, float] | None:
    return None if state.design.inverse is None else state.design.learned.response_range


def _with_response_range(state: State, saved: list[float]) -> State:
    design = state.design.with_response_range(*saved)
    return replace(state, estimate=replace(state.estimate, design=design))


_PARTS: dict[str, tuple[Callable[[State], Any], Callable[[State, Any], State]]] = {
    absorbed.NAME: (absorbed.part_of, absorbed.with_part),
    "degrees_of_freedom": (_freedom, _with_freedom),
    "response_range": (_response_range, _with_response_range),
}
