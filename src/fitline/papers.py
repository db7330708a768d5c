"""`fitline.table`: models side by side, as a paper prints them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fitline.analysis import Analysis
from fitline.loading import load
from fitline.model.model import Model
from fitline.model.state import State
from fitline.reports.papers.grid import SideBySide, has_errors
from fitline.reports.papers.result import ModelTable
from fitline.reports.papers.terms import Labeller
from fitline.text.arguments import check_whole, is_number, refuse
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.wording import listing, quoted

_USUAL_STARS = (0.1, 0.05, 0.01)
_MOST_DIGITS = 15


def table(
    models: Any,
    *,
    stars: bool | Sequence[float] = False,
    digits: int | None = None,
    labels: Mapping[str, str] | None = None,
    terms: str | Sequence[str] | None = None,
) -> ModelTable:
    """Set models side by side, with each estimate above its standard error.

    Parameters
    ----------
    models : list or dict
        Of models, analyses or paths of saved models. A dict's keys name the columns, which are
        otherwise numbered. The result of `fit_by` gives a column for each group.
    stars : bool or list of float, default False
        True marks p-values below 0.1, 0.05 and 0.01. A list gives other limits.
    digits : int, optional
        Decimal places. By default 3, or as many as show two significant figures. A number that is
        not zero is never rounded to zero.
    labels : dict, optional
        What to print for a column, wherever it appears, or for a coefficient:
        `{"weight": "Weight (lb)", "origin[T.USA]": "American"}`.
    terms : str or list of str, optional
        The terms or coefficients to show, in order. A footnote names the others.

    Returns
    -------
    ModelTable
        Print it, or `save` it as `.tex`, `.md`, `.html` or `.xlsx`.

    Examples
    --------
    >>> import fitline
    >>> data = {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}
    >>> found = fitline.table([fitline.fit("y ~ x", data)], terms="x")
    >>> found.to_dict()["rows"][2:4]
    [['x', '0.600'], ['', '(0.283)']]
    """
    if digits is not None:
        digits = check_whole("digits", digits, 0, _MOST_DIGITS)
    states, labeller = _states(models), Labeller(_checked_labels(labels))
    grid = SideBySide(states, _limits(stars), digits, labeller).grid(_checked_terms(terms))
    notes = [
        Note(f"{name}: {note.text}", note.kind)
        for name, state in states.items()
        for note in state.record.notes
        if note.kind == "caution" and has_errors(state)
    ]
    if unused := list(map(quoted, labeller.unused)):
        notes.append(
            Note(f"Nothing in the table is called {listing(unused, last='or')}. Check the labels.")
        )
    warn_about(notes)
    return ModelTable(grid, notes)


def _states(models: Any) -> dict[str, State]:
    # A data frame would pass for a list of paths: the names of its columns.
    if _is_path(models) or hasattr(models, "columns") or not isinstance(models, Iterable):
        models = [models]
    given = models.items() if isinstance(models, Mapping) else ((None, own) for own in models)
    states: dict[str, State] = {}
    for key, each in given:
        each = load(each) if _is_path(each) else each
        for group, model in each.items() if isinstance(each, Mapping) else [(None, each)]:
            parts = [_spelled(part) for part in (key, group) if part is not None]
            name = ": ".join(parts) if parts else f"({len(states) + 1})"
            if name in states:
                raise FitlineError(
                    f"Two columns would both be named {quoted(name)}. Give each model its own name."
                )
            states[name] = _state(model)
    if not states:
        raise FitlineError("There are no models to set in a table. Give at least one.")
    return states


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _spelled(key: object) -> str:
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def _state(model: object) -> State:
    model = model.model if isinstance(model, Analysis) else model
    if not isinstance(model, Model):
        refuse("Each model", "from fitline.fit or analyze, or a saved one's path", type(model))
    return model._state


def _limits(stars: Any) -> Sequence[float]:
    if stars is None or isinstance(stars, bool):
        return _USUAL_STARS if stars else ()
    if not isinstance(stars, list | tuple) or not all(is_number(p) and 0 < p < 1 for p in stars):
        refuse("stars", "True, False or a list of p-values such as [0.05, 0.01, 0.001]", stars)
    return sorted(set(stars), reverse=True)


def _checked_labels(labels: Any) -> Mapping[str, str]:
    if labels is None:
        return {}
    if not isinstance(labels, Mapping) or not all(isinstance(v, str) for v in labels.values()):
        refuse("labels", 'a dict of names and their labels, as {"wt": "Weight"}', labels)
    return {str(name): text for name, text in labels.items()}


def _checked_terms(terms: Any) -> list[str] | None:
    if terms is None:
        return None
    names = [terms] if isinstance(terms, str) or not isinstance(terms, Iterable) else list(terms)
    if not names or not all(isinstance(name, str) for name in names):
        refuse("terms", "the names of one or more terms", terms)
    return names
