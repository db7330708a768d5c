"""Writing a plot to a file."""

from __future__ import annotations

from matplotlib.figure import Figure

from fitline.data.output import PathLike, atomic_path, check_output
from fitline.text.errors import FitlineError
from fitline.text.wording import printable

_FORMATS = (".png", ".svg", ".pdf")


def check_plot_path(path: PathLike, *inputs: object) -> str:
    """Refuse a path that `save_plot` would refuse, before any work; return its format."""
    suffix = check_output(path, *inputs).suffix.lower()
    if suffix not in _FORMATS:
        raise FitlineError(
            f"Cannot write a plot to {printable(str(path))}. End the name in .png, .svg or .pdf."
        )
    return suffix[1:]


def save_plot(figure: Figure, path: PathLike, *inputs: object) -> None:
    """Write a figure as PNG, SVG or PDF: whole or not at all, and never over one of `inputs`."""
    format_ = check_plot_path(path, *inputs)
    with atomic_path(path, *inputs) as scratch:
        figure.savefig(scratch, format=format_, dpi=150)
