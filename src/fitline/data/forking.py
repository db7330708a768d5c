"""Refusing work that would hang because a fork left Polars without its threads."""

from __future__ import annotations

import io
import os
import re
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

from fitline.text.errors import FitlineError

# Linux's PF_FORKNOEXEC. Unlike a fork hook, it also tells of a fork before fitline was imported.
_FORKED = 0x40
_TRIAL_SECONDS = 1.0
_POOL_NAMES = (rb"polars-\d", rb"tokio-")


def check_fork(data: object = None) -> None:
    """Refuse if Polars cannot work in this process, unless `data` can be read without it."""
    if "polars" not in sys.modules or not _is_forked(os.getpid()) or _is_plain(data):
        return
    if not _polars_has_threads():
        raise FitlineError(
            "This process was forked from one that had used Polars, so Polars would hang here. "
            'Start workers with "spawn", as in multiprocessing.get_context("spawn").Pool().'
        )


@cache
def _is_forked(process: int) -> bool:
    """Only Linux is asked, once a process: elsewhere, workers are spawned by default."""
    if sys.platform != "linux":
        return False
    try:
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2]
    except OSError:
        return False
    return bool(int(after_name.split()[6]) & _FORKED)


def _polars_has_threads() -> bool:
    """Polars cannot be asked, so it is tried. A trial may be merely slow if the pools are there."""
    trial = _trial_in(os.getpid())
    trial.join(_TRIAL_SECONDS)
    if not trial.is_alive():
        return True
    names = _thread_names()
    return all(re.search(pool, names) for pool in _POOL_NAMES)


@cache
def _trial_in(process: int) -> threading.Thread:
    """A query that needs Polars' pools. It starts them, unless it did so before the fork."""
    import polars as pl

    trial = threading.Thread(target=lambda: pl.read_csv(io.BytesIO(b"a\n1\n")), daemon=True)
    trial.start()
    return trial


def _thread_names() -> bytes:
    names = b""
    for thread in Path("/proc/self/task").iterdir():
        # A thread may end after it is listed.
        with suppress(OSError):
            names += (thread / "comm").read_bytes()
    return names


def _is_plain(data: Any) -> bool:
    """Whether it holds only numbers, or NumPy's dates, which never go through Polars."""
    pandas = sys.modules.get("pandas")
    if isinstance(data, Mapping) or (pandas and isinstance(data, pandas.DataFrame)):
        return all(column is None or _is_plain(column) for _, column in data.items())
    if isinstance(data, list | tuple | range):
        return all(value is None or _is_plain(value) for value in data)
    kind = getattr(getattr(data, "dtype", None), "kind", "O")
    return isinstance(data, Real) or kind in "biufmM"
