"""Setting up a fit: from a formula, a table and options to cleaned training rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fitline.blocks import Mask
from fitline.formula.parser import parse
from fitline.formula.syntax import column_names
from fitline.model.binding import Binding, bind
from fitline.model.cleaning import check_letter_case, learn_cleaning
from fitline.model.dataset import Dataset
from fitline.model.holdout import held_out_rows, usable_rows
from fitline.model.options import FitOptions
from fitline.model.training import Training, train
from fitline.sources import Source, open_source
from fitline.tables import is_pandas


@dataclass(frozen=True)
class Study:
    """A formula bound to a table. `held_out` marks the test rows, by position."""

    formula: str
    source: Source
    options: FitOptions
    binding: Binding
    pandas: bool
    held_out: Mask | None = None

    @classmethod
    def of(cls, formula: str, data: object, options: FitOptions) -> Study:
        # A faulty formula is reported before a large file is opened.
        parsed = parse(formula)
        source = open_source(data, options.reading)
        study = cls(
            formula.strip(), source, options, bind(parsed, source, options), is_pandas(data)
        )
        if options.test_size is None:
            return study
        held_out = held_out_rows(study.usable(), options.test_size, options.seed)
        return replace(study, held_out=held_out)

    @property
    def imputable(self) -> list[str]:
        request = self.binding.request
        protected = {*column_names(request.response), self.binding.screen.weights}
        return [name for name in request.predictor_columns if name not in protected]

    def usable(self) -> Mask:
        """The rows that are complete or can be imputed, and that are not held out."""
        optional = frozenset(self.imputable if self.options.impute else ())
        chosen = None if self.held_out is None else ~self.held_out
        return usable_rows(
            Dataset(self.source, replace(self.binding.screen, optional=optional), chosen)
        )

    def cleaned(self, chosen: Mask | None = None) -> Dataset:
        """Learn the cleaning on the chosen rows: by default, on all that are not held out."""
        if chosen is None and self.held_out is not None:
            chosen = ~self.held_out
        categories = [category.column for category in self.binding.request.categories]
        dataset = Dataset(self.source, self.binding.screen, chosen)
        return learn_cleaning(dataset, self.options, self.imputable, categories)

    def train(self, chosen: Mask | None = None) -> Training:
        training = train(self.binding.request, self.cleaned(chosen))
        check_letter_case(training.design.levels, self.options)
        return training
