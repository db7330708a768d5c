"""The F and t distributions, as tests and intervals use them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from fitline.numerics.types import Floats


class FTest(NamedTuple):
    """An F statistic with its degrees of freedom and p-value."""

    statistic: float
    df_num: int
    df_den: float
    p_value: float

    @classmethod
    def of(cls, statistic: Any, df_num: int, df_den: float) -> FTest:
        from scipy.special import fdtrc

        return cls(float(statistic), df_num, df_den, float(fdtrc(df_num, df_den, statistic)))

    @classmethod
    def of_effects(cls, effects: Floats, df_den: int) -> FTest:
        """Test that some independent estimates, each of variance 1, are all zero."""
        return cls.of(effects @ effects / len(effects), len(effects), df_den)


def two_sided_p(t: Any, df: Any) -> Any:
    from scipy.special import stdtr

    return 2 * stdtr(_if_positive(df), -np.abs(t))


def t_multiplier(level: float, df: Any) -> Any:
    """How many standard errors make half of an interval."""
    from scipy.special import stdtrit

    return -stdtrit(_if_positive(df), (1 - level) / 2)


def _if_positive(df: Any) -> Any:
    return np.where(np.greater(df, 0), df, np.nan)
