"""What the XML of a workbook says, and calamine does not pass on."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

MOST_CELLS = 200_000_000
MOST_UNPACKED_BYTES = 2 << 30
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
Place = tuple[int, int]
"""A cell's row and column, counted from 0."""


class Markup(NamedTuple):
    hidden_rows: list[range]
    """Counted from 0."""
    merged: list[tuple[Place, Place]]
    """Only of .ods, since calamine has the others'."""
    negatives: dict[Place, float]
    """The numbers below zero in .xlsx. As times or dates, calamine makes them times of day."""


def is_oversized(archive: ZipFile) -> bool:
    """A sheet is loaded whole, empty cells included, however small the file is."""
    parts = archive.infolist()
    for part in parts:
        if part.filename.startswith("xl/worksheets/"):
            with archive.open(part) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d{1,9})"', sheet.read(4096))
            if corner and _column_number(corner[1]) * int(corner[2]) > MOST_CELLS:
                return True
    return sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES


def has_percent_format(archive: ZipFile) -> bool:
    styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    return bool(re.search(rb'numFmtId="(?:9|10)"|formatCode="[^"]*[0#] ?%', styles))


def counts_from_1904(archive: ZipFile) -> bool:
    return bool(re.search(rb'date1904="(?:1|true)"', archive.read("xl/workbook.xml")))


def is_ods(archive: ZipFile) -> bool:
    return "content.xml" in archive.namelist()


def markup_of(archive: ZipFile, sheet: str, has_times: bool) -> Markup:
    if is_ods(archive):
        return _ods_markup(archive.read("content.xml"), sheet)
    markup = Markup([], [], {})
    # Patterns take a twentieth of the time that an XML parser does.
    xml = _xlsx_sheet(archive, sheet)
    if b"hidden=" in xml:
        rows = re.findall(rb'row\b(?=[^<>]* hidden="(?:1|true)")[^<>]* r="([0-9]+)"', xml)
        markup.hidden_rows.extend(range(int(row) - 1, int(row)) for row in rows)
    if has_times and b"v>-" in xml:
        cell = rb' r="([A-Z]+)([0-9]+)"[^<>]*(?<!/)>(?:<f[^<]*(?:</f>)?)?<v>(-[0-9][-+.0-9eE]*)<'
        for column, row, number in re.findall(cell, xml):
            markup.negatives[int(row) - 1, _column_number(column) - 1] = float(number)
    return markup


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**i for i, code in enumerate(reversed(letters)))


def _xlsx_sheet(archive: ZipFile, sheet: str) -> bytes:
    """The XML of a sheet; nothing for .xlsb, which has none."""
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        entries = {entry.get("name"): entry for entry in book.iterfind("{*}sheets/{*}sheet")}
        ids = {key.rpartition("}")[2]: value for key, value in entries[sheet].items()}
        return archive.read(posixpath.join("/xl", targets[ids["id"]]).lstrip("/"))
    except KeyError:
        return b""


def _ods_markup(xml: bytes, sheet: str) -> Markup:
    markup = Markup([], [], {})
    if b"rows-spanned" not in xml and b"visibility" not in xml:
        return markup
    tables = ElementTree.fromstring(xml).iter(f"{_ODS}table")
    table = next(table for table in tables if table.get(f"{_ODS}name") == sheet)
    top = 0
    for row in table.iter(f"{_ODS}table-row"):
        height, left = int(row.get(f"{_ODS}number-rows-repeated", 1)), 0
        if row.get(f"{_ODS}visibility", "visible") != "visible":
            markup.hidden_rows.append(range(top, top + height))
        for cell in row:
            if (spanned := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                markup.merged.append(((top, left), (top + spanned - 1, left)))
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += height
    return markup
