"""Every group's model or reason, by its number, whichever route found it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.data.reading.cells import LABEL_MARKERS
from fitline.grouped.batch import GroupBatch
from fitline.grouped.keys import Keys
from fitline.grouped.prediction import predict_by_group
from fitline.model.prediction import Ask, Predicted
from fitline.model.state import State
from fitline.numerics.types import Integers, Mask
from fitline.text.errors import Note


@dataclass(frozen=True)
class GroupModels:
    """A group is a member of the `batch`, has a state of its `own`, or has one of the `reasons`.

    `offered` counts each group's rows. `table_notes` are those of reading the whole table.
    """

    keys: Keys
    offered: Integers
    batch: GroupBatch | None
    own: Mapping[int, State]
    reasons: Mapping[int, str]
    table_notes: Sequence[Note]
    _built: dict[int, State] = field(default_factory=dict)

    def state(self, group: int) -> State:
        if group in self.own:
            return self.own[group]
        if group not in self._built:
            assert self.batch is not None
            self._built[group] = self.batch.state(group, int(self.offered[group]))
        return self._built[group]

    @cached_property
    def fitted(self) -> Integers:
        return np.delete(np.arange(len(self.keys)), list(self.reasons))

    @cached_property
    def batched(self) -> Integers:
        return np.arange(0) if self.batch is None else self.batch.members

    @cached_property
    def is_batched(self) -> Mask:
        """For each group, and last for group -1."""
        mask = np.zeros(len(self.keys) + 1, dtype=bool)
        mask[self.batched] = True
        return mask

    @cached_property
    def first(self) -> State:
        """One model, for what all have in common. It has the batch's design, if there is one."""
        return self.state(int((self.batched if len(self.batched) else self.fitted)[0]))

    @property
    def wanted(self) -> Mapping[str, Kind]:
        return self.keys.cleaning.wanted

    @cached_property
    def hint(self) -> dict[str, str]:
        """A marker such as NA is a label in new rows if it was one in any group."""
        renamed = self.keys.cleaning.names
        markers = {
            f"labels:{name}": LABEL_MARKERS.intersection([*own.levels, *renamed.get(name, ())])
            for name, own in self.keys.labels.items()
        }
        for state in (self.first, *self.own.values()):
            for key, own in state.hint.items():
                if key.startswith("labels:"):
                    markers[key] = markers.get(key, frozenset()).union(own.split())
        return {key: " ".join(sorted(own)) for key, own in markers.items()}

    def predict_block(self, block: Block, ask: Ask) -> Predicted:
        return predict_by_group(self, block, ask)
