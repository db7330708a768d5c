"""The parts of a saved model that only some models have, each under a name of its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fitline.covariance.freedom import Freedom
from fitline.model.error_model import Drift, ErrorModel
from fitline.model.saving import absorbed
from fitline.model.state import State
from fitline.numerics.bias_reduction import Batch, ClusterDesign
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted

_MOST_CLUSTER_CELLS = 200_000
# From the cross-products of fewer rows, the rows themselves could be worked out.
_FEWEST_CLUSTER_ROWS = 3
AUTOMATIC = "automatic"
"""This part also says that the formula's categories have no baselines."""
_DRIFT = ("column", "start", "end", "rate")
_ERROR_MODEL = {
    "knots": "knots",
    "scales": "typical",
    "weight": "weight",
    "quantiles": "quantiles",
    "smear": "smear",
    "lowest": "lowest",
    "highest": "highest",
    "floor": "floor",
    "unseen": "unseen",
}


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
    return _with_learned(state, response_range=tuple(saved))


def _with_learned(state: State, **changes: Any) -> State:
    design = state.design.with_learned(**changes)
    return replace(state, estimate=replace(state.estimate, design=design))


def _automatic(state: State) -> dict[str, Any] | None:
    errors = state.error_model
    if errors is None:
        return None
    return {
        "limits": dict(state.design.learned.limits),
        "effective_df": state.goodness.effective_df,
        "errors": {key: getattr(errors, field) for key, field in _ERROR_MODEL.items()},
        "drift": errors.drift and dict(zip(_DRIFT, errors.drift, strict=True)),
    }


def _with_automatic(state: State, saved: Mapping[str, Any]) -> State:
    errors = ErrorModel(
        drift=saved["drift"] and Drift(*(saved["drift"][key] for key in _DRIFT)),
        **{field: saved["errors"][key] for key, field in _ERROR_MODEL.items()},
    )
    state = _with_learned(state, limits={n: tuple(ends) for n, ends in saved["limits"].items()})
    goodness = replace(state.goodness, effective_df=saved["effective_df"])
    return replace(state, goodness=goodness, error_model=errors)


_PARTS: dict[str, tuple[Callable[[State], Any], Callable[[State, Any], State]]] = {
    absorbed.NAME: (absorbed.part_of, absorbed.with_part),
    "degrees_of_freedom": (_freedom, _with_freedom),
    AUTOMATIC: (_automatic, _with_automatic),
    "response_range": (_response_range, _with_response_range),
}
