"""ISO text as days since 1970. The databases share no date function, but all print dates so."""

from __future__ import annotations

from fitline.export.code import PRODUCT, SUM, Coder, Snippet


def days_of_text(code: Coder, text: Snippet) -> Snippet:
    """Reads 2026-03-01, perhaps with a time and a zone. NULL for any other text."""
    rest = code("LTRIM(SUBSTR({0}, 12), '0123456789:.')", text, hint="zone")
    clock = code("SUBSTR(SUBSTR({0}, 12), 1, LENGTH(SUBSTR({0}, 12)) - LENGTH({1}))", text, rest)
    zone = code("REPLACE(REPLACE(LTRIM({0}), 'Z', ''), ':', '')", rest, hint="zone")
    # The zone, the date and the time, each filled out: +0100 2026-03-01 12:30:00.0
    whole = code(
        "{2} || SUBSTR('+0000', LENGTH({2}) + 1) || ' ' || SUBSTR({0}, 1, 10) || ' ' "
        "|| {1} || SUBSTR('00:00:00.0', LENGTH({1}) + 1)",
        text,
        clock,
        zone,
        hint="stamp",
    )
    digits = (
        "SUBSTR({0}, 2, 4) || SUBSTR({0}, 7, 4) || SUBSTR({0}, 12, 2) || SUBSTR({0}, 15, 2) "
        "|| SUBSTR({0}, 18, 2) || SUBSTR({0}, 21, 2) || SUBSTR({0}, 24, 2) || SUBSTR({0}, 27)"
    )
    stamp = code(
        "CASE WHEN SUBSTR({0}, 1, 26) LIKE '_____ ____-__-__ __:__:__.' "
        f"AND SUBSTR({{0}}, 1, 1) IN ('+', '-') AND LTRIM({digits}, '0123456789') = '' "
        "THEN {0} END",
        whole,
        hint="stamp",
    )

    def field(hint: str, start: int, length: int = 2) -> Snippet:
        return code(f"CAST(SUBSTR({{0}}, {start}, {length}) AS FLOAT8)", stamp, hint=hint)

    year, month, day = field("year", 7, 4), field("month", 12), field("day", 15)
    hour, minute, second = field("hour", 18), field("minute", 21), field("second", 24, 9)
    offset = code(
        "CASE SUBSTR({0}, 1, 1) WHEN '-' THEN -60 ELSE 60 END * ({1} * 60 + {2})",
        stamp,
        field("hours", 2),
        field("minutes", 4),
        binding=PRODUCT,
    )
    months = code("{0} * 12 + {1} - 3", year, month, binding=SUM, hint="months")
    first, following = (_first_day(code, own) for own in (months, code("({0} + 1)", months)))
    return code(
        "CASE WHEN {0} BETWEEN 1 AND 12 AND {1} BETWEEN 1 AND {3} - {2:1} "
        "AND {4} < 24 AND {5} < 60 AND {6} < 61 "
        "THEN (({2} + {1} - 1) * 86400 + {4} * 3600 + {5} * 60 - {7} + {6}) / 86400 END",
        *(month, day, first, following, hour, minute, second, offset),
        hint="days",
    )


def _first_day(code: Coder, months: Snippet) -> Snippet:
    """Of a month, counted from March of the year 0 so that a leap day comes last in its year."""
    return code(
        "FLOOR({0} / 12) * 365 + FLOOR({0} / 48) - FLOOR({0} / 1200) + FLOOR({0} / 4800) "
        "+ FLOOR((({0} - FLOOR({0} / 12) * 12) * 153 + 2) / 5) - 719468",
        months,
        binding=SUM,
        hint="first day",
    )
