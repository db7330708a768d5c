"""Each awkward file gives the least squares fit of its clean twin, or is refused for its cause."""

from pathlib import Path

import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from tests.support import close, read_json

FOLDER = Path(__file__).parents[1] / "cases" / "files"
CASES = read_json(FOLDER / "cases.json")
# The ambiguous files, and the option that settles each.
REMEDIES = {
    "sentinel_999": {"missing": -999},
    "date_yy_mm_dd": {"date_order": "ymd"},
    "subtotal_korean": {"totals": "drop"},
    "mostly_less_than": {"missing": "<1"},
    "enc_cp1251": {"encoding": "cp1251"},
    "enc_gbk": {"encoding": "gbk"},
    "two_marks": {"decimal": ","},
    "large_groups": {"totals": "drop"},
    "stata": None,
}


def peer_fit(name, formula):
    """statsmodels on the twin as pandas reads it, with dates in days."""
    twin = pd.read_csv(FOLDER / f"{name}.clean.csv")
    for column in {"when", "Quarter"}.intersection(twin):
        twin[column] = (pd.to_datetime(twin[column]) - pd.Timestamp(0)) / pd.Timedelta(days=1)
    left, right = formula.split(" ~ ")
    terms = [c for c in twin if c != left] if right == "." else right.split(" + ")
    quoted = [f"Q('{term.strip('`')}')" for term in (left, *terms)]
    return smf.ols(f"{quoted[0]} ~ {' + '.join(quoted[1:])}", twin).fit()


@pytest.mark.parametrize("name", CASES)
def test_a_file_gives_the_fit_of_its_twin(name):
    case, options = CASES[name], REMEDIES.get(name, {})
    if name in REMEDIES:
        with pytest.raises(fitline.FitlineError) as refusal:
            fitline.fit(case["formula"], FOLDER / case["file"])
        assert any(word in str(refusal.value) for word in case["refusal_may_name"])
        assert all(f"{option}=" in str(refusal.value) for option in options or ())
    if options is not None:
        model = fitline.fit(case["formula"], FOLDER / case["file"], **options)
        peer = peer_fit(name, case["formula"])
        assert model.n_obs == peer.nobs
        close(sorted(model.coef.values()), sorted(peer.params), 1e-7)
