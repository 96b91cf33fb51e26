"""report.html: one file, which needs no network and loads nothing."""

import base64
import hashlib
import re
from importlib.resources import files

from markupsafe import Markup, escape

from reports.records.report import Report
from reports.views.graph import BOX_HEIGHT, lay_out
from reports.views.pictures import draw_all
from reports.views.templating import environment
from reports.views.text import pieces, printable
from reports.views.wording import proof_state

_BREAK_AFTER = re.compile(r"<mo\b[^>]*>(?:[=≠≈≡≤≥⪯⪰∈+−,]|&lt;|&gt;)</mo>")
_OPENING_BRACKET = re.compile(r"<mo\b[^>]*>[(\[{⟨]")
_UNBROKEN = 10  # a formula of at most this many symbols stays on one line


def page(report: Report) -> str:
    templates = environment(report, printable, autoescape=True)
    templates.filters |= {"prose": _prose, "proof_state": proof_state}
    templates.globals["known"] = {result.id: result for result in report.claims}
    style, script = (
        files("reports.views").joinpath("templates", name).read_text("utf-8") for name in ("report.css", "report.js")
    )
    return templates.get_template("report.html.jinja").render(
        graph=lay_out(report.claims),
        box_height=BOX_HEIGHT,
        pictures={name: Markup(svg) for name, svg in draw_all(report).items()},
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _prose(text: str) -> Markup:
    html = "".join(_breakable(piece.mathml) if piece.mathml else escape(piece.text) for piece in pieces(text))
    # A browser would otherwise break the line between a formula and the comma after it.
    return Markup(re.sub(r"<math\b.*?</math>[.,;:)]*", r'<span class="formula">\g<0></span>', html))


def _breakable(mathml: str) -> str:
    """Cut a long formula after its outermost relations and signs, since browsers break no line inside <math>."""
    if not mathml.startswith("<math>") or len(re.sub("<[^>]*>", "", mathml)) <= _UNBROKEN:
        return mathml
    terms, start = [], 0
    depth, after_operand = 0, False
    for tag in re.finditer(r"<(?P<closes>/?)[^>]*?(?P<empty>/?)>", mathml):
        if tag["closes"]:
            depth -= 1
            continue
        if depth == 1:
            sign = _BREAK_AFTER.match(mathml, tag.start())
            if sign and after_operand and not mathml.startswith("</math>", sign.end()):
                terms.append(mathml[start : sign.end()])
                start = sign.end()
            after_operand = not sign and not _OPENING_BRACKET.match(mathml, tag.start())
        if not tag["empty"]:
            depth += 1
    return "<mi></mi></math><wbr><math>".join([*terms, mathml[start:]])  # the empty operand keeps the sign's spacing
