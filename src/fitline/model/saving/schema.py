"""The keys of a saved model, written out so that renaming a field cannot change the format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fitline.covariance.uncertainty import Uncertainty
from fitline.data.blocks import Kind
from fitline.design.cleaning import Cleaning
from fitline.design.design import Design
from fitline.design.formula.parser import parse_expression
from fitline.design.formula.syntax import PI, Name, Node, spell, substituted
from fitline.design.request import Request
from fitline.model.saving.absorbed import crossings_of
from fitline.model.saving.parts import AUTOMATIC, parts_of, refuse_unknown_parts, with_parts
from fitline.model.saving.time_axis import axis_from, saved_axis
from fitline.model.smearing import Smear
from fitline.model.state import Extent, MethodRecord, Record, State
from fitline.numerics.distributions import FTest
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate
from fitline.problem.goodness import Goodness
from fitline.text.errors import Note

# For the values that are saved as they stand: each key, and the field that it fills.
_CLEANING = {"weights": "weights", "codes": "names", "spellings": "spellings", "fills": "fills"}
_GOODNESS = {
    "n_obs": "n_obs",
    "df_resid": "df_resid",
    "total_weight": "total_weight",
    "sum_log_weights": "log_weights",
    "residual_norm": "residual",
    "centered_norm": "centered",
    "uncentered_norm": "uncentered",
    "exact": "exact",
    "constant_response": "constant_response",
}
_UNCERTAINTY = {"cov": "cov", "description": "description", "df": "df", "why_undefined": "reason"}
_F_TEST = {"statistic": "statistic", "df_num": "df_num", "df_den": "df_den", "p_value": "p_value"}
_METHOD = {"title": "name", "details": "details"}
_SMEAR = {"errors": "errors", "shares": "shares"}
_NOTE = {"text": "text", "kind": "kind"}
_RECORD = {
    "formula": "formula",
    "level": "level",
    "rows_offered": "rows_offered",
    "rows": "rows",
    "digits": "digits",
    "conventions": "conventions",
    "pandas": "pandas",
    "scale": "scale",
}


def content_of(state: State) -> dict[str, Any]:
    request, estimate, cleaning = state.design.request, state.estimate, state.cleaning
    uncertainty, record = state.uncertainty, state.record
    return {
        "formula": {
            "response": spell(request.response),
            "terms": [[spell(factor) for factor in term] for term in request.written_terms],
            "intercept": request.intercept,
            "kinds": dict(request.kinds),
        },
        "names": state.design.names,
        "coef": state.coef,
        "cleaning": {
            "kinds": cleaning.wanted,
            "fences": cleaning.fences,
            **_keys(cleaning, _CLEANING),
        },
        "extents": {
            name: {"low": extent.low, "high": extent.high, "quartiles": extent.typical}
            for name, extent in state.extents.items()
        },
        "design": state.design.to_saved(),
        "working": {
            "kept": estimate.kept,
            "aliased": estimate.aliased,
            "coef": estimate.working,
            "mix": estimate.mix,
            "sizes": estimate.sizes,
        },
        "goodness": {
            **_keys(state.goodness, _GOODNESS),
            # Other JSON tools would round a 64-bit integer.
            "fingerprint": f"{state.goodness.fingerprint:x}",
        },
        "uncertainty": {
            **_keys(uncertainty, _UNCERTAINTY),
            "std_err": uncertainty.std_err,
            "root": _without_leading_zeros(uncertainty.root),
            "unknown_directions": uncertainty.unknown_directions,
            "overall": uncertainty.overall and _keys(uncertainty.overall, _F_TEST),
        },
        "method": _keys(state.method, _METHOD),
        "record": {
            **_keys(record, _RECORD),
            "notes": [_keys(note, _NOTE) for note in record.notes],
            "scaled_coef": record.scaled_coef,
            "metrics": record.metrics,
            **({"commonest": record.commonest} if record.commonest else {}),
            **({"time": saved_axis(record.time_axis)} if record.time_axis else {}),
            **({"smear": _keys(state.smear, _SMEAR)} if state.smear else {}),
        },
        "parts": parts_of(state),
    }


def state_from(saved: Mapping[str, Any]) -> State:
    refuse_unknown_parts(saved["parts"])
    request = replace(
        _request(saved["formula"], saved["parts"]), shrunk=AUTOMATIC in saved["parts"]
    )
    design = Design.from_saved(request, saved["design"])
    if design.names != saved["names"]:
        raise ValueError("the names do not match the formula")
    steps, goodness, smear = saved["cleaning"], saved["goodness"], saved["record"].get("smear")
    state = State(
        cleaning=Cleaning(
            wanted=_kinds(steps["kinds"]),
            fences={name: tuple(ends) for name, ends in steps["fences"].items()},
            **_fields(steps, _CLEANING),
        ),
        estimate=_estimate(design, saved["working"]),
        coef=_floats(saved["coef"]),
        goodness=Goodness(
            intercept=design.request.intercept,
            fingerprint=int(goodness["fingerprint"], 16),
            **_fields(goodness, _GOODNESS),
        ),
        uncertainty=_uncertainty(saved["uncertainty"]),
        extents={
            name: Extent(extent["low"], extent["high"], tuple(extent["quartiles"]))
            for name, extent in saved["extents"].items()
        },
        method=MethodRecord(**_fields(saved["method"], _METHOD)),
        record=_record(saved["record"]),
        smear=smear and Smear(**_fields(smear, _SMEAR)),
    )
    return with_parts(state, saved["parts"])


def _request(saved: Mapping[str, Any], parts: Mapping[str, Any]) -> Request:
    def meaning(name: str) -> Node:
        return PI if name == "pi" and name not in saved["kinds"] else Name(name)

    def read(text: str) -> Node:
        return substituted(parse_expression(text), meaning)

    return Request.of(
        response=read(saved["response"]),
        terms=[tuple(map(read, term)) for term in saved["terms"]],
        intercept=saved["intercept"],
        kinds=_kinds(saved["kinds"]),
        absorbed=crossings_of(parts),
    )


def _estimate(design: Design, saved: Mapping[str, Any]) -> Estimate:
    kept, aliased = (np.array(saved[key], dtype=np.intp) for key in ("kept", "aliased"))
    return Estimate(
        design,
        kept=kept,
        aliased=aliased,
        working=_floats(saved["coef"]),
        mix=_floats(saved["mix"]).reshape(len(kept), len(aliased)),
        sizes=_floats(saved["sizes"]),
    )


def _uncertainty(saved: Mapping[str, Any]) -> Uncertainty:
    return Uncertainty(
        std_err=_floats(saved["std_err"]),
        root=_with_leading_zeros(saved["root"]),
        unknown_directions=_optional_floats(saved["unknown_directions"]),
        overall=saved["overall"] and FTest(**_fields(saved["overall"], _F_TEST)),
        **_fields(saved, _UNCERTAINTY),
    )


def _record(saved: Mapping[str, Any]) -> Record:
    return Record(
        notes=tuple(Note(**_fields(note, _NOTE)) for note in saved["notes"]),
        scaled_coef=_optional_floats(saved["scaled_coef"]),
        metrics={
            rows: {name: np.nan if value is None else value for name, value in metrics.items()}
            for rows, metrics in saved["metrics"].items()
        },
        commonest=saved.get("commonest", {}),
        time_axis=axis_from(saved["time"]) if "time" in saved else None,
        **_fields(saved, _RECORD),
    )


def _keys(value: object, table: Mapping[str, str]) -> dict[str, Any]:
    return {key: getattr(value, field) for key, field in table.items()}


def _fields(saved: Mapping[str, Any], table: Mapping[str, str]) -> dict[str, Any]:
    return {field: saved[key] for key, field in table.items()}


def _kinds(saved: dict[str, str]) -> dict[str, Kind]:
    return {name: Kind(kind) for name, kind in saved.items()}


def _floats(saved: list[Any]) -> Floats:
    return np.array(saved, dtype=np.float64)


def _optional_floats(saved: list[Any] | None) -> Floats | None:
    return None if saved is None else _floats(saved)


def _without_leading_zeros(matrix: Floats | None) -> list[Floats] | None:
    """A triangular matrix takes half the room this way. The first row keeps the width."""
    if matrix is None:
        return None
    return [row[np.argmax(row != 0) if index else 0 :] for index, row in enumerate(matrix)]


def _with_leading_zeros(rows: list[list[float]] | None) -> Floats | None:
    if rows is None:
        return None
    matrix = np.zeros((len(rows), len(rows[0]) if rows else 0))
    for index, row in enumerate(rows):
        matrix[index, matrix.shape[1] - len(row) :] = row
    return matrix
