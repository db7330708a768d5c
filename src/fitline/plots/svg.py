"""matplotlib's SVG of a figure, made fit to share a web page with others."""

from __future__ import annotations

import io
import re
import threading
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import matplotlib
from matplotlib.figure import Figure

from fitline.plots.text import missing_glyphs_ignored
from fitline.text.errors import FitlineError

# savefig has no arguments for these: text as text, the same ids each time, and no cropping.
_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "fitline", "savefig.bbox": "standard"}
# Two threads that each restored the settings they found could leave ours in place.
_SETTINGS_LOCK = threading.Lock()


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
    saved = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with _SETTINGS_LOCK, matplotlib.rc_context(_SETTINGS), missing_glyphs_ignored():
        figure.savefig(
            saved, format="svg", transparent=False, facecolor="auto", metadata=no_metadata
        )
    svg = ElementTree.fromstring(saved.getvalue())
    _drop_namespaces(svg)
    for index, group in enumerate(svg.findall(".//g[use]")):
        _join_markers(group, f"marker_{index}")
    svg.attrib = {"id": "plot", "viewBox": svg.attrib["viewBox"], "role": "img"}
    _prefix_ids(svg, name)
    svg.set("aria-label", description)
    # matplotlib's style sheet would apply to the whole page. Ours also adopts the page's font.
    own = f"[id='{name}-plot']"
    for style in svg.iter("style"):
        style.text = f"{own} {{stroke-linejoin: round}} {own} * {{font-family: inherit !important}}"
    return ElementTree.tostring(svg, encoding="unicode")


def _drop_namespaces(svg: Element) -> None:
    """HTML needs none, and no indentation either."""
    for element in svg.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        element.tail = None
        if len(element):
            element.text = None


def _join_markers(group: Element, id_: str) -> None:
    """Replace a run of like markers with one invisible line that has a marker at each corner.

    A point then takes 12 bytes and not 120, and a page may have 80,000 of them.
    """
    first = group[0]
    looks = {(each.tag, each.get("href"), each.get("style")) for each in group}
    if len(group) < 2 or len(looks) > 1 or first.get("transform"):
        return
    points = [f"{float(use.attrib['x']):.1f},{float(use.attrib['y']):.1f}" for use in group]
    del group[:], first.attrib["x"], first.attrib["y"]
    marker = SubElement(group, "marker", id=id_, overflow="visible", markerUnits="userSpaceOnUse")
    marker.append(first)
    SubElement(group, "polyline", points=" ".join(points), style=f"fill: none; marker: url(#{id_})")


def _prefix_ids(svg: Element, name: str) -> None:
    """Every figure has an `axes_1`, and like figures have the same ids for their clip paths."""
    for element in svg.iter():
        for key, value in element.items():
            if key == "id":
                element.set(key, f"{name}-{value}")
            elif key == "href" and value.startswith("#"):
                element.set(key, f"#{name}-{value[1:]}")
            else:
                element.set(key, value.replace("url(#", f"url(#{name}-"))
