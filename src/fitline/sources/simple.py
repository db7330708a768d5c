"""Tidy tables held in memory."""

from functools import partial
from os import PathLike

import numpy as np
import polars as pl

from fitline.blocks import Block, Kind, Labels, number_label
from fitline.errors import UnusableRows
from fitline.sources.base import Source


class SimpleSource(Source):
    def __init__(self, data):
        self.index, self.first = None, 0
        if isinstance(data, str | PathLike):
            data = pl.read_csv(
                data, infer_schema_length=None, null_values="?", try_parse_dates=True
            )
            self.row_noun, self.first = "line", 2
        elif hasattr(data, "iloc"):
            self.index, data = data.index, pl.from_pandas(data)
        self.frame = (
            pl.DataFrame(data, strict=False).lazy().collect()
            if isinstance(data, dict)
            else data.lazy().collect()
        )
        self.kinds = {
            n: Kind.DATE
            if t.is_temporal()
            else Kind.NUMBER
            if t.is_numeric() or t == pl.Boolean
            else Kind.LABEL
            for n, t in self.frame.schema.items()
        }

    def _load(self, wanted, rows):
        columns = {}
        for name, kind in wanted.items():
            s = self.frame[name][rows.start : rows.stop : rows.step]
            if kind == Kind.DATE:
                columns[name] = s.cast(pl.Datetime("us")).cast(pl.Float64).to_numpy() / 864e8
            elif kind == Kind.NUMBER:
                if self.kinds[name] == Kind.LABEL:
                    raise UnusableRows(f"Column '{name}' has text", rows[:1], [s[0]], "Fix it.")
                columns[name] = s.cast(pl.Float64).to_numpy()
            else:
                declared = s.dtype == pl.Enum
                if s.dtype.is_float():
                    s = pl.Series([v if v is None else number_label(v) for v in s.fill_nan(None)])
                if not declared:
                    s = s.cast(pl.String)
                    s = s.cast(pl.Enum(s.drop_nulls().unique()))
                codes = s.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
                columns[name] = Labels(codes, tuple(s.dtype.categories), declared)
        return Block(columns, rows)

    def loaders(self, wanted):
        rows = range(len(self.frame))
        for start in range(0, len(rows) or 1, 1 << 16):
            yield partial(self._load, wanted, rows[start : start + (1 << 16)])

    def sample(self, wanted):
        return self._load(wanted, range(0, len(self.frame), len(self.frame) // 1000 or 1))

    def row_count(self):
        return len(self.frame)

    def row_ids(self, positions):
        at = np.asarray(positions, dtype=int)
        return (at + self.first if self.index is None else self.index[at]).tolist()

    def originals(self):
        yield self.frame

    def table(self, columns, positions=None):
        if self.index is None:
            return super().table(columns)
        import pandas as pd

        return pd.DataFrame(
            dict(columns), index=self.index if positions is None else self.index[positions]
        )
