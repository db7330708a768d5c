"""Small panels, made by integer arithmetic so that fixest.R sees the same on any machine."""

import numpy as np
import polars as pl


def noise(size, seed):
    """Uniform on -1 to 1, from a hash of the row number."""
    mixed = (np.arange(size, dtype=np.uint64) + np.uint64(seed * 10**6)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(44)).astype(float) / 2**19 - 1


def whole(size, seed, levels):
    return ((noise(size, seed) + 1) / 2 * levels).astype(int)


def panel(workers=120, years=6, firms=25, moving=0.3, reach=None, kept=1.0, islands=1):
    """A share of the rows are at another firm than the worker's own, within `reach` of it."""
    size = workers * years
    worker, year = np.divmod(np.arange(size), years)
    home = worker * firms // workers
    away = whole(size, 1, firms)
    if reach:
        away = (home + whole(size, 1, 2 * reach + 1) - reach).clip(0, firms - 1)
    firm = np.where(noise(size, 2) < 2 * moving - 1, away, home) + firms * (worker % islands)
    skill, pay = noise(workers, 3)[worker], noise(firms * islands, 4)[firm] + firm / firms
    x = noise(size, 5) + skill + pay + year / 4
    z = noise(size, 6) + x / 2
    group = whole(size, 7, 3)
    y = 2 * x - z + group / 2 + 3 * skill + pay + year * year / 8 + noise(size, 8) * (1.5 + skill)
    columns = {
        "y": y,
        "x": x,
        "z": z,
        "g": np.array(list("abc"))[group],
        "w": noise(size, 9) + 1.25,
    }
    columns |= {"worker": worker + 1, "firm": firm + 1, "year": year + 2001, "town": worker // 2}
    return pl.DataFrame(columns).filter(noise(size, 10) < 2 * kept - 1)


PANELS = {
    "balanced": panel(),
    "unbalanced": panel(workers=300, firms=60, kept=0.45),
    "disconnected": panel(workers=240, islands=3),
    "many": panel(workers=4000, firms=1300, kept=0.9),
    "thin": panel(workers=9000, firms=1300, moving=0.15, reach=1),
}

if __name__ == "__main__":
    for name, table in PANELS.items():
        table.write_csv(f"{name}.csv")
