"""Where panels go: on a new figure with constrained layout, or on the user's own axes."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from fitline.data.reading.names import match_name
from fitline.plots.panel import GREY, PAD, Panel
from fitline.plots.text import SMALL, font, missing_glyphs_ignored, wrap
from fitline.text.errors import FitlineError
from fitline.text.wording import count, listing, quoted

Where: TypeAlias = Axes | Sequence[Axes] | np.ndarray | None
LARGE, MEDIUM, LITTLE = (6.4, 4.2), (4.8, 3.4), (3.3, 2.5)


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


class PlotSheet:
    """The panels of one plot. `cell` is the room for each with its labels, in points."""

    def __init__(
        self, ax: Where, look: Look, size: tuple[float, float] = LARGE, panels: int = 1
    ) -> None:
        if unknown := sorted(look.keys() - Look.__annotations__):
            raise FitlineError(f"This plot has no option {unknown[0]}.")
        if np.array(look.get("size", size), dtype=object).shape != (2,):
            raise FitlineError("size takes a width and a height in inches, such as (6, 4).")
        self._own, self._title = ax is None, look.get("title", True)
        self._notes: dict[str, str] = {}
        self._columns = panels if panels <= 3 else min(math.ceil(math.sqrt(panels)), 4)
        if ax is None:
            wide, high = look.get("size", size)
            wide, high, rows = wide or size[0], high or size[1], math.ceil(panels / self._columns)
            self.cell = 72 * wide, 72 * high
            layout = ConstrainedLayoutEngine(w_pad=PAD / 72, h_pad=PAD / 72, wspace=0, hspace=0)
            self.figure: Figure = Plot(
                figsize=(wide * self._columns, high * rows), facecolor="white", layout=layout
            )
            grid = self.figure.add_gridspec(rows, self._columns)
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

    def unalign(self, panel: Panel) -> None:
        """Give a panel margins of its own, so that its long names do not squeeze its column."""
        if self._own and len(self.panels) > self._columns and (cell := panel.ax.get_subplotspec()):
            panel.ax.set_subplotspec(cell.subgridspec(1, 1)[0])

    def finish(self) -> Figure:
        """Set the text. It is wrapped to the axes, whose size depends on it in turn."""
        with missing_glyphs_ignored():
            self._set_notes()
            for panel in self.panels:
                panel.set_ticks()
                panel.set_labels()
            self._lay_out()
            self._set_titles()
            self._lay_out()
            for panel in self.panels:
                panel.set_ticks()
                panel.set_labels()
                if panel.point_names:
                    panel.set_point_names()
        return self.figure

    def _lay_out(self) -> None:
        """The layout of a user's figure is the user's."""
        if self._own and (layout := self.figure.get_layout_engine()):
            layout.execute(self.figure)

    def _set_titles(self) -> None:
        if not self._title:
            for panel in self.panels:
                panel.title = ""
        elif isinstance(self._title, str):
            self.panel.title = self._title
        # Titles stand above the legends, and level with each other in a row of our own.
        step = self._columns if self._own else 1
        for start in range(0, len(self.panels), step):
            row = self.panels[start : start + step]
            tallest = max(panel.set_legend() for panel in row)
            for panel in row:
                panel.set_title(tallest)

    def _set_notes(self) -> None:
        if not self._notes:
            return
        text, figure = " ".join(self._notes.values()), self.figure
        if self._own:
            room = 72 * figure.get_figwidth()
            text = wrap(text, room - 2 * PAD, 6)
            figure.supxlabel(text, x=PAD / room, ha="left", color=GREY, **font(text))
            # The panels keep the size that was asked for.
            added = 1.2 * SMALL * len(text.splitlines()) + 2 * PAD
            figure.set_figheight(figure.get_figheight() + added / 72)
        else:
            text = wrap(text, self.panel.box.width - 10, 6)
            backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.5}
            corner = {"ha": "right", "va": "bottom", "xycoords": "axes fraction"}
            self.panel.text(0.99, 0.015, text, bbox=backing, **corner)


def asked_width(look: Look, default: float) -> float:
    """For a plot whose height depends on it. `PlotSheet` refuses a size that is no pair."""
    size = look.get("size")
    return (size[0] if isinstance(size, Sequence) and size else None) or default


def grid_size(panels: int) -> tuple[float, float]:
    return {1: LARGE, 2: MEDIUM, 4: MEDIUM}.get(panels, LITTLE)


def chosen_columns(wanted: str | Sequence[str], known: list[str], noun: str) -> list[str]:
    if isinstance(wanted, str):
        wanted = [wanted]
    names = []
    for name in map(str, wanted):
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


def _given_axes(ax: Any, panels: int) -> list[Axes]:
    axes = np.ravel(np.array(ax, dtype=object)).tolist()
    if not all(isinstance(each, Axes) for each in axes):
        raise FitlineError(f"ax takes matplotlib axes, not {type(ax).__name__}.")
    if len(axes) < panels:
        raise FitlineError(
            f"This plot has {count(panels, 'panel')}. Give ax as many axes, or leave it out."
        )
    return list(axes[:panels])
