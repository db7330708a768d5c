"""How the rows of the working matrix change with one numeric column."""

from __future__ import annotations

from typing import Any

import numpy as np

from fitline.data.blocks import Block
from fitline.design.design import Design
from fitline.design.encoder import cell_of, codes_among
from fitline.design.tracing import SymbolicEvaluation
from fitline.numerics.dual import Dual, derivative_of
from fitline.numerics.types import Floats


def derivative_rows(design: Design, block: Block, column: str) -> Any:
    """The derivative of `design.matrix(block)`, with that of the offset as a last column.

    It is exact and sparse, and not finite where it is undefined.
    """
    from scipy.sparse import coo_array

    encoder, levels, size = design.encoder, design.levels, len(block)
    moving: dict[str, Any] = {**block.columns, column: Dual.variable(block.numbers(column))}
    evaluation = SymbolicEvaluation(Block(moving, block.positions), encoder.learned)
    scales = dict(zip(encoder.slots.dense, encoder.origin.scales(), strict=False))
    entries: list[Floats] = [np.zeros(size)]
    places = [np.zeros(size, dtype=np.intp)]
    for slot, start in encoder.starts(levels).items():
        with np.errstate(all="ignore"):
            values = evaluation.slot(slot)
            if not isinstance(values, Dual):
                continue
            entries.append(derivative_of(values) * scales.get(slot, 1))
        names = [category.column for category, _ in slot.part.coding]
        codes = (codes_among(design.labels(block, name), levels[name]) for name in names)
        places.append(np.full(size, start) + cell_of(slot, levels, codes))
    with np.errstate(all="ignore"):
        for offset in design.request.offsets:
            entries.append(derivative_of(evaluation.variable(offset)))
            places.append(np.full(size, design.width))
    at = np.tile(np.arange(size), len(places)), np.concatenate(places)
    in_layout = coo_array((np.concatenate(entries), at), shape=(size, design.width + 1))
    return in_layout.tocsr()[:, [*design.columns, design.width]]
