"""After its table is edited, an analysis gives the old rows or refuses."""

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import fitline
from fitline import analysis as analysis_module

FORMULA = "y ~ x + stamp + C(code)"


def columns(size=60):
    rng = np.random.default_rng(0)
    found = {name: rng.uniform(1, 2, size) for name in ("x", "y", "w", "unused")}
    rows = np.arange(size)
    return found | {"stamp": 1.7e9 + rng.uniform(0, 900, size), "code": rows % 3, "shop": rows % 10}


@pytest.mark.parametrize("suffix", ["xlsx", "html"])
@pytest.mark.parametrize("name", ["y", "x", "stamp", "code", "w", "shop"])
def test_an_edit_to_any_column_in_use_is_refused(name, suffix, tmp_path):
    data = columns()
    analysis = fitline.analyze(FORMULA, data, weights="w", cluster="shop")
    data[name][7] += 1
    with pytest.raises(fitline.FitlineError, match=f"changed since it was analyzed, in '{name}',"):
        analysis.report(tmp_path / f"report.{suffix}")
    assert not list(tmp_path.iterdir())


def test_an_edit_to_any_row_is_refused(tmp_path):
    data = columns(20)
    data["x"][3] = np.nan
    analysis = fitline.analyze("y ~ x", data, test_size=0.3)
    for row, value in enumerate(data["y"].tolist()):
        data["y"][row] = np.nextafter(value, 9)
        with pytest.raises(fitline.FitlineError, match="changed"):
            analysis.report(tmp_path / "report.xlsx")
        data["y"][row] = value


def test_a_shuffled_column_and_the_groups_of_the_folds_count(tmp_path):
    data = columns()
    analysis = fitline.analyze("y ~ x", data, method="ridge", groups="shop")
    data["x"].sort()
    data["shop"][0] = 5
    with pytest.raises(fitline.FitlineError, match="in 'x' and 'shop',"):
        analysis.report(tmp_path / "report.html")


def test_an_edited_pandas_frame_never_reaches_the_workbook(tmp_path):
    frame = pd.DataFrame(columns())
    analysis = fitline.analyze("y ~ x", frame)
    frame.loc[0, "y"] = 1000.0
    with pytest.raises(fitline.FitlineError, match="in 'y',"):
        analysis.report(tmp_path / "report.xlsx")


def test_other_columns_may_change(tmp_path):
    data = columns()
    analysis = fitline.analyze("y ~ x", data)
    data["unused"][:] = 0
    analysis.report(tmp_path / "report.xlsx")
    assert openpyxl.load_workbook(tmp_path / "report.xlsx")["Rows"]["B2"].value == data["x"][0]


@pytest.mark.parametrize("kind", ["overview", "fit", "actual", "diagnostics", "effects"])
def test_rows_and_plots_stay_those_that_were_fitted(kind):
    def drawn(analysis):
        axes = analysis.plot(kind).axes
        return [np.asarray(line.get_xydata()).tobytes() for each in axes for line in each.lines]

    data = columns()
    edited, untouched = (fitline.analyze("y ~ x", d, test_size=0.2) for d in (data, columns()))
    data["x"] *= 3
    data["y"] += 100
    assert edited.rows().equals(untouched.rows())
    assert drawn(edited) == drawn(untouched) != []


def test_a_query_whose_file_has_changed_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(analysis_module, "_MOST_KEPT_ROWS", 10)
    monkeypatch.setattr("fitline.data.sources.passes.KEPT_BYTES", 0)
    frame, path = pl.DataFrame(columns()), tmp_path / "rows.csv"
    frame.write_csv(path)
    analysis = fitline.analyze("y ~ x", pl.scan_csv(path))
    assert len(analysis.rows()) == 60
    frame.with_columns(pl.col("y").reverse() * 2).write_csv(path)
    with pytest.raises(fitline.FitlineError, match="in 'y',"):
        analysis.rows()
    with pytest.raises(fitline.FitlineError, match="in 'y',"):
        analysis.report(tmp_path / "report.xlsx")
