"""Where panels go: on a new figure, laid out in one step, or on the user's own axes."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fitline.errors import FitlineError
from fitline.plots.lettering import SMALL, fitted, font, height
from fitline.plots.panel import GREY, Panel
from fitline.reading.names import match_name
from fitline.wording import count, listing, quoted

Where: TypeAlias = Axes | Sequence[Axes] | np.ndarray | None
LARGE, MEDIUM, LITTLE = (6.4, 4.2), (4.8, 3.4), (3.3, 2.5)
_EDGE = 8.0


class Look(TypedDict, total=False):
    """`size` is one panel's width and height in inches; `title` is False or a title of your own."""

    size: tuple[float | None, float | None]
    title: bool | str


class Plot(Figure):
    """A figure that pyplot does not hold, and that a notebook still shows."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=192)
        return picture.getvalue(), {"width": round(96 * self.get_figwidth())}

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window, as `pyplot.show` does."""
        from matplotlib import pyplot

        if self.canvas.manager is None:
            manager = pyplot.figure(figsize=self.get_size_inches()).canvas.manager
            assert manager is not None
            manager.canvas.figure = self
            self.set_canvas(manager.canvas)
        pyplot.show()


class Sheet:
    """matplotlib's layout engines draw a figure again to measure it, which doubles its cost."""

    def __init__(
        self, ax: Where, look: Look, size: tuple[float, float] = LARGE, panels: int = 1
    ) -> None:
        if unknown := sorted(look.keys() - Look.__annotations__):
            raise FitlineError(f"This plot has no option {unknown[0]}.")
        if np.array(look.get("size", size), dtype=object).shape != (2,):
            raise FitlineError("size takes a width and a height in inches, such as (6, 4).")
        self._own, self._title = ax is None, look.get("title", True)
        self._notes: dict[str, str] = {}
        self._across = panels if panels <= 3 else min(math.ceil(math.sqrt(panels)), 4)
        self._down = math.ceil(panels / self._across)
        if ax is None:
            wide, high = look.get("size", size)
            self.cell = 72 * (wide or size[0]), 72 * (high or size[1])
            self.figure: Figure = Plot(facecolor="white")
            self.figure.set_layout_engine("none")
            grid = self.figure.add_gridspec(self._down, self._across)
            axes = [self.figure.add_subplot(grid[at]) for at in range(panels)]
        else:
            axes = _given_axes(ax, panels)
            self.figure = axes[0].figure.figure
            box, points = axes[0].bbox, 72 / self.figure.dpi
            self.cell = box.width * points + 60, box.height * points + 70
        self.panels = [Panel(each, own=self._own) for each in axes]

    @property
    def panel(self) -> Panel:
        return self.panels[0]

    def note(self, text: str, topic: str = "") -> None:
        """Say something in small print below the panels, unless its topic has been covered."""
        self._notes.setdefault(topic or text, text)

    def finish(self) -> Figure:
        for panel in self.panels:
            if not self._title or (panel is self.panel and isinstance(self._title, str)):
                panel.title = self._title or ""
        if self._own:
            self._arrange()
        else:
            self._annotate_given_axes()
        for panel in self.panels:
            panel.set_tags()
        return self.figure

    def _annotate_given_axes(self) -> None:
        for panel in self.panels:
            panel.set_words(self.cell[0] - 60, self.cell[1] - 40, panel.set_key(self.cell[0] - 60))
        if self._notes:
            text = fitted(" ".join(self._notes.values()), self.cell[0] - 70, 6, SMALL)
            backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.5}
            corner = {"ha": "right", "va": "bottom", "transform": self.panel.ax.transAxes}
            self.panel.write(0.99, 0.015, text, bbox=backing, **corner)

    def _arrange(self) -> None:
        (wide, high), figure = self.cell, self.figure
        note = fitted(" ".join(self._notes.values()), wide * self._across - 2 * _EDGE, 6, SMALL)
        footer = height(note) + 4 * bool(note)
        total = np.array([wide * self._across, high * self._down + footer])
        figure.set_size_inches(total / 72)
        if note:
            x, y = (_EDGE, 5) / total
            figure.text(x, y, note, color=GREY, va="bottom", **font(note, SMALL))

        def place(margins: Any) -> None:
            for index, panel in enumerate(self.panels):
                row, column = divmod(index, self._across)
                # Panels line up, unless that would squeeze one for the long names of another.
                sides = margins[column :: self._across, :2]
                left, right = np.where(sides < margins[index, :2] + 16, sides, 0).max(axis=0)
                below, above = margins[row * self._across :][: self._across, 2:].max(axis=0)
                corner = column * wide + left, total[1] - (row + 1) * high + below
                size = max(wide - left - right, 20), max(high - below - above, 20)
                panel.ax.set_position((*corner / total, *size / total))
                panel.ax.set_in_layout(True)

        # Ticks depend on the axes' size and margins on the ticks, so start from a guess.
        margins = np.tile([50.0, 12.0, 40.0, 30.0], (len(self.panels), 1))
        place(margins)
        rooms = [wide - max(p.tick_size(p.ax.yaxis)[0], 20) - 36 - _EDGE for p in self.panels]
        keys = [p.set_key(room - p.right) for p, room in zip(self.panels, rooms, strict=True)]
        for index, panel in enumerate(self.panels):
            tallest = max(keys[index - index % self._across :][: self._across])
            margins[index, 3] = panel.set_words(rooms[index], high - 36, tallest) + _EDGE
        for _ in range(2):
            for panel, margin in zip(self.panels, margins, strict=True):
                margin[:3] = _fix_labels(panel)
            place(margins)


def grid_size(panels: int) -> tuple[float, float]:
    return LARGE if panels == 1 else MEDIUM if panels in (2, 4) else LITTLE


def chosen_columns(wanted: str | Sequence[str], known: list[str], noun: str) -> list[str]:
    names = []
    for name in [wanted] if isinstance(wanted, str) else map(str, wanted):
        found = name if name in known else match_name(name, known)
        if found is None:
            choices = listing([quoted(each) for each in known])
            raise FitlineError(f"There is no {noun} {quoted(name)} to plot. There are {choices}.")
        names.append(found)
    if not names:
        raise FitlineError(f"There is no {noun} to plot.")
    return names


def expect(given: object, kind: type, maker: str) -> None:
    if not isinstance(given, kind):
        raise FitlineError(f"This plot takes the result of {maker}, not {type(given).__name__}.")


def _fix_labels(panel: Panel) -> tuple[float, float, float]:
    """Put the axis labels clear of the ticks; return the room needed left, right and below."""
    ax = panel.ax
    left = panel.tick_size(ax.yaxis)[0] + 9
    overhang, below = panel.tick_size(ax.xaxis)
    ax.yaxis.set_label_coords(0, 0.5, panel.moved(ax.transAxes, -left, 0))
    ax.xaxis.set_label_coords(0.5, 0, panel.moved(ax.transAxes, 0, -below - 6))
    right = max(panel.right, min(overhang / 2, 30) - 4, 4)
    left += height(panel.y_label)
    return max(left, right - panel.right) + _EDGE, right + _EDGE, below + height(panel.x_label) + 12


def _given_axes(ax: Any, panels: int) -> list[Axes]:
    axes = np.ravel(np.array(ax, dtype=object)).tolist()
    if not all(isinstance(each, Axes) for each in axes):
        raise FitlineError(f"ax takes matplotlib axes, not {type(ax).__name__}.")
    if len(axes) < panels:
        raise FitlineError(
            f"This plot has {count(panels, 'panel')}. Give ax as many axes, or leave it out."
        )
    return list(axes[:panels])
