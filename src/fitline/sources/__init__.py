"""Tables of every kind, as sources of row blocks."""

from __future__ import annotations

from collections.abc import Mapping

from fitline.reading.options import ReadOptions
from fitline.sources.base import Source

__all__ = ["Source", "open_source"]


def open_source(
    data: object, options: ReadOptions | None = None, hint: Mapping[str, str] | None = None
) -> Source:
    """Open a table; `hint` is another source's `conventions()`."""
    from fitline.sources.simple import SimpleSource

    return data if isinstance(data, Source) else SimpleSource(data)
