"""One set of axes in fitline's look. Lengths are in points."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox

from fitline.numerics.types import Floats
from fitline.plots.text import LABEL, SMALL, TITLE, font, width, wrap, wrap_each
from fitline.plots.ticks import Scale, ticks_for

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
COLORS = BLUE, ORANGE, GREEN, PINK, SKY, AMBER = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
INK, GREY, RULE, GRID = "#222b33", "#5f6b76", "#a9b2ba", "#e9ecef"
Style = dict[str, Any]
PAD = 7  # Around each panel.
_LEGEND_HANDLE = 3.4 * SMALL
_DIRECTIONS = ((-1, 0), (1, 0), (0, 1), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1))


class Panel:
    """Draws the data at once, and keeps the text until `PlotSheet` knows how much room there is."""

    def __init__(self, ax: Axes, *, own: bool) -> None:
        self.ax, self.title, self._x_label, self._y_label = ax, "", "", ""
        self.scales: dict[Axis, Scale] = {}
        self.point_names: list[tuple[float, float, str]] = []
        self._legend: dict[str, Artist] = {}
        # A user's axes keep their text colours, which may be those of a dark theme.
        self._ink: Style = {"color": INK} if own else {}
        if own:
            ax.tick_params(labelcolor=GREY)
        ax.tick_params(length=0, pad=4, labelsize=SMALL)
        ax.tick_params(bottom=False, left=False, top=False, right=False)
        ax.grid(color=GRID, linewidth=0.7)
        ax.set(axisbelow=True, facecolor="white")
        for side, spine in ax.spines.items():
            spine.set(visible=side in ("left", "bottom"), edgecolor=RULE, linewidth=0.8)

    @property
    def box(self) -> Bbox:
        """Where the axes are now."""
        return Bbox(self._in_points(self.ax.bbox.get_points()))

    def describe(
        self, title: str, x: str, y: str, x_scale: Scale = "number", y_scale: Scale = "number"
    ) -> None:
        self.title, self._x_label, self._y_label = title, x, y
        self.scales = {self.ax.xaxis: x_scale, self.ax.yaxis: y_scale}
        if x_scale == "log":
            self.ax.set_xscale("log")
        if y_scale == "log":
            self.ax.set_yscale("log")

    def name_ticks(self, axis: Axis, at: Any, names: list[str], *, upright: bool = False) -> None:
        """Put names, already wrapped to their room, in place of an axis's numbers."""
        style = font("".join(names))
        if upright:
            style |= {"rotation": 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
        axis.grid(False)
        axis.set_ticks(at, names, **style)
        axis.set_minor_locator(NullLocator())
        self.scales.pop(axis, None)

    def line(self, x: Any, y: Any, color: str, label: str = "", **style: Any) -> None:
        plain: Style = {"linewidth": 1.7, "linestyle": "-", "marker": "none"}
        self.add_to_legend(self.ax.plot(x, y, color=color, **plain | style)[0], label)

    def points(
        self, x: Any, y: Any, color: str = BLUE, label: str = "", *, among: int = 0, **style: Any
    ) -> None:
        """Smaller and fainter the more there are, here or `among` those of the whole panel."""
        crowd = np.log10(max(among, np.size(x), 1))
        look: Style = {
            "markersize": np.interp(crowd, [1, 2.6, 3.7], [5.5, 3.6, 2.4]),
            "alpha": np.interp(crowd, [1, 2.6, 3.7], [0.9, 0.5, 0.36]),
        }
        shape: Style = {"marker": "o", "markeredgewidth": 0, "linestyle": "none", "color": color}
        self.ax.plot(x, y, **shape | look | style)
        solid: Style = {"markersize": 5.5, "alpha": 1}
        self.add_to_legend(Line2D([], [], **shape | style | solid), label)

    def segments(self, x: Any, y: Any, color: str, label: str = "", **style: Any) -> None:
        """Many separate lines as one artist: x and y each hold the starts, then the ends."""
        x0, x1, y0, y1, gap = np.broadcast_arrays(*x, *y, np.nan)
        x, y = np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()
        self.line(x, y, color, label, solid_capstyle="butt", **style)

    def bars(self, lengths: Any) -> None:
        """From zero to the right, at 0, 1, 2 and so on."""
        x = np.outer(lengths, [0, 1, 1, 0])
        y = np.arange(len(x))[:, None] + [-0.36, -0.36, 0.36, 0.36]
        self.ax.fill(x.ravel(), y.ravel(), BLUE, alpha=0.75, linewidth=0)
        self.ax.set_xlim(0, 1.05 * x.max())

    def band(self, x: Any, low: Any, high: Any, color: str, alpha: float, label: str = "") -> None:
        # An end with no limit runs off the picture.
        ends = np.array([low, high])
        far = 100 * float(np.abs(ends[np.isfinite(ends)]).max(initial=0))
        low, high = ends.clip(-far, far)
        if np.isfinite(high - low).any():
            area = self.ax.fill_between(x, low, high, facecolor=color, alpha=alpha, linewidth=0)
            self.add_to_legend(area, label)

    def rule(self, *, x: float | None = None, y: float = 0, label: str = "", **style: Any) -> None:
        """A vertical line at `x`, or else a horizontal one at `y`."""
        style = {"color": GREY, "linewidth": 0.8, "zorder": 1.5, **style}
        line = self.ax.axhline(y, **style) if x is None else self.ax.axvline(x, **style)
        self.add_to_legend(line, label)

    def text(self, x: float, y: float, text: str, offset: Any = (0, 0), **style: Any) -> None:
        style = font(text) | {"ha": "center", "va": "center", "color": GREY} | style
        self.ax.annotate(
            text, (x, y), offset, textcoords="offset points", annotation_clip=False, **style
        )

    def blank(self, reason: str) -> None:
        """Say why there is nothing to see."""
        for axis in (self.ax.xaxis, self.ax.yaxis):
            self.name_ticks(axis, [], [])
        self.text(0.5, 0.5, wrap(reason, 140, 5), xycoords="axes fraction")

    def add_to_legend(self, artist: Artist, label: str) -> None:
        if label:
            self._legend.setdefault(label, artist)

    def set_ticks(self) -> None:
        ax = self.ax
        for axis, scale in self.scales.items():
            horizontal = axis is ax.xaxis
            low, high = sorted(ax.get_xlim() if horizontal else ax.get_ylim())
            length = self.box.width if horizontal else self.box.height
            locator, formatter = ticks_for(scale, low, high, length, horizontal=horizontal)
            axis.set_major_locator(locator)
            axis.set_major_formatter(formatter)
            axis.set_minor_locator(NullLocator())
            for tick in axis.get_major_ticks():
                tick.label1.set(**font(""))

    def set_labels(self) -> None:
        # A label may reach into the padding at each end of its axis.
        x_label = wrap(self._x_label, self.box.width + 2 * PAD, 2, LABEL)
        y_label = wrap(self._y_label, self.box.height + 2 * PAD, 2, LABEL)
        self.ax.set_xlabel(x_label, **font(x_label, LABEL) | self._ink)
        self.ax.set_ylabel(y_label, **font(y_label, LABEL) | self._ink)

    def set_title(self, legend_height: float) -> None:
        if self.title:
            text = wrap(self.title, self.box.width, 2, TITLE)
            style = font(text, TITLE) | self._ink
            self.ax.set_title(text, loc="left", y=1, pad=legend_height + 9, **style)

    def set_legend(self) -> float:
        """Put the legend above the axes, where it hides no data; return its height."""
        if not self._legend:
            return 0
        room = self.box.width
        labels = wrap_each(list(self._legend), min(room - _LEGEND_HANDLE, 170))
        widths = np.array([width(label) + _LEGEND_HANDLE for label in labels])
        columns = len(labels)
        while columns > 1 and sum(map(max, np.array_split(widths, columns))) > room:
            columns -= 1
        legend = self.ax.legend(
            list(self._legend.values()),
            ["label"] * len(labels),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            frameon=False,
            borderpad=0,
            borderaxespad=0.4,
            labelspacing=0.3,
            fontsize=SMALL,
            handlelength=1.6,
            handletextpad=0.5,
            columnspacing=1.3,
        )
        # Set afterwards, because a legend skips labels that start with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **font(label) | self._ink)
        return self._in_points(legend.get_window_extent().height) + 2

    def set_point_names(self) -> None:
        """Name each point on the side that hides the fewest others, if any side is free."""
        room, to_pixels = self.box, self.ax.transData.transform
        drawn = self._in_points(to_pixels(np.vstack([line.get_xydata() for line in self.ax.lines])))
        points = self._in_points(to_pixels([(x, y) for x, y, _ in self.point_names]))
        taken = [Bbox([point - 2, point + 2]) for point in points]
        for (x, y, name), point in zip(self.point_names, points, strict=True):
            name = wrap(name, 80)
            half = np.array([width(name) / 2 + 1, 0.75 * SMALL])
            free = []
            for direction in _DIRECTIONS:
                box = Bbox(point + (half + 3) * direction + [-half, half])
                if room.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                    free.append(box)
            if free:
                best = min(free, key=lambda box: box.padded(1).count_contains(drawn))
                taken.append(best)
                self.text(x, y, name, best.p0 + half - point, color=INK, in_layout=False)

    def _in_points(self, pixels: Any) -> Any:
        return pixels * 72 / self.ax.figure.dpi


def padded(values: Floats, share: float = 0.05) -> tuple[float, float]:
    """Limits that hold the finite values with a margin."""
    values = values[np.isfinite(values)]
    if not len(values):
        return -1, 1
    low, high = float(values.min()), float(values.max())
    margin = (high - low) * share
    if high - low <= 1e-13 * abs(high):
        margin = abs(high) / 10 or 1
    return low - margin, high + margin
