"""The decimal mark and the date order: what a column's own cells leave open, the table settles."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from fitline.data.reading.cells import Style
from fitline.data.reading.profile import Profile
from fitline.data.reading.spelling import other_mark

_SEVERAL = 3


class Witness(NamedTuple):
    """Another column of the table."""

    name: str
    profile: Profile
    in_use: bool


Witnesses = Callable[[], Iterator[Witness]]
"""Gives the columns in use first. The others are looked at only if they are needed."""


class Ruling(NamedTuple):
    """`choice` is "" if nothing settles it.

    Unless `is_firm`, later rows of other columns could change it. `witness` lent it, if any did.
    """

    choice: str
    is_firm: bool = True
    witness: str = ""


def decimal_mark(own: Profile, witnesses: Witnesses, separator: str) -> Ruling:
    if own.proved:
        return Ruling(own.proved)
    usual = "," if separator == ";" else "."
    shown: dict[str, list[Witness]] = {".": [], ",": []}
    for witness in witnesses():
        if shown[usual] and not witness.in_use:
            break
        if witness.profile.style is Style.NUMBER and witness.profile.proved:
            shown[witness.profile.proved].append(witness)
    unusual = shown[other_mark(usual)]
    if shown[usual] and not any(witness.in_use for witness in unusual):
        return Ruling(usual, witness=shown[usual][0].name)
    # Lists such as "1,2" and versions such as 1.2 must not overrule the usual mark.
    for witness in unusual:
        is_heard = witness.in_use or separator not in (",", ";")
        if is_heard and _shows_fractions(witness.profile) and not shown[usual]:
            return Ruling(other_mark(usual), is_firm=False, witness=witness.name)
    return Ruling("", is_firm=False, witness=unusual[0].name if unusual else "")


def _shows_fractions(profile: Profile) -> bool:
    marked = profile.proofs.total() + profile.ambiguous.total()
    return not profile.strays and (marked >= _SEVERAL or 2 * marked >= profile.values)


def may_mix_marks(own: Profile, mark: str) -> bool:
    """Whether cells such as 6,294, beside others such as 6.29, fit in better as decimals."""
    other = other_mark(mark)
    if own.shows_thousands or own.proofs[mark] < _SEVERAL or not own.ambiguous[other]:
        return False
    proved_digits = own.leading_digits[mark, True] / own.proofs[mark]
    as_decimals = own.leading_digits[other, False] / own.ambiguous[other]
    return abs(as_decimals - proved_digits) < abs(as_decimals + 3 - proved_digits)


def date_order(own: Profile, witnesses: Witnesses) -> Ruling:
    if own.proofs["ymd"]:
        return Ruling("ymd")
    if _may_start_with_year(own):
        return Ruling("")
    if own.proved:
        return Ruling(own.proved)
    shown = {
        witness.profile.proved: witness.name
        for witness in witnesses()
        if witness.profile.style is Style.DATE and not _may_start_with_year(witness.profile)
    }
    orders = [order for order in ("dmy", "mdy") if order in shown]
    if len(orders) == 1:
        return Ruling(orders[0], is_firm=False, witness=shown[orders[0]])
    return Ruling("", is_firm=False, witness=shown[orders[0]] if orders else "")


def _may_start_with_year(profile: Profile) -> bool:
    """21.03.15 may be of 2021, unless the first number varies as days do and the last as years."""
    if not profile.short_dates or profile.proofs["mdy"]:
        return False
    firsts, lasts = map(set, zip(*profile.short_dates, strict=True))
    if min(lasts) == 0 or max(lasts) > 31:
        return False
    if profile.date_marks == {"-"} or lasts == {1}:
        return True
    # Few people write the year first with slashes, so they get the benefit of a tie.
    return len(firsts) + (profile.date_marks == {"/"}) <= len(lasts)
