"""Recognising a response that is only ever 0 or 1, whose predictions are probabilities."""

from __future__ import annotations

import math
from collections.abc import Mapping

from fitline.design.design import Design
from fitline.design.formula.syntax import Name
from fitline.model.state import Extent
from fitline.problem.goodness import Goodness


def is_yes_no(design: Design, goodness: Goodness, extents: Mapping[str, Extent]) -> bool:
    """From what every saved model holds: between 0 and 1, only those two equal their squares."""
    response = design.request.response
    if isinstance(response, Name):
        extent = extents[response.name]
        if (extent.low, extent.high) != (0, 1):
            return False
    elif design.inverse is not None or goodness.constant_response:
        return False
    root_weight = math.sqrt(goodness.total_weight)
    size, deviation = goodness.uncentered / root_weight, goodness.centered / root_weight
    if not deviation < size < 1:
        return False
    return math.isclose(math.sqrt(size**2 - deviation**2), size**2, rel_tol=1e-7)
