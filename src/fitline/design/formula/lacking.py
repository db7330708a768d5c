"""What to write in place of syntax that other programs have and fitline lacks."""

from __future__ import annotations

import re

_CURVE = "For a smooth curve write ns(x, df=4)."
_EARLIER = "A formula sees one row at a time: add the column to the table first."
_LEVELS = "Write C(g), or C(g, baseline='level') to choose the baseline."
_NUMBERS = "Write the numbers out, as in c(10, 20, 30)."
RANDOM_EFFECTS = "There are no random effects. Write C(g) or | g, or cluster the errors by g."
_FUNCTIONS = {
    "s te ti lo cr cc rcs pspline nsk spline": _CURVE,
    "lag lead diff shift L d cumsum rank rollmean": _EARLIER,
    "mean sd median min max sum std": (
        "Write center(x) or scale(x) for the mean and deviation, pmin(x, 5) or pmax(x, 5) for a "
        "limit, or else the number itself."
    ),
    "as.factor as.character ordered relevel Categorical i": _LEVELS,
    "as.numeric as.integer as.double int float": "Leave it out, or write I(x).",
    "as.Date Timestamp ymd": "Write a date in quotes, as in I(date >= '2020-03-01').",
    "ifelse where if_else": "A comparison counts as 1 or 0: write I((x > 0) * a + (x <= 0) * b).",
    "seq range arange linspace quantile": _NUMBERS,
    "c": "A category takes a capital, C(g), and a list holds only numbers or text: c(10, 20).",
    "qcut ntile": "Write cut(x, c(0, 10, 20)) with the breaks that you want.",
    "interaction": "Write a:b.",
    "cbind": "Fit one response at a time.",
    "Error": RANDOM_EFFECTS,
    "Q": "Put the column's name in backticks.",
    "standardize zscore": "Write scale(x).",
    "maximum": "Write pmax(a, b).",
    "minimum": "Write pmin(a, b).",
    "clip": "Write pmin(pmax(x, 0), 10).",
    "power pow square": "Write I(x^2).",
    "tan": "Write I(sin(x) / cos(x)).",
    "expm1": "Write I(exp(x) - 1).",
    "logit qlogis": "Write log(p / (1 - p)).",
    "wday weekdays dayofweek": "Write weekday(date).",
    "is.na isna isnan": "Rows with gaps are left out or imputed: add such a column to the table.",
}
_OPERATORS = {
    r"%in%": "For nesting write a/b, and for a choice of levels I(g == 'a' | g == 'b').",
    r"%%|%/%|%\*%": "There is no such operator: add the column to the table first.",
    r"[<>]|[=!]=": "A comparison goes inside I(), as in I(x > 12).",
    r"&": "Conditions are joined inside I(), with spaces, as in I(x > 1 & z < 2).",
    r"^!|^not ": "Write the opposite comparison, as in I(x <= 12) or I(g != 'a').",
    r"\w\$\w|\w\[$": "Write the column's name alone, without its table's.",
    r"^\{|\}$": "For arithmetic write I(a + b).",
}


def instead_of_function(name: str) -> str | None:
    name = re.sub(r"^(np|numpy|pd|math)\.", "", name)
    found = (advice for names, advice in _FUNCTIONS.items() if name in names.split())
    return next(found, None) or instead_of_operator(name)


def instead_of_operator(text: str) -> str | None:
    """For text that was read as a name, and is none."""
    return next((advice for sign, advice in _OPERATORS.items() if re.search(sign, text)), None)
