"""Totals anywhere in a table, found by their arithmetic."""

import numpy as np
import polars as pl
import pytest

import fitline
from fitline import FitlineError
from tests.support import close


def plain_rows(size, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 50, size).round(1)
    return pl.DataFrame({"g": "a", "x": x, "y": (3 + 2 * x + rng.normal(0, 3, size)).round(2)})


def total_of(rows, label):
    return rows.sum().with_columns(g=pl.lit(label))


def with_subtotals(rows, sizes, label="소계", above=False):
    parts, start = [], 0
    for size in sizes:
        group = rows[start : start + size]
        parts += [total_of(group, label), group] if above else [group, total_of(group, label)]
        start += size
    return pl.concat([*parts, rows[start:]])


def assert_fits_only(rows, table, **options):
    model = fitline.fit("y ~ x", table, **options)
    assert model.n_obs == len(rows)
    close(model.coef, np.polyfit(rows["x"], rows["y"], 1)[::-1])


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("sizes", [[3, 2, 4, 1, 5, 3], [300] * 4, [140_000, 150_000]], ids=str)
def test_subtotals_of_any_length_and_label(sizes, above):
    rows = plain_rows(sum(sizes))
    table = with_subtotals(rows, sizes, above=above)
    with pytest.raises(FitlineError, match=r"has subtotals.*--totals drop"):
        fitline.fit("y ~ x", table)
    assert_fits_only(rows, table, totals="drop")
    assert fitline.fit("y ~ x", table, totals="keep").n_obs == len(table)


@pytest.mark.parametrize(
    ("start", "stop"), [(5000, 5012), (131_000, 131_080), (100_000, 200_000)], ids=str
)
def test_one_subtotal_deep_in_a_long_table(start, stop):
    rows = plain_rows(270_000)
    table = pl.concat([rows[:stop], total_of(rows[start:stop], "?"), rows[stop:]])
    with pytest.raises(FitlineError, match=f"has subtotals in row {stop}:"):
        fitline.fit("y ~ x", table)
    assert_fits_only(rows, table, totals="drop")


def test_subtotals_of_the_only_column_of_numbers():
    rows = plain_rows(1200).select("g", y=pl.col("x").round())
    model = fitline.fit("y ~ 1", with_subtotals(rows, [300] * 4), totals="drop")
    assert model.coef["Intercept"] == pytest.approx(rows["y"].mean())


def test_totals_of_subtotals():
    rows = plain_rows(48)
    halves = [
        pl.concat([with_subtotals(half, [8, 8, 8]), total_of(half, "region")])
        for half in (rows[:24], rows[24:])
    ]
    assert_fits_only(rows, pl.concat([*halves, total_of(rows, "alle")]), totals="drop")


def test_subtotals_in_columns_that_the_formula_leaves_out():
    table = with_subtotals(plain_rows(60), [20, 20, 20])
    rates = table.with_columns(a=pl.col("y") / pl.col("x"), b=np.arange(63) % 7)
    assert fitline.fit("a ~ b", rates, totals="drop").n_obs == 60


@pytest.mark.parametrize("size", [12, 150_000])
def test_a_total_of_numbers_of_both_signs(size):
    x, y = np.random.default_rng(1).normal(0.3, 1, (2, size))
    rows = pl.DataFrame({"g": "a", "x": x, "y": y})
    assert_fits_only(rows, pl.concat([rows, total_of(rows, "jumla")]))


def test_the_total_of_a_long_file_with_labels(tmp_path):
    rows = plain_rows(120_000)
    pl.concat([rows, total_of(rows, "Total")]).write_csv(tmp_path / "long.csv")
    assert fitline.fit("y ~ .", tmp_path / "long.csv").n_obs == len(rows)


def test_each_file_of_a_glob_may_have_its_total(tmp_path):
    rows = plain_rows(90)
    for number, part in enumerate(rows.iter_slices(30)):
        pl.concat([part, total_of(part, "Yhteensä")]).write_csv(tmp_path / f"{number}.csv")
    assert_fits_only(rows, tmp_path / "*.csv")


@pytest.mark.parametrize("seed", range(5))
def test_sums_by_chance_are_left_alone(seed):
    rng = np.random.default_rng(seed)
    count = rng.poisson(1.5, 3000) + 1
    price = np.repeat(rng.choice([19.99, 4.5, 120.25], 300), 10) * count
    tail = rng.lognormal(0, 2, 3000)
    table = {"n": count, "price": price, "tax": price * 0.19, "tail": tail, "y": tail * 3}
    model = fitline.fit("y ~ n + price", table)
    assert (model.n_obs, model.notes) == (3000, [])


def test_plain_sequences_are_never_searched():
    x, y = [1, 1, 2, 4, 8, 16], [2, 3, 5, 9, 17, 36]
    assert fitline.fit("y ~ x", {"x": x, "y": y}).n_obs == 5
    line = fitline.line(x, y)
    assert (line.n_obs, line.notes) == (6, [])
    assert fitline.teaching.worked_line(x, y).slope == pytest.approx(np.polyfit(x, y, 1)[0])


@pytest.mark.parametrize(("size", "place"), [(8, 3), (200, 190), (3000, 1500), (280_000, 135_000)])
def test_the_total_of_all_rows_in_their_midst(size, place):
    rows = plain_rows(size)
    table = pl.concat([rows[:place], total_of(rows, "World"), rows[place:]])
    assert_fits_only(rows, table)
    assert f"row {place} as a summary of the other rows" in fitline.fit("y ~ x", table).notes[0]


@pytest.mark.parametrize("place", [1500, 3000])
def test_a_total_beside_a_mean(place):
    rows = plain_rows(3000)
    total = total_of(rows, "Yhteensä").with_columns(x=rows["x"].mean())
    assert_fits_only(rows, pl.concat([rows[:place], total, rows[place:]]))


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("run", [230, 300, 700])
def test_subtotals_beside_a_column_that_is_not_added_up(run, above):
    rows = plain_rows(6 * run)
    table = with_subtotals(rows, [run] * 6, above=above).with_columns(pl.col("x").clip(0, 50))
    assert_fits_only(rows, table, totals="drop")


@pytest.mark.parametrize("run", [3, 5, 12, 40])
def test_subtotals_that_were_summed_before_rounding(run):
    rows = plain_rows(8 * run).with_columns(pl.col("x") + 20)
    rounded = pl.col("x", "y").round()
    table = with_subtotals(rows, [run] * 8).with_columns(rounded)
    assert_fits_only(rows.with_columns(rounded), table, totals="drop")


def test_a_chance_sum_beside_a_subtotal_stays():
    rows = plain_rows(30)
    chance = total_of(rows[10:12], "a").with_columns(y=7.77)
    rows = pl.concat([rows[:12], chance, rows[12:]])
    assert_fits_only(rows, with_subtotals(rows, [10, 11, 10]), totals="drop")


def test_the_total_of_three_rows_with_many_digits():
    rows = plain_rows(3)
    assert_fits_only(rows, pl.concat([rows, total_of(rows, "Toplam")]))


def test_a_share_of_one_half_is_no_total():
    shares = [2.0] * 10 + [50.0] + [1.5] * 20
    assert fitline.fit("y ~ x", {"x": shares, "y": np.arange(31) % 7}).n_obs == 31


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("doses", "noise"),
    [([5, 10, 15] * 4, 1e-3), ([10, 20, 30] * 30, 0.01), (1000 / 2 ** np.arange(25), 3e-4)],
    ids=["replicates", "many replicates", "dilutions"],
)
def test_a_calibration_whose_doses_add_up(doses, noise, seed):
    signal = np.multiply(doses, np.random.default_rng(seed).normal(3.3, 3.3 * noise, len(doses)))
    rows = pl.DataFrame({"x": doses, "y": signal.round(4)})
    assert_fits_only(rows, rows)
