"""The functions that a formula may call. A new one is a file here and a line in `TRANSFORMS`."""

from __future__ import annotations

from fitline.design.formula.syntax import Call, Node, function_of
from fitline.design.transforms.base import Basis, Transform
from fitline.design.transforms.calendar import CALENDAR
from fitline.design.transforms.curves import CURVE, RAMP
from fitline.design.transforms.cut import Cut
from fitline.design.transforms.elementwise import ELEMENTWISE
from fitline.design.transforms.poly import Poly
from fitline.design.transforms.splines import Spline
from fitline.design.transforms.standardize import Standardize

TRANSFORMS: dict[str, Transform] = {
    **ELEMENTWISE,
    "center": Standardize(scales=False),
    "scale": Standardize(scales=True),
    "poly": Poly(),
    "ns": Spline(natural=True),
    "bs": Spline(natural=False),
    "cut": Cut(),
    "curve": CURVE,
    "ramp": RAMP,
    **CALENDAR,
}


def transform_for(call: Call) -> Transform:
    """The transform behind a call that has been checked."""
    return TRANSFORMS[str(function_of(call))]


def transform_of(node: Node) -> Transform | None:
    """The transform that a node calls, if it calls one."""
    return TRANSFORMS.get(function_of(node) or "")


def has_many_columns(node: Node) -> bool:
    """Whether a node calls a transform that can give several columns."""
    return isinstance(transform_of(node), Basis)
