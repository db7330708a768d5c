"""Right-to-left text in a page, kept from reordering the figures and names around it."""

from __future__ import annotations

import re

from markupsafe import Markup, escape

# Hebrew, Arabic and their kin. The words of one name make one run.
_LETTERS = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+"
_RUN = re.compile(f"{_LETTERS}(?:[ _\u200c-]+{_LETTERS})*")


def isolated(value: object) -> object:
    """Plain text with each such run in a `<bdi>`. Where tags cannot stand, escape it first."""
    if isinstance(value, Markup) or not isinstance(value, str) or value.isascii():
        return value
    return Markup(_RUN.sub(r"<bdi>\g<0></bdi>", str(escape(value))))
