import datetime as dt
import io
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fitline import FitlineError
from fitline.data.blocks import Kind
from fitline.data.sources import open_source
from tests.sources.tables import Reading, day

BIG = 2**53 + 1
NOON = dt.datetime(2024, 1, 31, 12)
HOURS = dt.timedelta(hours=36)
NUMBERS = (Kind.NUMBER, [1, None, 2.5], ["1", None, "2.5"])
WHOLE = (Kind.NUMBER, [1, None, 7], ["1", None, "7"])
HUGE = (Kind.NUMBER, [float(BIG), None], [str(BIG), None])
FLAGS = (Kind.NUMBER, [1, None, 0], ["True", None, "False"])
DAYS = (Kind.DATE, [day(2024, 1, 31), None], ["2024-01-31", None])
TIMES = (Kind.DATE, [day(2024, 1, 31, 12), None], ["2024-01-31T12:00:00", None])
SPANS = (Kind.NUMBER, [1.5, None], ["1.5", None])
WORDS = (Kind.LABEL, ["é", None, "b"], ["é", None, "b"])

COLUMNS = {
    "list": ([1, None, 2.5], NUMBERS),
    "tuple of text": (("1", "?", "2.5"), NUMBERS),
    "mixed list": ([1, "n/a", "2.5"], NUMBERS),
    "decimals": ([Decimal(1), None, Decimal("2.50")], NUMBERS),
    "float32": (np.array([1, np.nan, 2.5], "f4"), NUMBERS),
    "masked": (np.ma.array([1, 9, 2.5], mask=[0, 1, 0]), NUMBERS),
    "column vector": (np.array([[1], [np.nan], [2.5]]), NUMBERS),
    "pandas object": (pd.Series([1, pd.NA, 2.5], dtype=object), NUMBERS),
    "pandas Float64": (pd.Series([1, None, 2.5], dtype="Float64"), NUMBERS),
    "pandas sparse": (pd.Series([1, np.nan, 2.5], dtype="Sparse[float]"), NUMBERS),
    "polars decimal": (pl.Series([Decimal(1), None, Decimal("2.5")]), NUMBERS),
    "pandas Int8": (pd.Series([1, None, 7], dtype="Int8"), WHOLE),
    "polars UInt8": (pl.Series([1, None, 7], dtype=pl.UInt8), WHOLE),
    "int8": (np.array([-128, 127], "i1"), (Kind.NUMBER, [-128, 127], ["-128", "127"])),
    "huge list": ([BIG, None], HUGE),
    "huge pandas": (pd.Series([BIG, None], dtype="Int64"), HUGE),
    "huge polars": (pl.Series([BIG, None]), HUGE),
    "bool": (np.array([True, False]), (Kind.NUMBER, [1, 0], ["True", "False"])),
    "bool list": ([True, None, False], FLAGS),
    "pandas boolean": (pd.Series([True, None, False], dtype="boolean"), FLAGS),
    "polars boolean": (pl.Series([True, None, False]), FLAGS),
    "date list": ([NOON.date(), None], DAYS),
    "datetime64": (np.array(["2024-01-31", "NaT"], "M8[D]"), DAYS),
    "pandas period": (pd.Series(["2024-01-31", None], dtype="period[D]"), DAYS),
    "polars date": (pl.Series([NOON.date(), None]), DAYS),
    "pandas datetime": (pd.Series([NOON, None]), TIMES),
    "pandas zoned": (pd.Series(pd.to_datetime(["2024-01-31 14:00+02:00", None])), TIMES),
    "polars zoned": (pl.Series([NOON, None]).dt.convert_time_zone("Asia/Tokyo"), TIMES),
    "timedelta list": ([HOURS, None], SPANS),
    "pandas timedelta": (pd.Series([HOURS, None]), SPANS),
    "polars duration": (pl.Series([HOURS, None]), SPANS),
    "text list": ([" e\u0301", float("nan"), "b"], WORDS),
    "text array": (np.array(["é", "", "b "]), WORDS),
    "pandas text": (pd.Series(["é", None, "b"]), WORDS),
    "pandas categorical": (pd.Series(["é", None, "b"], dtype="category"), WORDS),
    "polars categorical": (pl.Series(["é", None, "b"], dtype=pl.Categorical), WORDS),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_types_of_column(name):
    column, (kind, values, codes) = COLUMNS[name]
    table = Reading({"x": column})
    assert table.source.kinds["x"] is kind
    assert table["x"] == values
    assert Reading({"x": column}, {"x": Kind.CODE})["x"] == codes
    assert next(table.source.originals()).shape == (len(values), 1)


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["3", "1"], categories=["3", "2", "1"]),
        pd.Categorical([3, 1], categories=[3, 2, 1]),
        pl.Series(["3", "1"], dtype=pl.Enum(["3", "2", "1"])),
    ],
)
def test_categoricals_keep_their_order(column):
    labels = Reading({"x": column}).blocks[0].labels("x")
    assert (labels.levels, labels.declared) == (("3", "2", "1"), True)
    assert Reading({"x": column}, {"x": Kind.NUMBER})["x"] == [3, 1]


def test_text_that_pandas_did_not_parse_is_numeric_or_refused():
    frame = pd.read_csv(io.StringIO("car,hp,mpg\na,130,18\nb,?,1.5\nc,95,4.l7\n"), index_col=0)
    assert Reading(frame, {"hp": open_source(frame).kinds["hp"]})["hp"] == [130, None, 95]
    with pytest.raises(FitlineError, match=r"'mpg'.* row c \('4.l7'\).*C\(mpg\)"):
        Reading(frame)


@pytest.mark.parametrize("library", [dict, pd.DataFrame, pl.DataFrame])
def test_large_float_columns_are_sliced_not_copied(library):
    frame = library({"x": np.arange(600_000.0)})
    table = Reading(frame)
    assert [at for block in table.blocks for at in block.positions] == table["x"]
    assert len(table.blocks) == 3
    assert np.shares_memory(table.blocks[1].numbers("x"), np.asarray(frame["x"]))
    sample = table.source.sample({"x": Kind.NUMBER})
    assert 900 < len(sample) < 1100
    assert sample.numbers("x")[-1] > 599_000


def test_pandas_gets_pandas_back_with_its_index():
    source = open_source(pd.DataFrame({0: [1, 2, 4], ("a", "b"): [3, 1, 2]}, index=list("pqr")))
    assert list(source.kinds) == ["0", "a_b"]
    assert source.table({"fit": np.array([5.0, 6.0])}, np.array([2, 0]))["fit"].to_dict() == {
        "r": 5,
        "p": 6,
    }
    assert isinstance(open_source({"x": [1]}).table({"fit": [1.0]}), pl.DataFrame)
    assert open_source(source) is source


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [1, 2], "y": [1]}, "'x' has 2 values and 'y' has 1"),
        ({"x": pd.Series([1, 2]), "y": pd.Series([1, 2], index=[1, 0])}, "indexes of 'x' and 'y'"),
        ({"x": {1, 2}}, "not one set"),
        ({"x": np.ones((2, 2))}, r"shape \(2, 2\)"),
        ({"x": np.array([1j, 2])}, "neither real numbers"),
        (pl.DataFrame({"x": [[1], [2]]}), "neither real numbers"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "2 columns are named 'x'"),
        ({}, "no columns"),
        (np.ones((2, 2)), "not ndarray"),
        (None, "not NoneType"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(FitlineError, match=message):
        Reading(data)


@pytest.mark.parametrize(
    ("data", "columns"),
    [
        (pd.DataFrame({"x": [1.5, 2], "g": ["a", "b"]}).iloc[1], {"x": [2], "g": ["b"]}),
        (pd.Series({"x": 1, "y": 2}), {"x": [1], "y": [2]}),
        (pd.Series([1, 2], name="x"), {"x": [1, 2]}),
        (pl.Series("x", [1, 2]), {"x": [1, 2]}),
        ([{"x": 1}, {"g": "a", "x": 2}], {"x": [1, 2], "g": [None, "a"]}),
        ({"g": "ab", "x": [1, 2], "z": np.int8(3)}, {"g": ["ab"] * 2, "x": [1, 2], "z": [3, 3]}),
        ({"x": np.array(5), "when": NOON}, {"x": [5], "when": [day(2024, 1, 31, 12)]}),
    ],
)
def test_rows_series_and_single_values_are_tables(data, columns):
    assert Reading(data).columns == columns


def test_a_name_in_the_index_gets_the_remedy():
    with pytest.raises(FitlineError, match="reset_index"):
        open_source(pd.DataFrame({"x": [1], "y": [2]}).set_index("x")).column("X")


def test_numbers_and_dates_do_not_pass_for_each_other():
    with pytest.raises(FitlineError, match="must hold dates, but has numbers in row 0"):
        Reading({"x": [45294]}, {"x": Kind.DATE})
    with pytest.raises(FitlineError, match="must hold numbers, but has dates"):
        Reading(pl.DataFrame({"x": [NOON]}), {"x": Kind.NUMBER})
    assert Reading({"x": [None]}, {"x": Kind.DATE})["x"] == [None]


def test_libraries_are_imported_only_for_data_that_needs_them():
    script = """
import sys
sys.modules["pyarrow"] = None
from tests.sources.tables import Reading
assert Reading({"x": [1, None, 2.5]})["x"] == [1, None, 2.5]
assert not {"pandas", "polars"} & set(sys.modules)
import pandas as pd
assert Reading(pd.DataFrame({"x": [1, 2]}))["x"] == [1, 2]
assert "polars" not in sys.modules
table = Reading(pd.DataFrame({"g": ["a", None], "x": ["1", "?"]}))
assert table.columns == {"g": ["a", None], "x": [1, None]}
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
