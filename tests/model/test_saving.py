import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from tests.support import close

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def saved(auto_mpg, tmp_path):
    fitline.fit("mpg ~ weight + origin", auto_mpg).save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("log(mpg) ~ poly(weight, 3) * origin + scale(year)^2", {"cov": "HC3", "scale": "minmax"}),
        ("mpg ~ origin * C(cylinders)", {"cluster": "year", "labels": {"cylinders": {4: "four"}}}),
        ("mpg ~ .", {"impute": "median", "outliers": "iqr", "test_size": 0.2, "weights": "year"}),
        ("mpg ~ 0 + weight:year", {"label_case": "merge"}),
        ("mpg ~ .", {"method": "ridge"}),
        pytest.param("mpg ~ weight", {"method": "huber"}, id="huber"),
        ("mpg ~ weight", {"degree": "auto"}),
    ],
)
def test_a_loaded_model_is_the_same_to_the_bit(auto_mpg, tmp_path, formula, options):
    model = fitline.fit(formula, auto_mpg, **options)
    model.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert (loaded.to_dict(), str(loaded)) == (model.to_dict(), str(model))
    assert loaded.predict(auto_mpg, "prediction").equals(model.predict(auto_mpg, "prediction"))


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_opens(auto_mpg, version):
    """The fixtures must never be regenerated: they stand for the files that users have saved."""
    cars = pd.read_csv(auto_mpg, na_values="?")
    filled = cars.fillna({"horsepower": cars["horsepower"].median()})
    right = "weight * origin + horsepower + I(horsepower**2) + year + I(year**2) + acceleration"
    peer = smf.wls(
        f"z ~ {right}",
        filled.assign(z=np.log(cars["mpg"]), year=cars["year"] - 1976),
        weights=cars["cylinders"],
    )
    expected = peer.fit().get_prediction()
    model = fitline.load(SAVED / f"format-{version}.json")
    found = model.predict(cars, "prediction", transformed=True)
    close(found["prediction"], expected.predicted_mean, 1e-8)
    close(found[["lower", "upper"]], expected.conf_int(obs=True), 1e-8)
    close(model.r_squared, peer.fit().rsquared)
    assert "Filled horsepower with 93.5" in str(model)


def test_what_is_written_is_format_2(tmp_path):
    """If this fails, the format has changed, and needs a new version and a migration."""
    fitline.load(SAVED / "format-1.json").save(tmp_path / "again.json")
    written, pinned = (
        path.read_text() for path in (tmp_path / "again.json", SAVED / "format-2.json")
    )
    assert json.loads(written) == json.loads(pinned)


def test_the_notes_of_format_1_get_their_kinds(tmp_path):
    released = Path(__file__).parents[1] / "released" / "031b793"
    kinds = {}
    for name in ("aliased", "cleaned", "ridge"):
        fitline.load(released / f"{name}.json").save(tmp_path / "again.json")
        notes = json.loads((tmp_path / "again.json").read_text())["record"]["notes"]
        kinds[name] = {note["kind"] for note in notes}
    assert "dependency" in kinds["aliased"]
    assert kinds["cleaned"] == {"change"}
    assert "remark" in kinds["ridge"]


@pytest.mark.parametrize(
    ("key", "change", "named"),
    [
        ("parts", {"absorbed": {"firm": [0.5]}}, "'absorbed'"),
        ("formula", {"terms": [["wavelet(weight)"], ["origin"]]}, "'wavelet'"),
    ],
)
def test_what_a_later_release_adds_is_refused_by_name(saved, key, change, named):
    content = json.loads(saved.read_text())
    content[key] |= change
    body = {k: v for k, v in content.items() if k not in ("format", "format_version", "checksum")}
    content["checksum"] = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
    saved.write_text(json.dumps(content))
    with pytest.raises(fitline.FitlineError, match=f"needs a newer fitline.*{named}"):
        fitline.load(saved)


def test_reformatting_does_no_harm(saved):
    before = fitline.load(saved).to_dict()
    saved.write_text(
        json.dumps(json.loads(saved.read_text()), indent=4, sort_keys=True), "utf-8-sig"
    )
    assert fitline.load(saved).to_dict() == before


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: "[1]", "not a saved fitline model"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "newer fitline"),
        (lambda text: text.replace('"coef": [4', '"coef": [5'), "damaged"),
        (lambda text: text.replace('"levels"', '"level"'), "damaged"),
    ],
)
def test_damaged_and_newer_files(saved, damage, words):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(fitline.FitlineError, match=words):
        fitline.load(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before, model = saved.read_bytes(), fitline.load(saved)

    def half_written(path, text, **_):
        path.write_bytes(text[:50].encode())
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", half_written)
    with pytest.raises(fitline.FitlineError, match="No space left"):
        model.save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]
