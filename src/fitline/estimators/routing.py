"""scikit-learn's metadata routing, for the estimators that cross-validate."""

from __future__ import annotations

from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.utils.metadata_routing import process_routing

from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError
from fitline.text.wording import listing


class Metadata(NamedTuple):
    """The keyword arguments of a fit: all of them, and those for its splitter and its scorer."""

    given: dict[str, Any]
    splitter: dict[str, Any]
    scorer: dict[str, Any]


def is_routing() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def route(estimator: Any, weights: Floats | None, params: dict[str, Any]) -> Metadata:
    """Share out the arguments as requested. Without routing, the scorer gets the weights."""
    given = params if weights is None else {**params, "sample_weight": weights}
    if given and is_routing():
        routed = process_routing(estimator, "fit", **given)
        scorer = routed["scorer"]["score"] if "scorer" in routed else {}
        return Metadata(given, splitter=routed["splitter"]["split"], scorer=scorer)
    if params:
        raise FitlineError(
            f"fit takes {listing(list(params))} only through metadata routing. First call "
            "sklearn.set_config(enable_metadata_routing=True)."
        )
    return Metadata(given, splitter={}, scorer=given)
