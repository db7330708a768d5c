"""The levels of a block's rows: a column's own, or computed, as in `month(d)` or `C(year(d))`."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.expressions import constants_of, values_of
from fitline.design.formula.syntax import Call, Node
from fitline.design.transforms import transform_of
from fitline.design.transforms.base import Constants, Grouping


def computed_labels(
    node: Node, block: Block, learned: Mapping[str, Constants], *, strict: bool
) -> Labels:
    """A level for each value of an expression, and none where it is undefined."""
    values = values_of(node, block, learned, strict=strict)
    transform, defined = transform_of(node), np.isfinite(values)
    if isinstance(node, Call) and isinstance(transform, Grouping):
        codes = np.where(defined, values - transform.first, -1).astype(np.int32)
        return Labels(codes, transform.levels(constants_of(node, learned)), declared=True)
    return Block({"": np.where(defined, values, np.nan)}, block.positions).labels("")


def number_of_level(node: Node, level: str, learned: Mapping[str, Constants]) -> float:
    """The value that an expression has in the rows of one of its levels."""
    transform = transform_of(node)
    if isinstance(node, Call) and isinstance(transform, Grouping):
        return transform.first + transform.levels(constants_of(node, learned)).index(level)
    return float(level)
