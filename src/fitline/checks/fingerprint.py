"""Telling whether a table in the caller's hands still holds the rows that were fitted."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.data.sources.base import Source, Wanted
from fitline.data.sources.order import Sums, checksums
from fitline.model.fit import Fit
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted


@dataclass(frozen=True)
class Fingerprint:
    """A checksum for each column in use, over all rows: those left out or held out too."""

    source: Source
    wanted: Wanted
    sums: Sums

    @classmethod
    def of(cls, fit: Fit) -> Fingerprint:
        source, options = fit.study.source, fit.study.options
        wanted = dict(fit.problem.dataset.cleaning.wanted)
        # A report draws folds again, for its slider.
        for name in map(source.column, filter(None, (options.groups, options.time))):
            wanted.setdefault(name, source.kinds[name])
        return cls(source, wanted, _sums_of(source, wanted))

    def check(self) -> None:
        now = _sums_of(self.source, self.wanted)
        changed = [
            quoted(name)
            for name, kind in self.wanted.items()
            if now[name, kind] != self.sums[name, kind]
        ]
        if changed:
            raise FitlineError(
                f"The table has changed since it was analyzed, in {listing(changed)}, so its rows "
                "would contradict the model. Call analyze again, or give it a copy of the table."
            )


def _sums_of(source: Source, wanted: Wanted) -> Sums:
    summarize = _exact_sums if source.in_memory else _sums_in_any_order
    return source.reduce(wanted, partial(summarize, wanted), add)


def _exact_sums(wanted: Wanted, block: Block) -> Sums:
    """`checksums` rounds numbers, and would miss a timestamp that is moved by a minute."""
    labelled = {n: kind for n, kind in wanted.items() if isinstance(block.columns[n], Labels)}
    sums = checksums(block, labelled)
    # Weighting by place tells two blocks that are swapped from the originals.
    weight = 1 + int(block.positions[0]) if len(block) else 1
    for name in wanted.keys() - labelled.keys():
        numbers = np.ascontiguousarray(block.numbers(name))
        sums[name, wanted[name]] = weight * zlib.crc32(numbers.data)
    return sums


def _sums_in_any_order(wanted: Wanted, block: Block) -> Sums:
    """A query may give the same rows in another order each time that it is computed."""
    return checksums(Block(block.columns, np.zeros(len(block), np.int64)), wanted)
