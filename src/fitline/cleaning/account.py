"""Saying what each step changed, by column and line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fitline.cleaning.plan import Plan, dummy_name, merge_marks
from fitline.data.blocks import Block, Labels
from fitline.data.sources import Source
from fitline.design.cleaning import Marked, Screen, Tally
from fitline.text.errors import Note
from fitline.text.wording import count, listing, printable, quoted


@dataclass(frozen=True)
class Account:
    """The screen's tally, with the rows whose label was respelled or whose code has no name."""

    tally: Tally
    respelled: Mapping[str, Marked]
    unnamed: Mapping[str, Marked]

    def __add__(self, later: Account) -> Account:
        return Account(
            self.tally + later.tally,
            merge_marks(self.respelled, later.respelled),
            merge_marks(self.unnamed, later.unnamed),
        )


def screened(screen: Screen, block: Block) -> tuple[Block, Account]:
    respelled, unnamed = {}, {}
    for name, codes in screen.names.items():
        labels = block.labels(name)
        unnamed[name] = _marked(block, labels, [level not in codes for level in labels.levels])
    for name in screen.spellings:
        labels = block.labels(name)
        shown = (screen.names.get(name, {}).get(level, level) for level in labels.levels)
        changed = [screen.respelled(name, level) != level for level in shown]
        respelled[name] = _marked(block, labels, changed)
    kept, tally = screen.apply(block)
    return kept, Account(tally, respelled, unnamed)


def _marked(block: Block, labels: Labels, levels: list[bool]) -> Marked:
    return Marked.of(block, np.array([*levels, False])[labels.codes])


def notes_of(plan: Plan, account: Account, *, imputing: bool) -> Iterator[Note]:
    source, screen, tally = plan.dataset.source, plan.dataset.screen, account.tally
    yield from source.notes()
    yield from plan.notes
    for name, codes in screen.names.items():
        pairs = listing([f"{printable(code)} → {printable(text)}" for code, text in codes.items()])
        yield Note(f"Named the codes of {printable(name)}: {pairs}.")
        if (rows := account.unnamed[name]).total:
            yield Note(
                f"Kept a code of {printable(name)} that has no name in {_where(source, rows)}."
            )
    for name, rows in account.respelled.items():
        if rows.total:
            yield Note(f"Gave {printable(name)} its commonest spelling in {_where(source, rows)}.")
    for name in plan.names:
        if name in plan.gaps and name not in screen.fills:
            where = _where(source, plan.gaps[name])
            yield Note(
                f"Column {quoted(name)} stays empty in {where}.", "change" if imputing else "remark"
            )
    yield from plan.dataset.notes(tally)
    if screen.fences:
        outliers = count(tally.offered - tally.used, "row")
        yield Note(
            f"In all, {outliers} of {tally.offered:,} had an outlier; {tally.used:,} remain."
        )
    for name, levels in plan.dummies.items():
        made = listing([printable(dummy_name(name, level)) for level in levels[1:]])
        yield Note(f"Replaced {printable(name)} with {made}; all zero means {quoted(levels[0])}.")
    for name, (origin, span) in plan.scalings.items():
        shown, sign = printable(name), "+" if origin < 0 else "-"
        yield Note(f"Scaled {shown} to ({shown} {sign} {abs(origin):.12g}) / {span:.12g}.")


def _where(source: Source, rows: Marked) -> str:
    return f"{count(rows.total, 'row')}: {source.name_rows(rows.positions, rows.total)}"
