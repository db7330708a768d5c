"""Saying what each step changed, by column and line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fitline.cleaning.plan import Plan, dummy_name
from fitline.data.blocks import Block, Labels
from fitline.data.sources import Source
from fitline.design.cleaning import Cleaning, Marked, RowCounts
from fitline.numerics.merging import by_key
from fitline.text.errors import Note
from fitline.text.wording import count, listing, printable, quoted


@dataclass(frozen=True)
class Account:
    """The row counts, with the rows whose label was respelled or whose code has no name."""

    row_counts: RowCounts
    respelled: Mapping[str, Marked]
    unnamed: Mapping[str, Marked]

    def __add__(self, later: Account) -> Account:
        return Account(
            self.row_counts + later.row_counts,
            by_key(Marked.then)(self.respelled, later.respelled),
            by_key(Marked.then)(self.unnamed, later.unnamed),
        )


def cleaned(cleaning: Cleaning, block: Block) -> tuple[Block, Account]:
    respelled, unnamed = {}, {}
    for name, codes in cleaning.names.items():
        labels = block.labels(name)
        unnamed[name] = _marked(block, labels, [level not in codes for level in labels.levels])
    for name in cleaning.spellings:
        labels = block.labels(name)
        shown = (cleaning.names.get(name, {}).get(level, level) for level in labels.levels)
        changed = [cleaning.respelled(name, level) != level for level in shown]
        respelled[name] = _marked(block, labels, changed)
    kept, row_counts = cleaning.apply(block)
    return kept, Account(row_counts, respelled, unnamed)


def _marked(block: Block, labels: Labels, levels: list[bool]) -> Marked:
    return Marked.of(block, np.array([*levels, False])[labels.codes])


def notes_of(plan: Plan, account: Account, *, imputing: bool) -> Iterator[Note]:
    source, cleaning, row_counts = plan.dataset.source, plan.dataset.cleaning, account.row_counts
    yield from source.notes()
    yield from plan.notes
    for name, codes in cleaning.names.items():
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
        if name in plan.gaps and name not in cleaning.fills:
            where = _where(source, plan.gaps[name])
            yield Note(
                f"Column {quoted(name)} stays empty in {where}.", "change" if imputing else "remark"
            )
    yield from plan.dataset.notes(row_counts)
    if cleaning.fences:
        offered, used = row_counts.offered, row_counts.used
        outliers = count(offered - used, "row")
        yield Note(f"In all, {outliers} of {offered:,} had an outlier; {used:,} remain.")
    for name, levels in plan.dummies.items():
        made = listing([printable(dummy_name(name, level)) for level in levels[1:]])
        yield Note(f"Replaced {printable(name)} with {made}; all zero means {quoted(levels[0])}.")
    for name, (origin, span) in plan.scalings.items():
        shown, sign = printable(name), "+" if origin < 0 else "-"
        yield Note(f"Scaled {shown} to ({shown} {sign} {abs(origin):.12g}) / {span:.12g}.")


def _where(source: Source, rows: Marked) -> str:
    return f"{count(rows.total, 'row')}: {source.name_rows(rows.positions, rows.total)}"
