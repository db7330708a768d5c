"""Cross-products of encoded rows together with the levels found, so that one pass does both."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fitline.data.blocks import Block, Kind, Labels
from fitline.design.cleaning import Cleaning, label_counts
from fitline.design.encoder import Encoder, cell_shape, codes_among
from fitline.design.request import Levels
from fitline.numerics.moments import Moments, moments_of


@dataclass(frozen=True)
class Summary:
    """`moments` is laid out for `levels`; `declared` holds the columns' own level orders."""

    levels: Levels
    declared: Levels
    moments: Moments
    level_counts: Mapping[str, Counter[str]] = field(default_factory=dict)


def summarize(encoder: Encoder, block: Block, weights: str | None) -> Summary:
    labels = {name: encoder.labels(block, name, strict=True) for name in encoder.request.labelled}
    counts = {name: Counter(label_counts(column)) for name, column in labels.items()}
    for name, chosen in encoder.chosen_levels.items():
        counts[name] = Counter({x: counts[name][x] for x in chosen if x in counts[name]})
    levels = {name: tuple(sorted(own)) for name, own in counts.items()}
    if levels:
        encoder.request.check_width(levels)
    declared = {name: tuple(column.levels) for name, column in labels.items() if column.declared}
    if computed := {name: labels[name] for name in encoder.request.computed}:
        block = Block({**block.columns, **computed}, block.positions)
    return Summary(levels, declared, moments_of(encoder.encode(block, levels, weights)), counts)


def merge_summaries(encoder: Encoder, left: Summary, right: Summary) -> Summary:
    levels = left.levels
    if levels != right.levels:
        levels = {name: tuple(sorted({*levels[name], *right.levels[name]})) for name in levels}
        encoder.request.check_width(levels)
    declared = {
        name: tuple(dict.fromkeys(left.declared.get(name, ()) + right.declared.get(name, ())))
        for name in {**left.declared, **right.declared}
    }
    moments = moments_among(encoder, left, levels) + moments_among(encoder, right, levels)
    counts = {name: own + right.level_counts[name] for name, own in left.level_counts.items()}
    return Summary(levels, declared, moments, counts)


def moments_among(encoder: Encoder, summary: Summary, levels: Levels) -> Moments:
    """The summary's moments in the layout of `levels`, which include all of its own."""
    if summary.levels == levels or not encoder.slots.sparse:
        return summary.moments
    moved = {
        name: codes_among(Labels(np.arange(len(own)), own), levels[name])
        for name, own in summary.levels.items()
    }
    places, start = [], 0
    for slot in encoder.slots.sparse:
        cells, stride = np.array([start]), 1
        for (category, _), size in zip(slot.part.coding, cell_shape(slot, levels), strict=True):
            cells = (moved[category.column][:, None] * stride + cells).ravel()
            stride *= size
        places.append(cells)
        start += stride
    return summary.moments.spread_out(np.concatenate(places), start)


def ordered_levels(summary: Summary, kinds: Mapping[str, Kind], cleaning: Cleaning) -> Levels:
    """The levels in their final order: their own, by value, by the calendar, or else sorted."""
    ordered = {}
    for name, levels in summary.levels.items():
        if name in summary.declared:
            places = {level: place for place, level in enumerate(summary.declared[name])}
            levels = tuple(sorted(levels, key=lambda level: places.get(level, len(places))))
        elif kinds.get(name) != Kind.LABEL:
            levels = tuple(sorted(levels, key=numeric_order))
        else:
            levels = cleaning.by_calendar(name, levels)
        ordered[name] = cleaning.gaps_last(name, levels)
    return ordered


def numeric_order(level: str) -> tuple[float, str]:
    try:
        value = float(level)
    except ValueError:
        return np.inf, level
    return np.inf if np.isnan(value) else value, level
