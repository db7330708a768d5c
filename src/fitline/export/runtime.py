"""What an exported Python file may call. Each file gets a copy of the functions that it needs.

The arithmetic gives NaN or infinity, as NumPy does, where `math` would raise an error.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Container
from datetime import UTC, datetime
from typing import SupportsFloat

PADDING = " \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff"


def text(cell: object) -> str:
    """The cell as trimmed text, with 4.0 as 4."""
    if not isinstance(cell, str) and str(cell) in ("None", "nan", "NaN", "NaT", "<NA>"):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return unicodedata.normalize("NFC", str(cell).strip(PADDING))


def label(cell: object, gaps: Container[str] = ()) -> str:
    written = text(cell)
    return "" if written in gaps else written


def fold(written: str) -> str:
    return unicodedata.normalize("NFKC", written).casefold()


def code(cell: object, gaps: Container[object] = (), keeps_zeros: bool = False) -> str:
    """One text for each number, however it is spelled."""
    written, value = text(cell), number(cell)
    if written.lower() in gaps or value in gaps:
        return ""
    if written.lower() in ("true", "false"):
        return written.capitalize()
    if keeps_zeros and re.fullmatch(r"0\d+(\.\d+)?|\d+\.\d*[1-9]0+", written):
        return written
    if whole := re.fullmatch(r"([-+]?\d+)(\.0*)?", written):
        return str(int(whole[1]))
    return written if math.isnan(value) else text(value)


def number(
    cell: object, gaps: Container[object] = (), fill: float = math.nan, held: bool = False
) -> float:
    """NaN for other text and, unless the model holds the number within limits, for infinity."""
    written = text(cell).lower()
    try:
        # A float32 has more digits than it prints.
        value = float(cell if isinstance(cell, SupportsFloat) else written)
    except (ValueError, TypeError, OverflowError):
        value = {"true": 1.0, "false": 0.0}.get(written, math.nan)
    if written in gaps or value in gaps:
        return fill
    return value if held or math.isfinite(value) else math.nan


def days(cell: object, gaps: Container[str] = (), fill: float = math.nan) -> float:
    """Days since 1970-01-01, of a date, a datetime or ISO text. With no zone, it is in UTC."""
    written = text(cell)
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        return fill if written.lower() in gaps else math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def power(a: float, b: float) -> float:
    if math.isnan(a) or math.isnan(b) or (-math.inf < a < 0 and b % 1 > 0):
        return math.nan
    try:
        return math.pow(a, b)
    except (ValueError, OverflowError):
        return math.copysign(math.inf, a if b % 2 == 1 else 1)


def sqrt(a: float) -> float:
    return math.sqrt(a) if a >= 0 else math.nan


def exp(a: float, function: Callable[[float], float] = math.exp) -> float:
    try:
        return function(a)
    except OverflowError:
        return math.inf


def log(a: float, function: Callable[[float], float] = math.log, pole: float = 0.0) -> float:
    if a == pole:
        return -math.inf
    return function(a) if a > pole else math.nan


def floor(a: float) -> float:
    return float(math.floor(a)) if math.isfinite(a) else a


def minimum(a: float, b: float) -> float:
    return a if a < b or math.isnan(a) else b


def maximum(a: float, b: float) -> float:
    return a if a > b or math.isnan(a) else b


def unless(value: float, doubt: float = 0.0) -> float:
    """NaN if the value is infinite, or if the training rows leave it in doubt."""
    return value if math.isfinite(value) and doubt <= 1 else math.nan
