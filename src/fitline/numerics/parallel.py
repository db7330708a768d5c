"""Running blocks on threads, with results that do not depend on timing or on the core count."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

from fitline.numerics.blas import single_threaded_blas

__all__ = ["core_count", "map_in_order", "merge_pairwise", "single_threaded_blas"]

Item = TypeVar("Item")
Result = TypeVar("Result")

# Past this many, Python threads only queue for the interpreter lock and for memory.
_MOST_THREADS = 16
_idle_pools: dict[int, list[ThreadPoolExecutor]] = {}
# A pool that only a garbage pass refers to would be shut down, and then be put back as idle.
_all_pools: list[ThreadPoolExecutor] = []
if hasattr(os, "register_at_fork"):
    # A forked child has none of the threads.
    os.register_at_fork(after_in_child=_idle_pools.clear)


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
    items = chain(_drain(first), items)
    pending: deque[Future[Result]] = deque()
    with _borrowed_pool(threads) as pool:
        try:
            while True:
                # Not held across the yield: a traceback can keep this generator suspended for good.
                with single_threaded_blas:
                    more = islice(items, threads + 2 - len(pending))
                    pending.extend(pool.submit(_in_worker, work, item) for item in more)
                    if not pending:
                        return
                    # The waiting is done here, while BLAS is held.
                    pending[0].result()
                yield pending.popleft().result()
        finally:
            wait([future for future in pending if not future.cancel()])


def _in_worker(work: Callable[[Item], Result], item: Item) -> Result:
    with single_threaded_blas.in_worker():
        return work(item)


@contextmanager
def _borrowed_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Starting threads costs a millisecond, so pools are reused. Nested passes get their own."""
    idle = _idle_pools.setdefault(threads, [])
    try:
        pool = idle.pop()
    except IndexError:
        pool = ThreadPoolExecutor(threads, thread_name_prefix="fitline")
        _all_pools.append(pool)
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
