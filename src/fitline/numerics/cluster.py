"""Running reducers as Dask tasks. Dask does all the scheduling, and reruns what a worker loses."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from fitline.numerics.parallel import merge_pairwise, single_threaded_blas
from fitline.text.errors import FitlineError
from fitline.text.wording import printable, quoted

_CONNECT_SECONDS = 4


def is_dask(value: object) -> bool:
    return hasattr(type(value), "__dask_graph__")


def connect(address: str, owner: object) -> Any:
    """A client of a running cluster, closed when `owner` goes."""
    try:
        from distributed import Client
    except ImportError:
        raise FitlineError(
            "A scheduler needs Dask. Install fitline with its extra: pip install '.[dask]'."
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise FitlineError(
            f"Cannot reach a Dask scheduler at {quoted(address)}. Check that one is running, and "
            "that the address has the form tcp://HOST:8786."
        ) from error
    weakref.finalize(owner, client.close)
    try:
        client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
    except TimeoutError as error:
        raise FitlineError(
            f"The scheduler at {quoted(address)} has no workers. Start one with dask worker."
        ) from error
    return client


def tasks(work: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
    """Like `map`, but lazy. `work` is one entry of the graph, so it reaches each worker once."""
    from dask import delayed

    shared = delayed([work], traverse=False)
    return [delayed(_call)(shared, *each) for each in zip(*arguments, strict=True)]


def merged(parts: Sequence[Any], merge: Callable[[Any, Any], Any]) -> Any:
    """Merge on the workers in a fixed tree, so that the result does not depend on timing."""
    from dask import delayed

    shared = delayed([merge], traverse=False)
    return merge_pairwise(parts, lambda left, right: delayed(_call)(shared, left, right))


def compute(
    wanted: Sequence[Any],
    client: Any = None,
    watched: Sequence[Any] = (),
    on_progress: Callable[[float], None] | None = None,
) -> Sequence[Any]:
    """Run on `client`, or else on whatever scheduler Dask is set to use."""
    import dask

    if client is None:
        return dask.compute(*wanted)
    from distributed import KilledWorker, as_completed

    futures = client.compute([*wanted, *(watched if on_progress else ())])
    try:
        for done, _ in enumerate(as_completed(futures, loop=client.loop), start=1):
            if on_progress is not None:
                on_progress(done / len(futures))
        return client.gather(futures[: len(wanted)])
    except (CancelledError, KilledWorker, OSError) as error:
        reason = printable(str(error).partition("\n")[0])
        raise FitlineError(f"The cluster could not finish: {reason}") from error


def _call(shared: list[Callable[..., Any]], *arguments: Any) -> Any:
    with single_threaded_blas:
        return shared[0](*arguments)


def without_rows(collection: Any) -> Any:
    """A Dask array's or frame's type and columns. Only a private name tells them uncomputed."""
    return collection._meta
