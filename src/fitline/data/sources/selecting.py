"""From a parsed chunk to the block that a pass works on, on whichever thread or worker has it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.data.sources.evidence import Evidence, Questions
from fitline.data.sources.faults import Fault
from fitline.data.sources.parsing import Parsed
from fitline.numerics.types import Integers


class Selection(NamedTuple):
    """The rows that are data. In a `flagged` row, a faulty cell is only missing."""

    left_out: Integers
    flagged: Integers

    def block(self, parsed: Parsed) -> Block:
        """Its positions count the data rows alone."""
        if not len(self.left_out):
            return parsed.block
        rows = parsed.block.position_array()
        block = Block(parsed.block.columns, self.positions(rows))
        if (is_out := np.isin(rows, self.left_out)).any():
            block = block.take(~is_out)
        at = block.positions
        if len(at) and at[-1] - at[0] == len(at) - 1:
            return Block(block.columns, range(at[0], at[-1] + 1))
        return block

    def positions(self, rows: Integers) -> Integers:
        return rows - np.searchsorted(self.left_out, rows)

    def faults(self, parsed: Parsed) -> list[Fault]:
        found = [fault for reading in parsed.readings.values() for fault in reading.faults]
        excused = np.concatenate([self.left_out, self.flagged])
        if found and len(excused):
            rows = parsed.block.position_array()
            found = [f.only(np.flatnonzero(~np.isin(rows[f.rows], excused))) for f in found]
        return [fault for fault in found if len(fault.rows)]

    def usable(self, parsed: Parsed) -> Block:
        """Refuse the first fault, if there is one."""
        for fault in self.faults(parsed):
            raise fault.refusal(self.positions(parsed.block.position_array()[fault.rows]))
        return self.block(parsed)

    def work_on(self, work: Callable[[Block], Any], parsed: Parsed) -> Any:
        return work(self.usable(parsed))

    def examine(
        self, questions: Questions, work: Callable[[Block], Any] | None, parsed: Parsed
    ) -> tuple[Evidence, list[Any]]:
        """Gather the evidence; and do the work too, unless a fault makes that pointless."""
        block, faults = self.block(parsed), self.faults(parsed)
        evidence = Evidence.of(questions, parsed, block, faults)
        return evidence, [] if work is None or faults else [work(block)]


def merge_examined(
    merge: Callable[[Any, Any], Any] | None,
    left: tuple[Evidence, list[Any]],
    right: tuple[Evidence, list[Any]],
) -> tuple[Evidence, list[Any]]:
    results = [merge(*left[1], *right[1])] if merge and left[1] and right[1] else []
    return left[0].merged(right[0]), results
