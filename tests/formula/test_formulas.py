import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import fitline
from fitline.design.formula.parser import parse, parse_expression
from fitline.design.formula.syntax import spell
from tests.support import close

RNG = np.random.default_rng(0)
DATA = pd.DataFrame({name: RNG.uniform(1, 3, 900) for name in ("y", "a", "b", "c d")}).assign(
    g=RNG.choice(list("pqr"), 900), h=RNG.choice(list("uv"), 900), k=RNG.choice([2, 10], 900)
)
FACTORS = [
    ["a", "log(a)", "I(a**2)", "poly(a, 2)", "poly(a,2,raw=True)", "center(a)", "I(1/(a+2.50))"],
    ["b", "sqrt(b)", "scale(b)", "exp(-b)", "log10(b)"],
    ["`c d`", "log(`c d`)"],
    ["g", "C(g)", "C(g, contr.treatment('q'))"],
    ["h"],
    ["C(k)"],
]
CONTEXT = {"sqrt": np.sqrt}


@st.composite
def right_sides(draw):
    factors = st.sampled_from([draw(st.sampled_from(choices)) for choices in FACTORS])
    tree = st.recursive(
        factors,
        lambda inner: st.one_of(
            st.builds("({} {} {})".format, inner, st.sampled_from("++:*"), inner),
            st.builds("({} + {})**2".format, factors, inner),
        ),
        max_leaves=3,
    )
    ending = st.sampled_from(["", "", " - 1", " + 0", f" - {draw(factors)}"])
    return " + ".join(draw(st.lists(tree, min_size=1, max_size=3))) + draw(ending)


@settings(max_examples=120)
@given(right_sides())
@example("g:h")
@example("0 + g:h:C(k) + a:g")
@example("(a + g):(h + b)")
def test_columns_agree_with_formulaic(right):
    matrix = formulaic.model_matrix(f"y ~ {right}", DATA, context=CONTEXT).rhs
    assume(matrix.shape[1] < 120)
    model = fitline.fit(f"y ~ {right}", DATA)
    assert list(model.coef) == list(matrix.columns)
    coef = np.linalg.lstsq(matrix, DATA["y"], rcond=1e-15)[0]
    close(model.coef, coef, 1e-5, 1e-6)
    close(model.predict(DATA.head(9))["prediction"], matrix.head(9) @ coef, 1e-7)


PIECES = [*"~+-*/:^(),=`'\". 012", "a", "b", "g", "y", "log(", "C(", "poly(", "I(", "raw=T", "1e9"]
PIECES += [*"<&|[]!", "==", "ns(", "cut(", "c(", "offset(", "pmax(", "month(", "pi"]


@settings(max_examples=600)
@given(
    st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.sampled_from(range(3)),
)
def test_any_text_gives_a_model_or_a_refusal(text, side):
    formula = [text, f"y ~ {text}", f"{text} ~ a"][side]
    try:
        model = fitline.fit(formula, DATA.head(40))
    except fitline.FitlineError:
        return
    assert model.n_obs == 40
    predictors = parse(model.formula).predictors
    assert parse_expression(spell(predictors)) == predictors


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a:b + b + a", "Intercept, b, a, a:b"),
        ("(a + b)^2", "Intercept, a, b, a:b"),
        ("a + log(a)^2", "Intercept, a, I(log(a) ** 2)"),
        ("a^0.5 + h^2", "Intercept, I(a ** 0.5), h[T.v]"),
        ("c d + A", "Intercept, c d, a"),
        ("np.log(a) + abs(b) + log1p(b)", "Intercept, np.log(a), abs(b), log1p(b)"),
        ("factor(k)", "Intercept, factor(k)[T.10]"),
        ("C(k, baseline=10)", "Intercept, C(k, baseline=10)[T.2]"),
        ("C(h, 'v')", "Intercept, C(h, 'v')[T.u]"),
        (". - g - h - `c d`", "Intercept, a, b, k"),
        (". - g - h - `c d` + C(k)", "Intercept, a, b, C(k)[T.10]"),
        ("C(k) + k:a", "Intercept, C(k)[T.10], k:a"),
        ("1", "Intercept"),
        ("-1 + a", "a"),
    ],
)
def test_terms(right, terms):
    assert ", ".join(fitline.fit(f"y ~ {right}", DATA).coef) == terms


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ c_d", "Did you mean 'c d'"),
        ("y a", "has no ~"),
        ("y ~ a +", "character 8"),
        ("y ~ `a", "never closed"),
        ("y ~ ln(a)", "did you mean log"),
        ("y ~ __import__('os')", "no function '__import__'"),
        ("y ~ (a - 1)^2", r"I\(\(a - 1\) \*\* 2\)"),
        ("y ~ 2 * a", "inside I"),
        ("y ~ log(g)", "'g' holds text"),
        ("g ~ a", "'g' holds text"),
        ("y + a ~ b", "one response"),
        ("y ~ y + a", "both sides"),
        ("y ~ 0", "nothing to fit"),
        ("y ~ C(g, baseline='z')", "Choose from 'p', 'q' and 'r'"),
        ("y ~ poly(k, 2)", "more than 2 different values"),
        ("y ~ poly(a, 31)", r"'poly\(a, 31\)' has degree 31"),
        ("y ~ a^99999999999", "past the limit of 30"),
        ("y ~ a^20:a^20:a^11", "has degree 31"),
        ("y ~ " + "(" * 51 + "a" + ")" * 51, "nested more than 50"),
        ("y ~ " + "-" * 5000 + "a", "nested more than 50"),
        ("y ~ poly(a, 30):poly(b, 30):poly(`c d`, 30)", "'poly.*10,000"),
    ],
)
def test_refusals(formula, words):
    with pytest.raises(fitline.FitlineError, match=words):
        fitline.fit(formula, DATA)


def test_nesting_up_to_the_limit_and_long_sums_work():
    model = fitline.fit(
        "y ~ " + "I(" * 50 + "a" + ")" * 50 + f" + I({' + '.join('b' * 2000)})", DATA
    )
    close(model.r_squared, fitline.fit("y ~ a + b", DATA).r_squared)


def test_designs_past_the_limit_are_refused_by_name():
    wide = {f"x{i}": [1.0, 2.0] for i in range(60)} | {"y": [1.0, 2.0]}
    with pytest.raises(fitline.FitlineError, match=r"'\. \*\* 9' takes the model past"):
        fitline.fit("y ~ .^9", wide)
    many = {"y": np.arange(40_000.0), "id": np.arange(40_000) // 2}
    with pytest.raises(fitline.FitlineError, match=r"'C\(id\)' takes the model past"):
        fitline.fit("y ~ C(id)", many)
