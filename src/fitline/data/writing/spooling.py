"""Keeping a stream of frames on disk until all of it is known."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import polars as pl


def spool(frames: Iterable[pl.DataFrame], folder: Path) -> list[Path]:
    """Returns an Arrow file for each frame."""
    parts = []
    for index, frame in enumerate(frames):
        parts.append(folder / f"{index}.arrow")
        frame.write_ipc(parts[-1])
    return parts
