"""Timing contenders side by side, checking each one's answer."""

import ctypes
import gc
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import psutil

# BLAS and TBB threads spin for a while after a call, which would slow the next contender.
SETTLE_SECONDS = 0.15
BUDGET_SECONDS = 0.6


@dataclass
class Job:
    """Each contender is a call that returns its answer, or a `Process`.

    Those whose names start with "fitline" are ours. An answer is right if it is within `rtol` of
    `truth`, relative to the largest entry; with no truth given, the last contender supplies it.
    `floors` are timed for comparison but solve nothing.
    """

    name: str
    contenders: dict[str, Callable]
    truth: object = None
    rtol: float = 1e-4
    floors: dict[str, Callable] = field(default_factory=dict)


@dataclass
class Timing:
    name: str
    seconds: float
    megabytes: float
    answer: object
    right: bool | None = None


class Process:
    """A whole Python process; `read` turns what it printed into its answer."""

    def __init__(self, *arguments, read=lambda printed: None):
        self.line, self.read, self.peak = [sys.executable, *map(str, arguments)], read, 0

    def __call__(self):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(self.line, **pipes) as child, _Watch(child.pid, 0.02) as watch:
            printed, complaints = child.communicate()
        if child.returncode:
            raise RuntimeError(complaints)
        self.peak = watch.peak
        return self.read(printed)


class _Watch:
    """Samples a process's resident memory."""

    def __init__(self, pid=None, interval=0.001):
        self.process, self.interval = psutil.Process(pid), interval
        self.done = threading.Event()
        self.start = self.peak = self.process.memory_info().rss

    def __enter__(self):
        self.thread = threading.Thread(target=self._sample)
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.thread.join()

    def _sample(self):
        with suppress(psutil.Error):
            while not self.done.wait(self.interval):
                self.peak = max(self.peak, self.process.memory_info().rss)


class SelfTimed:
    """A contender in another language, whose `run` returns its best seconds and its answer."""

    def __init__(self, run):
        self.run = run


def measure(name, call):
    """The best of several runs, after one whose peak memory is watched."""
    if isinstance(call, SelfTimed):
        seconds, answer = call.run()
        return Timing(name, seconds, float("nan"), answer)
    gc.collect()
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
    time.sleep(SETTLE_SECONDS)
    with _Watch() as watch:
        started = time.perf_counter()
        answer = call()
        times = [time.perf_counter() - started]
    peak = call.peak if isinstance(call, Process) else watch.peak - watch.start
    least_runs = (
        1 if times[0] > 8 else 2 if times[0] > 1.5 else 10 if isinstance(call, Process) else 4
    )
    while len(times) < least_runs or (sum(times[1:]) < BUDGET_SECONDS and len(times) < 3000):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
        if times[0] > 8:
            break
    return Timing(name, min(times), peak / 1e6, answer)


def run(job):
    """Time a job; returns our timings, the peers' and the floors'."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        timings = [measure(name, call) for name, call in job.contenders.items()]
        floors = [measure(name, call) for name, call in job.floors.items()]
    truth = timings[-1].answer if job.truth is None else job.truth
    for timing in timings:
        if timing.answer is not None and truth is not None:
            found, expected = (np.ravel(np.asarray(x, dtype=float)) for x in (timing.answer, truth))
            slack = job.rtol * np.abs(expected).max()
            same_shape = found.shape == expected.shape
            timing.right = same_shape and bool(np.abs(found - expected).max() <= slack)
    ours = [timing for timing in timings if timing.name.startswith("fitline")]
    return ours, [timing for timing in timings if not timing.name.startswith("fitline")], floors


def fastest_of(peers):
    """Among those with a right answer, if any has one."""
    rivals = [peer for peer in peers if peer.right is not False] or peers
    return min(rivals, key=lambda peer: peer.seconds, default=None)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"
