"""From a table to every group's model: together where that is accurate, and else one by one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitline.data.blocks import Kind
from fitline.data.groups import Groups
from fitline.data.sources import Source
from fitline.data.sources.held import AsRead
from fitline.design.cleaning import Cleaning
from fitline.design.design import Design
from fitline.design.formula.parser import parse
from fitline.design.formula.syntax import column_names
from fitline.grouped.batch import GroupBatch
from fitline.grouped.keys import Keys
from fitline.grouped.models import GroupModels
from fitline.grouped.own_fits import columns_read, own_fits
from fitline.grouped.survey import GroupSurvey
from fitline.model.binding import code_names, resolved
from fitline.model.learned_cleaning import check_letter_case, learn_cleaning
from fitline.model.options import FitOptions
from fitline.model.study import Study
from fitline.numerics.types import Integers
from fitline.problem.dataset import Dataset
from fitline.problem.group_solving import GroupSolutions
from fitline.problem.shared_design import shared_design
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted


def fit_groups(
    formula: str, source: Source, by: Sequence[str], options: FitOptions, pandas: bool
) -> tuple[GroupModels, Integers]:
    """The models, and the position of one row of each group."""
    names = list(dict.fromkeys(map(source.column, by)))
    study = _study(formula, source, names, options, pandas)
    cleaning, design = study.binding.cleaning, _design_for_all(study)
    by_cleaning = _key_cleaning(source, names, options)
    if source.in_memory and _has_many_groups(source, by_cleaning):
        source.lengthen_blocks()
    survey = GroupSurvey.of(source, by_cleaning, cleaning, design)
    ungrouped = Dataset(source, by_cleaning).notes(survey.ungrouped)
    if not survey.ungrouped.used:
        causes = [note.text for note in ungrouped] or ["The table has no rows."]
        raise FitlineError(" ".join(["There is no group to fit.", *causes]))
    keys, order = _keys(source, by_cleaning, survey, options)
    survey = survey.reordered(order)

    as_read = AsRead(
        kinds={name: source.kinds[name] for name in columns_read(study)},
        row_noun=source.row_noun,
        conventions=source.conventions(),
        notes=[*source.notes(), *study.binding.notes],
    )
    batch = None if design is None else _batch(study, as_read, design, survey)
    rest = np.delete(np.arange(len(keys)), [] if batch is None else batch.members)
    found = own_fits(study, as_read, keys, rest, survey.accounts.offered)
    reasons = {group: own for group, own in found.items() if isinstance(own, str)}
    if len(reasons) == len(keys):
        raise FitlineError(f"No group can be fitted. For {keys.name(0)}: {reasons[0]}")
    states = {group: own for group, own in found.items() if not isinstance(own, str)}
    notes = [*as_read.notes, *ungrouped]
    models = GroupModels(keys, survey.accounts.offered, batch, states, reasons, notes)
    return models, survey.accounts.member


def _study(formula: str, source: Source, by: list[str], options: FitOptions, pandas: bool) -> Study:
    """Bound to the whole table, so that a dot means the same columns in every group."""
    parsed = parse(formula)
    _refuse_shared(by, column_names(*resolved(parsed, source)))
    if parsed.absorbed is not None:
        _refuse_shared(by, column_names(parsed.absorbed))
    if not options.undecided:
        options.check_splits_are_used()
    whole = replace(options, drop=(*options.drop, *by), test_size=None)
    study = replace(Study.of(formula, source, whole, pandas, absorbs=True), options=options)
    _refuse_shared(by, list(columns_read(study)))
    return study


def _refuse_shared(by: list[str], used: list[str]) -> None:
    if shared := [quoted(name) for name in by if name in used]:
        raise FitlineError(
            f"Each group has a single value of {listing(shared)}, so its fit cannot use that. "
            "Take it out of the formula and the other options, or out of by."
        )


def _design_for_all(study: Study) -> Design | None:
    """None where a group must learn from its own rows, or needs more of them than their sums."""
    options, cleaning = study.options, study.binding.cleaning
    # Any other option rules the batch out, and so will one that is added later.
    harmless = ("weights", "level", "drop", "labels", "label_case", "seed", "degree", "reading")
    plain = FitOptions(**{name: getattr(options, name) for name in harmless})
    merges_labels = options.label_case == "merge" and Kind.LABEL in cleaning.wanted.values()
    if options != plain or options.undecided or merges_labels or study.binding.request.absorbed:
        return None
    try:
        design = shared_design(study.binding.request, Dataset(study.source, cleaning))
        if design is not None:
            check_letter_case(design.column_levels, options)
    except FitlineError:
        # What the whole table cannot do, such as name all its levels, each group still may.
        return None
    return design


def _key_cleaning(source: Source, by: list[str], options: FitOptions) -> Cleaning:
    wanted = {name: Kind.LABEL if source.kinds[name] is Kind.LABEL else Kind.CODE for name in by}
    names = {name: own for name, own in code_names(source, options.labels).items() if name in by}
    dataset = Dataset(source, Cleaning(wanted, names=names))
    return learn_cleaning(dataset, FitOptions(label_case=options.label_case), [], []).cleaning


def _has_many_groups(source: Source, by: Cleaning) -> bool:
    sample = by.apply(source.sample(by.wanted))[0]
    return 2 * Groups.of(list(sample.columns.values())).size > len(sample)


def _keys(
    source: Source, by: Cleaning, survey: GroupSurvey, options: FitOptions
) -> tuple[Keys, Integers]:
    kinds = {name: Kind.LABEL if name in by.names else source.kinds[name] for name in by.wanted}
    texts = [name for name, kind in by.wanted.items() if kind is Kind.LABEL]
    keys, order = Keys.in_order(by, survey.keys, kinds, survey.declared)
    check_letter_case({name: keys.labels[name].levels for name in texts}, options)
    return keys, order


def _batch(study: Study, as_read: AsRead, design: Design, survey: GroupSurvey) -> GroupBatch | None:
    assert survey.sums is not None
    solutions = GroupSolutions.of(design, survey.sums)
    is_clear = solutions.accurate & (survey.accounts.refused == 0)
    members = np.flatnonzero(is_clear & survey.histories.suffice(len(is_clear)))
    time = study.binding.cleaning.time
    if not len(members):
        return None
    return GroupBatch(
        formula=study.formula,
        options=FitOptions(level=study.options.level, degree=study.options.degree),
        pandas=study.pandas,
        as_read=as_read,
        design=design,
        cleaning=study.binding.cleaning,
        sums=survey.sums,
        solutions=solutions,
        members=members,
        time_axes={} if time is None else survey.histories.axes(time, members),
        events=survey.accounts.events,
        marked=survey.marked[:, :2],
        ids=study.source.row_ids(survey.marked[:, 2]) if len(survey.marked) else [],
    )
