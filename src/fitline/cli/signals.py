"""Ending by an exception when asked to stop, so that partial and temporary files are removed."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_REPEAT_SECONDS = 0.05


@contextmanager
def unwinding_when_stopped() -> Iterator[None]:
    """By default, SIGTERM and SIGHUP end Python on the spot. Windows sends neither."""
    heard = [] if sys.platform == "win32" else _listen()
    try:
        yield
    finally:
        # An exit that begins in a call back from Polars comes out of it as a panic.
        if heard:
            sys.exit(128 + heard[0])


def _listen() -> list[int]:
    """Returns the list to which the first signal will be added."""
    # nohup asks for a hang-up to be ignored.
    stops = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    heard: list[int] = []
    arrivals, wakeup = os.pipe()

    def unwind(received: int, _: object) -> None:
        # `timeout` sends its signal twice, and the second must not cut the clearing up short.
        if not heard:
            heard.append(received)
            # Nothing that an interrupted library has to say is of use.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            sys.exit(128 + received)

    def repeat_until_heard() -> None:
        # Python overlooks a signal that comes between two reads of a pipe, until the pipe ends.
        while (received := os.read(arrivals, 1)[0]) not in stops:
            pass
        while not heard:
            signal.pthread_kill(main_thread, received)
            time.sleep(_REPEAT_SECONDS)

    main_thread = threading.get_ident()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for stop in stops:
        signal.signal(stop, unwind)
    threading.Thread(target=repeat_until_heard, name="fitline-signals", daemon=True).start()
    return heard
