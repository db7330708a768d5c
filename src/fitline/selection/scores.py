"""Pooling the held-out errors of the folds."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fitline.data.sources import Source
from fitline.numerics.types import Floats, Integers
from fitline.problem.trials import Errors, Trial, errors_of
from fitline.selection.rounds import Rounds
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count


@dataclass(frozen=True)
class Scores:
    """Held-out errors in the response's units. `fold_rmse` has shape (folds, fits).

    A fit that predicts fewer rows than the first is NaN, since it would be judged on easier rows.
    """

    rows: Integers
    weights: Floats
    means: Floats
    deviations: Floats
    fold_rmse: Floats
    unscored: Integers
    errors: Sequence[Errors] = ()

    @classmethod
    def of(cls, folds: Sequence[Errors]) -> Scores:
        counts = np.array([fold.counts for fold in folds])
        if not counts[:, 0].any():
            raise FitlineError(
                "No held-out row can be predicted: each has a level, or a combination of values, "
                "that its training rows lack. Leave out the term that tells the folds apart."
            )
        rmse = np.array([fold.rmse for fold in folds])
        rmse[:, (counts < counts[:, :1]).any(axis=0)] = np.nan
        return cls(
            rows=counts[:, 0],
            weights=np.array([fold.weight for fold in folds]),
            means=np.array([fold.mean for fold in folds]),
            deviations=np.array([fold.deviation for fold in folds]),
            fold_rmse=rmse,
            unscored=np.sort(np.concatenate([fold.unscored for fold in folds])),
            errors=folds,
        )

    @property
    def rmse(self) -> Floats:
        """Over all the scored rows together."""
        return self._pooled(self.fold_rmse)

    @property
    def rmse_se(self) -> Floats:
        """How far the RMSE rises when its square rises by one standard error among the folds."""
        rmse, folds = self.rmse, int(np.count_nonzero(self.rows))
        with np.errstate(all="ignore"):
            spread = self._pooled((self.fold_rmse / rmse) ** 2 - 1) / math.sqrt(max(folds - 1, 0))
            return np.where(rmse == 0, 0, rmse * (np.sqrt(1 + spread) - 1))

    @property
    def deviation(self) -> float:
        """Of the response in the scored rows."""
        used = self.rows > 0
        moved = self.means - self.means[used][0]
        between = moved - np.average(moved[used], weights=self.weights[used])
        return float(self._pooled(np.hypot(self.deviations, between)[:, None])[0])

    def of_quantile(self, tau: float, name: str) -> tuple[float, Floats]:
        """One of `Errors.quantile_scores`, over all the scored rows and for each fold."""
        each, used = np.array([e.quantile_scores(tau)[name] for e in self.errors]), self.rows > 0
        return float(np.average(each[used], weights=self.weights[used])), each

    def choose(self) -> tuple[int, int]:
        """The best fit, and the first within a standard error of it."""
        rmse = self.rmse
        best = int(np.nanargmin(rmse))
        return best, int(np.argmax(rmse <= self.limit(rmse[best], self.rmse_se[best])))

    def limit(self, rmse: float, std_err: float) -> float:
        """The most error that is as good as this. Between exact fits, rounding must not decide."""
        return float(rmse + np.nan_to_num(std_err) + 1e-11 * self.deviation)

    def notes(self, source: Source) -> list[Note]:
        if not len(self.unscored):
            return []
        return [
            Note(
                f"{count(len(self.unscored), 'held-out row')} could not be scored, for a level or "
                f"a combination that the training rows lack: {source.name_rows(self.unscored)}."
            )
        ]

    def _pooled(self, values: Floats) -> Floats:
        """The weighted root mean square over the folds, with no overflow."""
        used = self.rows > 0
        largest = np.abs(values[used]).max(axis=0)
        shares = values[used] / np.where(largest > 0, largest, 1)
        return largest * np.sqrt(np.average(shares**2, axis=0, weights=self.weights[used]))


def score(rounds: Rounds, trials: Mapping[int, Trial], ignored: Integers | None = None) -> Scores:
    """The rows at the `ignored` positions are not scored."""
    return Scores.of(errors_of(rounds.study.source, rounds.folds.part, trials, ignored))
