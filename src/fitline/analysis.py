"""`fitline.analyze`: a model together with its rows, its checks and its explanation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from fitline.checks.all_checks import why_no_inflation
from fitline.checks.examination import Examination
from fitline.checks.findings import Check, Finding
from fitline.data.output import PathLike
from fitline.data.sources import Source
from fitline.data.tables import keyed_table, plain_table
from fitline.effects.explanation import Explanation
from fitline.fitting import fit_study
from fitline.model.anova import anova_answer
from fitline.model.model import Model
from fitline.model.options import FitOptions
from fitline.model.study import Study
from fitline.numerics.parallel import single_threaded_blas
from fitline.problem.standardized import standardized_coefficients
from fitline.reports.text import explanation_sections, finding_sections
from fitline.text.arguments import check_level
from fitline.text.display import Section
from fitline.text.errors import FitlineError, warn_about
from fitline.text.habits import KnowsHabits
from fitline.text.invocation import Invocation
from fitline.text.result import Result

if TYPE_CHECKING:
    from fitline.effects.question import Question
    from fitline.model.answer import Answer

# Past this many rows, a file's per-row figures are not kept but read again when asked for.
_MOST_KEPT_ROWS = 1_000_000
# Past this many cells, a further pass is long enough that the command line asks first.
_LARGE_CELLS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result, KnowsHabits):
    """A model with the evidence on whether to trust it. Made by `fitline.analyze`.

    Printing it gives the summary, the explanation and the findings. `to_dict()` is the model's,
    with `explanation`, `importance`, `findings` and `checks`.
    """

    _examination: Examination

    _AS_MODEL, _AS_ANALYSIS = "analysis.model", "analysis"
    _OWN_ADVICE: ClassVar = {"summary": "print(analysis)"}

    @property
    def model(self) -> Model:
        """The fitted model."""
        return Model(self._examination.fit.state)

    @property
    def findings(self) -> list[Finding]:
        """The reasons to doubt the model, warnings first. Empty if the checks found none."""
        return self._examination.findings

    @property
    def checks(self) -> dict[str, Check]:
        """Every check by name, with its `status`, `summary` and `evidence`.

        A check whose finding has a name of its own is under that name too.
        """
        checks = self._examination.checks
        return checks | {c.finding.check: c for c in checks.values() if c.finding is not None}

    @property
    def notes(self) -> list[str]:
        """The model's notes."""
        return self.model.notes

    @property
    def explanation(self) -> Explanation:
        """The model in words; print it, or see its `sentences()`."""
        return self._examination.explanation

    @property
    def standardized_coef(self) -> dict[str, float]:
        """Each coefficient in standard deviations of the response per one of its column.

        In a product or a power, the columns are standardised first and then multiplied.
        """
        fit = self._examination.fit
        state = fit.state
        coef = state.by_term(
            standardized_coefficients(fit.problem, state.estimate, state.coef, state.goodness)
        )
        return dict(list(coef.items())[state.goodness.intercept :])

    def rows(self) -> Any:
        """One row for each row fitted, on the scale that was fitted.

        An automatic model's are in the response's own units, and `fitted` is what it predicts.

        Returns
        -------
        DataFrame
            `fitted`, `residual`, `standardized` and `studentized` residuals, `leverage` and
            `cooks_distance`. Other methods than least squares give the first two, and Huber
            adds each row's `weight`. pandas input gives pandas with its index. Otherwise the first
            column is the file's `line`, or the frame's `row` counted from 0.
        """
        study, figures = self._examination.fit.study, self._examination.all_rows()
        columns = self._examination.row_columns(figures)
        if not study.pandas:
            columns = {study.source.row_noun: study.source.row_ids(figures.positions), **columns}
        return study.source.table(columns, figures.positions)

    def anova(self, type: int = 2) -> Any:
        """The analysis of variance, with F tests by the model's own standard errors.

        Parameters
        ----------
        type : {1, 2, 3}, default 2
            Type 1 adds the terms in order, as R's `anova`. Type 2 adds each term to all those
            that do not contain it, as `car::Anova`. Type 3 adds each to all the others, as
            `car::Anova` does under contrasts that sum to zero, whatever the baselines are.

        Returns
        -------
        DataFrame
            `term`, `df`, `sum_sq`, `mean_sq`, `f` and `p_value`, ending with the residuals.
            With `cov` or `cluster` the tests are Wald's, and `df_den` is added.
        """
        examination = self._examination
        return self._table(anova_answer(examination.fit, examination.space, type).columns)

    def means(
        self,
        column: str | Sequence[str],
        *,
        by: str | Sequence[str] | None = None,
        at: Mapping[str, Any] | None = None,
        level: float | None = None,
        transformed: bool = False,
    ) -> Any:
        """Adjusted means, as R's `emmeans`.

        Each is the prediction for one level, averaged with equal weights over the levels of the
        other categories, with the numbers at their means. A number that has only two values is
        averaged over both.

        Parameters
        ----------
        column : str or list of str
            The category, or several to cross.
        by : str or list of str, optional
            Give the means separately for each level of these.
        at : dict, optional
            For some predictors, the value or the list of values to use. Each gets its own rows.
        level : float, optional
            By default the fit's own.
        transformed : bool, default False
            With a response such as `log(y)`, give means of `log(y)` rather than turn them back.

        Returns
        -------
        DataFrame
            The predictors that name the row, then `estimate`, `std_err`, `df`, `lower`, `upper`
            and `note`, which says why a figure is missing. A transformed response adds `scale`.
        """
        from fitline.effects.means import adjusted_means

        question = self._question(column, by, at)
        return self._frame(adjusted_means(question, self._level(level), transformed=transformed))

    def pairs(
        self,
        column: str | Sequence[str],
        *,
        by: str | Sequence[str] | None = None,
        at: Mapping[str, Any] | None = None,
        level: float | None = None,
    ) -> Any:
        """Every difference between two adjusted means, on the scale that was fitted.

        Intervals and p-values have Tukey's adjustment, within each combination of `by` and `at`.

        Parameters
        ----------
        column, by, at, level
            As in `means`.

        Returns
        -------
        DataFrame
            `contrast`, such as "a - b", then the columns of `means`, with `p_value`.
        """
        from fitline.effects.pairs import pairwise_differences

        return self._frame(pairwise_differences(self._question(column, by, at), self._level(level)))

    def slopes(
        self,
        column: str,
        *,
        by: str | Sequence[str] | None = None,
        at: Mapping[str, Any] | None = None,
        level: float | None = None,
    ) -> Any:
        """The change in the fitted value per unit of a column, through every term that holds it.

        With neither `by` nor `at`, it is the average of the slopes at the rows fitted. With
        either, the other predictors are held as in `means`, which is R's `emtrends`.

        Parameters
        ----------
        column : str
            A numeric predictor. A date's slope is per day.
        by, at, level
            As in `means`.

        Returns
        -------
        DataFrame
            The columns of `means`, with `p_value`. The average slope is named under `term`.
        """
        from fitline.effects.question import as_list
        from fitline.effects.slopes import average_slope, slopes_on_grid

        if as_list(by) or at:
            question = self._question(None, by, at)
            return self._frame(slopes_on_grid(question, column, self._level(level)))
        self._examination.check_unchanged()
        return self._frame(average_slope(self._examination.fit, column, self._level(level)))

    def vif(self) -> Any:
        """Variance inflation by term, as R's `car::vif`.

        Returns
        -------
        DataFrame
            `term`, `df`, `gvif` (the VIF, for a term of one column) and `gvif_adjusted`, which is
            `gvif ** (1 / (2 * df))`.
        """
        state, space = self._examination.fit.state, self._examination.space
        if (reason := why_no_inflation(state, space)) or space is None:
            raise FitlineError(f"Variance inflation is undefined: {reason}.")
        return self._table(space.inflation_by_term())

    def plot(self, kind: str = "overview", **options: Any) -> Any:
        """Draw the fit or its checks; see `fitline.plots.plot_analysis` for the kinds.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from fitline.plots import plot_analysis

        return plot_analysis(self._examination, kind, **options)

    def report(self, path: PathLike, **questions: Any) -> None:
        """Write a report: one HTML page that works offline, or an Excel workbook.

        Parameters
        ----------
        path : str or path
            Ending in `.html` or `.xlsx`.
        **questions
            Tables to add. `means`, `pairs` and `slopes` each take "species", "species|sex" for a
            table by sex, or a list of such; `at` applies to all three. `anova` takes a type, and
            `hypothesis` one hypothesis or a list.

        Raises
        ------
        FitlineError
            If a column that the model uses has changed since `analyze`.
        """
        from fitline.effects.asking import Inquiry
        from fitline.reports.writer import write_report

        write_report(self._examination, path, Inquiry.of(questions))

    def body(self, *, shell: bool = False) -> list[Section]:
        """For a shell, remedies are commands."""
        return [
            *self.model.body(),
            *explanation_sections(self._examination),
            *finding_sections(self._examination, shell=shell),
        ]

    def _public(self) -> dict[str, Any]:
        checks = {
            name: {"status": check.status, "summary": check.summary, "evidence": check.evidence}
            for name, check in self.checks.items()
        }
        return self.model.to_dict() | {
            "explanation": self.explanation.sentences(),
            "importance": self.explanation.importance,
            "findings": [asdict(finding) for finding in self.findings],
            "checks": checks,
        }

    def _table(self, columns: dict[str, list[Any]]) -> Any:
        return keyed_table(columns, pandas=self._examination.fit.study.pandas)

    def _frame(self, answer: Answer) -> Any:
        return plain_table(answer.columns, pandas=self._examination.fit.study.pandas)

    def _level(self, level: float | None) -> float:
        return self._examination.fit.state.record.level if level is None else check_level(level)

    def _question(self, columns: Any, by: Any, at: Any) -> Question:
        from fitline.effects.question import Question
        from fitline.effects.reference import reference_grid

        self._examination.check_unchanged()
        return Question.of(reference_grid(self._examination.fit), columns, by, at)


def answers_to(analysis: Analysis, questions: Mapping[str, Any]) -> dict[str, list[Answer]]:
    """For the questions that `Analysis.report` takes."""
    from fitline.effects.asking import Inquiry

    examination = analysis._examination
    return Inquiry.of(questions).answers(examination.fit, examination.space)


def analyze(formula: str, data: Any, **options: Any) -> Analysis:
    """Fit a model, check it and explain it.

    Parameters
    ----------
    formula, data, **options
        As in `fitline.fit`.

    Returns
    -------
    Analysis

    Examples
    --------
    >>> import fitline
    >>> x = list(range(20))
    >>> analysis = fitline.analyze("y ~ x", {"x": x, "y": [v * v + v % 3 for v in x]})
    >>> analysis.findings[0].remedy.call
    'fitline.fit("y ~ x + x^2", data)'
    """
    analysis = run_analysis(Invocation.of(formula, data, options), data)
    warn_about(analysis._examination.fit.state.record.notes)
    return analysis


def run_analysis(invocation: Invocation, data: Any, read_rows: bool | None = True) -> Analysis:
    """With `read_rows=None`, the residual checks run unless the table is large."""
    options = FitOptions.for_formula(invocation.formula, invocation.options)
    fit = Study.run(invocation.formula, data, options, fit_study, absorbs=True)
    rows = fit.state.goodness.n_obs
    if read_rows is None:
        read_rows = rows * len(fit.study.source.kinds) <= _LARGE_CELLS
    keep_rows = fit.study.source.in_memory or rows <= _MOST_KEPT_ROWS
    # Files, and sources that come ready opened, notice a change themselves.
    editable = invocation.path is None and not isinstance(data, Source)
    with single_threaded_blas:
        examination = Examination.of(
            invocation, fit, fit_study, read_rows=read_rows, keep_rows=keep_rows, editable=editable
        )
    return Analysis(examination)
