"""What one cell of text holds. The patterns without groups suit both `re` and Polars."""

from __future__ import annotations

import re
import unicodedata
from enum import Enum, auto
from functools import cache

from fitline.data.blocks import Kind

_MARKERS = (
    "? ?? ??? - -- --- – — . .. ... na n/a n.a. n.a k.a. nan -nan nat null none missing <na> \\n "
    "(blank) #n/a #na #nv #div/0! #value! #ref! #name? #num! #null! *** **** ***** :"
)
MARKERS = frozenset(["", *_MARKERS.split()])
"""In lower case, what people and programs write for a missing number."""
LABEL_MARKERS = frozenset(
    ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "***", ":"]
)
"""Those that also mean a missing label, as "None", "?" and "-" need not."""

EXACT_IN_FLOAT = 2**53
"""Whole numbers from this size on lose digits as floats."""
PADDING = " \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff"
DIGIT_SPACERS = " \xa0\u2009\u202f'’"
CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|kr|zł|Kč"
CURRENCY += r"|Rs\.?"
_MEASURE = (
    r"(?:[nµμumcdk]?(?:m|g|s|l|L|mol)|[mkMG]?(?:Wh?|V|Hz|Pa|J|cal|bar)|[kKMGT]i?B|[°º] ?[CF]?|[%‰℃]"
    r"|k|K|M|bn|t|h|ha|in|ft|yd|mi|oz|lbs?|gal|cc|b?hp|PS|Nm|mA|dB|psi|mmHg|rpm|bpm|ppm|mp[gh]|kph"
    r"|deg|pcs|sq ?(?:ft|m)|(?:sec|second|min|minute|hr|hour|day|week|month|yr|year|mile)s?)[23²³]?"
)
UNIT = rf"(?:{CURRENCY}|{_MEASURE})(?:/{_MEASURE})?"
CLOCK = r"([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))? ?([AaPp][Mm])?"
ACCOUNTING_ZERO = rf"(?:{CURRENCY})\s*-|-\s*(?:{CURRENCY})"
FULL_WIDTH = {chr(0xFEE0 + ord(plain)): plain for plain in "0123456789.,+-%$():/"} | {"￥": "¥"}
WRAPPED = r"""^(?:="([^"]*)"|'([^']*)'?)$"""
"""How exports keep a spreadsheet from converting a value."""
ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
ZONES |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
QUARTER = r"(?i)^(?:Q([1-4])[-/ ]?([12][0-9]{3})|([12][0-9]{3})[-/ :]?Q([1-4]))$"
# Most labels fail these, and then the full patterns need not be compiled.
_AMOUNT_START = re.compile(r"\W*(?:[A-Z]{1,3}|kr|zł|Kč|Rs)?\W*[0-9]")
_DATE_START = re.compile(
    "[0-9]|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
)
_NARROWED = str.maketrans(FULL_WIDTH)
_LONGEST_VALUE = 400


class Style(Enum):
    MISSING = auto()
    NUMBER = auto()
    BOOLEAN = auto()
    CLOCK = auto()
    DATE = auto()
    TEXT = auto()

    @property
    def is_value(self) -> bool:
        return self not in (Style.MISSING, Style.TEXT)

    @property
    def kind(self) -> Kind:
        """What a column of such cells holds."""
        if self is Style.DATE:
            return Kind.DATE
        return Kind.LABEL if self is Style.TEXT else Kind.NUMBER


def tidied(text: str) -> str:
    """Trim the text and compose its accents."""
    return unicodedata.normalize("NFC", text.strip(PADDING))


def undisguised(cell: str) -> str:
    """Trim a cell, take it out of ="12" or '12, and give it ordinary digits."""
    cell = cell.strip(PADDING)
    if cell.startswith(("=", "'")):
        cell = re.sub(WRAPPED, r"\1\2", cell)
    return cell if cell.isascii() else cell.translate(_NARROWED)


def digits_pattern(decimal: str) -> str:
    """An unsigned number with this decimal mark, its thousands grouped or not."""
    group = "," if decimal == "." else "."
    thousands = rf"[1-9][0-9]{{0,2}}(?:[{group}{DIGIT_SPACERS}][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    fraction = rf"[{decimal}][0-9]+"
    return rf"(?:(?:{thousands}|{lakhs}|[0-9]+)(?:{fraction})?|{fraction})(?:[eE][-+]?[0-9]+)?"


DIGITS = {mark: re.compile(digits_pattern(mark)) for mark in ".,"}
PLAIN_NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)", re.IGNORECASE
)


@cache
def _dressed_number() -> re.Pattern[str]:
    digits = f"{digits_pattern('.')}|{digits_pattern(',')}"
    return re.compile(rf"[-+−(]?\s?({CURRENCY})?\s*[-+−(]?\s?({digits})\)?\s?({UNIT})?\s?[-−)]?")


def number_parts(cell: str) -> tuple[str, str] | None:
    """Split a number such as "-$1,200" into its digits and its unit."""
    if PLAIN_NUMBER.fullmatch(cell):
        return cell.lstrip("+-"), ""
    if "-" in cell and re.fullmatch(ACCOUNTING_ZERO, cell):
        return "0", cell.strip(PADDING + "-")
    cell = undisguised(cell)
    found = _AMOUNT_START.match(cell) and _dressed_number().fullmatch(cell)
    return (found[2], (found[1] or "") + (found[3] or "")) if found else None


@cache
def _date_shapes() -> list[re.Pattern[str]]:
    weekday = r"(?:(?P<a>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? )?"
    month = (
        "(?P<b>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
        "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
    )
    day, year = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?:(?P<Y>\d{4})|(?P<y>\d\d))"
    clock = r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d(?:\.\d+)?))?(?: ?(?P<p>[ap]m))?"
    zone = rf" ?(?:Z|UTC|GMT|{'|'.join(ZONES)}|(?P<z>[-+]\d\d(?::?\d\d)?))?"
    time = rf"(?:(?:T|,? +){clock}{zone})?"
    days = [
        r"(?P<Y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
        # 1.2.10 is a version, not a date.
        rf"(?!\d\.\d\d?\.\d\d$)(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]{year}",
        rf"{day}[- /]?{month}\.?,?[- /]?{year}",
        rf"{month}\.?[- ]{day},?[- ]{year}",
    ]
    unpunctuated = (
        r"(?P<Y>\d{4})(?P<m>\d\d)(?P<d>\d\d)T(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d(?:\.\d+)?)?" + zone
    )
    months = [
        rf"{month}(?:[- ](?P<Y>\d{{4}})|-(?P<y>\d\d))",
        r"(?P<Y>[12]\d{3})[-/M](?P<m>0[1-9]|1[0-2])",
        r"(?P<m>0?[1-9]|1[0-2])[-/](?P<Y>(?:19|20)\d\d)",
    ]
    ctime = rf"{weekday}{month} +{day} {clock}{zone} (?P<Y>\d{{4}})"
    shapes = [*(weekday + shape + time for shape in days), *months, unpunctuated, ctime]
    return [re.compile(shape, re.IGNORECASE | re.ASCII) for shape in shapes]


def match_date(cell: str) -> re.Match[str] | None:
    """Match a date; the groups are named after `strptime`'s directives, or `first` and `second`."""
    if not _DATE_START.match(cell.lower()):
        return None
    return next(filter(None, (shape.fullmatch(cell) for shape in _date_shapes())), None)


def _is_season(cell: str) -> bool:
    """Whether this reads as the years 2010-11, and so is no sign of a column of months."""
    years = re.fullmatch("([0-9]{4})[-/]([0-9]{2})", cell)
    return years is not None and (int(years[1]) + 1) % 100 == int(years[2])


def style_of(cell: str) -> Style:
    """Classify a trimmed cell."""
    if len(cell) > _LONGEST_VALUE:
        return Style.TEXT
    if PLAIN_NUMBER.fullmatch(cell):
        return Style.NUMBER
    cell = undisguised(cell)
    lower = cell.lower()
    if lower in MARKERS:
        return Style.MISSING
    if lower in ("true", "false"):
        return Style.BOOLEAN
    if not any(map(str.isdigit, cell)):
        return Style.NUMBER if "-" in cell and re.fullmatch(ACCOUNTING_ZERO, cell) else Style.TEXT
    if number_parts(cell):
        return Style.NUMBER
    if re.fullmatch(CLOCK, cell):
        return Style.CLOCK
    if re.match(QUARTER, cell):
        return Style.DATE
    return Style.DATE if match_date(cell) and not _is_season(cell) else Style.TEXT
