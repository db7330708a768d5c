"""Ending by an exception when asked to stop, so that partial and temporary files are removed."""

from __future__ import annotations

import os
import signal
import sys
import threading

_REPEAT_SECONDS = 0.05


def unwind_when_stopped() -> None:
    """By default, SIGTERM and SIGHUP end Python on the spot. Windows sends neither."""
    if sys.platform == "win32":
        return
    # nohup asks for a hang-up to be ignored.
    stops = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    unwinding = threading.Event()
    arrivals, wakeup = os.pipe()

    def unwind(received: int, _: object) -> None:
        # `timeout` sends its signal twice, and the second must not cut the clearing up short.
        if not unwinding.is_set():
            unwinding.set()
            sys.exit(128 + received)

    def repeat_until_heard() -> None:
        # Python overlooks a signal that comes between two reads of a pipe, until the pipe ends.
        while (received := os.read(arrivals, 1)[0]) not in stops:
            pass
        while not unwinding.wait(_REPEAT_SECONDS):
            signal.pthread_kill(main_thread, received)

    main_thread = threading.get_ident()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for stop in stops:
        signal.signal(stop, unwind)
    threading.Thread(target=repeat_until_heard, name="fitline-signals", daemon=True).start()
