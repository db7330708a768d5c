import contextlib
import csv
import datetime as dt
import gzip
import io
import itertools

from hypothesis import given
from hypothesis import strategies as st

from fitline import FitlineError
from fitline.data.blocks import Kind
from fitline.data.reading.records import find_records
from tests.sources.tables import day

LABELS = st.text("abcé ,;|\"'\n", max_size=8).map(lambda text: f"Q{text}z")
CENTS = st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)
DATES = st.dates(dt.date(1950, 1, 1), dt.date(2060, 1, 1))
ROWS = st.lists(st.tuples(LABELS, st.none() | CENTS, DATES), max_size=60)
# One row that shows the decimal mark and the order of day and month, wherever it falls.
CLUE = ("Qz", 0.25, dt.date(2024, 1, 31))


@given(rows=ROWS, data=st.data())
def test_a_table_survives_any_dialect(read, small_pieces, rows, data):
    def choose(*choices):
        return data.draw(st.sampled_from(choices))

    rows.insert(data.draw(st.integers(0, len(rows))), CLUE)
    decimal, group = choose((".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0"))
    dress, marker = choose("{}", "{} €", "${}", " {} "), choose("", "?", "NA", "#N/A")
    minus = choose("-{}", "({})")
    date_format = choose("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y")

    def written(number):
        if number is None:
            return marker
        digits = f"{abs(number):,.2f}".translate({ord(","): group, ord("."): decimal})
        return dress.format(minus.format(digits) if number < 0 else digits)

    line_end = choose("\n", "\r\n")
    text = io.StringIO(newline="")
    text.write(choose("", "Report" + line_end * 2))
    writer = csv.writer(
        text,
        delimiter=choose(",", ";", "\t", "|"),
        lineterminator=line_end,
        quoting=choose(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    )
    writer.writerow(["label", "amount", "sold"])
    lines, gap = [], choose("", line_end)
    for label, number, date in rows:
        lines.append(text.getvalue().count("\n") + 1)
        writer.writerow([label, written(number), date.strftime(date_format)])
        text.write(gap)
    content = text.getvalue().encode(choose("utf-8", "utf-8-sig", "utf-16", "cp1252"))

    table = read(choose(bytes, gzip.compress)(content))
    assert list(zip(*table.columns.values(), strict=True)) == [
        (label, number, day(date.year, date.month, date.day)) for label, number, date in rows
    ]
    assert table.lines == lines


@given(st.lists(st.lists(st.text('a,"\n', max_size=40), min_size=1, max_size=4), min_size=1))
def test_fields_are_counted_as_the_csv_module_wrote_them(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["header"], *rows])
    assert find_records(text.getvalue().encode(), ",").fields.tolist() == list(map(len, rows))


SCRAPS = [
    *',;\t "\n\n\n\r\0#-(%$',
    "1",
    "2.5",
    "1,234",
    "x",
    "é",
    "NA",
    "Total",
    "03/04/26",
    "8:30",
]
NEARLY_TABLES = st.lists(st.sampled_from(SCRAPS), max_size=60).map("".join)
STARTS = st.sampled_from([b"", b"x,y\n", b"\xff\xfe", b"\x1f\x8b", b"PAR1", b"PK\x03\x04"])


@given(STARTS, st.binary(max_size=200) | NEARLY_TABLES.map(str.encode))
def test_any_bytes_give_a_table_or_a_refusal(read, start, content):
    with contextlib.suppress(FitlineError):
        table = read(start + content)
        rows = table.source.row_count()
        assert all(len(column) == rows for column in table.columns.values())
        for name, kind in itertools.product(table.columns, Kind):
            with contextlib.suppress(FitlineError):
                assert sum(table.source.map({name: kind}, len)) == rows
