"""The folds that a scikit-learn splitter makes of a sample."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, check_cv

from fitline.problem.arrays.samples import ArraySample


def split(
    sample: ArraySample, cv: Any, metadata: dict[str, Any]
) -> tuple[ArraySample, Iterator[tuple[ArraySample, ArraySample]]]:
    """`metadata` goes to the splitter, such as the `groups` of a `GroupKFold`."""
    size, splitter = len(sample.data.Y), check_cv(cv)
    if type(splitter) is KFold and not splitter.shuffle and splitter.n_splits <= size:
        parts = splitter.n_splits
        ends = np.cumsum(size // parts + (np.arange(parts) < size % parts)).tolist()
        tests: list[Any] = list(map(slice, [0, *ends], ends))
        trains: Any = (np.r_[: test.start, test.stop : size] for test in tests)
        partition = True
    else:
        splits = splitter.split(sample.data.X, sample.data.Y[:, 0], **metadata)
        trains, tests = zip(*splits, strict=True)  # type: ignore[assignment]
        trains, tests = ([np.arange(size)[rows] for rows in side] for side in (trains, tests))
        partition = _each_once(size, *tests) and all(map(partial(_each_once, size), trains, tests))
    return sample.split(trains, tests, partition=partition)


def _each_once(size: int, *parts: Any) -> bool:
    return bool((np.bincount(np.concatenate(parts), minlength=size) == 1).all())
