"""One table of text cells, in each of the containers that people keep tables in."""

import csv
from itertools import pairwise

import pandas as pd
import polars as pl

NAMES = ["file", "glob", "pandas", "polars", "lazy", "dask"]


def write_csv(path, names, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([names, *rows])
    return path


def held_in(container, names, rows, cuts, folder):
    """`cuts` are where a glob's files, and a Dask frame's partitions, begin."""
    parts = [rows[start:stop] for start, stop in pairwise([0, *sorted(cuts), len(rows)])]
    if container == "file":
        return write_csv(folder / "whole.tsv", names, rows)
    if container == "glob":
        for stale in folder.glob("part-*"):
            stale.unlink()
        for number, part in enumerate(parts):
            write_csv(folder / f"part-{number}.tsv", names, part)
        return folder / "part-*.tsv"
    if container == "pandas":
        return pd.DataFrame(rows, columns=names, dtype="string")
    if container == "dask":
        import dask
        import dask.dataframe as dd

        frames = [pd.DataFrame(part, columns=names, dtype="string") for part in parts]
        return dd.from_delayed(list(map(dask.delayed, frames)), meta=frames[0][:0])
    frame = pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")
    return frame.lazy() if container == "lazy" else frame
