"""The jobs that people choose a tool by, each timed in several rounds."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from benchmarks import (
    estimator,
    finding,
    formula,
    groups,
    large,
    panels,
    quantile,
    reporting,
    selection,
)
from benchmarks.harness import fastest_of, run

ROUNDS = 3


class Headline(NamedTuple):
    """The first job of `make` whose name has the `words`. `usual` is what most people use now."""

    title: str
    make: Callable
    words: str
    usual: str
    ours: str = "fitline"


class Outcome(NamedTuple):
    """`seconds` are ours in each round, and `leads` the fastest peer's over them."""

    seconds: list[float]
    megabytes: float
    peer: str
    leads: list[float]
    usual: str
    usual_lead: float


HEADLINES = {
    "estimator": Headline(
        "`LinearRegression`, 1,000,000 × 20", estimator.narrow, "× 20, C", "scikit-learn"
    ),
    "broad": Headline(
        "`LinearRegression`, 50,000 × 500", estimator.broad, "× 500, C", "scikit-learn"
    ),
    "sparse": Headline(
        "Sparse, 200,000 × 20,000", estimator.wide_and_sparse, "20,000, sparse", "scikit-learn"
    ),
    "repeated": Headline(
        "A repeated column, 400,000 × 12", estimator.hard_inputs, "repeated", "scikit-learn"
    ),
    "table": Headline(
        "`fit` with errors, 1,000,000 × 20",
        formula.standard_errors,
        "classical",
        "statsmodels on the frame",
        "fitline, pandas",
    ),
    "line": Headline("A line through 50 points", formula.mixed_columns, "line", "statsmodels"),
    "levels": Headline("800 levels, 1,200,000 rows", large.categorical, "", "glum"),
    "file": Headline("`fitline fit`, a 520 MB CSV", large.csv, "", "pandas + statsmodels"),
    "folds": Headline(
        "10-fold cross-validation, 400,000 × 43", selection.folds, "× 43", "scikit-learn"
    ),
    "lasso": Headline("`LassoCV`, 500,000 × 50", selection.penalties, "LassoCV", "scikit-learn"),
    "auto": Headline(
        "The automatic model, 1,000,000 × 20", finding.large_tables, "", "HistGradientBoosting"
    ),
    "panel": Headline(
        "200,000 workers and 10,000 firms absorbed", panels.many_movers, "", "pyfixest"
    ),
    "groups": Headline(
        "20,000 groups of 100 rows",
        groups.many_small_groups,
        "shuffled, integer",
        "polars-ds's report",
    ),
    "quantile": Headline(
        "`QuantileRegressor`, 200,000 × 10", quantile.large, "", "statsmodels", "fitline, estimator"
    ),
    "command": Headline(
        "`fitline fit`, 398 rows", formula.whole_process, "", "pandas + statsmodels"
    ),
    "report": Headline(
        "`fitline report`, 398 rows",
        reporting.report_auto_mpg,
        ".html",
        "pandas + statsmodels, summary only",
    ),
}


def outcome_of(headline):
    """Everyone runs in the first round, and only we and the fastest peer in the others."""
    # A job's files last only as long as the generator that made it.
    jobs = headline.make()
    job = next(job for job in jobs if headline.words in job.name)
    names = [n for n in job.contenders if n == headline.ours or not n.startswith("fitline")]
    rounds = [_round(job, names)]
    (ours,), peers = rounds[0]
    if ours.right is False:
        raise RuntimeError(f"fitline's answer to {job.name} is wrong")
    fastest = fastest_of(peers).name
    rounds += [_round(job, [headline.ours, fastest]) for _ in range(ROUNDS - 1)]
    seconds = [own.seconds for (own,), _ in rounds]
    theirs = [peer.seconds for _, found in rounds for peer in found if peer.name == fastest]
    usual = next(peer for peer in peers if peer.name == headline.usual)
    leads = [peer / own for peer, own in zip(theirs, seconds, strict=True)]
    return Outcome(
        seconds, ours.megabytes, fastest, leads, usual.name, usual.seconds / ours.seconds
    )


def _round(job, names):
    return run(replace(job, contenders={n: job.contenders[n] for n in names}, floors={}))[:2]
