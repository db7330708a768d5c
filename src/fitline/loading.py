"""`fitline.load`: a saved model, or the saved fits of several groups."""

from __future__ import annotations

from typing import Any

from fitline.data.output import PathLike
from fitline.model.model import Model
from fitline.model.saving import load_content
from fitline.model.saving.schema import state_from


def load(path: PathLike) -> Any:
    """Open a file written by `Model.save`, `Fits.save` or `fitline fit --save`.

    Returns
    -------
    Model or Fits
        Whichever was saved.

    Raises
    ------
    FitlineError
        If the file is damaged, or was saved by a newer fitline.
    """
    return load_content(path, _result_from)


def _result_from(saved: dict[str, Any]) -> Any:
    if "groups" not in saved["parts"]:
        return Model(state_from(saved))
    from fitline.grouped.fits import Fits
    from fitline.grouped.saving import models_from

    return Fits(models_from(saved))
