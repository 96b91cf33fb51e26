"""report.tex: the summary table and the counterexamples, in ASCII, for any LaTeX with the AMS packages."""

import re
import unicodedata

from reports.records.report import Report
from reports.views.formulas import macro_of, portable
from reports.views.templating import Written, environment
from reports.views.text import pieces, printable

_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"}
_SPELT = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after a row's end, they would be its options
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "‘": "{`}",
    "’": "{'}",
    "“": "{``}",
    "”": "{''}",
    "–": "{--}",
    "—": "{---}",
    "…": r"\ldots{}",
    "°": r"\ensuremath{^\circ}",
    "§": r"\S{}",
    "\N{NO-BREAK SPACE}": "~",
    **{letter: f"\\{macro}{{}}" for letter, macro in _LETTERS.items()},
}
# LaTeX's accent for each of Unicode's combining marks.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_LIGATURE = re.compile("(?<=-)(?=-)|(?<=')(?=')")


def latex(report: Report) -> str:
    templates = environment(
        report,
        _escaped,
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
    )
    templates.filters |= {"prose": _prose, "code": _code}
    return templates.get_template("report.tex.jinja").render() + "\n"


def _escaped(value: object) -> str:
    text = unicodedata.normalize("NFC", re.sub(r"[ \t\n]+", " ", printable(value)))
    return "{}".join("".join(map(_character, run)) for run in _LIGATURE.split(text))


def _character(character: str) -> str:
    if character in _SPELT or character.isascii():
        return _SPELT.get(character, character)
    if character in macro_of():
        return rf"\ensuremath{{{macro_of()[character]}}}"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and base.isascii() and base.isalpha() and set(marks) <= set(_ACCENTS):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    plain = unicodedata.normalize("NFKC", character)
    if plain == character:
        return f"{{[}}U+{ord(character):04X}{{]}}"
    kind = unicodedata.decomposition(character).partition(" ")[0]
    script = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}.get(kind, "")
    return f"{script}{{{_escaped(plain)}}}"


def _code(text: str) -> Written:
    """Set an id or a value in typewriter type, with places at which a long one may break."""
    runs = re.findall(r"[^-,/*]{1,30}[-,/*]?|.", re.sub(r"\s+", " ", text))
    return Written(r"\texttt{" + r"\allowbreak{}".join(map(_escaped, runs)) + "}")


def _prose(text: str) -> Written:
    return Written("".join(_formula(piece.text) if piece.mathml else _escaped(piece.text) for piece in pieces(text)))


def _formula(source: str) -> str:
    formula = portable(source)
    if formula is None:
        return _code(f"${source}$")
    # The outer braces keep a matrix's & from the table that the formula may stand in.
    return "{$" + re.sub(r"[^\x00-\x7f]", lambda found: rf"{{\text{{{_character(found[0])}}}}}", formula) + " $}"
