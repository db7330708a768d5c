"""What a transform must say. It is a `Function` if it gives one column, and otherwise a `Basis`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fitline.design.formula.syntax import Call, Node, function_of
from fitline.design.samples import merge_spreads, spread_of
from fitline.numerics.merging import widest
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError

Constants: TypeAlias = Mapping[str, Any]
"""What one call learned. It is saved as it is, so it holds only what JSON can."""
Step: TypeAlias = Callable[[Any], Any]


class Pass(NamedTuple):
    """A question to all the training rows, about the values of a call's first argument."""

    summarize: Callable[[Floats], Any]
    merge: Callable[[Any, Any], Any]


Learning: TypeAlias = Generator[Pass, Any, Constants]
RANGE = Pass(
    lambda values: (float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))), widest
)
SPREAD = Pass(spread_of, merge_spreads)


@dataclass(frozen=True)
class BasisColumn:
    """One of the columns that a `Basis` makes of its first argument.

    Attributes
    ----------
    key
        What its constants are kept under: as a rule, the spelling of the call. Calls that give
        the same key share their columns, and the widest of them learns for all.
    number
        Its place among the columns, from 1.
    degree
        Its degree, if it is a polynomial in the argument.
    """

    key: str
    number: int
    call: Call = field(compare=False)
    degree: int | None = None

    @property
    def argument(self) -> Node:
        return self.call.arguments[0]


Variable: TypeAlias = Node | BasisColumn


class Transform(ABC):
    """Makes columns of a call's first argument.

    The calculators run `apply` and the inverse on traced values, so these may use operators and
    the NumPy functions in `tape.OPERATIONS`, and must not look at the values.

    Attributes
    ----------
    learns
        Whether it has `learn` and `definition`. If not, its constants are empty.
    fixed_span
        Whether its columns and an intercept span the same space whatever is learned. The folds of
        a cross-validation can then often share one pass.
    takes_date
        Whether its argument must be a date.
    drops_units
        Whether its columns are the same whatever the units of its argument.
    """

    learns = False
    fixed_span = False
    takes_date = False
    drops_units = False

    @abstractmethod
    def apply(self, values: Any, constants: Constants) -> Any: ...

    def reads_rows(self, call: Call) -> bool:
        """Whether what it learns depends on the rows, and not on the call alone."""
        return self.learns

    def learn(self, call: Call, sample: Floats) -> Learning:
        """Yield each `Pass` that is needed, receive its result, and return the constants.

        Yielding lets all the calls of a formula share their passes over the table. `sample` holds
        some finite values of the argument.
        """
        raise NotImplementedError

    def definition(self, variable: Any, constants: Constants) -> str:
        """What a learned column stands for, as arithmetic to print under the equation."""
        raise NotImplementedError


class Function(Transform):
    """One column, which may stand anywhere in arithmetic, and in the response.

    It is `curved` unless it only shifts and scales. `remedy` is for rows where it is undefined.
    """

    curved = True
    remedy = "Correct or remove those rows, or choose a transform that is defined for them."

    def operands(self, call: Call) -> tuple[Node, ...]:
        """The arguments that are arithmetic. If there are several, `apply` gets a list."""
        return call.arguments[:1]

    def check(self, call: Call, term: str) -> None:
        """Refuse a call with the wrong arguments; `term` is the quoted term that holds it."""
        if len(call.arguments) != 1 or call.keywords:
            raise FitlineError(f"In {term}, {function_of(call)}() takes exactly one argument.")

    def inverse(self, constants: Constants) -> Step | None:
        """The way back, if the function is monotone."""
        return None


class Grouping(Function):
    """A category where it stands as a predictor, and the number of its level inside arithmetic.

    `apply` numbers the levels from `first`, and gives NaN for a value that has none.
    """

    first = 1
    drops_units = True

    @abstractmethod
    def levels(self, constants: Constants) -> tuple[str, ...]: ...


class Basis(Transform):
    """Several columns, which stand only as a predictor. `apply` returns a list of them.

    If it is `defined_as_a_whole`, one `definition` serves for all its columns.
    """

    learns = True
    defined_as_a_whole = False

    @abstractmethod
    def columns(self, call: Call) -> Mapping[str, Variable]:
        """Refuse a call with the wrong arguments, or give its columns by their names.

        A column that needs nothing learned may be given as an expression.
        """
