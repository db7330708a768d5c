"""`fitline.fit`: from a formula and a table to a model."""

from __future__ import annotations

from typing import Any

from fitline.model.fit import Fit, fit_as_asked
from fitline.model.model import Model
from fitline.model.options import FitOptions
from fitline.model.study import Study
from fitline.numerics.parallel import single_threaded_blas
from fitline.text.errors import warn_about


def fit(formula: str, data: Any, **options: Any) -> Model:
    """Fit a linear model to a table.

    Parameters
    ----------
    formula : str
        Such as `"mpg ~ weight + C(origin)"`, or `"mpg ~ ."` for all other columns. The response
        alone, `"mpg"`, is short for `"mpg ~ ."` with `method="auto"`. Factors after a bar, as in
        `"wage ~ tenure | worker + year"`, are absorbed: their levels get no coefficients.
    data : path, glob, DataFrame, LazyFrame or dict of columns
        CSV, TSV, xlsx or Parquet; pandas, Polars or Dask.
    weights : str or sequence, optional
        Inverse variances: a column, arithmetic on columns such as "1/x^2" or, for a table in
        memory, the values. Rows of weight zero are left out.
    level : float, default 0.95
        Of the intervals.
    cov : {"HC0", "HC1", "HC2", "HC3", "HAC", "CR2"}, optional
        Standard errors that allow for unequal variance or, with "HAC", for autocorrelation in
        order of `time`, the model's date or else the rows.
    lags : int, optional
        For "HAC". By default `floor(4 * (n / 100) ** (2 / 9))`.
    cluster : str or list of two, optional
        A column that groups rows whose errors may be correlated. The errors are Stata's, or CR2
        if a coefficient rests on few clusters; `cov` "HC1" or "CR2" settles which.
    drop : str or list of str, optional
        Columns that `.` leaves out.
    labels : dict, optional
        Names for coded categories: `{"origin": {1: "American", 2: "European"}}`.
    label_case : {"merge", "keep"}, optional
        What to do with labels that differ only in letter case.
    impute : {"median", "mean", "most_frequent"}, optional
        Fill missing predictors rather than leave their rows out. With "median" or "mean", a
        category's gaps become the level "(missing)". The response is never filled.
    outliers : {"iqr"}, optional
        Leave out training rows beyond the 1.5 IQR fences of a numeric predictor's observed values.
    outlier_columns : str or list of str, optional
        Look for outliers in just these columns, which may include the response.
    degree : int or "auto", optional
        Add the powers and products of the numeric predictors up to this degree. "auto" takes
        the degree that `fitline.sweep_degrees` recommends.
    method : {"ols", "ridge", "lasso", "elasticnet", "huber", "quantile", "auto"}, default "ols"
        "auto" finds the model, taking the formula as its list of candidates.
        Only least squares and quantile regression give standard errors and p-values.
    quantile : float, default 0.5
        The quantile of the response that `method="quantile"` predicts. There, as in R's `rq`,
        a weight multiplies its row's loss.
    alpha : float or "1se", optional
        The strength of the penalty, as in scikit-learn. By default it is cross-validated. "1se"
        takes the strongest within one standard error of the best, as glmnet's `lambda.1se`.
    l1_ratio : float, default 0.5
        The lasso's share of an elastic net's penalty.
    scale : {"minmax", "standard", "none"}, optional
        Also report the coefficients of scaled columns, as `scaled_coef`. A penalty acts on these
        columns: by default on standardised ones, and with "none" on those of the data.
    folds, split, groups, time : optional
        How to cross-validate the degree or alpha, as in `fitline.cross_validate`. The last three
        also say which rows `test_size` holds out.
    test_size : float or int, optional
        Hold out this share or number of the usable rows, and score the model on them. With
        `groups` or `cluster`, whole groups are held out, and a share is of the groups. With
        `time` or `split="time"`, the latest rows are.
    seed : int, default 0
        Picks the same rows as `random_state` does in scikit-learn's `train_test_split`, or the
        same groups as in `GroupShuffleSplit`.
    sheet, separator, decimal, date_order, missing, encoding, skip, header, duplicates, totals
        Settle what a file leaves ambiguous; the error message says which is needed.
    scheduler : str, optional
        The address of a running Dask cluster that reads the files.

    Returns
    -------
    Model

    Raises
    ------
    FitlineError
        If the input is unusable or ambiguous. The message names the cause and the remedy.

    Warns
    -----
    FitlineWarning
        For each note that changes what was fitted, such as rows left out.

    Examples
    --------
    >>> import fitline
    >>> model = fitline.fit("y ~ x", {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]})
    >>> model.equation
    'y = 2.2 + 0.6 * x'
    """
    checked = FitOptions.for_formula(formula, options)
    state = Study.run(formula, data, checked, fit_study, absorbs=True).state
    warn_about(state.record.notes)
    return Model(state)


def fit_study(study: Study) -> Fit:
    options = study.options
    if options.undecided:
        # A plain fit does not wait for cross-validation to load.
        from fitline.selection.choosing import fit_choosing

        with single_threaded_blas:
            return fit_choosing(study)
    options.check_splits_are_used()
    with single_threaded_blas:
        return fit_as_asked(study)
