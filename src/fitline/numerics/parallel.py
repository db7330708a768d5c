"""Running blocks on threads, with results that do not depend on timing or on the core count."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Past this many, Python threads only queue for the interpreter lock and for memory.
_MOST_THREADS = 16
_idle_pools: dict[int, list[ThreadPoolExecutor]] = {}
if hasattr(os, "register_at_fork"):
    # A forked child has none of the threads.
    os.register_at_fork(after_in_child=_idle_pools.clear)


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (SciPy's BLAS must be loaded to be found.)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


class _SingleThreadedBlas:
    """Holds BLAS to one thread from the first entry to the last exit, across all threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._callers_threads: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._callers_threads = [blas.get_num_threads() for blas in _blas_libraries()]
                for blas in _blas_libraries():
                    blas.set_num_threads(1)
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                for blas, threads in zip(_blas_libraries(), self._callers_threads, strict=True):
                    blas.set_num_threads(threads)


single_threaded_blas = _SingleThreadedBlas()


def core_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_THREADS)


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Yield `work(item)` in order, with only a few items in flight so that streams stay small."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    threads = threads or core_count()
    pending: deque[Future[Result]] = deque()
    with single_threaded_blas, _borrowed_pool(threads) as pool:
        try:
            for item in chain(_drain(first), items):
                pending.append(pool.submit(work, item))
                if len(pending) > threads + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            wait([future for future in pending if not future.cancel()])


@contextmanager
def _borrowed_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Starting threads costs a millisecond, so pools are reused. Nested passes get their own."""
    idle = _idle_pools.setdefault(threads, [])
    try:
        pool = idle.pop()
    except IndexError:
        pool = ThreadPoolExecutor(threads, thread_name_prefix="fitline")
    try:
        yield pool
    finally:
        idle.append(pool)


def _drain(items: list[Item]) -> Iterator[Item]:
    while items:
        yield items.pop(0)


def merge_pairwise(parts: Iterable[Result], merge: Callable[[Result, Result], Result]) -> Result:
    """Merge neighbours in a fixed binary tree: rounding errors grow with its depth alone."""
    stack: list[Result] = []
    for seen, part in enumerate(parts, start=1):
        while seen % 2 == 0:
            part = merge(stack.pop(), part)
            seen //= 2
        stack.append(part)
    total = stack.pop()
    while stack:
        total = merge(stack.pop(), total)
    return total
