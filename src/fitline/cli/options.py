"""Options that several commands share, each declared once under its Python name."""

from __future__ import annotations

from fitline.cli.commands import Group

JSON: Group = {"json": (bool, "", "Print the result as JSON.")}
WEIGHTS: Group = {
    "weights": (str, "COLUMN", 'Inverse variances: a column, or arithmetic such as "1/x^2".')
}
LEVEL: Group = {"level": (float, "SHARE", "The level of the intervals; 0.95 by default.")}
INFERENCE: Group = {
    **LEVEL,
    "cov": (
        str,
        "KIND",
        "Robust errors: HC0 to HC3, HAC for time series, or CR2 for clusters.",
    ),
    "lags": (int, "N", "The lags of HAC errors."),
    "cluster": (
        list[str],
        "COLUMN",
        "Cluster the errors by this column. May be given twice.",
    ),
}
CLEANING: Group = {
    "drop": (list[str], "COLUMN", "Leave out a column. May be repeated."),
    "labels": (list[str], "NAMES", 'Name codes, as in "origin=1:American,2:European".'),
    "label_case": (str, "HOW", "Labels that differ only in letter case: merge or keep."),
    "impute": (str, "HOW", "Fill missing predictors: median, mean or most_frequent."),
    "outliers": (str, "iqr", "Leave out rows beyond the 1.5 IQR fences of a numeric predictor."),
    "outlier_columns": (list[str], "COLUMN", "Seek outliers only here. May be repeated."),
}
SCALE: Group = {"scale": (str, "HOW", "Scale the predictors: minmax or standard.")}
SEED: Group = {"seed": (int, "N", "The seed that shuffles the rows; 0 by default.")}
TESTING: Group = {
    "test_size": (float, "SHARE", "Hold out this share of rows and score on them."),
    **SEED,
}
READING: Group = {
    "sheet": (str, "NAME", "The sheet of a workbook, by name or number."),
    "separator": (str, "MARK", 'What divides the columns: one character, "tab" or "space".'),
    "decimal": (str, "MARK", 'The decimal mark: "." or ",".'),
    "date_order": (str, "ORDER", "Whether 03/04/26 is dmy, mdy or ymd."),
    "missing": (list[str], "MARKER", "A code for a missing value, or none. May be repeated."),
    "encoding": (str, "NAME", "The encoding of a text file, such as cp1251 or gbk."),
    "skip": (list[int], "LINE", "Leave out a line, counted from 1. May be repeated."),
    "header": (int, "LINE", "The line with the column names; 0 for none."),
    "duplicates": (str, "rename", "Tell columns of the same name apart as x, x_2..."),
    "totals": (str, "HOW", "Rows that look like totals or subtotals: keep or drop."),
    "scheduler": (str, "ADDRESS", "Run on this Dask cluster, as in tcp://127.0.0.1:8786."),
}
DEGREE: Group = {"degree": (str, "N", "Fit a polynomial of this degree; auto chooses it.")}
PENALTY: Group = {
    "l1_ratio": (float, "SHARE", "The lasso's share of an elastic net; 0.5 by default."),
    "scale": (
        str,
        "HOW",
        "Scale the predictors: minmax, standard or none. A penalty acts on standard by default.",
    ),
}
METHOD: Group = {
    "method": (
        str,
        "NAME",
        "ols (the default), auto, ridge, lasso, elasticnet, huber or quantile.",
    ),
    "quantile": (float, "SHARE", "The quantile to fit, as 0.9; the median by default."),
    "alpha": (
        str,
        "SIZE",
        "The penalty, as in scikit-learn; cross-validated by default. "
        "1se takes the strongest within one standard error of the best.",
    ),
    **PENALTY,
}
SPLITS: Group = {
    "split": (
        str,
        "HOW",
        "Split rows: shuffled (the default), consecutive, or time for row order.",
    ),
    "groups": (str, "COLUMN", "Hold out rows that share a value of this column together."),
    "time": (str, "COLUMN", "Test later rows on a model of the rows before them in this column."),
}
FOLDS: Group = {
    "folds": (str, "N", "Cross-validate in N folds (10 by default), or loo for leave-one-out."),
    **SPLITS,
}
QUESTIONS: Group = {
    "means": (list[str], "COLUMN", 'Adjusted means of a category; "species|sex" is by sex.'),
    "pairs": (list[str], "COLUMN", "Differences between those means, with Tukey's adjustment."),
    "slopes": (list[str], "COLUMN", 'The average slope of a number; "age|sex" is by sex.'),
    "at": (list[str], "VALUES", 'Where to take means, pairs and slopes, as in "age=30,50".'),
    "anova": (str, "TYPE", "The analysis of variance, of type 1, 2 or 3."),
    "hypothesis": (list[str], "TEXT", 'Test "a = b". Repeat it for a joint test.'),
}
FITTING = (WEIGHTS, INFERENCE, CLEANING, DEGREE, METHOD, TESTING, FOLDS, READING)
