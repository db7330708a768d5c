"""A Parquet file, with what pandas says about its columns and Polars overlooks."""

from __future__ import annotations

import base64
import json
import re
from importlib.util import find_spec

import polars as pl

from fitline.data.reading.files import File
from fitline.data.reading.lazy import LazyTable, explaining
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import listing, quoted

# As Arrow's schema stores a zone of six characters. Polars panics unless it is in whole hours.
_ODD_ZONE = rb"\x06\0\0\0([-+][0-9]{2}:(?!00)[0-9]{2})\0"
_LOST_CATEGORIES = (
    "Column {} held categories in pandas, but Parquet keeps only their numbers. "
    "Write C(...) around it to fit it as categories."
)


class ParquetTable(LazyTable):
    def __init__(self, file: File) -> None:
        self.file = file
        notes = []
        with explaining(file):
            metadata = pl.read_parquet_metadata(file.content_path)
            data = _scan(file, metadata.get("ARROW:schema", ""))
            schema = data.collect_schema()
            columns = json.loads(metadata.get("pandas", "{}")).get("columns", [])
            described = {c.get("field_name"): c.get("pandas_type") for c in columns}
            categorical = [
                name
                for name, dtype in schema.items()
                if dtype == pl.Categorical and described.get(name) == "categorical"
            ]
            if categorical and find_spec("pyarrow"):
                data = data.with_columns(
                    pl.selectors.by_name(name).cast(pl.Enum(levels))
                    for name, levels in _declared_levels(file, categorical).items()
                )
            elif categorical:
                names = listing([quoted(name) for name in categorical])
                text = f"The levels of {names} were sorted. Install pyarrow to keep pandas' order."
                notes.append(Note(text))
            notes += [
                Note(_LOST_CATEGORIES.format(quoted(name)))
                for name, dtype in schema.items()
                if dtype.is_numeric() and described.get(name) == "categorical"
            ]
            if (index := "__index_level_0__") in described and schema.get(index) == pl.Int64:
                data = data.drop(index)
                notes.append(Note("Left out the row numbers that pandas saved.", "remark"))
            super().__init__(data, rows=data.select(pl.len()).collect().item())
        self.notes = notes


def _scan(file: File, arrow_schema: str) -> pl.LazyFrame:
    zone = re.search(_ODD_ZONE, base64.b64decode(arrow_schema))
    if zone is None:
        return pl.scan_parquet(file.content_path, glob=False, hive_partitioning=False)
    if not find_spec("pyarrow"):
        raise FitlineError(
            f"{file.name} has times in the zone {zone[1].decode()}, which Polars cannot read. "
            "Install pyarrow, or save them in UTC."
        )
    import pyarrow as pa
    from pyarrow.dataset import dataset

    fields = [
        field.with_type(pa.timestamp(field.type.unit, "UTC"))
        if getattr(field.type, "tz", None)
        else field
        for field in dataset(file.content_path).schema
    ]
    return pl.scan_pyarrow_dataset(dataset(file.content_path, pa.schema(fields)))


def _declared_levels(file: File, names: list[str]) -> dict[str, list[str]]:
    """Each group of rows stores the levels in their order, which Polars does not show."""
    from pyarrow.parquet import ParquetFile

    levels: dict[str, dict[str, None]] = {name: {} for name in names}
    with ParquetFile(file.content_path) as parquet:
        for batch in parquet.iter_batches(columns=names):
            for name in names:
                levels[name] |= dict.fromkeys(batch[name].dictionary.to_pylist())
    return {name: list(found) for name, found in levels.items()}
