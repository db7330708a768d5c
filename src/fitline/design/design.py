"""A learned design: its coefficients' names, and their link to the working matrix."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.coding import Part
from fitline.design.encoder import Encoder, Evaluation, cell_of
from fitline.design.expansion import ONE, Cell, Coefficient, Combination, ReportedColumns
from fitline.design.factors import Category, Numeric, ordered_powers
from fitline.design.formula.syntax import Node, label
from fitline.design.learned import Learned
from fitline.design.polynomials import as_float
from fitline.design.request import INTERCEPT, Levels, Request
from fitline.design.response import Inverse, inverse_of, what_is_predicted
from fitline.design.slots import Slot, Slots
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.types import Floats, Integers
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, quoted

__all__ = ["ONE", "Coefficient", "Design"]


@dataclass(frozen=True)
class Design:
    """The model is fitted on well-conditioned working columns and reported on the formula's own.

    Both span the same space. `expansion` writes each working column in the reported ones, exactly.
    Beside absorbed effects, that holds but for a constant, which they take up.
    """

    encoder: Encoder
    levels: Levels

    @classmethod
    def from_saved(cls, request: Request, saved: Mapping[str, Any]) -> Design:
        levels = {name: tuple(own) for name, own in saved["levels"].items()}
        request.check_width(levels)
        scale = None if saved["scale"] is None else np.array(saved["scale"], dtype=np.float64)
        origin = Origin(np.array(saved["shift"], dtype=np.float64), scale)
        learned = Learned.from_saved(saved["learned"])
        return cls(Encoder(request, Slots(request), learned, origin), levels)

    def to_saved(self) -> dict[str, Any]:
        return {
            "levels": dict(self.levels),
            "learned": self.learned.to_saved(),
            "shift": self.encoder.origin.shift,
            "scale": self.encoder.origin.scale,
        }

    @property
    def request(self) -> Request:
        return self.encoder.request

    @property
    def width(self) -> int:
        """The number of columns in the encoder's layout."""
        return self.encoder.response_column + 1 + sum(self.encoder.cell_counts(self.levels))

    @property
    def response_shift(self) -> float:
        return float(self.encoder.origin.shift[-1])

    @property
    def response_scale(self) -> float:
        """What the shifted response is multiplied by, so that its squares cannot overflow."""
        return float(self.encoder.origin.scales()[-1])

    @property
    def learned(self) -> Learned:
        return self.encoder.learned

    @property
    def spans_constant(self) -> bool:
        """Whether there is an intercept, or a category or effects that stand in for one."""
        return self.encoder.slots.has_constant

    def new_rows(self, block: Block) -> Rows:
        """Rows to predict. They need no response, and an undefined term is NaN."""
        with np.errstate(all="ignore"):
            return self.encoder.encode(block, self.levels, training=False)

    def matrix(self, block: Block) -> Floats:
        """A few new rows as a dense matrix, with a working column for each coefficient."""
        with np.errstate(all="ignore"):
            tiles = [tile.dense()[self.columns] for tile in self.new_rows(block).tiles()]
        return np.hstack(tiles).T

    def times(self, rows: Rows | Floats, columns: Floats) -> Floats:
        """Encoded rows, or rows as `matrix` gives them, times some columns in the layout."""
        return rows.times(columns) if isinstance(rows, Rows) else rows @ columns[self.columns]

    @property
    def inverse(self) -> Inverse | None:
        """The way back from the scale that was fitted to the response's own, if there is one."""
        return inverse_of(self.request.response, self.learned)

    @property
    def way_back(self) -> Inverse:
        """The `inverse` or, where there is none, one that leaves the response as it was fitted."""
        return self.inverse or Inverse(label(self.request.response), [], curved=False)

    def what_is_predicted(self, quantile: float | None, *, mean: bool = False) -> str | None:
        return what_is_predicted(
            self.request.response, self.learned, quantile, as_mean=mean or self.request.shrunk
        )

    def with_learned(self, **changes: Any) -> Design:
        learned = replace(self.learned, **changes)
        return replace(self, encoder=replace(self.encoder, learned=learned))

    def response(self, block: Block) -> Floats:
        """The response on the scale that is fitted."""
        return Evaluation(block, self.encoder.learned).variable(self.request.response)

    def target(self, block: Block) -> Floats:
        """What the terms are fitted to: the response on that scale, less any offset."""
        return Evaluation(block, self.encoder.learned).variable(self.request.target)

    def offset(self, block: Block) -> Floats | float:
        """What a prediction adds to the terms; NaN or infinite where it is undefined."""
        evaluation = Evaluation(block, self.encoder.learned, strict=False)
        with np.errstate(all="ignore"):
            return sum(map(evaluation.variable, self.request.offsets), start=0.0)

    def labels(self, block: Block, name: str) -> Labels:
        """Each row's label for one name in `levels`, whether it is a column or is computed."""
        return self.encoder.labels(block, name)

    @cached_property
    def column_levels(self) -> Levels:
        """`levels` without the computed categories: those of the table's own columns."""
        return {n: own for n, own in self.levels.items() if n not in self.request.computed}

    def factor_columns(self, node: Node, block: Block) -> list[Floats]:
        """The columns of one numeric factor, with NaN or infinity where they are undefined."""
        factor = self.request.factors[node]
        assert isinstance(factor, Numeric)
        evaluation = Evaluation(block, self.encoder.learned, strict=False)
        with np.errstate(all="ignore"):
            return [
                np.prod([evaluation.variable(v) ** k for v, k in ordered_powers(monomial)], axis=0)
                for _, monomial in factor.columns
            ]

    def as_reported(self) -> Design:
        """The same design, but encoding the formula's own columns in place of the working ones."""
        encoder = self.encoder
        learned = encoder.learned.with_plain_powers()
        origin = Origin(np.zeros_like(encoder.origin.shift))
        return Design(replace(encoder, learned=learned, origin=origin), self.levels)

    @cached_property
    def baselines(self) -> dict[Category, int]:
        places = {}
        for category in self.request.categories:
            levels, wanted = self.levels[category.column], category.baseline
            if wanted is not None and wanted not in levels:
                raise FitlineError(
                    f"The baseline {quoted(wanted)} is not a level of {quoted(category.column)} "
                    f"in the rows fitted. Choose from {listing([quoted(x) for x in levels])}."
                )
            places[category] = 0 if wanted is None else levels.index(wanted)
        return places

    @cached_property
    def baseline_levels(self) -> dict[str, str]:
        """The baseline for each name in `levels`."""
        places = {category.column: place for category, place in self.baselines.items()}
        return {name: own[places.get(name, 0)] for name, own in self.levels.items()}

    @cached_property
    def coefficients(self) -> list[Coefficient]:
        slots = iter(self.encoder.slots.all)
        found = [
            coefficient
            for part in self.request.parts
            for coefficient in self._coefficients_of(part, [next(slots) for _ in part.monomials()])
        ]
        for name, uses in Counter(c.name for c in found).items():
            if uses > 1:
                raise FitlineError(
                    f"Two coefficients would both be named {quoted(name)}. Rename the column."
                )
        return found

    @cached_property
    def names(self) -> list[str]:
        return [coefficient.name for coefficient in self.coefficients]

    @cached_property
    def term_of(self) -> Integers:
        """Each coefficient's term, with -1 for the intercept."""
        return np.array([c.slot.part.term for c in self.coefficients], dtype=np.intp)

    @cached_property
    def columns(self) -> Integers:
        """Each coefficient's working column in the encoder's layout."""
        starts = self.encoder.starts(self.levels)
        places = [
            starts.get(slot, 0) + cell_of(slot, self.levels, cell)
            for _, slot, cell in self.coefficients
        ]
        return np.array(places, dtype=np.intp)

    @cached_property
    def solving_order(self) -> Integers:
        """The coefficients in an order in which `expansion` is triangular."""
        slots = self.encoder.slots
        order = slots.solving_order()
        if order == slots.all:
            return np.arange(len(self.coefficients))
        ranks = {slot: rank for rank, slot in enumerate(order)}
        return np.argsort([ranks[c.slot] for c in self.coefficients], kind="stable")

    @property
    def constant(self) -> Combination:
        """The column of ones in the reported columns; empty if they do not span it."""
        return self._reported.constant

    @property
    def expansion(self) -> list[Combination]:
        return self._reported.expansion

    def sum_coded(self, indices: Integers) -> Floats:
        return self._reported.sum_coded(indices)

    @cached_property
    def _reported(self) -> ReportedColumns:
        return ReportedColumns(self.encoder, self.levels, self.baselines, self.coefficients)

    def expanded(self, working: Floats, *, magnitudes: bool = False) -> Floats:
        """From working coefficients to reported ones, for each column of a matrix.

        With `magnitudes`, nothing cancels: the result bounds the terms that were summed.
        """
        reported = working.copy(order="K")
        for place, (indices, multiples) in self._mixed_rows.items():
            reported[place] = (np.abs(multiples) if magnitudes else multiples) @ working[indices]
        return reported

    @cached_property
    def transform(self) -> Any:
        """`expanded` as a sparse matrix."""
        from scipy.sparse import lil_array

        matrix = lil_array((len(self.names),) * 2)
        matrix.setdiag(1)
        for place, (indices, multiples) in self._mixed_rows.items():
            matrix[place, indices] = multiples
        return matrix.tocsc()

    @cached_property
    def _mixed_rows(self) -> dict[int, tuple[Integers, Floats]]:
        """`expansion` by rows, for the reported coefficients that differ from the working ones."""
        rows: dict[int, Combination] = defaultdict(dict)
        for index, column in enumerate(self.expansion):
            for place, multiple in column.items():
                rows[place][index] = multiple
        return {
            place: (np.array(list(row)), np.array([as_float(value) for value in row.values()]))
            for place, row in rows.items()
            if row != {place: ONE}
        }

    def _coefficients_of(self, part: Part, slots: list[Slot]) -> Iterator[Coefficient]:
        """Name a part's columns, the first factor varying fastest."""
        choices: list[list[tuple[str, int, Cell]]] = []
        stride, keeps_baseline = 1, dict(part.coding)
        for factor in part.factors:
            if isinstance(factor, Numeric):
                names = [name for name, _ in factor.columns]
                choices.append([(name, index * stride, ()) for index, name in enumerate(names)])
                stride *= len(factor.columns)
                continue
            full, baseline = keeps_baseline[factor], self.baselines[factor]
            choices.append(
                [
                    (f"{factor.label}[{'' if full else 'T.'}{level}]", 0, (place,))
                    for place, level in enumerate(self.levels[factor.column])
                    if full or place != baseline
                ]
            )
        if not choices:
            yield Coefficient(INTERCEPT, slots[0], ())
            return
        for backwards in product(*reversed(choices)):
            pieces, offsets, cells = zip(*reversed(backwards), strict=True)
            yield Coefficient(":".join(pieces), slots[sum(offsets)], sum(cells, ()))
