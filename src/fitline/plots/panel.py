"""One set of axes in fitline's look."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox, Transform, offset_copy

from fitline.blocks import Floats
from fitline.plots.lettering import LINE, SMALL, fitted, font, height, width
from fitline.plots.ticks import Scale, TickLabels, Ticks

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
TITLE_SIZE = 10.5
Style = dict[str, Any]
_KEY_HANDLE = 3.4 * SMALL
_WAYS = ((-1, 0), (1, 0), (0, 1), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1))


class Panel:
    """Collects the words, which are set once the room for them is known."""

    def __init__(self, ax: Axes, *, own: bool) -> None:
        self.ax, self.title, self.x_label, self.y_label = ax, "", "", ""
        self.figure: Any = ax.figure.figure
        self.right = 0.0
        # A user's axes keep their text colours, which may be those of a dark theme.
        self._ink: dict[str, Any] = {"color": INK} if own else {}
        self._keys: dict[str, Artist] = {}
        self._tags: list[tuple[float, float, str]] = []
        self._tick_style: dict[str, Any] = {"labelcolor": GREY} if own else {}
        self._names: dict[Axis, tuple[float, float]] = {}
        for side, spine in ax.spines.items():
            spine.set(visible=side in ("left", "bottom"), edgecolor=RULE, linewidth=0.8)
        ax.set(axisbelow=True, facecolor="white")

    def describe(
        self, title: str, x: str, y: str, x_scale: Scale = "number", y_scale: Scale = "number"
    ) -> None:
        self.title, self.x_label, self.y_label = title, x, y
        if x_scale == "log":
            self.ax.set_xscale("log")
        if y_scale == "log":
            self.ax.set_yscale("log")
        for axis, scale in ((self.ax.xaxis, x_scale), (self.ax.yaxis, y_scale)):
            ticks = Ticks(scale)
            axis.set_major_locator(ticks)
            axis.set_major_formatter(TickLabels(ticks))
            axis.set_minor_locator(NullLocator())
            axis.set_tick_params(
                tick1On=False,
                tick2On=False,
                gridOn=True,
                grid_color=GRID,
                grid_linewidth=0.7,
                **{"length": 0, "pad": 4, "labelsize": SMALL, **self._tick_style},
            )

    def name_ticks(self, axis: Axis, at: Any, names: list[str], *, upright: bool = False) -> None:
        """Put names, already fitted to their room, in place of an axis's numbers."""
        axis.set_tick_params(gridOn=False)
        turned: Style = {"rotation": 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
        axis.set_ticks(at, names, **font("".join(names), SMALL), **(turned if upright else {}))
        size = max((width(n, SMALL) for n in names), default=0), max(map(height, names), default=0)
        self._names[axis] = size[::-1] if upright else size

    def tick_size(self, axis: Axis) -> tuple[float, float]:
        """The width and height of the largest tick label."""
        ticks = axis.get_major_locator()
        if not isinstance(ticks, Ticks):
            return self._names[axis]
        texts = ticks.marks().values()
        return max(width(text, SMALL) for text in texts), max(map(height, texts))

    def line(self, x: Any, y: Any, color: str, key: str = "", **style: Any) -> None:
        plain: Style = {"linewidth": 1.7, "linestyle": "-", "marker": "none"}
        self.key(self.ax.plot(x, y, color=color, **plain | style)[0], key)

    def dots(
        self, x: Any, y: Any, color: str = BLUE, key: str = "", *, among: int = 0, **style: Any
    ) -> None:
        """Smaller and fainter the more there are, here or `among` those of the whole panel."""
        crowd = np.log10(max(among, np.size(x), 1))
        look: Style = {
            "markersize": np.interp(crowd, [1, 2.6, 3.7], [5.5, 3.6, 2.4]),
            "alpha": np.interp(crowd, [1, 2.6, 3.7], [0.9, 0.5, 0.36]),
        }
        shape: Style = {"marker": "o", "markeredgewidth": 0, "linestyle": "none", "color": color}
        self.ax.plot(x, y, **shape | look | style)
        if key:
            solid: Style = {"markersize": 5.5, "alpha": 1}
            self.key(Line2D([], [], **shape | style | solid), key)

    def strokes(self, x: Any, y: Any, color: str, key: str = "", **style: Any) -> None:
        """Many separate lines as one artist: x and y each hold the starts, then the ends."""
        x0, x1, y0, y1, gap = np.broadcast_arrays(*x, *y, np.nan)
        x, y = (np.column_stack([a, b, gap]).ravel() for a, b in ((x0, x1), (y0, y1)))
        self.line(x, y, color, key, solid_capstyle="butt", **style)

    def band(self, x: Any, low: Any, high: Any, color: str, alpha: float, key: str = "") -> None:
        if np.isfinite(high - low).any():
            self.key(
                self.ax.fill_between(x, low, high, facecolor=color, alpha=alpha, linewidth=0), key
            )

    def rule(self, *, x: float | None = None, y: float = 0, key: str = "", **style: Any) -> None:
        plain: Style = {"color": GREY, "linewidth": 0.8, "zorder": 1.5}
        style = plain | style
        self.key(self.ax.axhline(y, **style) if x is None else self.ax.axvline(x, **style), key)

    def key(self, artist: Artist, text: str) -> None:
        if text:
            self._keys.setdefault(text, artist)

    def tag(self, x: float, y: float, text: str) -> None:
        """Name a point, if there turns out to be room beside it."""
        self._tags.append((x, y, fitted(text, 80, size=SMALL)))

    def write(self, x: float, y: float, text: str, **style: Any) -> None:
        plain: Style = {"ha": "center", "va": "center", "color": GREY}
        self.ax.text(x, y, text, **font(text, SMALL) | plain | style)

    def blank(self, reason: str) -> None:
        """Say why there is nothing to see."""
        for axis in (self.ax.xaxis, self.ax.yaxis):
            self.name_ticks(axis, [], [])
        self.write(0.5, 0.5, fitted(reason, 140, 5, SMALL), transform=self.ax.transAxes)

    def set_words(self, across: float, down: float, key_height: float) -> float:
        """Set the title and labels for axes of about this size; return the room needed above."""
        above = key_height + 5
        if self.title:
            text = fitted(self.title, across, 2, TITLE_SIZE)
            style = font(text, TITLE_SIZE) | self._ink
            self.ax.set_title(text, loc="left", y=1, pad=above + 3, **style)
            above += height(text) * 1.2 + 3
        self.x_label = fitted(self.x_label, across, 2)
        self.y_label = fitted(self.y_label, down - above, 2)
        self.ax.set_xlabel(self.x_label, **font(self.x_label) | self._ink)
        self.ax.set_ylabel(self.y_label, **font(self.y_label) | self._ink)
        return above

    def set_tags(self) -> None:
        if not self._tags:
            return
        ax, figure = self.ax, self.figure
        ax.get_xlim()  # Settles the automatic limits.
        room = Bbox(ax.bbox.get_points() * 72 / figure.dpi)
        points = ax.transData.transform([tag[:2] for tag in self._tags]) * 72 / figure.dpi
        taken = [Bbox([point - 2, point + 2]) for point in points]
        drawn = ax.transData.transform(np.vstack([line.get_xydata() for line in ax.lines]))
        drawn *= 72 / figure.dpi
        for (x, y, text), point in zip(self._tags, points, strict=True):
            half = np.array([width(text, SMALL) / 2 + 1, LINE / 2])
            boxes = (Bbox(point + (half + 3) * way + [-half, half]) for way in _WAYS)
            free = [
                box
                for box in boxes
                if room.contains(*box.p0) and room.contains(*box.p1)
                if not box.count_overlaps(taken)
            ]
            if free:
                taken.append(min(free, key=lambda box: box.padded(1).count_contains(drawn)))
                right, up = taken[-1].p0 + half - point
                self.write(x, y, text, transform=self.moved(ax.transData, right, up), color=INK)

    def moved(self, transform: Transform, right: float, up: float) -> Transform:
        return offset_copy(transform, self.figure, right, up, "points")

    def set_key(self, across: float) -> float:
        """Set the key above the axes, where it hides no data; return its height."""
        if not self._keys:
            return 0
        texts = [fitted(text, min(across - _KEY_HANDLE, 170), size=SMALL) for text in self._keys]
        widths = np.array([width(text, SMALL) + _KEY_HANDLE for text in texts])
        columns = next(
            n
            for n in range(len(texts), 0, -1)
            if n == 1 or sum(part.max() for part in np.array_split(widths, n)) <= across + 12
        )
        legend = self.ax.legend(
            list(self._keys.values()),
            ["key"] * len(texts),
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
        for label, text in zip(legend.get_texts(), texts, strict=True):
            label.set(text=text, **font(text, SMALL) | self._ink)
        return -(-len(texts) // columns) * (LINE - 1) + 2


def padded(values: Floats, share: float = 0.05) -> tuple[float, float]:
    """Limits that hold the finite values with a margin."""
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    margin = (high - low) * share if high - low > 1e-13 * abs(high) else abs(high) / 10 or 1
    return low - margin, high + margin
