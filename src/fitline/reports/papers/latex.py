"""A table of models as a LaTeX `tabular`, which needs no package but booktabs."""

from __future__ import annotations

import re
import textwrap
import unicodedata

from fitline.reports.papers.cells import Cell, Line, PaperGrid
from fitline.reports.papers.terms import SUPERSCRIPTS
from fitline.text.wording import printable

_NARROWEST_NOTE = 45
_GREEK = (
    r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o "
    r"\pi \rho \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega "
    r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T "
    r"\Upsilon \Phi X \Psi \Omega"
)
_SIGNS = (
    r"\times - \pm \leq \geq \neq \approx \infty \surd \rightarrow \sum \partial \Delta \mu \phi"
)
_MATHEMATICS = {
    **dict(zip("αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _GREEK.split(), strict=True)),
    **dict(zip("×−±≤≥≠≈∞√→∑∂∆µϕ", _SIGNS.split(), strict=True)),
    **{
        sign: f"^{{{digit}}}"
        for sign, digit in zip(SUPERSCRIPTS + "⁻⁺", "0123456789-+", strict=True)
    },
    **{sign: f"_{{{digit}}}" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{sign: sign for sign in "<>|"},
}
_SPECIAL = {
    **{sign: f"\\{sign}" for sign in "_%&#${}"},
    # At the start of a row, \\ would take these for its own arguments.
    "[": "{[}",
    "*": "{*}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    **{sign: f"${code}$" for sign, code in _MATHEMATICS.items()},
}
# LaTeX's default encoding lacks these, and T1 is there without a package.
_IN_T1 = {'"': "textquotedbl", "«": "guillemotleft", "»": "guillemotright", "„": "quotedblbase"}
_IN_T1 |= dict(zip("þÞðÐđĐŋŊ", ["th", "TH", "dh", "DH", "dj", "DJ", "ng", "NG"], strict=True))
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0326\u0327\u0328",
        [*"`'^~=u.\"rHvd", "textcommabelow", "c", "k"],
        strict=True,
    )
)
_KNOWN_TO_PDFLATEX = "ßæÆøØœŒłŁı¡¿£¥€¢§¶©®™°·÷¼½¾ªº‰–—‘’“”…•†"


def as_latex(grid: PaperGrid) -> str:
    size = len(grid.widths)
    lines = ["% Needs \\usepackage{booktabs}", f"\\begin{{tabular}}{{l{'c' * (size - 1)}}}"]
    for rule, part in zip(("toprule", "midrule", "midrule"), grid.parts, strict=True):
        lines += [f"\\{rule}", *map(_row, part)]
    lines.append("\\bottomrule")
    # A tabular does not wrap, so a long note would stretch its last column.
    width = max(sum(grid.widths) + 2 * size, _NARROWEST_NOTE)
    for note in grid.footnotes:
        for line in textwrap.wrap(note.replace("* p < ", "*\xa0p\xa0<\xa0"), width):
            lines.append(f"\\multicolumn{{{size}}}{{l}}{{\\footnotesize {_escaped(line)}}} \\\\")
    return "\n".join([*lines, "\\end{tabular}", ""])


def beyond_pdflatex(latex: str) -> list[str]:
    """The characters that were left as they are, and need an engine with fonts for them."""
    return [c for c in dict.fromkeys(latex) if not c.isascii() and c not in _KNOWN_TO_PDFLATEX]


def _row(line: Line) -> str:
    return " & ".join(map(_cell, line)) + " \\\\"


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    digits = re.sub(r"e([-+]\d+)", lambda e: f"\\times 10^{{{int(e[1])}}}", cell.digits)
    stars = f"{{}}^{{{'*' * cell.stars}}}" if cell.stars else ""
    return f"${digits.replace(',', '{,}')}{stars}$"


def _escaped(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    # Two hyphens, apostrophes or commas would be joined into one sign.
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character in _IN_T1:
        return _in_t1(f"\\{_IN_T1[character]}")
    if character.isspace():
        return " " if character == " " else "~"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if (
        not marks
        or not (letter.isascii() or letter in _MATHEMATICS)
        or set(marks) - _ACCENTS.keys()
    ):
        return character
    if letter in _MATHEMATICS:
        accent = "acute" if "\u0301" in marks else "ddot"
        return f"$\\{accent}{{{_MATHEMATICS[letter]}}}$"
    # An accent above takes the place of the dot.
    text = "\\i" if letter == "i" and marks[0] < "\u0320" else letter
    for mark in marks:
        text = f"\\{_ACCENTS[mark]}{{{text}}}"
    return _in_t1(text) if "\u0328" in marks else text


def _in_t1(text: str) -> str:
    return f"{{\\fontencoding{{T1}}\\selectfont{text}}}"
