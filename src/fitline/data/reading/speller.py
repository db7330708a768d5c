"""Deciding each column's spelling: a guess from the first rows, then a ruling on all of them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from fitline.data.blocks import Kind, number_label
from fitline.data.reading.cells import PADDING, Style
from fitline.data.reading.census import Census
from fitline.data.reading.conventions import Witness, date_order, decimal_mark, may_mix_marks
from fitline.data.reading.hint import Hint
from fitline.data.reading.options import CHOICES, ReadOptions, option
from fitline.data.reading.profile import Profile, profile_of
from fitline.data.reading.spelling import Spelling, other_mark
from fitline.text.errors import Note
from fitline.text.wording import quoted

NOTHING_ELSE = "none"
"""As `missing`, it says that what only looks like a missing value is a true one."""
_MULTIPLIERS = ("%", "‰", "k", "K", "M", "bn")


class Speller:
    """`first_cells` gives the census of a column's first rows.

    Attributes
    ----------
    in_use
        The columns that have been asked for, and as what. Their evidence weighs most.
    counted
        The columns whose census is of the whole table.
    """

    def __init__(
        self,
        names: Sequence[str],
        first_cells: Callable[[str], Census],
        separator: str,
        options: ReadOptions,
        hint: Hint,
    ) -> None:
        self._names, self._first_cells = names, first_cells
        self._separator, self._options, self._hint = separator, options, hint
        self._missing = [*options.missing, *json.loads(hint.conventions.get("missing", "[]"))]
        self.takes_all_as_true = NOTHING_ELSE in self._missing
        markers, codes = markers_and_codes(self._missing)
        self.plain = Spelling(markers=markers, missing_codes=codes)
        """How to read a column that is stored as numbers."""
        self.in_use: dict[str, Kind] = {}
        self.counted: set[str] = set()
        self._profiles: dict[str, Profile] = {}
        self._lacks_proof: set[str] = set()

    def profile(self, name: str) -> Profile:
        if name not in self._profiles:
            self._profiles[name] = self._profile_of(name, self._first_cells(name))
        return self._profiles[name]

    def take_census(self, name: str, census: Census) -> None:
        self._profiles[name] = self._profile_of(name, census)
        self.counted.add(name)

    def _profile_of(self, name: str, census: Census) -> Profile:
        for cell in [c for c in census if str(c).strip(PADDING) in self.plain.markers]:
            del census[cell]
        return profile_of(census, name)

    def needs_census(self, name: str) -> bool:
        """Whether the first rows already show that they are not enough to go by."""
        profile = self.profile(name)
        if profile.style is Style.TEXT or name in self.counted:
            return False
        guess = self.spelling(name)
        if profile.style is Style.DATE:
            return bool(profile.date_marks) and not guess.date_order
        is_ambiguous = any(mark in guess.doubtful_marks for mark in profile.ambiguous)
        is_open = is_ambiguous or name in self._lacks_proof or profile.has_accounting_dash
        return is_open or profile.strays > 0 or profile.style is Style.MISSING

    def needs_witnesses(self, name: str) -> bool:
        """Whether only the whole of the other columns can tell how to read it."""
        self.spelling(name)
        return name in self._lacks_proof

    def spelling(self, name: str, *, at_a_guess: bool = False) -> Spelling:
        """`at_a_guess` trusts the first rows as if they were all."""
        profile, is_final = self.profile(name), at_a_guess or name in self.counted
        self._lacks_proof.discard(name)
        spelling = replace(self.plain, style=profile.style, is_final=is_final)
        spelling = self._with_label_markers(spelling, name)
        if profile.style is Style.DATE:
            return self._for_dates(spelling, name)
        if profile.style is Style.CLOCK:
            return _noted(spelling, name, "as hours:minutes, and counts in days")
        # A column of labels may yet be asked for as numbers, by a model that was trained so.
        if profile.style is Style.TEXT and self.in_use.get(name, Kind.LABEL) is Kind.LABEL:
            return spelling
        spelling = self._with_decimal_mark(self._with_unit(spelling, name), name)
        if profile.accounting and profile.has_accounting_dash:
            how = "with '-' as 0, as in Excel's Accounting format"
            spelling = _noted(spelling, name, how, changes_fit=True)
        return replace(spelling, accounting=profile.accounting, plain_marker=profile.plain_marker)

    def _with_label_markers(self, spelling: Spelling, name: str) -> Spelling:
        """In a table for prediction, a marker is a label if the model has it as one."""
        if self.takes_all_as_true:
            return spelling
        markers = self.profile(name).label_markers
        if self._hint.predicting:
            markers = Profile.label_markers - set(self._hint.about("labels", name).split())
        elif self.profile(name).has_na and "NA" not in markers | spelling.markers:
            how = f"with 'NA' as a place; {option('missing', 'NA')} makes it a missing value"
            spelling = _noted(spelling, name, how, changes_fit=True)
        return replace(spelling, label_markers=markers)

    def _with_unit(self, spelling: Spelling, name: str) -> Spelling:
        unit = self.profile(name).unit
        if unit or spelling.style is Style.TEXT:
            # Cells in another unit than the model's are then refused like any other stray.
            unexpected = self._hint.predicting and unit in _MULTIPLIERS
            unit = self._hint.about("unit", name) or ("" if unexpected else unit)
        if not unit:
            return spelling
        how = f"without its {quoted(unit)}, so that 12 {unit} is 12"
        return _noted(replace(spelling, unit=unit), name, how)

    def _with_decimal_mark(self, spelling: Spelling, name: str) -> Spelling:
        own = self.profile(name)
        if mark := self._options.decimal:
            other = other_mark(mark)
            both = bool(own.proofs[other]) and not own.ambiguous[other]
            doubtful = other if both and not spelling.is_final else ""
            return replace(spelling, decimal=mark, takes_both_marks=both, doubtful_marks=doubtful)
        mark, is_firm, witness = decimal_mark(own, partial(self._witnesses, name), self._separator)
        if own.ambiguous and not is_firm:
            self._lacks_proof.add(name)
        if not mark:
            return self._without_proof(spelling, name, is_disputed=bool(witness))
        if witness and mark == "," and own.ambiguous:
            how = f"like column {quoted(witness)}, so that 1.125 is 1125 and 1,125 is 1.125"
            spelling = _noted(spelling, name, how, changes_fit=not is_firm)
        if spelling.is_final:
            doubtful = other_mark(mark) if may_mix_marks(own, mark) else ""
        elif is_firm:
            doubtful = "" if own.shows_thousands else other_mark(mark)
        else:
            doubtful = ".,"
        return replace(spelling, decimal=mark, doubtful_marks=doubtful)

    def _without_proof(self, spelling: Spelling, name: str, is_disputed: bool) -> Spelling:
        """Follow the training table; or else a point is a decimal point, unless that is unusual."""
        hinted = self._hinted("decimal")
        if hinted and not is_disputed and spelling.is_final:
            if hinted == "," and self.profile(name).ambiguous:
                spelling = _noted_as_trained(spelling, name, "decimal", hinted)
            return replace(spelling, decimal=hinted)
        is_unusual = is_disputed or hinted == "," or self._separator == ";"
        return replace(spelling, doubtful_marks=".," if is_unusual else ",")

    def _for_dates(self, spelling: Spelling, name: str) -> Spelling:
        own, asked = self.profile(name), self._options.date_order
        if own.short_years:
            how = "with two-digit years taken as 1970 to 2069"
            spelling = _noted(spelling, name, how, changes_fit=True)
        if asked and (asked != "ymd" or own.short_dates):
            return replace(spelling, date_order=asked)
        order, is_firm, witness = date_order(own, partial(self._witnesses, name))
        if own.ambiguous and not is_firm:
            self._lacks_proof.add(name)
        if not spelling.is_final:
            return replace(spelling, date_order=order if is_firm and not own.short_dates else "")
        hinted = self._hinted("date_order")
        if not order and not witness and hinted and (hinted != "ymd" or own.short_dates):
            order, spelling = hinted, _noted_as_trained(spelling, name, "date_order", hinted)
        elif not order and not witness and not is_firm and own.date_marks == {"."}:
            order = "dmy"
        return replace(spelling, date_order=order)

    def _hinted(self, topic: str) -> str:
        hinted = self._hint.conventions.get(topic, "")
        return hinted if hinted in CHOICES[topic] else ""

    def _witnesses(self, but: str) -> Iterator[Witness]:
        for name in dict.fromkeys([*self.in_use, *self._names]):
            if name != but:
                yield Witness(name, self.profile(name), name in self.in_use)

    def conventions(self, names: Collection[str]) -> dict[str, str]:
        """How these columns are read, for the tables that a model of them is to predict."""
        found = {}
        for name in names:
            profile, spelling = self.profile(name), self.spelling(name, at_a_guess=True)
            if spelling.unit:
                found[f"unit:{name}"] = spelling.unit
            if profile.date_marks and spelling.date_order:
                found.setdefault("date_order", spelling.date_order)
            elif profile.style is Style.NUMBER and (profile.proofs or profile.ambiguous):
                found.setdefault("decimal", spelling.decimal)
        if names and "decimal" not in found:
            anyones = partial(self._witnesses, "")
            found["decimal"] = decimal_mark(Profile(Style.NUMBER), anyones, self._separator).choice
        found["decimal"] = self._options.decimal or found.get("decimal", "")
        if self._missing:
            found["missing"] = json.dumps(
                [m if isinstance(m, str) else float(m) for m in self._missing]
            )
        return {topic: choice for topic, choice in found.items() if choice}


def markers_and_codes(missing: Iterable[str | float]) -> tuple[frozenset[str], frozenset[float]]:
    """A code such as -999 is missing among labels too, and however it is spelled among numbers."""
    markers, codes = set(), set[float]()
    for given in missing:
        if given == NOTHING_ELSE:
            continue
        text = given.strip(PADDING) if isinstance(given, str) else number_label(float(given))
        markers.add(text)
        with suppress(ValueError):
            code = float(re.sub(r",(?=[0-9]{1,2}$)", ".", text))
            codes |= {code, float(np.float32(code)) if abs(code) < 1e38 else code}
    return frozenset(markers), frozenset(codes)


def _noted(spelling: Spelling, name: str, how: str, changes_fit: bool = False) -> Spelling:
    note = Note(f"Column {quoted(name)} was read {how}.", "change" if changes_fit else "remark")
    return replace(spelling, notes=(*spelling.notes, note))


def _noted_as_trained(spelling: Spelling, name: str, topic: str, choice: str) -> Spelling:
    how = f"like the training data, with {option(topic, choice)}"
    return _noted(spelling, name, f"{how}; by itself it could be read in two ways", True)
