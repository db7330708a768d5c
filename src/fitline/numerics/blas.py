"""Holding BLAS to one thread while fitline's own threads work, and then letting it go."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple


class _Libraries(NamedTuple):
    """threadpoolctl's controllers, by what their limit applies to."""

    process_wide: list[Any]
    per_thread: list[Any]


class _Lowered(NamedTuple):
    library: Any
    callers_threads: int


@cache
def _libraries() -> _Libraries:
    import scipy.linalg  # noqa: F401  (SciPy's BLAS must be loaded to be found.)
    from threadpoolctl import ThreadpoolController

    found = _Libraries([], [])
    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        (found.process_wide if _is_process_wide(library) else found.per_thread).append(library)
    return found


def _is_process_wide(library: Any) -> bool:
    if library.internal_api == "openblas":
        return library.threading_layer != "openmp"
    if library.internal_api == "mkl":
        # It depends on which of MKL's two limits this version of threadpoolctl sets.
        return "MKL_Set_Num_Threads" in library.check_symbols
    # The safe guess, since a thread then undoes only its own change.
    return False


def _set_threads(library: Any, threads: int) -> None:
    library.set_num_threads(threads)
    # threadpoolctl 3.8 ignores every other thread until the one that set a limit gives up control.
    if hasattr(library, "clear_controlling_thread"):
        library.clear_controlling_thread()


def _lower(libraries: Iterable[Any]) -> list[_Lowered]:
    lowered = []
    for library in libraries:
        if (threads := library.get_num_threads()) not in (1, None):
            _set_threads(library, 1)
            lowered.append(_Lowered(library, threads))
    return lowered


def _restore(lowered: Iterable[_Lowered]) -> None:
    for library, threads in lowered:
        # Any other limit is one that the caller has set since.
        if library.get_num_threads() == 1:
            _set_threads(library, threads)


class _ThisThread(threading.local):
    depth = 0
    lowered: Iterable[_Lowered] = ()


class _SingleThreadedBlas:
    """A process-wide limit is held from the first entry to the last exit, across all threads.

    Never yield inside it: a generator that nobody resumes would keep the hold.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._lowered: list[_Lowered] = []
        self._here = _ThisThread()

    def __enter__(self) -> None:
        if self._here.depth == 0:
            libraries = _libraries()
            with self._lock:
                if self._holders == 0:
                    self._lowered = _lower(libraries.process_wide)
                self._here.lowered = _lower(libraries.per_thread)
                self._holders += 1
        self._here.depth += 1

    def __exit__(self, *_: object) -> None:
        self._here.depth -= 1
        if self._here.depth == 0:
            with self._lock:
                self._holders -= 1
                _restore(self._here.lowered)
                if self._holders == 0:
                    _restore(self._lowered)

    @contextmanager
    def in_worker(self) -> Iterator[None]:
        """Hold the per-thread limits alone: work that reads ahead may outlast its caller."""
        lowered = _lower(_libraries().per_thread)
        self._here.depth += 1
        try:
            yield
        finally:
            self._here.depth -= 1
            _restore(lowered)

    def forget_other_threads(self) -> None:
        """A forked child has none of them, so they would never let go."""
        self._lock = threading.Lock()
        if self._holders and self._here.depth == 0:
            _restore(self._lowered)
        self._holders = min(self._here.depth, 1)


single_threaded_blas = _SingleThreadedBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=single_threaded_blas.forget_other_threads)
