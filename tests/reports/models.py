"""Models that between them use everything a formula can, with new rows to predict."""

import datetime as dt
from functools import cache

import numpy as np
import polars as pl

import fitline

ODD = ["</script><b>", "=1+1", "$x^$", "[red]", "{=A1}", "<r>&</r>", 'a"b', "a*", "ab", "AB", "01"]
NOON = dt.datetime(2026, 3, 1, 12)
TYPICAL = {"x": 3.3, "z": -0.4, "g": "b", "h": "v", "code": 6, "w": 2.0, "year": 2003.5}
TYPICAL |= {"stamp": 1.7e9 + 1234.5, "day": NOON.date(), "moment": NOON, "twice": 6.6}
TYPICAL |= {"gappy": 1.5, "shop": "s0042", "lone": "many", "odd": "ab", "pool": "big"}

# Formula, options, and how each new row differs from the typical one.
CASES = {
    "interactions": ("y ~ x * g + z:h + g:h + C(code)", {}, [{"g": "c", "code": 8}, {"x": 99}]),
    "functions": (
        "log(y) ~ log(x) + log10(w) + log1p(abs(z)) + sqrt(x) + exp(-z) + scale(year) "
        "+ I(center(x) / w - z * 2) + I(w ** 1.5)",
        {"level": 0.9},
        [{"x": -1}, {"x": 0}, {"z": 1e-7}],
    ),
    "polynomials": ("sqrt(y) ~ poly(x, 4) * h + poly(year, 9, raw=True)", {}, [{"year": 2019}]),
    "new transform": ("y ~ hinges(log(x), 3) * h + z", {}, [{"x": 8.5}, {"x": 0.5}, {"x": -1}]),
    "splines": ("y ~ ns(x, 4) * h + bs(day, df=4, degree=2)", {}, [{"x": -3}, {"x": 12}]),
    "seasons": (
        "y ~ month(day) + weekday(day) + C(year(moment)) + cos(2 * pi * hour(moment) / 24)",
        {},
        [{"day": dt.date(2027, 2, 28)}, {"day": dt.date(2026, 8, 1)}],
    ),
    "steps": (
        "log2(y) ~ cut(x, c(0, 3, 9)) + I(g == 'b' & z >= 0 | w < 1) + pmax(z, 0) + offset(sin(w))",
        {},
        [{"x": 3}, {"x": 9.5}, {"g": "b", "z": 0}, {"w": 0.7}],
    ),
    "timestamps": ("y ~ stamp + stamp^2 + stamp^3 + stamp:g + g", {}, [{"g": "a"}]),
    "dates": ("I(100 - y / 2) ~ day + moment", {}, [{"day": dt.date(2031, 1, 1)}]),
    "weights": ("log1p(y) ~ x + g", {"weights": "w"}, [{"w": 0.1}, {"w": 0}, {"w": -9}]),
    "arithmetic weights": ("log(y) ~ x + g", {"weights": "w / (x * y)^2"}, [{"w": 0.1}, {"x": 8}]),
    "dependent": ("y ~ x + twice + g", {}, [{"twice": 7}, {"x": 2, "twice": 4}]),
    "robust": ("y ~ x + lone", {"cov": "HC3"}, [{"lone": "one"}]),
    "no intercept": ("log10(y) ~ 0 + x + x:h", {"cluster": "shop"}, [{"h": "u"}]),
    "imputed": ("y ~ gappy + z", {"impute": "median", "test_size": 0.2}, [{"gappy": None}]),
    "gap level": ("y ~ x + pool", {"impute": "median"}, [{"pool": "(missing)"}]),
    "reciprocal": ("1 / y ~ x", {}, [{"x": 15}, {"x": 99}]),
    "square": ("I((-y)^2) ~ x + g", {}, [{"x": -1}]),
    "empty": ("y ~ x + z", {"method": "ridge", "alpha": 1}, [{"x": None}]),
    "many levels": ("y ~ x * shop + h + z", {}, [{"shop": "s0077"}, {"shop": "s0000", "h": "u"}]),
    "both ways": ("y ~ C(code) + code:x", {"method": "lasso", "alpha": 0.01}, [{"code": 4}]),
    "quantile": ("log(y) ~ x + lone", {"method": "quantile", "weights": "w"}, [{"lone": "one"}]),
    "odd labels": ("y ~ odd", {"label_case": "keep"}, [{"odd": level} for level in ODD]),
}
_AUTO, _LATE = {"method": "auto"}, dt.date(2027, 2, 28)
CASES |= {
    "auto curves": ("wavy ~ x + z + g + w", _AUTO, [{"x": 99}, {"x": -50, "z": 9}, {"g": "c"}]),
    "auto log": ("grown ~ x + day + g", _AUTO, [{"day": _LATE}, {"x": 99}, {"x": 1.2}]),
    "auto root": ("squared ~ gappy + z", _AUTO, [{"gappy": None}, {"gappy": -9, "z": -9}]),
    "auto weights": ("wavy ~ x + z + g", _AUTO | {"weights": "w"}, [{"w": 0.1}, {"w": 0}]),
    "auto written scale": ("log1p(grown) ~ log(x) + g", _AUTO, [{"x": 8.5}]),
    "auto unseen month": ("grown ~ x + month(day)", _AUTO, [{"day": dt.date(2026, 8, 1)}]),
    "auto nothing": ("w ~ z", _AUTO, []),
}


@cache
def table(size=400):
    rng, rows = np.random.default_rng(0), np.arange(size)
    x, z = rng.uniform(1, 9, size), rng.normal(size=size)
    frame = pl.DataFrame(
        {
            "y": 20 + 2 * x + z + rng.normal(size=size),
            "x": x,
            "z": z,
            "twice": 2 * x,
            "w": rng.uniform(0.5, 3, size),
            "g": rng.choice(["a", "b", "c"], size),
            "h": rng.choice(["u", "v"], size),
            "code": rng.choice([4, 6, 8], size),
            "year": rng.uniform(1990, 2020, size),
            "stamp": 1.7e9 + rng.uniform(0, 3600, size),
            "day": [dt.date(2026, 1, 1) + dt.timedelta(int(n)) for n in rng.integers(0, 99, size)],
            "moment": [NOON + dt.timedelta(minutes=int(n)) for n in rng.integers(-9e4, 9e4, size)],
            "gappy": np.where(rows % 9, x, np.nan),
            "shop": [f"s{row % 80:04}" for row in rows],
            "lone": np.where(rows, "many", "one"),
            "odd": rng.choice(ODD, size),
            "pool": [("big", "small", None)[row % 3] for row in rows],
        }
    )
    noise, is_b = rng.normal(size=size), (frame["g"] == "b").to_numpy()
    days, weekend = frame["day"].cast(pl.Int32).to_numpy() - 20_454, frame["day"].dt.weekday() > 5
    return frame.with_columns(
        wavy=3 * np.sin(x) + x * z / 2 + 2 * z * is_b + 0.3 * noise,
        grown=np.exp(0.4 * x + 0.01 * days + 0.5 * weekend.to_numpy() + is_b + 0.1 * noise),
        squared=(5 + np.where(rows % 9, x, 9) + z + 0.3 * noise) ** 2,
    )


@cache
def case(name):
    """The analysis, and for each new row its inputs, the model's five figures and its note."""
    formula, options, changes = CASES[name]
    analysis, found = fitline.analyze(formula, table(), **options), []
    for change in [{}, *changes]:
        row = TYPICAL | change
        new = {key: np.nan if value is None else value for key, value in row.items()}
        mean = analysis.model.predict(new, "confidence")
        if name == "quantile":
            single = mean.with_columns(lower=None, upper=None)
        else:
            single = analysis.model.predict(new, "prediction")
        found.append((row, [*single.row(0)[:3], *mean.row(0)[1:3]], single["note"][0] or ""))
    return analysis, found


def odd_table():
    rng = np.random.default_rng(1)
    columns = {name: rng.normal(size=60) for name in ("=1+1", "$x^$", "[red]", "<r>&</r>")}
    return columns | {"</script><b>": rng.choice(ODD[:6], 60), "secret": ["hidden value"] * 60}


ODD_FORMULA = "`=1+1` ~ `$x^$` + `[red]` + `<r>&</r>` + `</script><b>`"
