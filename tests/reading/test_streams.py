import gzip
import os

import polars as pl
import pytest

from fitline import FitlineError, FitlineWarning, clean
from fitline.data.blocks import Kind
from fitline.data.reading.delimited import DelimitedTable
from fitline.data.sources import open_source
from tests.sources.tables import Reading, day

pytestmark = pytest.mark.usefixtures("small_pieces")
ROWS = 1500
X = {"x": Kind.NUMBER}


def long_file(usual, last, separator=";"):
    rows = ["x;g", *[f"{usual};a"] * ROWS, last]
    return "\n".join(rows).replace(";", separator) + "\n"


@pytest.mark.parametrize(
    ("usual", "last", "first_value", "last_value"),
    [
        ("1.5", "?", 1.5, None),
        ("7", "2.5", 7, 2.5),
        ("7", "2,5", 7, 2.5),
        ("2.672", "2,5", 2672, 2.5),
        ("2.672", "2.5", 2.672, 2.5),
        ("1.5", "1,234.5", 1.5, 1234.5),
        ("?", "3", None, 3),
        ("", "red", None, "red"),
        ("", "2024-01-31", None, day(2024, 1, 31)),
        ("03/04/2026", "03/14/2026", day(2026, 3, 4), day(2026, 3, 14)),
    ],
)
def test_the_last_block_counts_like_the_first(read, usual, last, first_value, last_value):
    table = read(long_file(usual, f"{last};b"))
    assert len(table.blocks) > 2
    assert table["x"] == [first_value] * ROWS + [last_value]
    assert table["g"] == ["a"] * ROWS + ["b"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(read, encoding):
    assert read(long_file(1, "2;Düren").encode(encoding))["g"][-1] == "Düren"


def test_a_change_of_encoding_is_refused(read):
    content = "x;g\n1;Köln\n".encode() + b"2;a\n" * ROWS + "3;Düren\n".encode("cp1252")
    with pytest.raises(FitlineError, match="not text in UTF-8"):
        read(content)


def test_a_late_fault_is_refused_with_its_line(read):
    with pytest.raises(FitlineError, match=r"line 1502 \('4.l7'\)"):
        read(gzip.compress(long_file(1.5, "4.l7;b").encode()))
    with pytest.raises(FitlineError, match="line 1502 has 3 fields"):
        read(long_file(1.5, "4;5;b"), X)


def test_numbers_after_a_start_of_words_are_numbers(read):
    text = long_file("pending", "\n".join(f"{n};a" for n in range(900)))
    with pytest.raises(FitlineError, match=r"not a number in lines 2, 3.*--missing pending"):
        read(text)
    assert read(text, missing="pending")["x"] == [None] * ROWS + list(range(900))


def test_lines_hold_across_pieces_and_before_any_pass(read, tmp_path):
    table = read("x,g\n" + '1,"two\nlines"\n\n' * ROWS)
    assert table.lines == list(range(2, 3 * ROWS, 3))
    assert open_source(tmp_path / "table.csv").row_ids([1000, 0]) == [3002, 2]


@pytest.mark.parametrize("kept", [0, 1 << 20])
def test_a_file_that_changes_between_passes_is_an_error(read, tmp_path, monkeypatch, kept):
    monkeypatch.setattr("fitline.data.sources.passes.KEPT_BYTES", kept)
    source = read(long_file(1, "2;b")).source
    assert sum(source.map(X, len)) == ROWS + 1
    (tmp_path / "table.csv").write_text("x;g\n5;c\n")
    with pytest.raises(FitlineError, match="changed while it was being read"):
        list(source.map(X, len))


def test_a_file_that_changes_during_a_pass_is_an_error(tmp_path):
    path = tmp_path / "growing.csv"
    path.write_text("x\n" + "1\n" * 100_000)
    blocks = open_source(path).map(X, len)
    next(blocks)
    os.truncate(path, 150_000)
    with pytest.raises(FitlineError, match="changed while it was being read"):
        list(blocks)


def test_a_small_file_is_parsed_once(read, monkeypatch):
    monkeypatch.setattr("fitline.data.sources.passes.KEPT_BYTES", 1 << 20)
    source = read(long_file(1, "2;b")).source
    monkeypatch.delattr(pl, "scan_csv")
    assert sum(source.map(X, lambda block: block.numbers("x").sum())) == ROWS + 2


def test_progress_rises_to_one(read):
    source, seen = read(long_file(1, "2;b")).source, []
    source.on_progress = seen.append
    list(source.map(X, len))
    assert seen == sorted(seen)
    assert seen[0] < 0.5
    assert seen[-1] == 1


def test_samples_and_originals(read):
    source = read("x;g\n1,50;a\n\n?;007\n2,5;b\nSource: us\n").source
    assert len(source.sample(X)) == 3
    assert pl.concat(source.originals()).rows() == [("1,50", "a"), ("?", "007"), ("2,5", "b")]


def test_a_glob_matches_columns_by_name_and_names_its_files(tmp_path):
    (tmp_path / "part-1.csv").write_text("x,g\n")
    (tmp_path / "part-2.csv").write_text("x,g\n1,a\n4,a\n5,Total\n")
    pl.DataFrame({"G": ["b"], "X": [3]}).write_parquet(tmp_path / "part-3.parquet")
    (tmp_path / "part-10.csv").write_text("Title\ng;X\nc;7\n")
    table = Reading(tmp_path / "part-*", decimal=".")
    assert table.columns == {"x": [1, 4, 3, 7], "g": ["a", "a", "b", "c"]}
    assert table.lines[-1] == f"3 of {tmp_path / 'part-10.csv'}"
    (tmp_path / "part-11.csv").write_text("g\nd\n")
    with pytest.raises(FitlineError, match=r"part-11.csv has no column 'x'"):
        Reading(tmp_path / "part-*", decimal=".")


def test_paths_are_taken_literally_first(tmp_path):
    pl.DataFrame({"x": [1.5], "*": [2], "^x$": [3]}).write_parquet(tmp_path / "a[1].parquet")
    assert Reading(tmp_path / "a[1].parquet").columns == {"x": [1.5], "*": [2], "^x$": [3]}
    with pytest.raises(FitlineError, match="There is no file"):
        open_source(tmp_path / "b*.csv")
    with pytest.raises(FitlineError, match="is a folder"):
        open_source(tmp_path)


def test_a_lazy_frame_streams_in_blocks():
    table = Reading(pl.LazyFrame({"x": range(250_000)}).filter(pl.col("x") >= 10))
    assert len(table.blocks) > 1
    assert table["x"] == list(range(10, 250_000))
    assert table.source.row_ids([0, 200_000]) == [0, 200_000]


def test_a_lazy_frame_that_shuffles_is_refused_once_positions_matter(small_pieces):
    source = open_source(pl.LazyFrame({"x": range(500)}).select(pl.col("x").shuffle()))
    assert sum(source.map(X, len)) == sum(source.map(X, len)) == source.row_count()
    list(source.map(X, len))
    with pytest.raises(FitlineError, match="another order"):
        list(source.map(X, len))


def test_a_late_shuffle_is_found_though_the_passes_ask_for_other_columns():
    rows = pl.LazyFrame({"x": range(500), "g": [f"g{n}" for n in range(500)]})
    source = open_source(pl.concat([rows.head(100), rows.slice(100).select(pl.all().shuffle())]))
    source.row_count()
    list(source.map({"g": Kind.LABEL}, len))
    with pytest.raises(FitlineError, match=r"unique key, or call collect"):
        list(source.map(X, len))
    with pytest.raises(FitlineError, match="another order"):
        list(source.originals())


def test_folders_of_partitioned_parquet_are_columns(tmp_path):
    folder = tmp_path / "run=1"
    pl.DataFrame({"x": [1, 2, 4], "g": ["a b", "c", None]}).write_parquet(folder, partition_by="g")
    for file in folder.rglob("*.parquet"):
        pl.read_parquet(file.read_bytes()).select("x").write_parquet(file)
    with pytest.raises(FitlineError, match=r"run=1.\*.\*\.parquet"):
        Reading(folder)
    assert Reading(folder / "*" / "*.parquet").columns == {"x": [4, 1, 2], "g": [None, "a b", "c"]}
    assert len(Reading(folder / "*" / "*.parquet", {"g": Kind.LABEL})["g"]) == 3


def test_a_column_that_only_later_files_have_is_kept(tmp_path):
    (tmp_path / "1.csv").write_text("x\n1\n5\n")
    (tmp_path / "2.csv").write_text("x,z\n2,7\n")
    with pytest.warns(FitlineWarning, match=r"1\.csv: It has no column 'z'"):
        assert clean(tmp_path / "*.csv").rows() == [(1, None), (5, None), (2, 7)]


@pytest.mark.parametrize("content", ["", "1,2\n3,4\n", "x,z\n1,2,3\n", "x,z\nfive,2\n"], ids=repr)
def test_a_bad_file_in_a_glob_is_named(tmp_path, content):
    (tmp_path / "good.csv").write_text("x,z\n1,2\n4,3\n")
    (tmp_path / "spoilt.csv").write_text(content)
    with pytest.raises(FitlineError, match=r"spoilt\.csv"):
        Reading(tmp_path / "*.csv")


def test_a_tidy_file_is_read_in_one_pass(tmp_path, monkeypatch):
    rows = "".join(f"{n % 97}.5,{'ab'[n % 2]},{n * 31 % 89}\n" for n in range(ROWS))
    (tmp_path / "tidy.csv").write_text(f"x,g,y\n{rows}")
    passes, runs = [], DelimitedTable.runs
    monkeypatch.setattr(DelimitedTable, "runs", lambda *given: passes.append(1) or runs(*given))
    source = open_source(tmp_path / "tidy.csv")
    assert source.run(lambda: sum(source.map(dict(source.kinds), len))) == ROWS
    assert len(passes) == 1
