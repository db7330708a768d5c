"""A model as versioned JSON. docs/saved-models.md describes the format."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from fitline.data.output import PathLike, atomic_path
from fitline.model.saving.migrations import MIGRATIONS
from fitline.model.saving.schema import content_of
from fitline.model.state import State
from fitline.text.display import json_ready
from fitline.text.errors import FitlineError
from fitline.text.wording import printable

Loaded = TypeVar("Loaded")
FORMAT = "fitline-model"
FORMAT_VERSION = 2
_LARGEST_FILE = 4 * 2**30


def save_state(state: State, path: PathLike) -> None:
    save_content(content_of(state), path)


def save_content(content: dict[str, Any], path: PathLike) -> None:
    content = json_ready(content)
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "checksum": _checksum(content)}
    lines = (f'"{key}": {json.dumps(value)}' for key, value in (header | content).items())
    with atomic_path(path) as scratch:
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="ascii")


def load_content(path: PathLike, read: Callable[[dict[str, Any]], Loaded]) -> Loaded:
    """Check a file, bring it to the present format, and `read` its keys."""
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
    is_known = isinstance(version, int) and version in (*MIGRATIONS, FORMAT_VERSION)
    if not is_known or saved.pop("checksum", None) != _checksum(saved):
        raise damaged
    try:
        for older in range(version, FORMAT_VERSION):
            saved = MIGRATIONS[older](saved)
        return read(saved)
    except FitlineError as lacking:
        # The file is as it was saved, so what cannot be read comes from a later release.
        raise FitlineError(f"{shown} needs a newer fitline. Upgrade it. {lacking}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged from error


def _checksum(content: Mapping[str, Any]) -> str:
    """Of the values, so that reindenting the file or sorting its keys does no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
