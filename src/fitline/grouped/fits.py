"""The fits of all groups, as users hold them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fitline.data.output import PathLike
from fitline.data.sources import Source, open_source
from fitline.grouped.models import GroupModels
from fitline.grouped.notes import fits_notes
from fitline.grouped.printing import fits_sections
from fitline.grouped.saving import content_of_models
from fitline.grouped.tables import as_array, coefficient_columns, keyed, summary_columns
from fitline.model.model import Model
from fitline.model.saving import save_content
from fitline.model.state import State
from fitline.text.arguments import check_level
from fitline.text.display import Section
from fitline.text.errors import FitlineError, Note
from fitline.text.habits import KnowsHabits
from fitline.text.result import Result
from fitline.text.wording import listing, nearest, quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NoSuchFit(FitlineError, KeyError):
    """A refusal that a mapping's `get` also understands."""

    __str__ = FitlineError.__str__


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Result, KnowsHabits, Mapping[Any, Model]):
    """A model for each group, made by `fitline.fit_by` or `fitline.load`.

    It is a mapping from each group that has a fit to its `Model`: `fits["Leeds"]`, or with several
    columns `fits["Leeds", 2020]`. The other groups are in `failed`.
    """

    _models: GroupModels
    _source: Source | None = None

    _AS_MODEL, _AS_ANALYSIS = "fits[group]", "fitline.analyze(formula, rows_of_group)"
    _OWN_ADVICE: ClassVar = {
        **dict.fromkeys(["coef", "params", "coef_"], 'fits.table()["coef"]'),
        **dict.fromkeys(["std_err", "bse"], 'fits.table()["std_err"]'),
        **dict.fromkeys(["p_value", "pvalues"], 'fits.table()["p_value"]'),
        **dict.fromkeys(["r_squared", "rsquared"], 'fits.summary()["r_squared"]'),
        "get_prediction": 'fits.predict(new, interval="prediction")',
    }

    # Comparing as a mapping would build every model.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __getitem__(self, key: Any) -> Model:
        return Model(self._models.state(self._group(key)))

    def __iter__(self) -> Iterator[Any]:
        return map(self._models.keys.values.__getitem__, self._models.fitted.tolist())

    def __len__(self) -> int:
        return len(self._models.fitted)

    def __contains__(self, key: object) -> bool:
        group = self._models.keys.find(key)
        return group is not None and group not in self._models.reasons

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the models, but not the table."""
        return Fits, (self._models,)

    @property
    def by(self) -> list[str]:
        """The columns whose values make the groups."""
        return list(self._models.keys.labels)

    @property
    def failed(self) -> dict[Any, str]:
        """The groups that have no fit, each with the reason."""
        return {self._models.keys.values[group]: why for group, why in self._models.reasons.items()}

    def table(self, level: float | None = None) -> Any:
        """One row for each term of each fit: the columns `by`, `term`, and those of `Model.table`.

        Returns
        -------
        DataFrame
            pandas if the fits were made from pandas; otherwise Polars.
        """
        record = self._models.first.record
        level = record.level if level is None else check_level(level)
        return keyed(self._models, *coefficient_columns(self._models, level), pandas=record.pandas)

    def summary(self) -> Any:
        """One row for each group, with or without a fit.

        Returns
        -------
        DataFrame
            The columns `by`; `n_rows`, and the `n_obs` of them that were fitted; `r_squared` and
            `sigma`; with a `test_size`, `test_r_squared` and `test_rmse`; and a `note` that says
            why any figure is undefined or doubtful. Absorbed effects add `within_r_squared`, and a
            penalty `alpha`. A quantile has `pseudo_r_squared`, `pinball_loss`, `test_pinball_loss`
            and `test_share_below` instead.
        """
        models = self._models
        groups = np.arange(len(models.keys))
        return keyed(models, groups, summary_columns(models), pandas=models.first.record.pandas)

    def predict(self, data: Any, interval: str | None = None, **options: Any) -> Any:
        """Predict each row by the model of its group, as `Model.predict` does.

        The rows need the columns `by` too. One whose group has no fit gets a note and no number.
        """
        return Model(self._state).predict(data, interval, **options)

    def plot(
        self,
        groups: Sequence[Any] | None = None,
        ax: Any = None,
        *,
        x: str | None = None,
        data: Any = None,
        **look: Any,
    ) -> Figure:
        """Draw small multiples: a panel for each group, with its rows and its fit.

        Parameters
        ----------
        groups : list, optional
            By default all, or of more than 16 an even choice from the lowest slope to the highest.
        ax : sequence of Axes, optional
        x : str, optional
            The predictor along the bottom. With several, the panels show its partial effect.
        data : table, optional
            The rows to draw. By default the table that was fitted is read again; fits that were
            loaded have none, and draw their curves alone.
        **look
            `size` and `title`, as for other plots.
        """
        from fitline.grouped.multiples import multiples_of
        from fitline.plots.multiples import plot_multiples

        self._models.first.refuse_absorbed("plot of each group's line")
        chosen = None
        if groups is not None:
            is_one = isinstance(groups, str) or not isinstance(groups, Iterable)
            is_one |= isinstance(groups, tuple) and len(self.by) > 1 and groups in self
            chosen = [self._group(key) for key in ([groups] if is_one else groups)]
        source = self._source if data is None else open_source(data, None, self._state.hint)
        return plot_multiples(multiples_of(self._models, source, chosen, x), ax, look)

    def save(self, path: PathLike) -> None:
        """Write all the fits as one JSON file, for `fitline.load` or `fitline predict`."""
        save_content(content_of_models(self._models), path)

    def export(self, path: PathLike, table: str = "data") -> None:
        """Refused: an export holds one model. Use `fits[group].export(path)`."""
        raise FitlineError(
            "An export holds one model, and these are one for each group. In Python, export each "
            "by fits[group].export(path). Or fit one model in which every term has its own "
            "coefficient in each group, such as y ~ x * C(group)."
        )

    def body(self) -> list[Section]:
        return fits_sections(self._models)

    @cached_property
    def _notes(self) -> list[Note]:  # type: ignore[override]
        return fits_notes(self._models)

    @cached_property
    def _state(self) -> State:
        """What predicts for all the groups."""
        return replace(self._models.first, by_group=self._models)

    def _public(self) -> dict[str, Any]:
        models, record = self._models, self._models.first.record
        summary = {name: as_array(own).tolist() for name, own in summary_columns(models).items()}
        keys = zip(*(models.keys.column(name).tolist() for name in self.by), strict=True)
        groups = [
            {"group": dict(zip(self.by, key, strict=True))}
            | {name: column[group] for name, column in summary.items()}
            for group, key in enumerate(keys)
        ]
        of_row, columns = coefficient_columns(models, record.level)
        terms = as_array(columns.pop("term")).tolist()
        for name, column in columns.items():
            for own in groups:
                own[name] = {}
            for group, term, value in zip(of_row.tolist(), terms, column.tolist(), strict=True):
                groups[group][name][term] = value
        asked = {"formula": record.formula, "by": self.by, "level": record.level}
        if models.first.quantile is not None:
            asked["quantile"] = models.first.quantile
        return {**asked, "groups": groups}

    def _group(self, key: Any) -> int:
        keys, reasons = self._models.keys, self._models.reasons
        group = keys.find(key)
        if group is None:
            names = [keys.name(group) for group in range(len(keys))]
            guess = nearest(key, names) if isinstance(key, str) and len(self.by) == 1 else None
            hint = "" if guess is None else f" Did you mean {quoted(guess)}?"
            raise NoSuchFit(
                f"There is no group {quoted(key)}.{hint} The groups of {listing(self.by)} are "
                f"{listing(names)}."
            )
        if group in reasons:
            raise NoSuchFit(f"The group {keys.name(group)} has no fit. {reasons[group]}")
        return group
