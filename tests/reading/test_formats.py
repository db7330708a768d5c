import gzip
import io
import json
import zipfile

import pandas as pd
import pytest

from fitline import FitlineError
from fitline.data.blocks import Kind
from tests.sources.tables import Reading, day

TABLE = {"x": [1, 3, 4], "y": [2.5, 5, 4]}
CSV = b"x,y\n1,2.5\n3,5\n4,4\n"


def saved(method, **options):
    buffer = io.BytesIO()
    getattr(pd.DataFrame(TABLE), method)(buffer, **options)
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"in/table": content})])
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("to_csv", {"index": False}),
        ("to_excel", {"index": False}),
        ("to_parquet", {}),
        ("to_json", {"orient": "records", "lines": True}),
    ],
)
def test_any_table_may_be_packed(read, pack, method, options):
    assert read(pack(saved(method, **options))).columns == TABLE


def test_what_comes_with_the_table_in_a_zip_is_ignored(read):
    others = ["d/", "__MACOSX/d/._a.csv", "d/.DS_Store", "Thumbs.db", "README.txt", "guide.pdf"]
    assert read(zipped(dict.fromkeys(others, "") | {"d/a.csv": CSV})).columns == TABLE


def test_zipped_text_streams(read, small_pieces):
    table = read(zipped({"a.csv": "x\n" + "".join(f"{n}\n" for n in range(2000))}))
    assert len(table.blocks) > 2
    assert table["x"] == list(range(2000))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": CSV, "b.csv": CSV}), "holds 2 files: 'a.csv' and 'b.csv'"),
        (zipped({}), "no table in it"),
        (zipped({"a.csv": CSV})[:-30], "damaged"),
        (zipped({"a.csv": CSV}).replace(b"a.csv", b"a.csv\1", 1), "damaged"),
        (zipped({"a.csv": "1,2\n3,4\n"}), r"a.csv in .* no header"),
        (zipped({"a.zip": zipped({"a.csv": CSV})}), "another kind of archive"),
        (saved("to_stata", version=114), "is a Stata file"),
        (saved("to_stata", version=118), "is a Stata file"),
        (b"$FL2@(#) IBM SPSS STATISTICS", "is an SPSS file"),
        (b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!", "is a SAS file"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "is an R data file"),
        (gzip.compress(b"X\n\0\0\0\3"), "is an R data file"),
        (b"", "is empty"),
        (b"x," * 50_001, "50,000 columns"),
        (b"{}\n{}\n", "is empty"),
        (b'{"x": 1}\n\n[2]\n', "line 3 is not a JSON object"),
        (b'{"x": 1}\n{"x": ', "line 2 is not a JSON object"),
        (b'{"x": "\\ud800"}\n', "line 1 is not a JSON object"),
        (b'// a log\n{"x": 1, "y": 2}\n', "line 1 is not a JSON object.*skip=1"),
        (saved("to_json", orient="records", indent=2), "JSON is read as JSON Lines"),
        (saved("to_json", orient="records"), "JSON is read as JSON Lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause_and_the_file(read, content, message):
    with pytest.raises(FitlineError, match=message) as refusal:
        read(content)
    assert "table.csv" in str(refusal.value)


@pytest.fixture
def small_json_pieces(monkeypatch):
    monkeypatch.setattr("fitline.data.reading.json_lines.PIECE_BYTES", 1024)


def test_json_keys_and_types_may_come_late(read, small_json_pieces):
    rows = [{"x": 1, "y": 1, "z": 1, "flag": True}] * 500
    rows += [{"y": "2.5", "x": 0.1, "z": float("nan"), "late": "a", "flag": False}, {"y": "n/a"}]
    table = read(json_lines(rows))
    assert len(table.blocks) > 2
    assert table.columns == {
        "x": [1] * 500 + [0.1, None],
        "y": [1] * 500 + [2.5, None],
        "z": [1] * 500 + [None, None],
        "flag": [1] * 500 + [0, None],
        "late": [None] * 500 + ["a", None],
    }


def test_json_numbers_keep_their_digits_whatever_the_text_beside_them(read):
    ids = [2**53 + 1, 2**53 + 2, 10**400]
    rows = [{"x": x, "id": n} for x, n in zip([2.672, "1,5", 1e-300], ids, strict=True)]
    table = read(json_lines(rows), {"x": Kind.NUMBER, "id": Kind.LABEL})
    assert table.columns == {"x": [2.672, 1.5, 1e-300], "id": list(map(str, ids))}


def test_json_lines_are_text_like_any_other(read):
    text = 'log opened\r\n{"*": "2024-01-31", "é": {"a": [1]}}\r\n\r\n{"*": "2024-02-01"}'
    table = read(text.encode("utf-16"), skip=1)
    assert table.columns == {"*": [day(2024, 1, 31), day(2024, 2, 1)], "é": ['{"a": [1]}', None]}
    assert table.lines == [2, 4]


def test_a_stray_in_json_is_refused_with_its_line(read, small_json_pieces):
    with pytest.raises(FitlineError, match=r"line 501 \('4.l7'\)"):
        read(json_lines([{"x": n / 2} for n in range(500)] + [{"x": "4.l7"}]))


def test_a_glob_may_mix_formats(tmp_path):
    (tmp_path / "1.csv").write_bytes(CSV)
    (tmp_path / "2.jsonl").write_text('{"Y": 7, "X": 9}\n')
    (tmp_path / "3.zip").write_bytes(zipped({"a.csv": CSV}))
    assert Reading(tmp_path / "*")["x"] == [1, 3, 4, 9, 1, 3, 4]
