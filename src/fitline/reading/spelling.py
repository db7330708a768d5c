"""How a whole table spells its numbers and dates, decided once from the evidence in it."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from fitline.errors import Note
from fitline.reading.cells import CURRENCY, Style
from fitline.reading.hint import Hint
from fitline.reading.options import CHOICES, ReadOptions, option
from fitline.reading.profile import EITHER, Profile, profile_of
from fitline.wording import quoted

Cells = Sequence[str | float]
PADDED_CODE = re.compile(r"0[0-9]+(?:\.[0-9]+)?|[0-9]+\.[0-9]*[1-9]0+")
"""A code such as 007 or 1.10, whose zeros may tell it from 7 or 1.1."""
_MULTIPLIERS = ("%", "‰", "k", "K", "M", "bn")
_MOST_CODES = 100_000


class TextColumns(Protocol):
    def text_names(self) -> Sequence[str]:
        """The columns that hold text."""

    def glance(self, name: str) -> Cells:
        """A cheap sample of a column's cells."""

    def search(
        self, names: Sequence[str], pattern: str, distinct: bool = False
    ) -> Iterator[tuple[str, Cells]]:
        """Go through the whole table for cells that match and are not missing.

        Each run of rows gives a sample of them, or all its `distinct` ones.
        """


@dataclass(frozen=True)
class _Convention:
    option: str
    style: Style
    clue: str
    """Matches the cells that may settle it."""


_PAST_12 = "(?:1[3-9]|[23][0-9])"
_DECIMAL = _Convention(
    "decimal",
    Style.NUMBER,
    "[.,](?:[0-9]{1,2}|[0-9]{4,})(?:[^0-9]|$)|(?:^|[^0-9])0?[.,][0-9]|[0-9]{4}[.,]|[.,][0-9]+[.,]",
)
_DATE_ORDER = _Convention(
    "date_order",
    Style.DATE,
    f"(?:^|[^-/.0-9])(?:{_PAST_12}[-/.][0-9]{{1,2}}|[0-9]{{1,2}}[-/.]{_PAST_12})[-/.]",
)


class Spelling:
    """Answers lazily, and reads past a sample only where the sample leaves a question open.

    `used` holds the columns that the source has been asked for.
    """

    def __init__(
        self,
        columns: TextColumns,
        options: ReadOptions,
        hint: Hint,
        separator: str = "",
    ) -> None:
        self._columns, self._options, self.hint = columns, options, hint
        self._separator = separator
        self.used: set[str] = set()
        self._profiles: dict[str, Profile] = {}
        self._shown: dict[_Convention, set[str]] = {}
        self._searched: set[_Convention | Style] = set()
        self._zeros_matter: dict[str, bool] = {}
        self._lock = threading.RLock()
        self._notes: set[tuple[str, str, bool]] = set()

    def note(self, name: str, how: str, changes_fit: bool = False) -> None:
        """Record how a column was read."""
        with self._lock:
            self._notes.add((name, how, changes_fit))

    def notes(self, names: Collection[str]) -> list[Note]:
        return [
            Note(f"Column {quoted(name)} was read {how}.", changes_fit)
            for name, how, changes_fit in sorted(self._notes)
            if name in names
        ]

    def glanced(self, name: str) -> Profile:
        """The profile as far as it is known without a search."""
        with self._lock:
            if name not in self._profiles:
                self._study(name, self._columns.glance(name))
            return self._profiles[name]

    def _study(self, name: str, cells: Cells) -> None:
        profile = self._profiles[name] = profile_of(cells)
        if profile.unit or profile.style is Style.TEXT:
            # Cells in another unit than the model's are then refused like any other stray.
            unexpected = self.hint.predicting and profile.unit in _MULTIPLIERS
            profile.unit = self.hint.about("unit", name) or ("" if unexpected else profile.unit)

    def adopt_currency(self, name: str, cells: Cells) -> None:
        """Take up a sign that the column's sample did not have."""
        sign = profile_of(cells).unit
        with self._lock:
            profile = self.profile(name)
            trained = self.hint.about("unit", name)
            if not profile.unit and re.fullmatch(CURRENCY, sign) and trained in ("", sign):
                profile.unit, profile.bare = sign, False

    def zeros_matter(self, name: str) -> bool:
        """Whether the column has codes that only their zeros tell apart."""
        with self._lock:
            if name not in self._zeros_matter:
                known = bool(self.hint.about("zeros", name))
                self._zeros_matter[name] = known or (
                    not self.hint.predicting and self._has_twin_codes(name)
                )
            return self._zeros_matter[name]

    def _has_twin_codes(self, name: str) -> bool:
        spellings: dict[float, str] = {}
        for _, cells in self._columns.search([name], r"^\s*[0-9]+(?:\.[0-9]+)?\s*$", distinct=True):
            for cell in cells:
                code = re.sub(r"\.0+$", "", str(cell).strip())
                twin = spellings.setdefault(float(code), code)
                if twin != code:
                    how = f"with {quoted(twin)} and {quoted(code)} as different categories"
                    self.note(name, how, changes_fit=True)
                    return True
            if len(spellings) > _MOST_CODES:
                break
        return False

    def profile(self, name: str) -> Profile:
        with self._lock:
            if self.glanced(name).style is Style.MISSING and Style.MISSING not in self._searched:
                self._search_empty_columns()
            return self.glanced(name)

    def _search_empty_columns(self) -> None:
        empty = self._names_of(Style.MISSING)
        unknown = set(empty)
        for name, cells in self._columns.search(empty, ""):
            if name in unknown:
                self._study(name, cells)
                unknown.remove(name)
                if not unknown:
                    break
        self._searched.add(Style.MISSING)

    def _names_of(self, *styles: Style) -> list[str]:
        return [name for name in self._columns.text_names() if self.glanced(name).style in styles]

    def _evidence(self, convention: _Convention, search: bool) -> set[str]:
        """The choices that the user made or that some column proves."""
        if chosen := getattr(self._options, convention.option):
            return {chosen}
        with self._lock:
            if convention not in self._shown:
                profiles = map(self.glanced, self._names_of(convention.style))
                self._shown[convention] = {
                    c for p in profiles for c in _winner(p.votes, convention)
                }
            shown = self._shown[convention]
            if search and not shown and convention not in self._searched:
                names = self._names_of(convention.style, Style.MISSING)
                for name, cells in self._columns.search(names, convention.clue):
                    shown.update(_winner(profile_of(cells).votes, convention))
                    if shown:
                        self.glanced(name).votes.update(shown)
                        break
                self._searched.add(convention)
            return shown

    def _settle(self, convention: _Convention, name: str, usual: str = "") -> str:
        shown = self._evidence(convention, search=True)
        if len(shown) > 1:
            # Columns disagree, so only one that mostly speaks for itself can be read.
            votes = self.profile(name).votes
            return next((c for c in _winner(votes, convention) if votes[c] > votes[EITHER]), "")
        if shown:
            return next(iter(shown))
        hinted = self.hint.conventions.get(convention.option)
        if hinted not in CHOICES[convention.option]:
            return usual
        if hinted != ".":
            how = f"like the training data, with {option(convention.option, hinted)}"
            self.note(name, f"{how}; by itself it could be read in two ways", changes_fit=True)
        return hinted

    def bare_numbers(self, names: Iterable[str]) -> dict[str, str]:
        """The columns that are worth trying a typed parser on, each with its marker for missing."""
        return {name: profile.marker for name in names if (profile := self.glanced(name)).bare}

    def known_decimal(self) -> str:
        """The table's one decimal mark if that is known without a search, else ""."""
        shown = self._evidence(_DECIMAL, search=False)
        return next(iter(shown)) if len(shown) == 1 else ""

    def decimal(self, name: str) -> tuple[str, str]:
        """The column's decimal mark, and the marks that leave a number in doubt."""
        if mark := self._settle(_DECIMAL, name):
            return mark, self.doubt_of(name, mark)
        disputed = self._separator == ";" or self._evidence(_DECIMAL, search=False)
        return ".", ".," if disputed else ","

    def doubt_of(self, name: str, mark: str) -> str:
        """Lists such as "1,2" and versions such as 1.2 must not overrule the likely mark."""
        votes = self.glanced(name).votes
        likely = {"," if self._separator == ";" else "."}
        if self.hint.predicting:
            likely.add(self.hint.conventions.get("decimal", mark))
        if self._options.decimal or votes[mark] or not votes[EITHER] or likely == {mark} == {"."}:
            return ""
        witnesses = [n for n in self._names_of(Style.NUMBER) if self.glanced(n).votes[mark]]
        trusted = [
            other
            for other in witnesses
            if likely == {mark}
            or (
                self.glanced(other).shows_fractions
                and (other in self.used or self._separator not in (",", ";"))
            )
        ]
        if trusted and mark == ",":
            how = f"like column {quoted(trusted[0])}, so that 1.125 is 1125 and 1,125 is 1.125"
            self.note(name, how, changes_fit=likely != {mark})
        return "" if trusted or not witnesses else "," if mark == "." else ".,"

    def date_order(self, name: str) -> str:
        """The column's order of day and month, or "" if nothing settles it."""
        profile = self.profile(name)
        if profile.short_years and profile.date_marks == {"-"}:
            # 24-01-31 may well start with its year, whatever its numbers seem to prove.
            return self._options.date_order or ""
        return self._settle(_DATE_ORDER, name, "dmy" if profile.date_marks == {"."} else "")

    def conventions(self, names: Collection[str]) -> dict[str, str]:
        """What the table showed, and how the named columns were read."""
        evidence = {c.option: self._evidence(c, search=False) for c in (_DECIMAL, _DATE_ORDER)}
        found = {topic: next(iter(shown)) for topic, shown in evidence.items() if len(shown) == 1}
        for name in self._columns.text_names():
            if name in names and (unit := self.glanced(name).unit):
                found[f"unit:{name}"] = unit
            if self._zeros_matter.get(name):
                found[f"zeros:{name}"] = "kept"
        return found


def _winner(votes: Counter[str], convention: _Convention) -> list[str]:
    """The choice with the most votes, if any has one."""
    best = max(CHOICES[convention.option], key=votes.__getitem__)
    return [best] if votes[best] else []
