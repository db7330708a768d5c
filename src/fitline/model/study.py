"""Setting up a fit: from a formula, a table and options to cleaned training rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from fitline.data.blocks import Kind
from fitline.data.reading.names import match_name
from fitline.data.sources import Source, open_source
from fitline.data.tables import is_pandas
from fitline.design.formula.parser import parse, parse_expression
from fitline.design.formula.syntax import Call, Formula, Name, column_names, spell
from fitline.design.request import Request
from fitline.model.binding import Binding, bind, resolved
from fitline.model.holdout import hold_out, usable_rows
from fitline.model.learned_cleaning import check_letter_case, learn_cleaning
from fitline.model.options import FitOptions, is_response_alone
from fitline.model.powers import polynomial_request
from fitline.numerics.types import Mask
from fitline.problem.dataset import Dataset
from fitline.problem.formula import FormulaProblem
from fitline.problem.wide import WideProblem
from fitline.text.arguments import refuse
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import quoted

Result = TypeVar("Result")
_WEIGHTS = "(weights)"
# Cross-products of fewer terms than this cost nothing, however few the rows.
_MANY_TERMS = 200


@dataclass(frozen=True)
class Study:
    """A formula bound to a table. `held_out` marks the test rows, by position.

    `within` confines the study to some rows: those of a fold, or those that other formulas can use.
    """

    formula: str
    source: Source
    options: FitOptions
    binding: Binding
    pandas: bool
    held_out: Mask | None = None
    within: Mask | None = None
    how_held_out: str | None = None

    @classmethod
    def run(
        cls,
        formula: str,
        data: object,
        options: FitOptions,
        job: Callable[[Study], Result],
        *,
        absorbs: bool = False,
    ) -> Result:
        """Do a job with the study; it may be started again, as `Source.run` explains.

        A formula with | is refused unless the job says that it `absorbs` effects.
        """
        # A faulty formula is reported before a large file is opened.
        if not is_response_alone(formula):
            parse(formula)
        source, options = open_table(data, options)
        return source.run(
            lambda: job(cls.of(formula, source, options, is_pandas(data), absorbs=absorbs))
        )

    @classmethod
    def of(
        cls,
        formula: str,
        source: Source,
        options: FitOptions,
        pandas: bool,
        *,
        absorbs: bool = False,
    ) -> Study:
        if is_response_alone(formula):
            formula = _with_all_columns(formula, source)
        parsed = parse(formula)
        if parsed.absorbed is not None:
            _check_absorbing(options, absorbs)
        binding = bind(parsed, source, _without_groups(parsed, source, options))
        study = cls(formula.strip(), source, options, binding, pandas)
        if isinstance(options.degree, int):
            study = study.of_degree(options.degree)
        return study if options.test_size is None else study.holding_out()

    def holding_out(self) -> Study:
        groups = self.grouping
        if groups is not None and self._is_category(groups):
            raise FitlineError(
                f"Whole groups of {quoted(groups)} are held out, so a model with a coefficient for "
                "each could predict no test row. Take it out of the formula, or leave out groups."
            )
        rows, description = hold_out(self.source, self.usable(), self.options, groups)
        return replace(self, held_out=rows, how_held_out=description)

    @property
    def grouping(self) -> str | None:
        """The column whose groups are never split: `groups`, or else the first of `cluster`.

        A model with a coefficient for each cluster predicts only within them, so they are split.
        """
        options, clusters = self.options, self.options.clusters
        if options.groups or options.split or options.in_time:
            return options.groups
        return clusters[0] if clusters and not self._is_category(clusters[0]) else None

    def _is_category(self, name: str) -> bool:
        request = self.binding.request
        categories = (category.column for category in request.categories)
        return self.source.column(name) in (*categories, *request.absorbed_columns)

    def asking(self, request: Request) -> Study:
        return replace(self, binding=replace(self.binding, request=request))

    def of_degree(self, degree: int) -> Study:
        """The study with the powers and products of its numeric predictors, up to a degree."""
        raised = self.asking(polynomial_request(self.binding.request, degree))
        return replace(raised, options=replace(self.options, degree=degree))

    @property
    def offered(self) -> Mask | None:
        """The rows that may be trained on; None for all."""
        if self.held_out is None:
            return self.within
        return ~self.held_out if self.within is None else self.within & ~self.held_out

    @property
    def imputable(self) -> list[str]:
        request, cleaning = self.binding.request, self.binding.cleaning
        protected = {*column_names(request.response), *cleaning.weight_columns}
        if cleaning.time is not None and cleaning.wanted[cleaning.time] == Kind.CODE:
            # A level for the gaps would have no place in time.
            protected.add(cleaning.time)
        return [name for name in request.predictor_columns if name not in protected]

    def usable(self) -> Mask:
        """The rows that are complete or can be imputed, and that are not held out."""
        fills_gaps = self.options.impute or self.options.method.finds_terms
        optional = frozenset(self.imputable if fills_gaps else ())
        return usable_rows(
            Dataset(self.source, replace(self.binding.cleaning, optional=optional), self.offered)
        )

    def cleaned(self, chosen: Mask | None = None) -> Dataset:
        """Learn the cleaning on the chosen rows: by default, on all that are not held out."""
        chosen = self.offered if chosen is None else chosen
        categories = [category.column for category in self.binding.request.categories]
        cleaning = self.binding.cleaning
        if self.options.method.finds_terms:
            cleaning = replace(cleaning, optional=frozenset(self.imputable))
        dataset = Dataset(self.source, cleaning, chosen)
        return learn_cleaning(dataset, self.options, self.imputable, categories)

    def is_wide(self) -> bool:
        terms = len(self.binding.request.terms)
        return terms > _MANY_TERMS and terms > self.usable().sum()

    def problem(self, chosen: Mask | None = None, *, wide: bool = False) -> FormulaProblem:
        """Clean the chosen rows, learn the design from them, and sum them up."""
        kind: type[FormulaProblem] = WideProblem if wide else FormulaProblem
        if self.binding.request.absorbed:
            # A plain fit does not wait for SciPy's sparse matrices to load.
            from fitline.problem.absorbed import AbsorbedProblem

            kind = AbsorbedProblem
        problem = kind.of(self.binding.request, self.cleaned(chosen))
        check_letter_case(problem.text_levels, self.options)
        return problem

    def notes(self, problem: FormulaProblem) -> list[Note]:
        """What was left out or changed on the way from the table to this problem."""
        return [
            *self.source.notes(),
            *self.binding.notes,
            *problem.dataset.notes(problem.row_counts),
        ]


def _check_absorbing(options: FitOptions, absorbs: bool) -> None:
    remedy = "Write the factors as categories, such as C(firm), if they have few levels."
    if not absorbs:
        raise FitlineError(f"Only fit, fit_by and analyze absorb the effects after a |. {remedy}")
    if not options.method.absorbs:
        raise FitlineError(
            f"Effects after a | are absorbed by least squares, not {options.method.title}. {remedy}"
        )
    if options.undecided:
        raise FitlineError(
            f"Beside absorbed effects, cross-validation cannot choose {options.undecided}. Give it."
        )


def open_table(data: object, options: FitOptions) -> tuple[Source, FitOptions]:
    """Weights that are given as a sequence become a column, which the options then name."""
    if not isinstance(options.weights, str | None):
        data, name = _with_weights(data, options.weights)
        options = replace(options, weights=name)
    return open_source(data, options.reading), options


def _with_all_columns(response: str, source: Source) -> str:
    """Text that is neither a column nor a function of one is left to be refused as a formula."""
    if (name := match_name(response.strip().strip("`"), source.kinds)) is not None:
        return f"{spell(Name(name))} ~ ."
    if "(" not in response and any(word in source.kinds for word in response.split()):
        return response
    with suppress(FitlineError):
        if isinstance(parse_expression(response), Name | Call):
            return f"{response} ~ ."
    return response


def _with_weights(data: Any, weights: object) -> tuple[dict[Any, Any], str]:
    """A frame's columns with a sequence of weights as one more, and the name that it got."""
    if hasattr(data, "get_columns"):
        data = data.to_dict()
    if not (isinstance(data, Mapping) or is_pandas(data)):
        refuse("weights", "the name of a column, unless the table is in memory", type(weights))
    name = _WEIGHTS
    while name in data:
        name = f"({name})"
    return {**data, name: weights}, name


def _without_groups(parsed: Formula, source: Source, options: FitOptions) -> FitOptions:
    """A dot leaves out the column that groups the rows: no held-out group was trained on."""
    if options.groups is None:
        return options
    written = column_names(*resolved(parsed, source))
    if parsed.absorbed is not None:
        written += map(source.column, column_names(parsed.absorbed))
    if source.column(options.groups) in written:
        return options
    return replace(options, drop=(*options.drop, options.groups))
