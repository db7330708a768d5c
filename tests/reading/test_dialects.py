import codecs
import gzip
import io
import sys

import pytest

from fitline import FitlineError
from fitline.data.blocks import Kind
from fitline.data.reading.names import match_name
from fitline.data.reading.options import ReadOptions
from tests.sources.tables import Reading

TIDY = "town,area,price\nKöln,27,4.5\nDüren,20,3.25\nBonn,21,-1.5\n"
TABLE = {"town": ["Köln", "Düren", "Bonn"], "area": [27, 20, 21], "price": [4.5, 3.25, -1.5]}
HEADER, BODY = TIDY.split("\n", 1)
QUOTED = '"' + TIDY.replace(",", '","').replace("\n", '"\n"')[:-1]
BOXED = "".join(f"| {line.replace(',', ' | ')} |\n" for line in TIDY.splitlines())

SAME_TABLE = {
    "tidy": TIDY,
    "semicolons": TIDY.replace(",", ";"),
    "tabs": TIDY.replace(",", "\t"),
    "pipes": TIDY.replace(",", "|"),
    "spaces": "  " + TIDY.replace(",", "   ").replace("\n", " \n "),
    "spaces and a tab": 'town area\tprice\n"Köln"  27\t4.5\n"Düren"  20\t3.25\nBonn  21\t-1.5\n',
    "header as a comment": "# " + TIDY.replace(",", " "),
    "sep line": "sep=:\n" + TIDY.replace(",", ":"),
    "crlf": TIDY.replace("\n", "\r\n"),
    "cr": TIDY.replace("\n", "\r"),
    "doubled cr": TIDY.replace("\n", "\r\r\n"),
    "mixed line ends": TIDY.replace("\n", "\r\n", 2),
    "no final line end": TIDY.rstrip(),
    "utf-8 mark": TIDY.encode("utf-8-sig"),
    "utf-16": TIDY.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + TIDY.encode("utf-16-be"),
    "windows-1252": TIDY.encode("cp1252"),
    "decomposed accents": TIDY.replace("ö", "o\u0308"),
    "gzip": gzip.compress(TIDY.encode()),
    "quoted": QUOTED,
    "padded": TIDY.replace(",", " , "),
    "padded quotes": QUOTED.replace(",", ", "),
    "empty rows": TIDY.replace("\n", "\n\n,,\n  \n"),
    "empty first column": "," + TIDY.replace("\n", "\n,"),
    "empty last column": TIDY.replace("\n", ",\n"),
    "separator after data only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": "Sales report\n\n" + TIDY,
    "title with a quote": 'Sales of 5" nails,,\n' + TIDY,
    "title with commas": "Sales, by town, 2026\n\n" + TIDY.replace(",", ";"),
    "export details": "Exported by,Anna\nRows,3\n\n" + TIDY,
    "comments": "# Exported: 2019-04-24\n# Source: us, mostly, really\n" + TIDY,
    "group names": "Place,Figures,\n" + TIDY,
    "repeated group names": "Place,Figures,Figures\n" + TIDY,
    "units": HEADER + "\n,m²,EUR\n" + BODY,
    "units in brackets": HEADER + "\n-,[acres],(thousands)\n" + BODY,
    "comments above spaces": "# Kept as is, and offered as is\n#\n" + TIDY.replace(",", " "),
    "header among comments": "# Kept as is and so on\n# "
    + TIDY.replace(",", " ").replace("\n", "\n# and then a longer remark\n", 1),
    "many comments": "# a remark, 1, 2\n" * 300 + TIDY,
    "comment with a lone quote": '# the "first one\n' + TIDY.replace(",", " "),
    "sentence above spaces": "Sales in the three towns\n" + TIDY.replace(",", " "),
    "short title above spaces": "Sales report\n" + TIDY.replace(",", " "),
    "rule of dashes": f"Sales\n=====\n\n{HEADER}\n----------\n{BODY}".replace(",", "  "),
    "rule for each column": f"{HEADER}\n----,----,-----\n{BODY}",
    "rule with crlf": f"{HEADER}\n----,----,-----\n{BODY}".replace(",", " ").replace("\n", "\r\n"),
    "markdown": BOXED.replace("\n", "\n|:--|--:|:-:|\n", 1),
    "psql": f"{HEADER}\n------+------+------\n{BODY}(3 rows)\n\n".replace(",", " | "),
    "grid": "+----+---+---+\n" + BOXED.replace("\n", "\n+----+---+---+\n"),
    "labels": HEADER + "\nWhere is it?,How large is it?,What did it cost?\n" + BODY,
    "labels and codes": HEADER + "\nIts town,Its area,Its price\n" + '"{""ImportId"":""QID1""}",'
    '"{""ImportId"":""QID2""}","{""ImportId"":""QID3""}"\n' + BODY,
    "legend": HEADER + "\n,0 = none,\n" + BODY,
    "code fence": "```csv\n" + TIDY + "```\n",
    "footnote": TIDY + "\nFigures are provisional\n",
    "totals and a source": TIDY + "Total,68,6.25\nSource: the land registry\n",
    "decimal commas": TIDY.replace(",", ";").replace(".", ","),
    "quoted decimal commas": QUOTED.replace(".", ","),
    "spaces and decimal commas": TIDY.replace(",", " ").replace(".", ","),
}


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_variants_give_the_tidy_table(read, variant):
    assert read(SAME_TABLE[variant]).columns == TABLE


@pytest.mark.parametrize(
    ("variant", "note"),
    [
        ("title", "Sales report"),
        ("units", "line 2, which holds units"),
        ("footnote", "line 6"),
        ("labels and codes", "line 3, which holds labels"),
        ("windows-1252", "Windows-1252"),
    ],
)
def test_what_is_left_out_is_noted(read, variant, note):
    assert note in read(SAME_TABLE[variant]).notes


def test_a_tidy_file_has_no_notes(read):
    assert read(TIDY).notes == ""


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TIDY.encode())))
    assert Reading("-").columns == TABLE


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("town\nNew York\nSan Jose\n", {"town": ["New York", "San Jose"]}),
        ("floor area\n12\n15\n", {"floor area": [12, 15]}),
        ("x,tags\n1,a;b\n2,c;d\n", {"x": [1, 2], "tags": ["a;b", "c;d"]}),
        ("a, m;b, kg\n1,5;2,5\n3,5;4,5\n", {"a, m": [1.5, 3.5], "b, kg": [2.5, 4.5]}),
        (
            "car name\tkind of\nVW 1\tx\nVW 2\ty\n",
            {"car name": ["VW 1", "VW 2"], "kind of": ["x", "y"]},
        ),
        ('g,x\n5" nail,1\n"a ""b""",2\n6",3\n', {"g": ['5" nail', 'a "b"', '6"'], "x": [1, 2, 3]}),
        ("g,h\nx^,y\nb,z\n", {"g": ["x^", "b"], "h": ["y", "z"]}),
        (",x\n0,5\n1,7\n", {"unnamed_1": [0, 1], "x": [5, 7]}),
        ("id,2019,2020\n1,5,6\n2,7,8\n", {"id": [1, 2], "2019": [5, 7], "2020": [6, 8]}),
        ("Report\nt,m\n1,2\n3,4\n", {"t": [1, 3], "m": [2, 4]}),
        ("x,y\n?,NA\n1,2\n", {"x": [None, 1], "y": [None, 2]}),
        ("g,x\na,?\n", {"g": ["a"], "x": [None]}),
        (
            "g\tx\na  b\t1\nc d\t2\ne\t3\nf\t4\n",
            {"g": ["a  b", "c d", "e", "f"], "x": [1, 2, 3, 4]},
        ),
        ("x,y\n", {"x": [], "y": []}),
    ],
)
def test_tables_that_resemble_others(read, text, table):
    assert read(text).columns == table


@pytest.mark.parametrize(
    "row",
    ["Bonn,unknown,lost", "Bonn,not known,not known", "Bonn,not known,", "Bonn,m,4.5", "Bonn,m,"],
)
def test_a_bad_first_row_is_not_taken_for_units_or_a_header(read, row):
    with pytest.raises(FitlineError, match=r"'area' has text that is not a number in line 2"):
        read(f"{HEADER}\n{row}\n{BODY}")


def test_lines_are_the_files_own(read):
    table = read('Title\n\n"long\nname",x\n"a\nb",1\n\n,\nc,2\r\nd,3')
    assert table.columns == {"long name": ["a\nb", "c", "d"], "x": [1, 2, 3]}
    assert table.lines == [5, 9, 10]


def test_a_row_is_empty_only_if_unwanted_columns_are_too(read):
    assert read("g,x\na,1\nb,\n,\nc,3\n", {"x": Kind.NUMBER})["x"] == [1, None, 3]


@pytest.mark.parametrize("wanted", [None, {"x": Kind.NUMBER}])
def test_a_row_with_too_many_fields_is_refused(read, wanted):
    # The short row would hide the long one from a count of all separators.
    with pytest.raises(FitlineError, match="line 4 has 3 fields, but the table has 2"):
        read("x,y\n1,2\n3\n4,5,5\n6,7\n8,9\n", wanted)


def test_a_row_with_too_few_fields_is_noted_or_refused(read):
    assert "too few fields in line 3" in read("x,y,z\n1,2,3\n4,5\n6,7,8\n").notes
    with pytest.raises(FitlineError, match="too few fields in line 3"):
        read("x y z\n1 2 3\n4   5\n6 7 8\n9 1 2\n")


def test_no_header(read):
    with pytest.raises(FitlineError, match=r"no header.*header=0 \(--header 0\)"):
        read(BODY)
    assert read(BODY, header=0).columns == dict(
        zip(["x1", "x2", "x3"], TABLE.values(), strict=True)
    )
    assert read("a,2019\nb,5\nc,6\n", header=1)["2019"] == [5, 6]
    assert read("1,2,3\n" * 150 + TIDY, header=151).columns == TABLE


def test_repeated_names_matter_only_when_wanted(read):
    text = "x,x,x_2,y\n1,2,3,4\n"
    assert read(text, {"y": Kind.NUMBER})["y"] == [4]
    with pytest.raises(FitlineError, match=r"2 columns are named 'x'.*--duplicates rename"):
        read(text, {"x": Kind.NUMBER})
    assert read(text, duplicates="rename").columns == {"x": [1], "x_3": [2], "x_2": [3], "y": [4]}


def test_names_match_loosely_but_never_by_guess(read):
    assert match_name("größe", ["x", " GRO\u0308SSE "]) == " GRO\u0308SSE "
    assert match_name("x", ["X", "x"]) == "x"
    assert match_name("z", ["X", "x"]) is None
    with pytest.raises(FitlineError, match="fits 'AB' and 'ab'"):
        match_name("Ab", ["AB", "ab"])
    with pytest.raises(FitlineError, match=r"no column 'prize'. Did you mean 'price'"):
        read(TIDY).source.column("prize")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        ('x,y\n1,2\n3,"4\n5,6\n', "quote opens in line 3"),
        (gzip.compress(TIDY.encode())[:-12], "damaged or incomplete gzip"),
        (b"PK\x03\x04 not a workbook", "not a workbook"),
        (b"PAR1 not Parquet", "Polars cannot read"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "not text"),
        (b"x" * (17 << 20), "line of over 16 MB"),
        ("x," * 50_001 + "\n", "more than 50,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_no_table_is_refused(read, content, message):
    with pytest.raises(FitlineError, match=message):
        read(content)


@pytest.mark.parametrize(
    "option",
    [
        {"decimal": ";"},
        {"date_order": "ydm"},
        {"header": -1},
        {"header": True},
        {"separator": "ab"},
    ],
    ids=str,
)
def test_options_are_validated(option):
    with pytest.raises(FitlineError, match=f"{next(iter(option))} must be"):
        ReadOptions(**option)


@pytest.mark.parametrize(
    "text",
    [
        '"x" "y"\n"1" 85 172\n"2" 66 136\n"3" 55 111\n',
        '"x","y"\n"1",85,172\n"2",66,136\n"3",55,111\n',
        "    x    y\n0  85  172\n1  66  136\n2  55  111\n",
        "x y\n1 85 172\n2 66 136\n3 55 111\n",
        "x y\nAl 85 172\nBo 66 136\nCy 55 111\n",
        "x y\n3 85 172\n7 66 136\n9 55 111\n",
        "x;y\nAl;85;172\nBo;66;136\nCy;55;111\n",
        "x,y\nAl,85.0,172\nBo,66.0,136\nCy,55.0,111\n",
        "# Written by R, on a Monday\nx y\nAl 85 172\nBo 66 136\nCy 55 111\n",
        "x\ty\nA b\t85\t172\nC\t66\t136\nD\t55\t111\n",
    ],
)
def test_row_names_as_r_writes_them(read, text):
    table = read(text)
    assert (table["x"], table["y"]) == ([85, 66, 55], [172, 136, 111])
    assert "one name short" in table.notes


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2,5\n2,3,5\n3,4,5\n",
        "g,y\na,2,5\nb,3,5\nc,4,5\n",
        '"g","y"\n"a",2,5\n"b",3,5\n"c",4,5\n',
        "x,y\n1,1,200.5\n2,3,100.5\n3,4,000.5\n",
    ],
)
def test_a_number_cut_at_its_comma_is_not_taken_for_row_names(read, text):
    with pytest.raises(FitlineError):
        read(text)


@pytest.mark.parametrize("title", ["", "Source,Made up\n\n", "Place,Rate,\n"])
@pytest.mark.parametrize("names", [("2019", "2020"), ("2020", "2015"), ("1/22/20", "1/23/20")])
def test_years_and_dates_as_names(read, title, names):
    table = read(f"{title}land,{','.join(names)}\n{BODY}")
    assert table.columns == dict(zip(["land", *names], TABLE.values(), strict=True))


def test_years_as_data_are_not_names(read):
    with pytest.raises(FitlineError, match="no header"):
        read("a,1990,1995\nb,1980,1984\nc,2001,2002\n")
    with pytest.raises(FitlineError, match="no header"):
        read("2020-01-01,2020-02-01,NA\n2021-01-01,2021-02-01,5\n2022-01-01,2022-02-01,7\n")
    assert read("g,x,y\n\na,1990,1995\nb,15,12\nc,7,9\n")["x"] == [1990, 15, 7]


def test_the_header_that_a_refusal_offers_is_not_the_title(read):
    text = "Report\n\nland,10,20\n" + BODY
    with pytest.raises(FitlineError, match="header=3"):
        read(text)
    assert read(text, header=3)["10"] == TABLE["area"]


def test_tabs_beside_commas(read):
    rows = "PC,TOT,AA\t9.7 \t22.8 \nPC,TOT,AB\t12.9 \t29.4 \n"
    table = read("unit,item,geo\t2020 \t2019 \n" + rows)
    assert table.columns == {
        "unit,item,geo": ["PC,TOT,AA", "PC,TOT,AB"],
        "2020": [9.7, 12.9],
        "2019": [22.8, 29.4],
    }
    with pytest.raises(FitlineError, match="no header"):
        read("unit,item,geo\t2020 \nPC,TOT,AA\t9.7 \nPC,TOT,AB\t12.9 \n")


def test_rules_are_no_rows_but_dashes_in_a_plain_table_are(read):
    assert read(SAME_TABLE["grid"], hint={}).columns == TABLE
    assert read("x,y\n1,2\n---,---\n3,5\n")["x"] == [1, None, 3]


@pytest.mark.parametrize("encoding", ["utf_16_le", "utf_16_be"])
@pytest.mark.parametrize("label", ["a", "é"])
def test_utf_16_without_a_byte_order_mark_must_be_named(read, encoding, label):
    content = f"x,g\n1,{label}\n2,b\n".encode(encoding)
    with pytest.raises(FitlineError, match="--encoding utf-16"):
        read(content)
    assert read(content, encoding=encoding).columns == {"x": [1, 2], "g": [label, "b"]}


@pytest.mark.parametrize("mark", ["#", "# "])
def test_a_header_that_numpy_commented_out(read, mark):
    table = read(f"{mark}x,y\n1,2\n3,5\n")
    assert table[table.source.column("x")] == [1, 3]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(read):
    with pytest.raises(FitlineError, match="line 3 opens a quote that takes the next 2 rows"):
        read('x,g\n1,a\n2,"big tv\n3,b\n4,tv 5"\n5,c\n')
    assert read('x,g\n1,a\n2,"Main St\nTroy, NY"\n5,c\n')["x"] == [1, 2, 5]
