"""A model as versioned JSON. docs/saved-models.md describes the format."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from fitline.covariance.uncertainty import Uncertainty
from fitline.data.blocks import Kind
from fitline.data.output import PathLike, atomic_path
from fitline.design.design import Design
from fitline.design.encoder import Encoder
from fitline.design.formula.parser import parse_expression
from fitline.design.formula.syntax import spell
from fitline.design.learned import Learned, learned_from_format_1
from fitline.design.request import Request
from fitline.design.screen import Screen
from fitline.design.slots import Slots
from fitline.model.state import Extent, MethodRecord, Record, State
from fitline.numerics.distributions import FTest
from fitline.numerics.rows import Origin
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate
from fitline.problem.goodness import Goodness
from fitline.text.display import json_ready
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import printable

FORMAT = "fitline-model"
FORMAT_VERSION = 1
_LARGEST_FILE = 4 * 2**30


def save_state(state: State, path: PathLike) -> None:
    content = json_ready(_content(state))
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "checksum": _checksum(content)}
    lines = (f'"{key}": {json.dumps(value)}' for key, value in (header | content).items())
    with atomic_path(path) as scratch:
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="ascii")


def load_state(path: PathLike) -> State:
    file, shown = Path(path).expanduser(), printable(str(path))
    remedy = "Fit the model and save it again."
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise FitlineError(f"{shown} is over 4 GiB, which no saved model is. Check the name.")
        saved = json.loads(file.read_bytes())
    except OSError as error:
        raise FitlineError(f"Cannot read the model {shown}: {error.strerror}.") from error
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FitlineError(
            f"{shown} is not a saved model, or is damaged: it is not valid JSON. {remedy}"
        ) from error
    if not isinstance(saved, dict) or saved.pop("format", None) != FORMAT:
        raise FitlineError(
            f"{shown} is not a saved fitline model. Write one with --save, or model.save()."
        )
    version = saved.pop("format_version", None)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise FitlineError(
            f"{shown} was saved by a newer fitline (format version {version}; this one reads up "
            f"to {FORMAT_VERSION}). Upgrade fitline."
        )
    damaged = FitlineError(f"{shown} is damaged: it has changed since it was saved. {remedy}")
    if version != FORMAT_VERSION or saved.pop("checksum", None) != _checksum(saved):
        raise damaged
    try:
        return _state(saved)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged from error


def _checksum(content: Mapping[str, Any]) -> str:
    """Of the values, so that reindenting the file or sorting its keys does no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _content(state: State) -> dict[str, Any]:
    design, estimate, screen, uncertainty = (
        state.design,
        state.estimate,
        state.screen,
        state.uncertainty,
    )
    request, encoder = design.request, design.encoder
    return {
        "formula": {
            "response": spell(request.response),
            "terms": [[spell(factor) for factor in term] for term in request.terms],
            "intercept": request.intercept,
            "kinds": dict(request.kinds),
        },
        "names": design.names,
        "coef": state.coef,
        "levels": dict(design.levels),
        "extents": {name: asdict(extent) for name, extent in state.extents.items()},
        "columns": {key: value for key, value in asdict(screen).items() if key != "optional"},
        "learned": encoder.learned.to_saved(),
        "origin": encoder.origin._asdict(),
        "working": {
            "kept": estimate.kept,
            "aliased": estimate.aliased,
            "coef": estimate.working,
            "mix": estimate.mix,
            "sizes": estimate.sizes,
        },
        # Other JSON tools would round a 64-bit integer.
        "goodness": asdict(state.goodness) | {"fingerprint": f"{state.goodness.fingerprint:x}"},
        "uncertainty": {
            k.replace("unknown_directions", "blind"): v for k, v in vars(uncertainty).items()
        }
        | {"root": _without_leading_zeros(uncertainty.root)},
        "method": asdict(state.method),
        "record": asdict(state.record),
    }


def _state(saved: dict[str, Any]) -> State:
    design, working = _design(saved), saved["working"]
    if design.names != saved["names"]:
        raise ValueError("the names do not match the formula")
    kept, aliased = (np.array(working[key], dtype=np.intp) for key in ("kept", "aliased"))
    mix = _floats(working["mix"]).reshape(len(kept), len(aliased))
    columns, uncertainty, record = saved["columns"], saved["uncertainty"], saved["record"]
    columns["wanted"] = _kinds(columns["wanted"])
    columns["fences"] = _tuples(columns["fences"])
    uncertainty["std_err"] = _floats(uncertainty["std_err"])
    uncertainty["root"] = _with_leading_zeros(uncertainty["root"])
    uncertainty["unknown_directions"] = _optional_floats(uncertainty.pop("blind"))
    uncertainty["overall"] = uncertainty["overall"] and FTest(*uncertainty["overall"])
    record["notes"] = tuple(Note(**note) for note in record["notes"])
    record["scaled_coef"] = _optional_floats(record["scaled_coef"])
    record["metrics"] = {
        rows: {name: np.nan if value is None else value for name, value in metrics.items()}
        for rows, metrics in record["metrics"].items()
    }
    return State(
        Screen(**columns),
        Estimate(design, kept, aliased, _floats(working["coef"]), mix, _floats(working["sizes"])),
        _floats(saved["coef"]),
        Goodness(**saved["goodness"] | {"fingerprint": int(saved["goodness"]["fingerprint"], 16)}),
        Uncertainty(**uncertainty),
        {n: Extent(e["low"], e["high"], tuple(e["typical"])) for n, e in saved["extents"].items()},
        MethodRecord(**saved["method"]),
        Record(**record),
    )


def _design(saved: dict[str, Any]) -> Design:
    formula, learned, origin = saved["formula"], saved["learned"], saved["origin"]
    request = Request(
        parse_expression(formula["response"]),
        tuple(tuple(map(parse_expression, term)) for term in formula["terms"]),
        formula["intercept"],
        _kinds(formula["kinds"]),
    )
    levels = _tuples(saved["levels"])
    request.check_width(levels)
    if "constants" not in learned:
        learned = learned_from_format_1(learned)
    shifts = Origin(_floats(origin["shift"]), _optional_floats(origin["scale"]))
    return Design(Encoder(request, Slots(request), Learned.from_saved(learned), shifts), levels)


def _kinds(saved: dict[str, str]) -> dict[str, Kind]:
    return {name: Kind(kind) for name, kind in saved.items()}


def _tuples(saved: dict[str, list[Any]]) -> dict[str, Any]:
    return {key: tuple(values) for key, values in saved.items()}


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
