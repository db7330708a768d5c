"""The line of each row of a file, in little memory."""

from __future__ import annotations

import zlib
from bisect import bisect_right

import numpy as np

from fitline.numerics.types import Integers


class LineIndex:
    """The line of each row so far. Steps from line to line compress to almost nothing."""

    def __init__(self) -> None:
        self.rows = 0
        self._starts: list[int] = []
        self._lines: list[range | bytes] = []

    def add(self, start: int, lines: range | Integers) -> None:
        lines = lines[self.rows - start :]
        if len(lines):
            self._starts.append(self.rows)
            self.rows += len(lines)
            if lines[-1] - lines[0] == len(lines) - 1:
                self._lines.append(range(lines[0], lines[-1] + 1))
            else:
                self._lines.append(zlib.compress(np.diff(lines, prepend=0).astype("i8").data, 1))

    def __getitem__(self, positions: Integers) -> Integers:
        found = np.empty(len(positions), np.int64)
        if len(positions):
            first, last = (bisect_right(self._starts, int(f(positions))) for f in (np.min, np.max))
            for start, lines in zip(
                self._starts[first - 1 : last], self._lines[first - 1 :], strict=False
            ):
                here = positions >= start
                if isinstance(lines, range):
                    found[here] = positions[here] - start + lines.start
                else:
                    steps = np.frombuffer(zlib.decompress(lines), np.int64)
                    found[here] = np.cumsum(steps).take(positions[here] - start, mode="clip")
        return found
