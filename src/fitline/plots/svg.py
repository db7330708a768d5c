"""A figure as SVG for a web page.

matplotlib's own SVG spends ninety bytes on a dot, repeats its ids from one figure to the next,
and keeps text as text only through a global setting.
"""

from __future__ import annotations

import html
import math
import re
from typing import Any

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.path import Path

from fitline.errors import FitlineError
from fitline.plots.lettering import width

_COMMANDS: dict[Any, str] = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
_ANCHORS = {"left": ("start", 0.0), "center": ("middle", 0.5), "right": ("end", 1.0)}


def inline_svg(figure: Figure, name: str, description: str) -> str:
    """Write one of fitline's plots as a compact `<svg>` element that fills its container's width.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
    name : str
        Starts every id, so give each plot of a page its own: letters, digits, `-` and `_`.
    description : str
        What a screen reader says for the plot.
    """
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise FitlineError("The name of an inline plot takes letters, digits, - and _.")
    wide, high = figure.get_size_inches() * 72
    renderer, dpi = _Renderer(name, wide, high), figure.dpi
    figure.dpi = 72
    try:
        figure.draw(renderer)
    finally:
        figure.dpi = dpi
    clips = "".join(f'<clipPath id="{id_}">{box}</clipPath>' for box, id_ in renderer.clips.items())
    return (
        f'<svg viewBox="0 0 {wide:.0f} {high:.0f}" role="img" '
        f'aria-label="{html.escape(description)}" stroke-linejoin="round">'
        f"{clips}{''.join(renderer.parts)}</svg>"
    )


class _Renderer(RendererBase):
    def __init__(self, name: str, wide: float, high: float) -> None:
        super().__init__()
        self._name, self._wide, self._high = name, wide, high
        self.parts: list[str] = []
        self.clips: dict[str, str] = {}

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self._wide, self._high

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        size = prop.get_size_in_points()
        return width(s, size), 0.97 * size, 0.21 * size

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        paint = _paint(gc, rgbFace)
        if paint != 'fill="none"' and (outline := _outline(path, transform, self._high)):
            self.parts.append(f'<path d="{outline}" {paint}{self._clip(gc)}/>')

    def draw_markers(
        self,
        gc: Any,
        marker_path: Any,
        marker_trans: Any,
        path: Any,
        trans: Any,
        rgbFace: Any = None,
    ) -> None:
        points = trans.transform(path.vertices) * (1, -1) + (0, self._high)
        points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            return
        id_ = f"{self._name}-m{len(self.parts)}"
        # The corners of an unpainted line carry the marks; its two ends are repeats, and bare.
        corners = _numbers(np.concatenate([points[:1], points, points[-1:]]))
        self.parts.append(
            f'<marker id="{id_}" overflow="visible" markerUnits="userSpaceOnUse">'
            f'<path d="{_outline(marker_path, marker_trans, 0, 2)}" {_paint(gc, rgbFace)}/>'
            f'</marker><polyline points="{corners}" fill="none" marker-mid="url(#{id_})"'
            f"{self._clip(gc)}/>"
        )

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        # The page's font is not the one measured, so text hangs from the end that must stay put.
        size = prop.get_size_in_points()
        anchor, share = _ANCHORS[mtext.get_horizontalalignment() if mtext else "left"]
        along = share * width(s, size)
        x, y = x + along * math.cos(math.radians(angle)), y - along * math.sin(math.radians(angle))
        turn = f' transform="rotate({-angle:g} {x:.1f} {y:.1f})"' if angle else ""
        self.parts.append(
            f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size:g}" text-anchor="{anchor}" '
            f'fill="{to_hex(gc.get_rgb())}"{turn}>{html.escape(s)}</text>'
        )

    def _clip(self, gc: Any) -> str:
        if (box := gc.get_clip_rectangle()) is None:
            return ""
        x, y, wide, high = box.bounds
        top = self._high - y - high
        shape = f'<rect x="{x:.1f}" y="{top:.1f}" width="{wide:.1f}" height="{high:.1f}"/>'
        id_ = self.clips.setdefault(shape, f"{self._name}-c{len(self.clips)}")
        return f' clip-path="url(#{id_})"'


def _outline(path: Any, transform: Any, top: float, digits: int = 1) -> str:
    pieces = []
    for points, code in path.iter_segments(transform, simplify=path.should_simplify):
        flipped = points.reshape(-1, 2) * (1, -1) + (0, top)
        pieces.append(_COMMANDS[code] + _numbers(flipped, digits) if code in _COMMANDS else "z")
    return "".join(pieces)


def _numbers(points: Any, digits: int = 1) -> str:
    return " ".join([f"{value:g}" for value in points.round(digits).ravel().tolist()])


def _paint(gc: Any, face: Any) -> str:
    paint, edge = 'fill="none"', gc.get_rgb()
    if face is not None:
        opacity = gc.get_alpha() if gc.get_forced_alpha() else [*face, 1][3]
        if opacity:
            paint = f'fill="{to_hex(face)}"' + f' fill-opacity="{opacity:.2g}"' * bool(opacity < 1)
    if not gc.get_linewidth() or not edge[3]:
        return paint
    paint += f' stroke="{to_hex(edge)}" stroke-width="{gc.get_linewidth():.2g}"'
    if edge[3] < 1:
        paint += f' stroke-opacity="{edge[3]:.2g}"'
    if (dashes := gc.get_dashes()[1]) is not None:
        paint += f' stroke-dasharray="{_numbers(np.array(dashes))}"'
    return paint
