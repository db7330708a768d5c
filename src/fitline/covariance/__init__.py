"""The kinds of standard errors. To add one, write its file and name it here."""

from __future__ import annotations

from fitline.covariance.base import Covariance
from fitline.covariance.clustered import Clustered
from fitline.covariance.newey_west import NeweyWest
from fitline.covariance.robust import ROBUST, Robust
from fitline.text.arguments import choose
from fitline.text.errors import FitlineError

COVARIANCES = ("classical", *ROBUST, "HAC", "CR2")


def covariance_from(
    cov: str | None, clusters: tuple[str, ...], lags: int | None
) -> Covariance | None:
    """What the options ask for; None for classical errors, which need no pass over the rows."""
    cov = None if cov is None else choose("cov", cov, COVARIANCES)
    if lags is not None and cov != "HAC":
        raise FitlineError('lags only applies to Newey-West errors: add cov="HAC" (--cov HAC).')
    if clusters:
        return Clustered(clusters, cov)
    if cov == "CR2":
        raise FitlineError('CR2 errors are for clusters: add cluster="COLUMN" (--cluster COLUMN).')
    if cov == "HAC":
        return NeweyWest(lags)
    return Robust(cov) if cov in ROBUST else None
