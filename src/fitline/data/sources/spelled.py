"""The spelling of each column that is in use, kept in step with the evidence of the passes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from fitline.data.blocks import Kind
from fitline.data.reading.cells import PLAIN_NUMBER, Style
from fitline.data.reading.census import EXAMPLES, Census, merge_censuses
from fitline.data.reading.hint import Hint
from fitline.data.reading.options import ReadOptions
from fitline.data.reading.sentinels import Extremes
from fitline.data.reading.speller import Speller
from fitline.data.reading.spelling import Spelling
from fitline.data.sources import surveys
from fitline.data.sources.container import Container, Progress
from fitline.data.sources.evidence import Evidence
from fitline.data.sources.objects import Stored
from fitline.data.sources.parsing import (
    Parsed,
    Parser,
    Reading,
    census_of_column,
    is_text_or_categories,
)
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import quoted

_GLANCED_CELLS = 30_000
_COMPACT_DATE = "(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])[.]0|nan"


class SpelledColumns:
    """Each method that revises a spelling says whether what was read before no longer holds."""

    def __init__(
        self, container: Container, options: ReadOptions, hint: Hint, progress: Progress
    ) -> None:
        self._container, self._hint, self._progress = container, hint, progress
        self._speller = Speller(container.names, self._glance, container.separator, options, hint)
        self._spellings: dict[str, Spelling] = {}
        self._typed: dict[str, Spelling | None] = {}
        self._by_type = {
            style: replace(self._speller.plain, style=style, is_final=True)
            for style in (Style.NUMBER, Style.DATE, Style.TEXT)
        }
        self._heads: dict[tuple[str, Kind, Spelling, bool], list[Reading]] = {}
        self.keeps_labels = False
        self._wholes: dict[tuple[str, Kind, Spelling], Reading | None] = {}
        self._fixed: set[str] = set()
        self._twin_codes: dict[str, tuple[str, str] | None] = {}
        self._sentinels: dict[str, float] = {}
        self._compact_dates: set[str] = set()

    def _glance(self, name: str) -> Census:
        """A census of some cells from all over the first rows."""
        if self.typed(name):
            return Census()
        size = min(max(_GLANCED_CELLS // len(self._container.names), 30), 300)
        head = self._container.head([name])
        step = head[-1].rows.stop // size | 1
        census = reduce(merge_censuses, (census_of_column(c.columns[name][::step]) for c in head))
        # Plain numbers are much alike, and it is the odd cell that tells.
        plain = [cell for cell in census if PLAIN_NUMBER.fullmatch(str(cell))]
        for place, cell in enumerate(plain[EXAMPLES:]):
            census[plain[place % EXAMPLES]] += census.pop(cell)
        return census

    def typed(self, name: str) -> Spelling | None:
        """The spelling of a column in memory whose type says what it holds."""
        if name not in self._typed:
            style = None
            if self._container.in_memory:
                style = _stored_style(self._container.head([name])[0].columns[name])
            self._typed[name] = style and self._by_type[style]
        return self._typed[name]

    def kind(self, name: str) -> Kind:
        return (self.typed(name) or self._speller.profile(name)).style.kind

    def _decide(self, name: str, *, at_a_guess: bool = False) -> Spelling:
        spelling = self.typed(name)
        if spelling is None or (spelling.style is Style.TEXT and not self._is_label(name)):
            spelling = self._speller.spelling(name, at_a_guess=at_a_guess)
        keeps_zeros = bool(self._twin_codes.get(name) or self._hint.about("zeros", name))
        if not keeps_zeros and name not in self._sentinels:
            return spelling
        return replace(spelling, keeps_zeros=keeps_zeros, refused_code=self._sentinels.get(name))

    def _is_label(self, name: str) -> bool:
        return self._speller.in_use.get(name, Kind.LABEL) in (Kind.LABEL, Kind.CODE)

    def use(self, wanted: Mapping[str, Kind]) -> bool:
        """Take up some columns, and survey those whose first rows leave them open."""
        in_use = self._speller.in_use
        new = [name for name, kind in wanted.items() if in_use.get(name) is not kind]
        in_use.update(wanted)
        untyped = [name for name in new if not self.typed(name)]
        kinds = list(map(self.kind, untyped))
        self._survey(filter(self._speller.needs_census, untyped))
        for name in new:
            self._spellings[name] = self._decide(name)
        if self._container.hides_percents:
            for name in untyped:
                self._refuse_hidden_percents(name)
        return kinds != list(map(self.kind, untyped))

    def _refuse_hidden_percents(self, name: str) -> None:
        if self._hint.about("unit", name) == "%" and not self._speller.profile(name).unit:
            raise FitlineError(
                f"In training, column {quoted(name)} was in '%', with 12% read as 12, but a "
                "workbook stores 12% as 0.12. Save the sheet as CSV."
            )

    def _survey(self, names: Iterable[str]) -> None:
        """Count all of these columns; and of the others too, if only they can settle these."""
        names = list(names)
        self._count(names)
        if any(map(self._speller.needs_witnesses, names)):
            others = (name for name in self._container.names if not self.typed(name))
            self._count([name for name in others if self.kind(name) is not Kind.LABEL])

    def _count(self, names: Iterable[str]) -> None:
        if uncounted := [name for name in names if name not in self._speller.counted]:
            censuses = surveys.take_censuses(self._container, uncounted, self._progress)
            for name, census in censuses.items():
                self._speller.take_census(name, census)

    def parser(self, wanted: Mapping[str, Kind]) -> Parser:
        """A column that is not in use is read at a guess."""
        spellings = {
            name: self._spellings.get(name) or self._decide(name, at_a_guess=True)
            for name in wanted
        }
        uncounted = (name for name, spelling in spellings.items() if not spelling.is_final)
        parser = Parser(wanted, spellings, self._hint, frozenset(uncounted) - self._speller.counted)
        return replace(parser, whole=self._whole_labels(parser)) if self.keeps_labels else parser

    def _whole_labels(self, parser: Parser) -> dict[str, Reading]:
        """Blocks then share their levels, and need no matching of text."""
        found = {}
        for name, kind in parser.wanted.items():
            key = (name, kind, parser.spellings[name])
            if kind in (Kind.LABEL, Kind.CODE) and key not in self._wholes:
                cells = self._container.whole_text(name)
                self._wholes[key] = None if cells is None else parser.read(name, cells)
            if (reading := self._wholes.get(key)) and not reading.faults:
                found[name] = reading
        return found

    def head(self, wanted: Mapping[str, Kind]) -> list[Parsed]:
        """The first rows. Several things look at them, so each column is parsed once."""
        parser = replace(self.parser(wanted), uncounted=frozenset())
        chunks = self._container.head([])
        readings = []
        for name, kind in wanted.items():
            key = (name, kind, parser.spellings[name], parser.spellings[name].is_final)
            if key not in self._heads:
                cells = (chunk.columns[name] for chunk in self._container.head([name]))
                self._heads[key] = [parser.read(name, part) for part in cells]
            readings.append(self._heads[key])
        return [
            Parsed.of(chunk, dict(zip(wanted, own, strict=True)))
            for chunk, *own in zip(chunks, *readings, strict=True)
        ]

    def revise(self, evidence: Evidence) -> bool:
        for name, census in evidence.censuses.items():
            if name not in self._speller.counted and not self.typed(name):
                self._speller.take_census(name, census)
        self._survey(name for name in sorted(evidence.faulty) if not self.typed(name))
        for name in evidence.padded - self._twin_codes.keys():
            if not self._hint.predicting:
                twins = surveys.find_twin_codes(self._container, name, self._progress)
                self._twin_codes[name] = twins
        changed = False
        for name, old in self._spellings.items():
            if self.typed(name) or name in self._fixed:
                continue
            new = self._decide(name)
            if name in evidence.doubtful:
                differs = old != new or old.is_final != new.is_final
            else:
                differs = _reads_otherwise(old, new)
            if differs:
                self._spellings[name], changed = new, True
        return changed

    def seeks_sentinels(self, name: str) -> bool:
        """A prediction has its own note for a value outside the range of the training rows."""
        is_decided = self._speller.takes_all_as_true or name in self._sentinels
        return not is_decided and not self._hint.predicting

    def revise_extremes(self, extremes: Mapping[str, Extremes]) -> bool:
        changed = False
        for name, found in extremes.items():
            if (code := found.sentinel()) is not None:
                self._sentinels[name] = code
                self._spellings[name], changed = self._decide(name), True
            elif 19e6 < found.low <= found.high < 21e6 and self._spells_dates(name):
                self._compact_dates.add(name)
        return changed

    def _spells_dates(self, name: str) -> bool:
        first = np.hstack([part.block.numbers(name) for part in self.head({name: Kind.NUMBER})])
        return len(first) >= 5 and all(re.fullmatch(_COMPACT_DATE, str(n)) for n in first.tolist())

    def fix(self, names: Iterable[str]) -> None:
        """Results rest on how these columns were read, so other columns may no longer sway it."""
        self._fixed.update(names)

    def notes(self, names: Collection[str]) -> list[Note]:
        notes: list[Note] = []
        for name in sorted(names):
            if not self.typed(name):
                notes += self._decide(name, at_a_guess=True).notes
            if twins := self._twin_codes.get(name):
                how = "with {} and {} as different categories".format(*map(quoted, twins))
                notes.append(Note(f"Column {quoted(name)} was read {how}."))
            if name in self._compact_dates:
                how = "as plain numbers; if 20200115 is a date, write it as 2020-01-15"
                notes.append(Note(f"Column {quoted(name)} was read {how}."))
        return notes

    def conventions(self, names: Collection[str]) -> dict[str, str]:
        found = self._speller.conventions([name for name in names if not self.typed(name)])
        return found | {f"zeros:{name}": "kept" for name in names if self._twin_codes.get(name)}


def _stored_style(cells: Stored) -> Style | None:
    if isinstance(cells, np.ndarray):
        return Style.DATE if cells.dtype.kind == "M" else Style.NUMBER
    from fitline.data.sources.series import holds_text, typed_kind

    if is_text_or_categories(cells):
        return None if holds_text(cells) else Style.TEXT
    return Style.DATE if typed_kind(cells) is Kind.DATE else Style.NUMBER


def _reads_otherwise(old: Spelling, new: Spelling) -> bool:
    """Given that `old` left no cell in doubt, it does not matter if `new` doubts less."""
    if not set(new.doubtful_marks) <= set(old.doubtful_marks):
        return True
    order = old.date_order or new.date_order
    return replace(old, doubtful_marks=new.doubtful_marks, date_order=order) != new
