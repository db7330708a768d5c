"""Blocks set aside in a temporary file, to be read back in this same run."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fitline.data.blocks import Block, Column, Labels


def spill(block: Block, path: Path) -> None:
    """Add a block to the file."""
    columns = block.columns
    described = {
        name: [list(column.levels), column.declared] if isinstance(column, Labels) else None
        for name, column in columns.items()
    }
    with path.open("ab") as file:
        file.write(json.dumps(described).encode() + b"\n")
        np.save(file, block.position_array())
        for column in columns.values():
            np.save(file, column.codes if isinstance(column, Labels) else column)


def spilled(path: Path) -> Iterator[Block]:
    with path.open("rb") as file:
        while line := file.readline():
            positions, columns = np.load(file), dict[str, Column]()
            for name, labels in json.loads(line).items():
                values = np.load(file)
                columns[name] = Labels(values, tuple(labels[0]), labels[1]) if labels else values
            yield Block(columns, positions)
