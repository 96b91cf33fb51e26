"""Statements are plain text with LaTeX between dollar signs. Nothing else in them is markup, in any view."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from math_core import LatexError, LatexToMathML

# As in Pandoc, the dollars hug the formula and no digit follows, so "$5 and $10" is text.
_FORMULA = re.compile(r"(?<!\\)(?:\$\$([^$`]+)\$\$|\$(?=\S)([^$`]*[^$`\s\\])\$(?!\d))")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Piece(NamedTuple):
    """Plain text, or a formula's LaTeX together with its MathML."""

    text: str
    mathml: str | None = None


def printable(text: object) -> str:
    """Spell out the control characters, which could drive a terminal or break an XML file."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def pieces(text: str) -> Iterator[Piece]:
    """Split a statement into text and formulas. LaTeX that does not parse stays text."""
    text, start = " ".join(printable(text).split()), 0
    for found in _FORMULA.finditer(text):
        latex = found[1] or found[2]
        try:
            mathml = LatexToMathML().convert_with_local_state(latex, displaystyle=bool(found[1]))
        except LatexError:
            continue
        yield Piece(text[start : found.start()])
        yield Piece(latex, mathml)
        start = found.end()
    yield Piece(text[start:])
