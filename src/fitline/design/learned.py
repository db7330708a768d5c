"""The numbers that a formula takes from its training rows, and their saved form."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fitline.data.blocks import Block
from fitline.design.factors import variable_key
from fitline.design.polynomials import Recurrence
from fitline.design.slots import Slot
from fitline.design.transforms.base import Constants, Variable
from fitline.numerics.types import Floats


@dataclass(frozen=True)
class Learned:
    """Everything is kept by the spelling of its call or variable.

    Attributes
    ----------
    constants
        What each call of a transform learned.
    shifted, unshifted
        The working basis of a variable in the slots where it may be shifted, and may not.
    response_range
        That of the response's column, where it decides how predictions are turned back.
    limits
        For some predictors, the bounds at which wilder values are held.
    """

    constants: Mapping[str, Constants] = field(default_factory=dict)
    shifted: Mapping[str, Recurrence] = field(default_factory=dict)
    unshifted: Mapping[str, Recurrence] = field(default_factory=dict)
    response_range: tuple[float, float] | None = None
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def within_limits(self, block: Block) -> Block:
        held = {}
        for name in self.limits.keys() & block.columns.keys():
            (low, high), values = self.limits[name], block.numbers(name)
            # Most columns need no copy. A traced one is no array.
            if not (isinstance(values, np.ndarray) and _lies_within(values, low, high)):
                held[name] = np.minimum(np.maximum(values, low), high)
        return Block({**block.columns, **held}, block.positions) if held else block

    def basis(self, variable: Variable, slot: Slot) -> Recurrence:
        bases = self.shifted if variable in slot.shiftable else self.unshifted
        return bases[variable_key(variable)]

    def with_plain_powers(self) -> Learned:
        """The same constants, with x, x², ... as every working basis."""
        return replace(
            self,
            shifted={key: Recurrence.plain(basis.degree) for key, basis in self.shifted.items()},
            unshifted={
                key: Recurrence.plain(basis.degree) for key, basis in self.unshifted.items()
            },
        )

    def to_saved(self) -> dict[str, Any]:
        return {
            "constants": {key: dict(constants) for key, constants in self.constants.items()},
            "shifted": {key: basis.to_saved() for key, basis in self.shifted.items()},
            "unshifted": {key: basis.to_saved() for key, basis in self.unshifted.items()},
        }

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Learned:
        return cls(
            {key: dict(constants) for key, constants in saved["constants"].items()},
            {key: Recurrence.from_saved(basis) for key, basis in saved["shifted"].items()},
            {key: Recurrence.from_saved(basis) for key, basis in saved["unshifted"].items()},
        )


def _lies_within(values: Floats, low: float, high: float) -> bool:
    return bool(low <= values.min(initial=high) and values.max(initial=low) <= high)
