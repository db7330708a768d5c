"""Passes over a container's parsed chunks, which are kept for the next if they are small."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from fitline.data.blocks import Labels
from fitline.data.numerals import Numerals
from fitline.data.sources.container import Chunk, Container, Progress, Result
from fitline.data.sources.parsing import Parsed, Parser
from fitline.numerics.parallel import map_in_order, merge_pairwise

KEPT_BYTES = 64 << 20
_BYTES_PER_LABEL = 60


@dataclass
class _Kept:
    parser: Parser
    chunks: list[Parsed] = field(default_factory=list)
    size: int = 0

    def serves(self, parser: Parser) -> bool:
        own = self.parser
        return all(
            own.wanted.get(name) is kind and own.spellings[name] is parser.spellings[name]
            for name, kind in parser.wanted.items()
        )

    def take(self, parsed: Parsed) -> bool:
        """Keep a chunk, unless the whole would be too large."""
        for column in parsed.block.columns.values():
            self.size += 8 * len(parsed.block)
            if isinstance(column, Labels) and not isinstance(column.levels, Numerals):
                self.size += _BYTES_PER_LABEL * len(column.levels) + sum(map(len, column.levels))
        self.chunks.append(parsed)
        return self.size <= KEPT_BYTES * (parsed.done or 1)


class Passes:
    def __init__(self, container: Container, progress: Progress) -> None:
        self._container, self._progress = container, progress
        self._kept: _Kept | None = None

    def map(self, parser: Parser, work: Callable[[Parsed], Result]) -> Iterator[Result]:
        self._container.check(parser.wanted)
        if not self._container.is_streamed:
            yield from self._container.map(
                parser.request(), partial(_parsing, parser, work), self._progress
            )
        elif self._kept and self._kept.serves(parser):
            yield from map_in_order(work, (kept.only(parser.wanted) for kept in self._kept.chunks))
            self._progress(1.0)
        else:
            yield from self._keeping(parser, work)

    def _keeping(self, parser: Parser, work: Callable[[Parsed], Result]) -> Iterator[Result]:
        def parse_and_work(chunk: Chunk) -> tuple[Parsed, Result]:
            parsed = parser(chunk)
            return parsed, work(parsed)

        kept = _Kept(parser) if parser.wanted else None
        for parsed, result in self._container.map(parser.request(), parse_and_work, self._progress):
            if kept and not kept.take(parsed):
                kept = None
            yield result
        self._kept = kept or self._kept

    def reduce(
        self,
        parser: Parser,
        summarize: Callable[[Parsed], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        if self._container.is_streamed:
            return merge_pairwise(self.map(parser, summarize), merge)
        self._container.check(parser.wanted)
        work = partial(_parsing, parser, summarize)
        return self._container.reduce(parser.request(), work, merge, self._progress)


def _parsing(parser: Parser, work: Callable[[Parsed], Result], chunk: Chunk) -> Result:
    return work(parser(chunk))
