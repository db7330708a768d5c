"""Dropping the terms that the rows give too little evidence for."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from fitline.numerics.types import Floats, Mask
from fitline.selection.auto.candidates import Candidate, Form
from fitline.selection.auto.search import Search

# For each form that must be shown to be real: the chance that any is taken where none is, and the
# evidence that each further one needs once one has been. Tables that bend once mostly bend again.
_GATES: dict[Form, tuple[float, float]] = {
    "curve": (0.025, 2.0),
    "pair": (0.02, 5.0),
    "season": (0.01, 4.0),
    "gaps": (0.05, 2.0),
}
# A line with this much evidence has a t of about 2.1. With few rows, weaker ones earn their place.
_LINE_EVIDENCE, _ROWS_FOR_EACH_INPUT = 2.0, (15, 50)
_NO_EVIDENCE = 0.05
# Chance evidence is larger, and a wrong term costs more, by about this many over the rows.
_SMALL_SAMPLE = 60
# Penalties that are tuned to the end follow the noise of a small table.
_FIRST_STEPS, _LATER_STEPS = 3, 2


def pruned(search: Search, tries: Mapping[Form, int]) -> Search:
    """`tries` counts the terms of each form that were considered.

    Terms that overlap hide each other's evidence, so only the weaker half goes at a time.
    """
    fit, kept = search.fit.tuned(_FIRST_STEPS), np.arange(len(search.terms))
    while len(kept):
        evidence = fit.losses_and_evidence()[1]
        terms = [search.terms[index] for index in kept]
        weak = np.flatnonzero(evidence < _needed(terms, evidence, tries, fit.rows))
        if not len(weak):
            break
        going = max((len(weak) + 1) // 2, np.count_nonzero(evidence[weak] < _NO_EVIDENCE))
        staying: Mask = np.ones(len(kept), dtype=bool)
        staying[weak[np.argsort(evidence[weak], kind="stable")[:going]]] = False
        fit, kept = fit.among(staying).tuned(_LATER_STEPS), kept[staying]
    return search.keeping(np.isin(np.arange(len(search.terms)), kept), fit)


def _needed(
    terms: list[Candidate], evidence: Floats, tries: Mapping[Form, int], rows: int
) -> Floats:
    inputs = tries.get("line", 0) + tries.get("category", 0)
    share = np.interp(rows / max(inputs, 1), _ROWS_FOR_EACH_INPUT, (0, 1))
    line = max(_LINE_EVIDENCE * float(share), _NO_EVIDENCE)
    # Among about as many inputs as rows, some fit by chance alone, as in the extended BIC.
    line += 2 * np.log(max(1, 2 * inputs / rows))
    needed, forms = np.full(len(terms), line), np.array([term.form for term in terms])
    for form, (chance, further) in _GATES.items():
        if (own := forms == form).any():
            # Where there is nothing to find, the evidence is 0 or a chi-squared with 1 df.
            first = NormalDist().inv_cdf(chance / tries[form]) ** 2 * (1 + _SMALL_SAMPLE / rows)
            is_shown = evidence[own].max() > first
            needed[own] = further * (1 + _SMALL_SAMPLE / rows) if is_shown else first
    # A curve is a departure from its line, which stays with it.
    bent = {term.inputs for term in terms if term.form == "curve"}
    needed[[term.form == "line" and term.inputs in bent for term in terms]] = -np.inf
    return needed
