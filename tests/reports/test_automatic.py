"""An automatic model is told and drawn in the response's own units, as `predict` gives them."""

import re

import numpy as np
import openpyxl
import polars as pl
import pytest

import fitline
from fitline.effects.contrasts import typical_row
from tests.reports.models import case, table
from tests.support import close

SCALES = {"auto curves": "wavy", "auto log": "grown", "auto root": "squared"}


def predicted(analysis, interval=None, **changes):
    row = typical_row(analysis.model._state) | changes
    row = {name: row[name] for name in analysis.model._state.design.request.predictor_columns}
    if "day" in row:
        row["day"] = np.datetime64(int(row["day"]), "D").item()
    return analysis.model.predict(pl.DataFrame([row]), interval).row(0)


def test_the_cases_have_every_scale_and_kind_of_term():
    formulas = " ".join(case(name)[0].model._state.design.request.text() for name in SCALES)
    for piece in ("log(grown)", "sqrt(squared)", "curve(x", ":", "weekday(day)", "I(gappy =="):
        assert piece in formulas


@pytest.mark.parametrize("name", SCALES)
def test_rows_are_what_predict_gives(name):
    analysis, actual = case(name)[0], table()[SCALES[name]].to_numpy()
    expected = analysis.model.predict(table())["prediction"].to_numpy()
    close(analysis.rows()["fitted"].to_numpy(), expected, rtol=1e-9)
    close(analysis.rows()["residual"].to_numpy() + expected, actual, rtol=1e-9)
    dots = analysis.plot("actual").axes[0].lines[0]
    close(dots.get_xdata(), actual, rtol=1e-9)
    close(dots.get_ydata(), expected, rtol=1e-9)


@pytest.mark.parametrize("name", SCALES)
def test_nothing_speaks_of_the_fitted_scale(name):
    analysis = case(name)[0]
    texts = analysis.explanation.sentences()
    for kind in ("actual", "effects", "residuals", "coefficients"):
        texts += [ax.get_xlabel() + ax.get_ylabel() for ax in analysis.plot(kind).axes]
    assert not re.search(r"log\(|sqrt\(|curve\(|ramp\(|p [=<]", " ".join(texts))


def test_a_root_is_told_by_differences_of_predictions():
    analysis = case("auto root")[0]
    line, gaps = analysis.explanation.effects["gappy"].split(". ")
    found = re.match(r"As gappy goes from (\S+) to (\S+), squared is (\S+) higher", line)
    low, high, rise = map(float, found.groups())
    assert rise == pytest.approx(
        predicted(analysis, gappy=high)[0] - predicted(analysis, gappy=low)[0], rel=5e-3
    )
    rise = float(re.match(r"In rows with no gappy .*, squared is (\S+) higher", gaps)[1])
    assert rise == pytest.approx(
        predicted(analysis, gappy=np.nan)[0] - predicted(analysis)[0], rel=5e-3
    )


def test_a_log_is_told_by_ratios_of_predictions():
    analysis = case("auto log")[0]
    effects = analysis.explanation.effects
    other, rise = re.match(r"Where g is b rather than (.), grown is (\S+)%", effects["g"]).groups()
    ratio = predicted(analysis, g="b")[0] / predicted(analysis, g=other)[0]
    assert float(rise) == pytest.approx(100 * (ratio - 1), rel=5e-3)
    assert re.search(r"On S\w\w rather than on", effects["day"])


def test_an_effect_is_drawn_as_predicted_and_gaps_do_not_bend_it():
    analysis = case("auto root")[0]
    x, y = analysis.plot("effects", columns="gappy").axes[0].lines[0].get_data()
    assert (np.diff(y) > 0).all()
    close(y[7], predicted(analysis, gappy=x[7])[0], rtol=1e-9)


def test_a_pair_has_a_sentence_and_a_picture():
    analysis = case("auto curves")[0]
    assert analysis.explanation.pairs["z", "g"].startswith("The effect of z depends on g")
    x, y = analysis.plot("pairs", columns=["g", "z"]).axes[0].lines[1].get_data()
    close(y[3], predicted(analysis, z=x[3], g="b")[0], rtol=1e-9)
    with pytest.raises(fitline.FitlineError, match="found a pair"):
        case("interactions")[0].plot("pairs")


def test_a_wild_value_stays_out_of_the_picture():
    wild = table().with_columns(table()["x"].scatter(5, 43_210.5))
    analysis = fitline.analyze("y ~ x + z", wild, method="auto")
    assert analysis.plot("effects", columns="x").axes[0].get_xlim()[1] < 15


def test_questions_agree_with_predict_and_have_no_tests():
    analysis = fitline.analyze("grown ~ x + g", table(), method="auto")
    at, new = {"x": 4.0}, pl.DataFrame({"x": [4.0] * 3, "g": ["a", "b", "c"]})
    expected = analysis.model.predict(new, "confidence")
    means, pairs = analysis.means("g", at=at), analysis.pairs("g", at=at)
    close(means["estimate", "lower", "upper"].to_numpy(), expected[:, :3].to_numpy(), rtol=1e-9)
    a, b, c = expected["prediction"]
    close(pairs["estimate"].to_numpy(), [a - b, a - c, b - c], rtol=1e-9)

    def slopes(rows):
        up, down = (rows.with_columns(pl.col("x") + step) for step in (1e-6, -1e-6))
        up, down = (analysis.model.predict(moved)["prediction"] for moved in (up, down))
        return (up - down).to_numpy() / 2e-6

    close(analysis.slopes("x", by="g", at=at)["estimate"].to_numpy(), slopes(new), rtol=1e-5)
    average = analysis.slopes("x")
    close(average["estimate"][0], slopes(table()).mean(), rtol=1e-4)
    for found in (pairs, average):
        assert np.isnan(found["p_value"].to_numpy()).all()
        assert (found["lower"] < found["upper"]).all()


def test_tests_of_chosen_terms_are_refused():
    analysis = fitline.analyze("grown ~ x", table(), method="auto")
    model = analysis.model
    for ask in (analysis.anova, analysis.vif, lambda: model.hypothesis("x = 0")):
        with pytest.raises(fitline.FitlineError, match=r"least squares|chose its own"):
            ask()
    with pytest.raises(fitline.FitlineError, match="automatic model"):
        model.inverse(20.0)


def test_reports_give_choices_in_place_of_coefficients(tmp_path):
    analysis = fitline.analyze("grown ~ x + z", table(), method="auto", test_size=0.2)
    analysis.report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Predicting grown from x" in page
    assert "Left out: z." in page
    assert "plain least squares" in page
    assert "<h3>Coefficients" not in page
    assert 'id="degrees"' not in page
    analysis.report(tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert book.sheetnames[1] == "Choices"
    header, *rows = book["Rows"].values
    assert header[1:5] == ("x", "grown", "Predicted grown", "Residual")
    close([row[3] + row[4] for row in rows], [row[2] for row in rows], rtol=1e-9)
