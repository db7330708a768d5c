"""Writes the three simulated tables of the worked studies, whose true effects are known."""

import numpy as np
import polars as pl

rng = np.random.default_rng(2024)


def shop():
    """Sales grow 6% a year, rise 60% in December and 15% on promotion, with elasticity -1.4."""
    month = np.arange("2018-01", "2026-01", dtype="datetime64[M]")
    years, december = np.arange(96) / 12, np.arange(96) % 12 == 11
    price = (rng.uniform(8, 12, 96) * (1 + 0.15 * december)).round(2)
    promoted = rng.random(96) < 0.3
    expected = 30_000 * price**-1.4 * 1.06**years * 1.6**december * 1.15**promoted
    units = (expected * rng.lognormal(0, 0.04, 96)).round().astype(int)
    # As a spreadsheet exports it: a title, currency signs, grouped digits and a total.
    lines = ["Coffee sales by month,,,", ",,,", "Month,Price,Promotion,Units"]
    for row in zip(month.tolist(), price, promoted, units, strict=True):
        lines.append(f'{row[0]:%b %Y},${row[1]:.2f},{"yes" if row[2] else "no"},"{row[3]:,}"')
    with open("shop.csv", "w", encoding="utf-8") as file:
        file.write("\n".join([*lines, f'Total,,,"{units.sum():,}"', ""]))


def seedlings():
    """Nitrogen adds 4 g in loam and 1 g in sand, compost 2.5 g in both, and each cm 0.8 g."""
    soil = np.repeat(["loam", "sand"], [36, 24])
    feed = np.tile(["none", "compost", "nitrogen"], 20)
    start = rng.normal(10, 1.5, 60).round(1) + (feed == "compost")
    gain = 2.5 * (feed == "compost") + (feed == "nitrogen") * np.where(soil == "loam", 4, 1)
    mass = 6 + 0.8 * start - 3 * (soil == "sand") + gain + rng.normal(0, 1, 60)
    table = pl.DataFrame({"soil": soil, "feed": feed, "start": start, "mass": mass})
    table.filter(rng.random(60) > 0.1).write_csv("seedlings.csv", float_precision=1)


def counties():
    """From 2019, a subsidy in 6 of 40 counties raises jobs by 5%. Their shocks persist."""
    county, year = np.divmod(np.arange(400), 10)
    subsidy = (county < 6) & (year >= 4)
    shocks = rng.normal(0, 0.012, (40, 10)).cumsum(axis=1).ravel()
    # The subsidy went to the smaller counties.
    size = np.sort(rng.normal(9, 0.6, 40))[county]
    wage = 20 * np.exp(0.1 * (size - 9) + 0.02 * year + rng.normal(0, 0.03, 400))
    jobs = np.exp(size + 0.02 * year + np.log(1.05) * subsidy + shocks) * (wage / 20) ** -0.3
    table = {"county": [f"C{number + 1:02}" for number in county], "year": year + 2015}
    table |= {"subsidy": subsidy.astype(int), "wage": wage, "jobs": jobs.round().astype(int)}
    pl.DataFrame(table).write_csv("counties.csv", float_precision=2)


shop()
seedlings()
counties()
